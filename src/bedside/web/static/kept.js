// Comforts for the files and studies that the app holds. It follows app.js, and uses its `each`.
"use strict";

each(".again", (form) => {
  const input = form.elements.file;
  input.addEventListener("change", () => {
    if (input.files[0]?.size > Number(form.dataset.mostBytes)) {
      alert(form.dataset.tooLarge);
      form.reset();
    } else if (input.files.length) form.requestSubmit();
  });
  addEventListener("pageshow", (event) => event.persisted && form.reset());
});

each(".rename", (details) => {
  details.addEventListener("toggle", () => details.open && details.querySelector("input").select());
  details.addEventListener("keydown", ({ key }) => {
    if (key !== "Escape") return;
    details.open = false;
    details.querySelector("summary").focus();
  });
});

// How to read a file belongs to the file, so it is sent before a link leaves the form.
each("[data-reading]", (part) => {
  const names = new Set([...part.querySelectorAll("input, select")].map(({ name }) => name));
  const typed = () => new URLSearchParams([...new FormData(part.closest("form"))].filter(([name]) => names.has(name)));
  const first = typed().toString();
  document.addEventListener("click", async (event) => {
    const link = event.target.closest("a[href]");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    // An earlier study's way of reading follows the user to the file's other forms, and no further.
    const inherited = location.pathname.startsWith("/jobs/") && link.search && part.dataset.reading.startsWith(link.pathname);
    if (typed().toString() === first && !inherited) return;
    event.preventDefault();
    await fetch(part.dataset.reading, { method: "POST", body: typed() }).catch(() => null);
    const samePage = link.pathname === location.pathname && link.search === location.search;
    location.assign(link.href);
    if (samePage && link.hash) location.reload();
  });
});

each("[data-whole-address]", (link) => (link.textContent = link.href));

// The server never sees the part of an address after #, but a browser carries it through a redirect.
each("#sign-in", (form) => (form.action += location.hash));
