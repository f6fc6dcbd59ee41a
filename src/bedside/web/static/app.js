// Comforts only: every page also works as plain forms, and every number comes from the server.
"use strict";

const each = (selector, act) => document.querySelectorAll(selector).forEach(act);
const pause = (milliseconds) => new Promise((done) => setTimeout(done, milliseconds));
const NO_ANSWER = "The app does not answer. Is it still running?";

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.classList.contains("busy") || (form.dataset.confirm && !confirm(form.dataset.confirm))) {
    event.preventDefault();
  }
  if (!event.defaultPrevented) form.classList.add("busy");
});
addEventListener("pageshow", () => each(".busy", (form) => form.classList.remove("busy")));

each("#upload", (form) => {
  const input = form.elements.file;
  const problem = document.getElementById("upload-problem");
  const refuse = (message) => {
    Object.assign(problem, { textContent: message, hidden: false });
    form.reset();
  };
  const send = () => {
    if (input.files.length > 1) refuse("Drop one file at a time.");
    else if (input.files[0]?.size > Number(form.dataset.mostBytes)) refuse(form.dataset.tooLarge);
    else if (input.files.length) form.requestSubmit();
  };
  input.addEventListener("change", send);
  addEventListener("pageshow", (event) => event.persisted && form.reset());
  for (const name of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(name, (event) => {
      event.preventDefault();
      form.classList.toggle("dragging", name === "dragover");
      if (name === "drop") {
        input.files = event.dataTransfer.files;
        send();
      }
    });
  }
});

// The event is one of the outcome's own values, and the outcome can have no other role.
each("#outcome", (outcome) => {
  const follow = (kept) => {
    const { labels = "[]", seems } = outcome.selectedOptions[0].dataset;
    each("#positive", (positive) => {
      const unsaid = { "yes or no": "1, yes or true", "two values": "Choose…" }[seems] ?? "Not said";
      const values = JSON.parse(labels).map((label) => new Option(label, label, false, label === kept));
      positive.replaceChildren(new Option(unsaid, ""), ...values);
    });
    each("[data-columns] input", (box) => {
      box.disabled = box.parentElement.hidden = box.value === outcome.value;
    });
  };
  follow(document.getElementById("positive")?.value);
  outcome.addEventListener("change", () => follow());
});

each("#job", async (panel) => {
  const [stage, steps, bar] = ["#stage", "#steps", "progress"].map((s) => panel.querySelector(s));
  const say = (text) => stage.textContent === text || (stage.textContent = text);
  // Cancelling removes the job, so a reload that overtook it would find no page.
  let cancelled = false;
  panel.addEventListener("submit", () => (cancelled = true));
  for (let wait = 150; ; wait = Math.min(wait * 1.3, 700)) {
    await pause(wait);
    const response = await fetch(panel.dataset.status).catch(() => null);
    if (!response) {
      say(NO_ANSWER);
      continue;
    }
    const progress = response.ok && (await response.json()).progress;
    if (cancelled) return;
    if (!progress) return location.reload();
    const { label, done, total } = progress;
    say(label);
    steps.textContent = total > 1 ? `${done.toLocaleString()} of ${total.toLocaleString()}` : "";
    if (total > 1 && done) Object.assign(bar, { max: total, value: done });
    else bar.removeAttribute("value");
  }
});

// One request at a time, and only the answer to the latest values is shown.
each("[data-live]", (form) => {
  const answer = document.getElementById(form.dataset.live);
  const spoken = Object.assign(document.createElement("p"), { className: "unseen", role: "status" });
  const glance = Object.assign(document.createElement("a"), { className: "glance", href: "#answer" });
  form.append(spoken);
  if (answer.id === "answer") form.append(glance);
  let asking = false;
  let changed = false;
  let typing = false;

  async function ask() {
    const body = new URLSearchParams(new FormData(form));
    const response = await fetch(form.action, { method: "POST", body, headers: { "X-Bedside-Part": "1" } });
    if (!response.headers.get("Content-Type").startsWith("text/html")) throw new Error(NO_ANSWER);
    return response.text();
  }

  async function refresh(event) {
    changed = true;
    typing = event instanceof InputEvent;
    if (asking) return;
    asking = true;
    for (const part of [answer, glance]) part.classList.add("stale");
    let html;
    while (changed) {
      changed = false;
      // The 7 of 71 years is not worth an answer, nor a warning.
      if (typing) await pause(250);
      if (changed) continue;
      html = await ask().catch(() => `<p class="problem">${NO_ANSWER}</p>`);
    }
    answer.innerHTML = html;
    spoken.textContent = glance.textContent = answer.querySelector("[data-say], .problem")?.textContent ?? "";
    for (const part of [answer, glance]) part.classList.remove("stale");
    asking = false;
  }

  form.addEventListener("input", refresh);
  form.addEventListener("submit", (event) => event.preventDefault());
});

each("[type=range][data-labels]", (slider) => {
  const labels = JSON.parse(slider.dataset.labels);
  const show = () => (slider.ariaValueText = slider.form.querySelector("output").value = labels[slider.value]);
  slider.addEventListener("input", show);
  show();
});

// A finding is either a chip or a number.
each(".amount", (box) => {
  const radios = box.parentElement.querySelectorAll("[type=radio]");
  box.addEventListener("input", () => {
    for (const radio of radios) radio.checked = !box.value.trim() && !radio.value;
  });
  for (const radio of radios) radio.addEventListener("input", () => (box.value = ""));
});

each("#clear", (button) => {
  const { form } = button;
  button.hidden = false;
  button.addEventListener("click", () => {
    each(".unknown input", (radio) => (radio.checked = true));
    each(".amount", (box) => (box.value = ""));
    form.dispatchEvent(new Event("input"));
  });
  form.elements.target.addEventListener("input", ({ target }) => {
    each(".finding", (finding) => (finding.hidden = finding.id === `f${target.value}`));
  });
});

// The report grows with its content, so that the page has one scroll bar.
each("#report", (frame) => {
  const fit = () => {
    const body = frame.contentDocument?.querySelector("body:has(footer)");
    if (!body) return;
    body.style.padding = "1px 0 0";
    // The page around it has these already.
    body.querySelectorAll("main > :is(header, .lead, .warnings), footer").forEach((part) => part.remove());
    new ResizeObserver(() => (frame.style.height = `${body.offsetHeight + 24}px`)).observe(body);
  };
  frame.addEventListener("load", fit);
  fit();
});
