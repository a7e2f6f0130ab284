// What every page shares: colours of types, posting, popovers and copy buttons.
"use strict";

// htmx would otherwise keep copies of pages, pasted text included, in the browser's storage.
Object.assign(htmx.config, { historyCacheSize: 0, allowEval: false, allowScriptTags: false });

const Allonym = {
  hues: {
    PERSON: 234, ORGANIZATION: 28, LOCATION: 152, ADDRESS: 120, EMAIL_ADDRESS: 195,
    PHONE_NUMBER: 280, IBAN: 325, CREDIT_CARD: 340, SECRET: 0, DATE_OF_BIRTH: 50,
  },

  // The same type has the same colour on every page.
  hue(type) {
    return this.hues[type] ?? [...type].reduce((sum, c) => (sum * 31 + c.codePointAt(0)) % 360, 7);
  },

  element(tag, properties = {}, ...children) {
    const element = Object.assign(document.createElement(tag), properties);
    element.append(...children);
    return element;
  },

  // Posts JSON, which keeps line ends and so offsets as they are. Throws what the server said.
  async post(url, body, signal) {
    const page = document.querySelector("meta[name=console]").dataset;
    const response = await fetch(url, {
      method: "POST",
      headers: { "Content-Type": "application/json", "X-CSRFToken": page.csrf, "X-Tenant": page.tenant },
      body: JSON.stringify(body),
      signal,
    });
    if (response.redirected) throw new Error("You are logged out. Reload the page to log in.");
    if (response.ok) return response;
    const problem = await response.json().catch(() => ({}));
    throw new Error(problem.error ?? `The server answered ${response.status}. Reload the page.`);
  },

  // Shows a hidden `.al-popover` under a rectangle, until Escape or a press outside it.
  popover(element, rect) {
    for (const other of document.querySelectorAll(".al-popover")) other.hidden = true;
    element.hidden = false;
    const frame = element.offsetParent.getBoundingClientRect();
    const left = Math.max(8, Math.min(rect.left, innerWidth - element.offsetWidth - 24));
    element.style.left = `${left - frame.left}px`;
    element.style.top = `${rect.bottom + 8 - frame.top}px`;
  },

  closeMenus(except) {
    for (const open of document.querySelectorAll(".al-popover:not([hidden])")) {
      if (!open.contains(except)) open.hidden = true;
    }
    for (const open of document.querySelectorAll(".al-switcher[open]")) {
      if (!open.contains(except)) open.open = false;
    }
  },
};

document.addEventListener("pointerdown", (event) => Allonym.closeMenus(event.target));
document.addEventListener("keydown", (event) => event.key === "Escape" && Allonym.closeMenus(null));

document.addEventListener("click", async (event) => {
  const button = event.target.closest("[data-copy]");
  if (!button) return;
  const source = button.parentElement.querySelector("pre");
  getSelection().selectAllChildren(source);
  // Unlike navigator.clipboard, this also works on a page that is served without TLS.
  if (!document.execCommand("copy")) return;
  getSelection().removeAllRanges();
  button.lastChild.textContent = "Copied";
  setTimeout(() => (button.lastChild.textContent = "Copy"), 1500);
});

document.addEventListener("change", (event) => {
  if (event.target.matches("[data-submit]")) event.target.form.requestSubmit();
});

// Reloading a page that shows a new secret must not send its form again.
document.addEventListener("DOMContentLoaded", () => {
  const next = document.querySelector("[data-shown-once]")?.dataset.shownOnce;
  if (next) history.replaceState(null, "", next);
});

// Ticking "privileged" moves the floor to its safe default. Moving it back is then a choice.
document.addEventListener("change", ({ target }) => {
  if (target.name !== "privileged" || !target.checked) return;
  const floor = target.form.elements.minimum_inference_tier;
  if (floor) floor.value = "1";
});

// Unfold would write a chosen file's name into whichever text field is near the file input.
document.addEventListener("DOMContentLoaded", () => (window.fileInputUpdatePath = () => {}));
