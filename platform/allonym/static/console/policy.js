// The policy's pages: presets set the switches, and a pattern is tried as it is typed.
"use strict";

document.addEventListener("change", ({ target }) => {
  const presets = document.getElementById("presets");
  if (!presets || target.name !== "preset") return;
  const types = JSON.parse(presets.textContent)[target.value];
  for (const box of document.querySelectorAll("input[data-type]")) {
    box.checked = types.includes(box.dataset.type);
  }
});

document.addEventListener("DOMContentLoaded", () => {
  const trial = document.getElementById("trial");
  if (!trial) return;
  const { element } = Allonym;
  const fields = trial.closest("form").elements;
  let timer, trying;

  function line({ text, spans, right, expected }) {
    const shown = element("highlighted-text");
    shown.show(text, spans);
    const word = expected === null ? `${spans.length} found` : right ? "As expected" : expected ? "Missed" : "Matched";
    const tone = expected === null ? "plain" : right ? "good" : "bad";
    return element("li", {}, shown, element("span", { className: `al-badge al-push al-${tone}` }, word));
  }

  async function test() {
    trying?.abort();
    trying = new AbortController();
    const names = ["regex", "examples", "near_misses", "sample"];
    const body = Object.fromEntries(names.map((name) => [name, fields[name].value.toWellFormed()]));
    const problem = document.getElementById("trial-problem");
    try {
      const answer = await (await Allonym.post(trial.dataset.url, body, trying.signal)).json();
      document.getElementById("trial-lines").replaceChildren(...answer.lines.map(line));
      problem.textContent = answer.problem;
    } catch (error) {
      if (error.name === "AbortError") return;
      problem.textContent = error.message;
    }
    problem.hidden = !problem.textContent;
  }

  trial.closest("form").addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(test, 200);
  });
  test();
});
