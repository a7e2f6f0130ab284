// The playground. The text lives in this page and in the requests that scan it, nowhere else.
"use strict";

document.addEventListener("DOMContentLoaded", () => {
  const byId = (id) => document.getElementById(id);
  const page = byId("playground");
  if (!page) return;
  const { element } = Allonym;
  const [input, model, named, finds] = ["text", "model", "named", "finds"].map(byId);
  const MOST_ROWS = 200;
  let scanning, answering, timer, picked;

  const question = () => ({ text: input.value.toWellFormed(), model: named.value || model.value });

  function tell(id, tone, ...content) {
    const notice = byId(id);
    notice.className = `al-notice al-row al-${tone}`;
    notice.replaceChildren(...content);
    notice.hidden = !content.length;
  }

  async function scan() {
    clearTimeout(timer);
    scanning?.abort();
    scanning = new AbortController();
    const asked = question();
    page.ariaBusy = "true";
    try {
      const response = await Allonym.post(page.dataset.scan, asked, scanning.signal);
      show(asked.text, await response.json());
    } catch (error) {
      if (error.name === "AbortError") return;
      show("", { finds: [], sent: null, verdict: { tone: "bad", word: "Error", why: error.message } });
    }
    page.ariaBusy = "false";
  }

  function show(text, { finds: found, sent, verdict, milliseconds }) {
    const characters = [...text];
    const title = (find) => `${find.type}, by ${find.recognizer}, score ${find.score.toFixed(2)}`;
    finds.show(text, found.map((find) => ({ ...find, title: title(find), state: find.replaced ? "" : "dashed" })));
    byId("sent").show(sent?.text ?? "", sent?.spans ?? []);
    byId("verdict").className = `al-badge al-${verdict.tone}`;
    byId("verdict").textContent = verdict.word;
    byId("why").textContent = verdict.why;
    byId("count").textContent = text ? `${found.length} in ${milliseconds} ms` : "";
    byId("send").disabled = !text.trim() || !model.value;
    byId("table").hidden = !found.length;
    byId("more").textContent = found.length > MOST_ROWS ? `The first ${MOST_ROWS}` : "";
    byId("rows").replaceChildren(...found.slice(0, MOST_ROWS).map((find) => row(find, characters)));
    page.toggleAttribute("data-blank", !text);
    finds.dispatchEvent(new CustomEvent("playground-result", { bubbles: true }));
  }

  function row(find, characters) {
    const type = element("span", { className: "al-badge" }, find.type);
    type.style.setProperty("--hue", Allonym.hue(find.type));
    const cell = (content, className = "") => element("td", { className }, content);
    return element(
      "tr",
      {},
      cell(characters.slice(find.start, find.end).join(""), "al-strong"),
      cell(type),
      cell(find.recognizer),
      cell(find.score.toFixed(2), "al-number"),
      cell(find.action),
    );
  }

  async function correct(change, said) {
    Allonym.closeMenus(null);
    getSelection().removeAllRanges();
    try {
      const { changed, undoable, version } = await (await Allonym.post(page.dataset.correct, change)).json();
      const undo = element("button", { className: "al-button al-small al-push" }, "Undo");
      undo.addEventListener("click", () => correct({ ...change, remove: !change.remove }, "Undone."));
      if (changed) tell("notice", "good", `${said} The policy is now at version ${version}.`, undoable ? undo : "");
      else tell("notice", "info", "That changed nothing: the list was like this already.");
    } catch (error) {
      tell("notice", "bad", error.message);
    }
    await scan();
  }

  async function send() {
    answering?.abort();
    answering = new AbortController();
    const answer = byId("answer");
    answer.textContent = byId("route").textContent = "";
    byId("reply").hidden = false;
    byId("reply").scrollIntoView({ block: "nearest" });
    answer.ariaBusy = "true";
    tell("failure", "bad");
    try {
      const response = await Allonym.post(page.dataset.answer, question(), answering.signal);
      for await (const item of lines(response)) {
        if (item.text) answer.append(item.text);
        if (item.route) byId("route").textContent = item.route;
        if (item.trail) byId("trail").href = item.trail;
        if (item.error) tell("failure", "bad", item.error);
      }
    } catch (error) {
      if (error.name === "AbortError") return;
      tell("failure", "bad", error.message);
    }
    answer.ariaBusy = "false";
  }

  async function* lines(response) {
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    let rest = "";
    for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
      const parts = (rest + piece.value).split("\n");
      rest = parts.pop();
      yield* parts.map((part) => JSON.parse(part));
    }
  }

  finds.addEventListener("find-click", ({ detail }) => {
    const { span, text, rect } = detail;
    picked = { value: text, type: span.type, listed: span.listed };
    byId("find-text").textContent = text;
    byId("find-facts").textContent = `${span.title}. Its action: ${span.meaning}.`;
    byId("allow").textContent = span.listed ? "Take it off the deny list" : "Always allow it";
    Allonym.popover(byId("find-menu"), rect);
  });

  finds.addEventListener("text-select", ({ detail }) => {
    picked = { value: detail.text };
    byId("miss-text").textContent = detail.text;
    Allonym.popover(byId("miss-menu"), detail.rect);
  });

  byId("allow").addEventListener("click", () => {
    const { value, type, listed } = picked;
    if (listed) correct({ kind: "deny", value, type, remove: true }, `“${value}” is off the deny list.`);
    else correct({ kind: "allow", value }, `“${value}” is on the allow list.`);
  });

  byId("miss-menu").addEventListener("submit", (event) => {
    event.preventDefault();
    const change = { kind: "deny", value: picked.value, type: byId("miss-type").value };
    correct(change, `“${picked.value}” is on the deny list.`);
  });

  for (const sample of document.querySelectorAll("[data-sample]")) {
    sample.addEventListener("click", () => {
      input.value = sample.dataset.sample;
      scan();
    });
  }

  input.addEventListener("input", () => {
    page.ariaBusy = "true";
    clearTimeout(timer);
    timer = setTimeout(scan, 300);
  });
  // A route such as claude-* needs the rest of the name.
  function chooseModel() {
    named.hidden = !model.value.includes("*");
    named.value = named.hidden ? "" : model.value.replaceAll("*", "");
    scan();
  }
  model.addEventListener("change", chooseModel);
  named.addEventListener("change", scan);
  byId("send").addEventListener("click", send);
  chooseModel();
});
