// Enlarges photos side by side: this case's on the left, and the one that was chosen on the right.
import { _ } from "./words.js";

const viewer = document.getElementById("viewer");
const panes = Array.from(viewer.querySelectorAll("figure"), (figure) => ({ figure, photos: [], at: 0 }));

function show(pane, photos, at) {
  Object.assign(pane, { photos, at: (at + photos.length) % photos.length });
  pane.figure.hidden = !photos.length;
  if (!photos.length) return;
  const { href, dataset } = photos[pane.at];
  Object.assign(pane.figure.querySelector("img"), { src: href, alt: _("Photo of {name}", { name: dataset.photo }) });
  pane.figure.querySelector("b").textContent = dataset.photo;
  for (const button of pane.figure.querySelectorAll("button")) button.hidden = photos.length < 2;
}

document.addEventListener("click", (event) => {
  const chosen = event.target.closest("a[data-photo]");
  if (!chosen) return;
  event.preventDefault();
  const own = [...document.querySelectorAll("#photos a[data-photo]")];
  const past = [...document.querySelectorAll("a[data-photo]:not([data-own])")];
  const [left, right] = own.length && past.length ? [own, past] : [[...own, ...past], [...own, ...past]];
  const at = (photos) => photos.findIndex((photo) => photo.href === chosen.href);
  const onLeft = at(left) >= 0;
  show(panes[0], left, Math.max(at(left), 0));
  show(panes[1], left[0] === right[0] && right.length < 2 ? [] : right, at(right) + (onLeft ? 1 : 0));
  viewer.showModal();
});

for (const pane of panes) {
  pane.figure.addEventListener("click", ({ target }) => {
    if (target.dataset.step) show(pane, pane.photos, pane.at + Number(target.dataset.step));
  });
}
