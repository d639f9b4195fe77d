// "Copy as note" puts a record's lines on the clipboard, as plain text only.
import { _ } from "./words.js";

const note = document.getElementById("as-note");
const button = document.getElementById("copy-note");

button.hidden = false;
button.addEventListener("click", async () => {
  note.open = true;
  const lines = note.querySelector(".note-lines");
  const text = Array.from(lines.children, (line) => line.innerText).join("\n");
  const status = note.querySelector("[role=status]");
  try {
    await navigator.clipboard.writeText(text);
    status.textContent = _("Copied.");
  } catch {
    getSelection().selectAllChildren(lines);
    status.textContent = _("The browser did not allow it. Copy the selected lines yourself.");
  }
  note.scrollIntoView({ block: "nearest" });
});
