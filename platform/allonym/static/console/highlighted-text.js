// <highlighted-text>: a text with marked spans. Offsets count code points, as the engine's do.
//
// A span is {start, end, type} with optional label, title, hue and state ("dashed" or "struck").
// With the `interactive` attribute, two events bubble:
//   find-click   detail: {span, index, text, rect}
//   text-select  detail: {start, end, text, rect}
"use strict";

customElements.define("highlighted-text", class extends HTMLElement {
  characters = [];
  spans = [];

  constructor() {
    super();
    this.addEventListener("click", (event) => getSelection().isCollapsed && this.pick(event));
    this.addEventListener("keydown", (event) => event.key === "Enter" && this.pick(event));
  }

  connectedCallback() {
    document.addEventListener("pointerup", this.announceSelection);
    if (!this.dataset.content) return;
    const { text, spans } = JSON.parse(this.dataset.content);
    delete this.dataset.content;
    this.show(text, spans);
  }

  disconnectedCallback() {
    document.removeEventListener("pointerup", this.announceSelection);
  }

  // Where spans overlap, the later one shows only the part that is left.
  show(text, spans) {
    this.characters = [...text];
    this.spans = spans;
    const content = document.createDocumentFragment();
    let position = 0;
    for (const [index, span] of [...spans.entries()].sort((a, b) => a[1].start - b[1].start)) {
      const start = Math.max(span.start, position);
      if (span.end <= start) continue;
      content.append(this.slice(position, start), this.mark(span, index, start));
      position = span.end;
    }
    content.append(this.slice(position));
    this.replaceChildren(content);
  }

  slice(start, end) {
    return this.characters.slice(start, end).join("");
  }

  mark(span, index, start) {
    const mark = Allonym.element("mark", { className: "al-find" }, this.slice(start, span.end));
    mark.style.setProperty("--hue", span.hue ?? Allonym.hue(span.type));
    Object.assign(mark.dataset, { index, type: span.type, state: span.state ?? "" });
    const label = span.label ?? span.type.replaceAll("_", " ");
    if (label) mark.dataset.label = label;
    if (span.title) mark.title = span.title;
    if (this.hasAttribute("interactive")) Object.assign(mark, { role: "button", tabIndex: 0 });
    return mark;
  }

  pick(event) {
    const mark = event.target.closest("mark");
    if (!mark) return;
    const index = Number(mark.dataset.index);
    const span = this.spans[index];
    const text = this.slice(span.start, span.end);
    this.tell("find-click", { span, index, text, rect: mark.getBoundingClientRect() });
  }

  announceSelection = (event) => {
    const selection = getSelection();
    if (selection.isCollapsed || event.target.closest?.(".al-popover")) return;
    const range = selection.getRangeAt(0);
    if (!this.contains(selection.anchorNode)) return;
    let start = this.offset(range.startContainer, range.startOffset);
    let end = this.offset(range.endContainer, range.endOffset);
    while (start < end && /\s/.test(this.characters[start])) start++;
    while (start < end && /\s/.test(this.characters[end - 1])) end--;
    if (start === end) return;
    const rect = range.getBoundingClientRect();
    this.tell("text-select", { start, end, text: this.slice(start, end), rect });
  };

  // A point outside the element counts as its start or its end.
  offset(node, offset) {
    const before = document.createRange();
    before.selectNodeContents(this);
    const side = before.comparePoint(node, offset);
    if (side !== 0) return side < 0 ? 0 : this.characters.length;
    before.setEnd(node, offset);
    return [...before.toString()].length;
  }

  tell(name, detail) {
    if (!this.hasAttribute("interactive")) return;
    this.dispatchEvent(new CustomEvent(name, { bubbles: true, detail }));
  }
});
