// Sends the photos that an uploaded table names, one at a time. No other file leaves the browser.
import { ask } from "./page.js";
import { _ } from "./words.js";

const form = document.getElementById("table-photos");
const status = form.querySelector("[role=status]");

function send(names, photo) {
  const body = new FormData(form);
  body.set("files", names.join("\n"));
  if (photo) body.set("photo", photo);
  return ask(form.action, { method: "POST", body });
}

async function addPhotos(chosen) {
  const files = new Map(chosen.map((file) => [file.webkitRelativePath || file.name, file]));
  const { wanted } = await send([...files.keys()]);
  if (!wanted.length) return _("None of those is a photo that is still to be added.");
  const faults = [];
  for (const [sent, name] of wanted.entries()) {
    status.textContent = _("{count} {photo|photos} to go…", { count: wanted.length - sent });
    await send([name], files.get(name)).catch((refusal) => faults.push(refusal.message));
  }
  if (!faults.length) location.reload();
  return [_("Added {count} {photo|photos}.", { count: wanted.length - faults.length }), ...faults.slice(0, 3)].join(" ");
}

form.addEventListener("change", async ({ target }) => {
  const chosen = [...target.files];
  const controls = document.querySelectorAll("main button, main [type=file]"); // a refit now would miss some
  target.value = "";
  for (const control of controls) control.disabled = true;
  status.textContent = await addPhotos(chosen).catch((refusal) => refusal.message);
  for (const control of controls) control.disabled = false;
});
