"use strict";

document.addEventListener("click", (event) => event.target.closest("[data-print]") && print());
