// Keeps the playground's text in a corpus, with the finds on the screen as its labels.
"use strict";

(() => {
  const form = document.getElementById("save-to-corpus");
  const button = form.querySelector("button");
  const status = form.querySelector("[role=status]");
  const finds = document.getElementById("finds");

  document.addEventListener("playground-result", () => {
    form.hidden = button.disabled = !finds.characters.length;
    status.textContent = "Saving stores this text, encrypted, with these finds as its labels.";
  });

  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const body = {
      corpus: form.elements.corpus.value,
      text: finds.characters.join(""),
      spans: finds.spans,
    };
    button.disabled = true;
    try {
      const { url } = await (await Allonym.post(form.action, body)).json();
      status.replaceChildren("Saved. ", Allonym.element("a", { href: url }, "Open the document"));
    } catch (error) {
      status.textContent = error.message;
      button.disabled = false;
    }
  });
})();
