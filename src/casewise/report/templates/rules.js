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

const caseIds = JSON.parse(document.getElementById("case-ids").textContent).map((id) => id.toLowerCase());

// `covers` has a bit a case, in base64.
function coversAny(row, cases) {
  const bytes = atob(row.dataset.covers);
  return cases.some((at) => bytes.charCodeAt(at >> 3) & (128 >> (at & 7)));
}

function passes(row, asked, cases) {
  const text = row.querySelector("summary").textContent.toLowerCase();
  return asked.words.toLowerCase().split(/\s+/).every((word) => text.includes(word))
    && (!asked.outcome || row.dataset.outcome === asked.outcome)
    && Number(row.dataset.support) >= Number(asked.support)
    && Number(row.dataset.recurrence) >= Number(asked.recurrence ?? 0)
    && (!cases || coversAny(row, cases));
}

function makeFilterable(rules) {
  const form = rules.querySelector("form");
  const rows = [...rules.querySelectorAll("tbody tr")];
  const filter = () => {
    const asked = Object.fromEntries(new FormData(form));
    const id = asked.case?.trim().toLowerCase();
    const cases = id ? [...caseIds.keys()].filter((at) => caseIds[at] === id) : null;
    for (const row of rows) {
      row.hidden = !passes(row, asked, cases);
      rules.querySelector(`.picture [href="#${row.id}"]`)?.classList.toggle("dimmed", row.hidden);
    }
    const shown = `${rows.filter((row) => !row.hidden).length} of ${rows.length} shown`;
    form.querySelector("output").value = cases?.length === 0 ? "No case has that id" : shown;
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
