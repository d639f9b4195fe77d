// Keeps the answer in step with the findings, and the findings safe until they are saved.
import { drafts, settled } from "./drafts.js";
import { Refusal, ask, localTime, message, pulse, showLocalTimes } from "./page.js";
import { _ } from "./words.js";

const byId = (id) => document.getElementById(id);
const [form, answer, glance, photos, notes] = ["consult", "answer", "glance", "photos", "save-notes"].map(byId);
const TYPING_PAUSE_MS = 250;
const WAITING_MS = 600; // from then on the page says that it is waiting
const LATE_MS = 5_000; // and from then on that there is no answer
const GIVE_UP_MS = 30_000;
const RETRY_MS = 3_000;
const files = new Map(); // this page's photos by their keys, to send again if the server restarts
let openFolds = new Set(); // so that the next answer leaves them open
let latest = new AbortController();
let timers = [];
let onAnswer = () => {}; // or on its absence
let uploading = Promise.resolve();
let photoRefused = false; // and no Save has told of it yet

const typedFields = () => [...form.elements].filter((field) => field.name && field.type !== "hidden" && !field.closest("#save-notes"));
const isChoice = (field) => field.type === "radio" || field.type === "checkbox";
const photoKeys = () => new FormData(form).getAll("photo");
const formBody = () => new URLSearchParams(new FormData(form));

// The answer

// An answer to other findings must never be read, so the old one goes before the new one is asked for.
function update({ delay = 0, unattended = false } = {}) {
  noteOpenFolds();
  latest.abort();
  timers.forEach(clearTimeout);
  const request = (latest = new AbortController());
  timers = [setTimeout(() => fetchAnswer(request, unattended, true), delay), setTimeout(() => request.abort(), GIVE_UP_MS)];
  if (unattended && !answer.querySelector("[name=revision]")) return; // it already says why there is none
  answer.ariaBusy = "true";
  showGlance(byId("waiting").content);
  timers.push(setTimeout(() => answer.replaceChildren(byId("waiting").content.cloneNode(true)), delay + WAITING_MS));
  timers.push(setTimeout(() => showNoAnswer(_("The server is not answering.")), LATE_MS));
}

// In a hurry, the server may give the verdict without what would change it. The whole is then asked for.
// Aborting a request also stops the server's work on it.
async function fetchAnswer(request, unattended, hurry) {
  const body = formBody();
  if (hurry) body.set("hurry", "");
  let reply;
  try {
    reply = await ask(form.dataset.answer, { method: "POST", body, signal: request.signal, unattended });
  } catch (refusal) {
    reply = refusal;
  }
  if (request !== latest) return;
  timers.forEach(clearTimeout);
  if (reply instanceof Refusal && !hurry) {
    // The verdict stands, and a slow machine is not asked for the rest again and again.
    return answer.querySelector(".pending")?.replaceChildren(_("This could not be worked out in time."));
  }
  if (reply instanceof Refusal) return retry(reply);
  if (reply.reload) return location.reload(); // the findings or the mode have changed; the draft carries over
  noteOpenFolds();
  answer.innerHTML = reply.html;
  showLocalTimes(answer);
  for (const fold of answer.querySelectorAll("details[id]")) fold.open = openFolds.has(fold.id);
  showFieldNotes(reply.notes);
  showSettled();
  if (reply.whole) return;
  timers = [setTimeout(() => request.abort(), GIVE_UP_MS)];
  fetchAnswer(request, true, false);
}

function noteOpenFolds() {
  if (answer.querySelector("details")) openFolds = new Set(Array.from(answer.querySelectorAll("details[open]"), ({ id }) => id));
}

function retry(refusal) {
  latest.abort();
  latest = new AbortController();
  timers.forEach(clearTimeout);
  showNoAnswer(refusal.message);
  timers = [setTimeout(() => update({ unattended: true }), RETRY_MS)];
}

function showNoAnswer(reason) {
  const card = byId("no-answer").content.cloneNode(true);
  card.querySelector(".reason").textContent = reason;
  answer.replaceChildren(card);
  showSettled();
}

function showSettled() {
  answer.ariaBusy = null;
  showGlance(answer);
  onAnswer();
}

function showFieldNotes(byName) {
  for (const note of form.querySelectorAll(".findings .field-note[data-for]")) note.textContent = byName[note.dataset.for] ?? "";
}

function showGlance(source) {
  const copies = (selector) => Array.from(source.querySelectorAll(selector), (part) => part.cloneNode(true));
  glance.replaceChildren(...copies(".headline > *, .figure, .brief"));
  glance.hidden = false;
}

// The draft

function keepDraft() {
  const entries = typedFields().filter((field) => !isChoice(field) || field.checked).map(({ name, value }) => [name, value]);
  const isBlank = entries.every(([name, value]) => !value || name === "recall"); // the recall date starts filled in
  if (isBlank && !photoKeys().length) return drafts.drop(form.dataset.draft);
  drafts.set(form.dataset.draft, { entries, photos: photoKeys(), time: Date.now(), aided: form.elements.aided.value });
}

