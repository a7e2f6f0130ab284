// Correcting a document's labels: select text to add one, click one to change or remove it.
"use strict";

(() => {
  const shown = document.getElementById("labelled");
  const menu = document.getElementById("label-menu");
  const review = document.getElementById("review");
  const fields = menu.elements;
  const wordCharacter = /[\p{L}\p{N}\p{M}]/u;
  let picked, repeats, unsaved = false;

  function show(spans) {
    const styled = spans.map((span) => (span.scored && span.must_mask
      ? span
      : { ...span, state: "dashed", title: "Not counted as a leak" }));
    shown.show(shown.characters.join(""), styled);
  }

  const overlap = (a, b) => a.start < b.end && b.start < a.end;
  const within = (a, b) => b.start <= a.start && a.end <= b.end && a.end - a.start < b.end - b.start;

  // The other places where the same words stand whole, and are not part of a longer label.
  function repeatsOf({ start, end }) {
    const text = shown.characters;
    const value = text.slice(start, end);
    const places = [];
    for (let at = text.indexOf(value[0]); at >= 0; at = text.indexOf(value[0], at + 1)) {
      const place = { start: at, end: at + value.length };
      const whole = !wordCharacter.test((text[at - 1] ?? "") + (text[place.end] ?? ""));
      const same = whole && value.every((character, offset) => text[at + offset] === character);
      const free = same && ![{ start, end }, ...places.slice(-1)].some((other) => overlap(place, other));
      if (free && !shown.spans.some((span) => within(place, span))) places.push(place);
    }
    return places;
  }

  function open(place, text, rect, type) {
    picked = place;
    repeats = repeatsOf(place);
    menu.querySelector("[data-value]").textContent = text.slice(0, 120);
    const others = menu.querySelector("[data-repeats]");
    others.hidden = !repeats.length;
    others.lastChild.textContent = `Also in ${repeats.length} other ${repeats.length > 1 ? "places" : "place"}`;
    fields.everywhere.checked = true;
    fields.unlabel.hidden = !type;
    if (type && [...fields.type.options].some(({ value }) => value === type)) fields.type.value = type;
    askForOwnType();
    Allonym.popover(menu, rect);
  }

  function askForOwnType() {
    fields.own.hidden = fields.own.disabled = fields.type.value !== "";
    fields.own.required = true;
  }

  function chosenType() {
    if (fields.type.value) return fields.type.value;
    const own = fields.own.value.trim().toUpperCase().replaceAll(/[^A-Z0-9]+/g, "_");
    fields.type.add(new Option(own, own, false, true), 0);
    return own;
  }

  // With no type, the labels at those places only go.
  function apply(type) {
    const places = [picked, ...(fields.everywhere.checked ? repeats : [])];
    const kept = shown.spans.filter((span) => !places.some((place) => overlap(span, place)));
    const added = places.map(({ start, end }) => ({ start, end, type, must_mask: true, scored: true }));
    show(type ? [...kept, ...added] : kept);
    getSelection().removeAllRanges();
    menu.hidden = unsaved = true;
  }

  shown.addEventListener("find-click", ({ detail }) => open(detail.span, detail.text, detail.rect, detail.span.type));
  shown.addEventListener("text-select", ({ detail }) => open(detail, detail.text, detail.rect, ""));
  fields.type.addEventListener("change", askForOwnType);
  fields.unlabel.addEventListener("click", () => apply(""));
  menu.addEventListener("submit", (event) => {
    event.preventDefault();
    apply(chosenType());
  });

  review.addEventListener("submit", async (event) => {
    event.preventDefault();
    try {
      const body = { spans: shown.spans, language: review.elements.language.value };
      const { next } = await (await Allonym.post(review.action, body)).json();
      unsaved = false;
      location.assign(next);
    } catch (error) {
      review.querySelector("[role=alert]").textContent = error.message;
    }
  });
  addEventListener("beforeunload", (event) => unsaved && event.preventDefault());

  fields.type.value = "PERSON";
  show(shown.spans);
})();
