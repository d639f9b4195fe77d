
// Starts the page, and starts it again in another language with the form as it was filled in.
const model = new SharedModel(JSON.parse(document.getElementById("model").textContent));
const frame = document.getElementById("page"), root = document.documentElement;
const pages = { [root.lang]: frame.cloneNode(true) };
let started = startPage();

function switchTo(code) {
  const controlsNow = () => [...frame.querySelectorAll("input, select")], before = controlsNow();
  frame.replaceChildren(...(pages[code] ?? document.getElementById(`page-${code}`).content).cloneNode(true).childNodes);
  root.lang = code;
  controlsNow().forEach((control, at) => {
    const held = control.type === "text" ? "value" : control.options ? "selectedIndex" : "checked";
    control[held] = before[at][held];
  });
  started = startPage();
  frame.querySelector("[data-language]").focus();
}

frame.addEventListener("click", ({ target }) => "language" in target.dataset && switchTo(target.lang));
addEventListener("pageshow", () => started.update()); // a browser may have filled the form in again by then
