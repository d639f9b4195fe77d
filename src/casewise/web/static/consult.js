// Keeps the answer in step with the findings. The server writes all the HTML; without this the form still works.
const form = document.getElementById("consult");
const findings = form.querySelector(".findings");
const answer = document.getElementById("answer");
const glance = document.getElementById("glance");
const TYPING_PAUSE_MS = 250;
let latest = new AbortController();
let timer;

function scheduleUpdate(delay) {
  latest.abort();
  clearTimeout(timer);
  answer.setAttribute("aria-busy", "true");
  timer = setTimeout(update, delay);
}

async function update() {
  const { signal } = (latest = new AbortController());
  try {
    const response = await fetch("answer", { method: "POST", body: new URLSearchParams(new FormData(form)), signal });
    if (!response.ok || response.redirected) throw new Error(response.statusText);
    answer.innerHTML = await response.text();
  } catch {
    if (signal.aborted) return;
    // An answer to other findings must never stay on the screen.
    answer.replaceChildren(document.getElementById("unreachable").content.cloneNode(true));
  }
  answer.removeAttribute("aria-busy");
  showGlance();
}

function showGlance() {
  const parts = answer.querySelectorAll(".headline > *, .figure");
  glance.replaceChildren(...Array.from(parts, (part) => part.cloneNode(true)));
  glance.hidden = false;
}

// In a set, "not assessed" and the members exclude each other.
function settleSet(box) {
  const [unassessed, ...members] = box.closest("fieldset").elements;
  if (box === unassessed) members.forEach((member) => (member.checked = false));
  unassessed.checked = !members.some((member) => member.checked);
}

findings.addEventListener("input", ({ target }) => {
  if (target.type === "checkbox") settleSet(target);
  scheduleUpdate(target.type === "text" ? TYPING_PAUSE_MS : 0);
});

document.getElementById("update").addEventListener("click", (event) => {
  event.preventDefault();
  scheduleUpdate(0);
});

answer.addEventListener("click", (event) => {
  const link = event.target.closest(".next a");
  if (!link) return;
  event.preventDefault();
  const field = document.querySelector(link.hash);
  field.scrollIntoView({ block: "center" });
  field.querySelector("input, select").focus();
});

const printButton = document.getElementById("print");
printButton.addEventListener("click", () => window.print());
printButton.hidden = false;
form.classList.add("live");
showGlance();
