// The framed report becomes part of the page. It follows app.js, and uses its `each`.
"use strict";

each("#report", (frame) => {
  const contents = document.querySelector(".contents");

  // The frame never scrolls, so the page goes to a place in it, once any fold there has opened.
  function reach(id) {
    const target = frame.contentDocument.getElementById(id);
    if (!target) return;
    for (let fold = target; (fold = fold.parentElement.closest("details")); ) fold.open = true;
    grow();
    const top = frame.getBoundingClientRect().top + target.getBoundingClientRect().top;
    scrollBy(0, top - (target.closest(".fold") ? 110 : 56));
    target.tabIndex = -1;
    target.style.outline = target.closest("dl") ? "" : "0";
    target.focus({ preventScroll: true });
  }

  function grow() {
    frame.style.height = `${frame.contentDocument.body.offsetHeight + 24}px`;
  }

  function follow(event) {
    const id = event.target.closest('a[href^="#"]')?.getAttribute("href").slice(1);
    if (!id || id === "top" || document.getElementById(id)) return;
    event.preventDefault();
    // A new entry in the history lets Back return to where the reader was.
    history.pushState(null, "", `#${id}`);
    reach(id);
  }

  function join() {
    const body = frame.contentDocument?.querySelector("body:has(footer)");
    if (!body || !contents.hidden) return;
    body.style.padding = "1px 0 0";
    document.getElementById("figure").append(...body.querySelectorAll("main > figure"));
    contents.append(...body.querySelectorAll('.contents a:not([href="#top"])'));
    contents.hidden = false;
    body.querySelectorAll("main > :is(header, .lead, .warnings), .contents, footer").forEach((part) => part.remove());
    for (const part of [document, body]) part.addEventListener("click", follow);
    new ResizeObserver(grow).observe(body);
    if (location.hash) reach(location.hash.slice(1));
  }

  frame.addEventListener("load", join);
  join();
});
