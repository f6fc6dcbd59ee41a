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
  // A download leaves the page where it is, so nothing would end the wait.
  const downloads = ["report", "download"].includes(event.submitter?.name);
  if (!event.defaultPrevented && !downloads) form.classList.add("busy");
});

// Neither a fragment nor a reload's old place may leave a failure out of sight.
each("#problem", (problem) => {
  history.scrollRestoration = "manual";
  const show = () => {
    problem.focus({ preventScroll: true });
    problem.scrollIntoView();
  };
  show();
  addEventListener("load", () => requestAnimationFrame(show));
});

each("[data-rereads]", (list) => {
  list.addEventListener("change", () => list.form.requestSubmit(list.form.elements.read));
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

// An event or an arm is one of its column's own values.
each("[data-of]", (list) => {
  const column = list.form.elements[list.dataset.of];
  const follow = (kept) => {
    const { labels = "[]", seems } = column.selectedOptions[0].dataset;
    const unsaid = { "yes or no": "1, yes or true", "two values": "Choose…" }[seems] ?? (seems ? "Not needed" : "–");
    const values = [...new Set([...JSON.parse(labels), kept].filter(Boolean))];
    const options = values.map((label) => new Option(label, label, false, label === kept));
    list.replaceChildren(new Option(list.dataset.unset ?? unsaid, ""), ...options);
  };
  follow(list.value);
  column.addEventListener("change", () => follow());
});

// An outcome or a treatment can have no other role.
each("select#outcome", ({ form }) => {
  const lists = [...form.querySelectorAll("select#outcome, select#treatment")];
  const isTaken = (name) => lists.some(({ value }) => value === name);
  const follow = () => each("[data-columns] input", (box) => (box.disabled = box.parentElement.hidden = isTaken(box.value)));
  follow();
  for (const list of lists) list.addEventListener("change", follow);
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
  glance.addEventListener("click", (event) => {
    event.preventDefault();
    answer.firstElementChild.scrollIntoView({ block: "center" });
  });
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

// A threshold can be dragged or typed. A typed one moves the slider to its nearest step.
each("[type=range][data-percents]", (slider) => {
  const percents = JSON.parse(slider.dataset.percents).map(parseFloat);
  const [box, note] = ["#typed", "#typed-note"].map((selector) => slider.form.querySelector(selector));
  const show = () => (slider.ariaValueText = slider.form.querySelector("output").value = `${percents[slider.value]}%`);
  box.parentElement.hidden = false;
  slider.addEventListener("input", () => {
    box.value = percents[slider.value];
    note.textContent = "";
    show();
  });
  box.addEventListener("input", () => {
    const typed = Number(box.value.replace(",", ".").replace("%", "").trim() || NaN);
    if (!Number.isFinite(typed)) return (note.textContent = box.value ? "Type a percentage, such as 12.5." : "");
    const gaps = percents.map((percent) => Math.abs(percent - typed));
    slider.value = gaps.indexOf(Math.min(...gaps));
    note.textContent = gaps[slider.value] ? `The nearest threshold that was worked out is ${percents[slider.value]}%.` : "";
    show();
  });
  box.value = percents[slider.value];
  show();
});

// Findings stay in the address, so that a reload or a link gives them again.
each("[data-in-address]", (form) => {
  form.addEventListener("input", () => {
    const findings = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
    history.replaceState(null, "", `?${findings}`);
  });
});

each("select:has([data-another])", (list) => {
  list.addEventListener("change", () => {
    if (!list.selectedOptions[0].matches("[data-another]")) return;
    const box = Object.assign(document.createElement("input"), { id: list.id, name: list.name, inputMode: "decimal" });
    list.replaceWith(box);
    box.focus();
  });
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
