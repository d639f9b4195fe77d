// What every page of a casebook does: it checks that its user is still there, and sends forms safely.
// The server writes all the HTML, and without scripts the forms still work.
import { drafts } from "./drafts.js";
import { _, locale } from "./words.js";

const page = document.querySelector("meta[name=casewise]").dataset;
const PULSE_MS = 20_000;
const PATIENCE_MS = 8_000;
const SILENT = _("The server is not answering.");
const PROXY_REFUSED = _("The hospital's sign-in has expired. Sign in again in another tab, then come back to this one.");

const here = "posted" in page ? page.home : location.pathname + location.search;

export class Refusal extends Error {}

// The server's own reply, or a Refusal that says why there is none. A proxy's sign-in page is not a reply.
export async function ask(address, { unattended, ...options } = {}) {
  const headers = { Accept: "application/json", ...(unattended && { "X-Unattended": "1" }) };
  let response, reply;
  try {
    response = await fetch(address, { headers, redirect: "manual", ...options });
    if (response.headers.get("Content-Type")?.startsWith("application/json")) reply = await response.json();
  } catch {
    throw new Refusal(SILENT);
  }
  if (reply?.sign_in) leave(here);
  if (reply?.error) throw new Refusal(reply.error);
  if (reply) return reply;
  if (response.status === 413) throw new Refusal(_("That is larger than the server accepts."));
  throw new Refusal(response.status >= 500 ? SILENT : PROXY_REFUSED);
}

// Nobody's patients stay on the screen once their user has gone.
function leave(address) {
  document.querySelector("main").hidden = true;
  if (location.hash) history.replaceState(null, "", here); // or going there would load nothing
  location.replace(address);
}

// A restart makes the page's tokens worthless, so each pulse renews them.
export async function pulse({ unattended = false } = {}) {
  const state = await ask(page.pulse, { unattended, signal: AbortSignal.timeout(PATIENCE_MS) });
  if (state.user !== page.user) {
    leave(page.home);
    throw new Refusal(_("Someone else has signed in."));
  }
  for (const input of document.querySelectorAll("[name=csrf_token]")) input.value = state.token;
  document.dispatchEvent(new CustomEvent("pulse", { detail: state }));
  return state;
}

function beat() {
  pulse({ unattended: true }).catch((refusal) => document.dispatchEvent(new CustomEvent("silence", { detail: refusal })));
}

export function message(text) {
  const note = Object.assign(document.createElement("p"), { className: "message fault unsent", textContent: text });
  note.setAttribute("role", "alert");
  return note;
}

// Asking first means that a dead server or an expired sign-in costs nothing that was typed.
async function sendOnce(event) {
  const form = event.target;
  if (event.defaultPrevented || form.method !== "post") return;
  event.preventDefault();
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  document.querySelector(".unsent")?.remove();
  if ("signOut" in form.dataset) drafts.dropAll();
  try {
    await pulse();
  } catch (refusal) {
    form.ariaBusy = null;
    const note = message(_("Nothing was sent. {why}", { why: refusal.message }));
    document.querySelector("main").prepend(note);
    return note.scrollIntoView({ block: "center" });
  }
  const { name, value } = event.submitter ?? {};
  const pressed = Object.assign(document.createElement("input"), { type: "hidden", name: name ?? "", value });
  form.append(pressed);
  form.submit();
  // A download leaves the page where it is.
  setTimeout(() => (pressed.remove(), (form.ariaBusy = null)), PATIENCE_MS);
}

export function localTime(date) {
  return date.toLocaleString(locale, { day: "numeric", month: "short", year: "numeric", hour: "2-digit", minute: "2-digit", timeZoneName: "short" });
}

export function showLocalTimes(part) {
  for (const time of part.querySelectorAll("time[datetime]")) time.textContent = localTime(new Date(time.dateTime));
}

showLocalTimes(document);
for (const button of document.querySelectorAll("[data-print]")) {
  button.hidden = false;
  button.addEventListener("click", () => print());
}
for (const button of document.querySelectorAll("[data-back]")) {
  button.hidden = false;
  button.addEventListener("click", () => history.back());
}
// In a set, the members, "none present" and "not assessed" exclude each other.
document.addEventListener("input", ({ target: box }) => {
  if (!box.matches(".choice.checkbox input")) return;
  const boxes = [...box.closest("fieldset").elements];
  for (const other of boxes) if (other !== box && "alone" in { ...box.dataset, ...other.dataset }) other.checked = false;
  boxes[0].checked = !boxes.slice(1).some((other) => other.checked);
}, { capture: true });
// A page that the browser kept may be of a user who has left, or of a consult that is saved.
addEventListener("pageshow", ({ persisted }) => persisted && leave(here));
if (page.user) {
  document.addEventListener("submit", sendOnce);
  document.addEventListener("visibilitychange", () => document.hidden || beat());
  setInterval(beat, PULSE_MS);
  if (document.querySelector("[data-working]")) setTimeout(() => location.reload(), 1500);
}