function restoreDraft() {
  const draft = drafts.get(form.dataset.draft);
  if (!draft || "posted" in form.dataset) return;
  const given = new URLSearchParams(draft.entries);
  for (const field of typedFields().filter(({ name }) => given.has(name))) {
    if (isChoice(field)) field.checked = given.getAll(field.name).includes(field.value);
    else field.value = given.get(field.name);
  }
  form.elements.aided.value ||= draft.aided ?? ""; // an answer that was seen stays seen when the mode changes
  draft.photos.forEach(showPhoto);
  byId("restored").hidden = false;
  byId("restored").querySelector("b").textContent = localTime(new Date(draft.time));
  update();
}

// Photos wait in the server's memory until the consult is saved.

function showPhoto(key) {
  const entry = byId("photo-entry").content.cloneNode(true);
  entry.querySelector("input").value = key;
  entry.querySelector("a").href += key;
  entry.querySelector("img").src = `${entry.querySelector("a").getAttribute("href")}&small=1`;
  photos.append(entry);
}

async function sendPhoto(file) {
  const body = new FormData();
  body.set("csrf_token", (await pulse()).token);
  body.set("photo", file);
  const { key } = await ask(form.dataset.photos, { method: "POST", body, signal: AbortSignal.timeout(4 * GIVE_UP_MS) });
  files.set(key, file);
  showPhoto(key);
  keepDraft();
}

async function addPhotos(chosen) {
  const faults = [];
  byId("photo-note").textContent = _("Adding…");
  for (const file of chosen) await sendPhoto(file).catch((refusal) => faults.push(_("Not added. {why}", { why: refusal.message })));
  byId("photo-note").textContent = faults.join(" ");
  photoRefused = faults.length > 0;
  update();
}

function removePhoto(key) {
  photos.querySelector(`[value="${key}"]`).closest("li").remove();
  keepDraft();
}

// Saving

async function save(button) {
  await uploading;
  if (photoRefused) {
    photoRefused = false;
    throw new Refusal(_("A photo was not added. Add it again, or press Save once more to go on without it."));
  }
  await pulse();
  if (!formBody().has("revision")) await new Promise((resolve) => ((onAnswer = resolve), update()));
  const body = formBody();
  if (!body.has("revision")) throw new Refusal(_("There is no answer to save yet."));
  if (button.name) body.set(button.name, button.value);
  const reply = await ask(button.formAction, { method: "POST", body, signal: AbortSignal.timeout(GIVE_UP_MS) });
  if (reply.lost?.every((key) => files.has(key))) {
    for (const key of reply.lost) await sendPhoto(files.get(key)).then(() => removePhoto(key));
    return save(button);
  }
  if (reply.saved) {
    drafts.drop(form.dataset.draft);
    form.inert = true;
    return location.assign(reply.saved);
  }
  reply.lost?.forEach(removePhoto);
  notes.innerHTML = reply.html;
  showLocalTimes(notes);
  if (reply.stale) update();
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (event.submitter.id === "update") return update();
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  await save(event.submitter).catch((refusal) => {
    notes.replaceChildren(message(_("Not saved. {why} All that you entered is still here.", { why: refusal.message })));
  });
  form.ariaBusy = null;
  notes.scrollIntoView({ block: "nearest" });
});

form.addEventListener("input", ({ target }) => {
  if (target.type === "file") {
    const chosen = [...target.files];
    target.value = "";
    uploading = uploading.then(() => addPhotos(chosen));
    return;
  }
  // Half a date, once out of sight, would stop Save without a word.
  const { recall } = form.elements;
  if (target.name === "action" && !recall.value) recall.value = recall.defaultValue;
  notes.replaceChildren();
  keepDraft();
  if (target.closest(".fields, .without-photo")) update({ delay: target.type === "text" ? TYPING_PAUSE_MS : 0 });
});

form.addEventListener("click", (event) => {
  const { target } = event;
  if (target.closest("[data-afresh], #restored a")) drafts.drop(form.dataset.draft);
  if (target.closest("#photos button")) {
    removePhoto(target.closest("li").querySelector("input").value);
    update();
  }
  if (target.closest("[data-toggles-photo]")) byId("without-photo")?.click();
  const link = target.closest(".next a");
  if (!link) return;
  event.preventDefault();
  const field = document.querySelector(link.hash);
  field.scrollIntoView({ block: "center" });
  field.querySelector("input, select").focus();
});

// A refit or an erasure also makes an answer stale, and so may whatever stopped the server.
document.addEventListener("pulse", ({ detail }) => {
  const shown = answer.querySelector("[name=revision]");
  if (shown && !form.ariaBusy && shown.dataset.model !== detail.model) update({ unattended: true });
});
document.addEventListener("silence", ({ detail }) => {
  if (answer.querySelector("[name=revision]") && !answer.ariaBusy) retry(detail);
});
addEventListener("beforeprint", () => {
  for (const field of form.querySelectorAll(".save-fields :is(input, select), .note textarea")) {
    field.parentElement.querySelector(".print-only").textContent = field.selectedOptions?.[0].text ?? field.value;
  }
});

new IntersectionObserver(([top]) => glance.classList.toggle("needed", !top.isIntersecting)).observe(byId("answer-top"));
form.classList.add("live");
showGlance(answer);
// The findings may have been touched before this script ran.
if (typedFields().some((field) => field.checked !== field.defaultChecked || (field.type === "text" && field.value !== field.defaultValue))) update();
settled.then(restoreDraft);
