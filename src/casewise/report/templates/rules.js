// Sorting and filtering. Without it, the page shows every rule in its first order.

function makeSortable(table) {
  const body = table.tBodies[0];
  const headings = [...table.tHead.rows[0].cells];
  headings.forEach((heading, column) => heading.addEventListener("click", () => {
    const now = heading.getAttribute("aria-sort");
    const descending = now ? now === "ascending" : heading.classList.contains("number");
    headings.forEach((other) => other.removeAttribute("aria-sort"));
    heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
    const key = (row) => row.cells[column].dataset.key * (descending ? -1 : 1);
    body.append(...[...body.rows].sort((one, other) => key(one) - key(other)));
  }));
}

function passes(row, asked) {
  const text = row.querySelector("summary").textContent.toLowerCase();
  const id = asked.case.trim();
  return asked.words.toLowerCase().split(/\s+/).every((word) => text.includes(word))
    && (!asked.outcome || row.dataset.outcome === asked.outcome)
    && Number(row.dataset.support) >= Number(asked.support)
    && Number(row.dataset.recurrence) >= Number(asked.recurrence ?? 0)
    && (!id || [...row.querySelectorAll("data")].some((item) => item.textContent === id));
}

function makeFilterable(rules) {
  const form = rules.querySelector("form");
  const rows = [...rules.querySelectorAll("tbody tr")];
  const filter = () => {
    const asked = Object.fromEntries(new FormData(form));
    for (const row of rows) {
      row.hidden = !passes(row, asked);
      rules.querySelector(`.picture [href="#${row.id}"]`)?.classList.toggle("dimmed", row.hidden);
    }
    form.querySelector("output").value = `${rows.filter((row) => !row.hidden).length} of ${rows.length} shown`;
  };
  form.addEventListener("input", filter);
  form.addEventListener("submit", (event) => event.preventDefault());
  form.hidden = false;
  filter();
}

for (const rules of document.querySelectorAll(".rules")) {
  makeSortable(rules.querySelector("table"));
  makeFilterable(rules);
}
