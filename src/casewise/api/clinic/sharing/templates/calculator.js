
// The page: it reads the form, and shows the answer. With words.js before it, this is the body of `startPage`.
const byId = (id) => document.getElementById(id);
const said = JSON.parse(byId("said").textContent), page = byId("consult");
const SHOWN = 5, TO_ASSESS = 3, MOST_DECIMALS = 4;
const NUMBER = /^[-+]?(\d+([.,]\d*)?|[.,]\d+)$/;
// Three digits after the mark that is not the reader's own may be thousands.
const AMBIGUOUS = number(0.5).includes(",") ? /^[-+]?[1-9]\d{0,2}\.\d{3}$/ : /^[-+]?[1-9]\d{0,2},\d{3}$/;

const controls = new Map(model.findings.map((finding) => [finding, [...page.elements].filter(({ name }) => name === `cell:${finding.name}`)]));
const fieldOf = (finding) => controls.get(finding)[0].closest(".field");
const labelOf = (finding) => said.labels[finding.name];
const isChoice = ({ type }) => type === "radio" || type === "checkbox";

// As it is shown in the form.
function shownValue(finding) {
  const [first] = controls.get(finding);
  if (isChoice(first)) return controls.get(finding).filter(({ checked }) => checked).map((box) => box.nextElementSibling.textContent).join(" + ");
  return first.selectedOptions?.[0].textContent ?? `${first.value.trim()} ${said.units[finding.name] ?? ""}`.trim();
}

function readForm() {
  const form = new Map(), unread = [];
  for (const [finding, own] of controls) {
    const given = own.filter((control) => control.value.trim() && (control.checked || !isChoice(control)));
    if (!given.length) continue;
    const text = given[0].value.trim();
    if (finding.kind === "set") {
      const members = given.filter((box) => !("alone" in box.dataset) || finding.values.includes(box.value));
      form.set(finding.name, members.map(({ value }) => value));
    } else if (finding.kind !== "number") form.set(finding.name, given[0].value);
    else if (NUMBER.test(text) && !AMBIGUOUS.test(text)) form.set(finding.name, Number(text.replace(",", ".")));
    else unread.push(finding);
  }
  return { form, unread };
}

// Shares as "n in 100", rounded so that no figure contradicts the verdict beside it.

const rounded = (number, decimals) => Number(number.toFixed(decimals));

function shownRange(share, decimals) {
  const shown = rounded(share * 100, decimals), step = rounded(10 ** -decimals, decimals);
  if (shown === 0 && share > 0) return [0, step];
  return shown === 100 && share < 1 ? [rounded(100 - step, decimals), 100] : [shown, shown];
}

function inHundred(share, decimals = 0) {
  const [least, most] = shownRange(share, decimals);
  if (least === most) return _("{number:g} in 100", { number: least });
  return least ? _("over {number:g} in 100", { number: least }) : _("under {number:g} in 100", { number: most });
}

function riskAndThreshold({ risk, threshold, verdict, littleKnown }) {
  const twoDigits = Math.max(0, 1 - Math.floor(Math.log10(threshold * 100)));
  for (let decimals = 0; decimals <= MOST_DECIMALS && threshold > 0 && !littleKnown; decimals++) {
    const shown = rounded(threshold * 100, Math.min(Math.max(decimals, twoDigits), MOST_DECIMALS));
    const [least, most] = shownRange(risk, decimals);
    if (shown && (verdict === "low" ? most < shown : least >= shown)) return [inHundred(risk, decimals), _("Suspicion is low below {number:g} in 100.", { number: shown })];
  }
  return [inHundred(risk), ""];
}

function intervalWords([low, high]) {
  const least = Math.min(Math.floor(rounded(low * 100, 9)), 99);
  const shares = _("{low} to {high} in 100", { low: least, high: Math.max(Math.ceil(rounded(high * 100, 9)), least + 1) });
  return _("(95% interval {shares}).", { shares });
}

// The answer

function fieldNotes({ strange, outOfRange }) {
  const partsOf = (finding) => ({ finding: labelOf(finding), value: shownValue(finding), low: finding.knots[0], high: finding.knots.at(-1) });
  return new Map([
    ...strange.map((own) => [own, _("The model does not know this value of {finding}, so it counts as the most alarming value.", partsOf(own))]),
    ...outOfRange.map((own) => [own, _("This case is unusual: {finding} is {value}, and the model knows it only from {low} to {high}.", partsOf(own))]),
  ]);
}

function cautionsOf(answer, notes) {
  const { verdict, objection, signs } = answer, isLow = verdict === "low";
  const conditions = signs.map((finding) => _("{finding} is {values:+}", { finding: labelOf(finding), values: shownValue(finding) }));
  const warning = _("This case has {a warning sign|warning signs}: {conditions:and}.", { count: signs.length, conditions });
  return [
    ...(signs.length && (isLow || objection === "warning sign") ? [warning] : []),
    ...notes.values(),
    ...(answer.isUsualRisk ? [said.usualRisk] : []),
    ...(isLow || objection || (model.file.cautions.includes("no skill") && verdict !== "none") ? said.doubts : []),
  ];
}

function headlineOf({ verdict, littleKnown }, notes, cautions) {
  if (littleKnown) return ["none", said.littleKnown];
  if (verdict !== "low") return [{ suspicious: "alarm", review: "caution", none: "none" }[verdict], said[verdict]];
  const doubtful = [...notes.keys()].slice(0, TO_ASSESS).map(labelOf);
  const headline = doubtful.length ? _("{verdict}, but check {findings:and}", { verdict: said.low, findings: doubtful }) : said.low;
  return [cautions.length ? "caution" : "calm", headline];
}

function basisOf({ assessed, objection, littleKnown, uncounted, verdict }) {
  const objections = {
    "warning sign": _("The risk is low, but too few findings are known to outweigh a warning sign."),
    "wide interval": _("Too few past cases are like this one to be sure that its risk is low."),
  };
  return [
    _("The answer rests on {known:,} of {count} {finding|findings}.", { known: assessed.length, count: model.findings.length }),
    objections[objection] ?? (littleKnown ? _("What is known neither raises the alarm nor clears it.") : ""),
    uncounted.length ? _("Until more is assessed, the model does not count {findings:and}.", { findings: uncounted.map(labelOf) }) : "",
    verdict === "low" ? _("The model does not look for any other disease.") : "",
  ].join(" ");
}

// Only text is ever written into the page, into copies of its own templates.
function copyOf(id, texts = {}) {
  const copy = byId(id).content.firstElementChild.cloneNode(true);
  for (const [name, text] of Object.entries(texts)) (copy.querySelector(`[data-text="${name}"]`) ?? copy).textContent = text;
  return copy;
}

function verdictCard(tone, headline, cautions) {
  const card = copyOf("verdict", { headline });
  card.classList.add(tone);
  card.querySelector(".headline").prepend(copyOf(`sign-${tone}`));
  card.append(...cautions.map((caution) => copyOf("caution", { caution })));
  card.querySelector(".warning")?.classList.add("brief");
  return card;
}

function riskBlock(answer) {
  const [figure, threshold] = riskAndThreshold(answer);
  const block = copyOf("risk", { figure, rest: `${intervalWords(answer.interval)} ${threshold}`.trim() });
  block.querySelectorAll("circle").forEach((dot, at) => dot.classList.toggle("filled", at < Math.round(answer.risk * 100)));
  return block;
}

function nextBlock(findings) {
  const block = copyOf("next");
  for (const finding of findings.slice(0, TO_ASSESS)) {
    block.append(Object.assign(copyOf("link", { label: labelOf(finding) }), { href: `#${fieldOf(finding).id}` }));
  }
  return findings.length ? block : "";
}

function whyCard(evidence) {
  const card = copyOf("why"), shown = evidence.filter(({ weight }) => weight).slice(0, SHOWN);
  const longest = Math.max(1.5, ...shown.map(({ weight }) => Math.abs(weight))); // weak evidence must not fill the bar
  for (const { finding, weight } of shown) {
    const row = copyOf("evidence", { finding: labelOf(finding), value: shownValue(finding) });
    const length = (Math.abs(weight) / longest) * 50, side = weight > 0 ? "for" : "against";
    row.querySelector("svg").classList.add(side);
    row.querySelector("svg").setAttribute("aria-label", weight > 0 ? _("for{#a disease}") : _("against{#a disease}"));
    row.querySelector("rect").setAttribute("x", weight > 0 ? 50 : 50 - length);
    row.querySelector("rect").setAttribute("width", length);
    card.querySelector("tbody").append(row);
  }
  return shown.length ? card : "";
}

function cardsFor(form, unread) {
  if (unread.length) {
    const notes = new Map(unread.map((finding) => [finding, _("{finding} must be a plain number, such as 12 or {example}.", { finding: labelOf(finding), example: 7.5 })]));
    return [notes, verdictCard("none", _("No answer"), [...notes.values()])];
  }
  const answer = model.answer(form), notes = fieldNotes(answer), cautions = cautionsOf(answer, notes);
  const [tone, headline] = form.size ? headlineOf(answer, notes, cautions) : ["none", _("No opinion yet")];
  const card = verdictCard(tone, headline, cautions);
  if (!form.size) card.append(copyOf("basis", { basis: _("Mark what you see, and the answer follows at every change. Leave what you have not looked at as “not assessed”.") }));
  if (answer.verdict !== "none") card.append(riskBlock(answer), copyOf("basis", { basis: basisOf(answer) }));
  card.append(nextBlock(answer.worthAssessing));
  return [notes, card, whyCard(answer.evidence ?? [])];
}

function update() {
  byId("answer").replaceChildren(); // first, so that no fault can leave the last case's answer standing
  byId("glance").replaceChildren();
  const { form, unread } = readForm(), [notes, ...cards] = cardsFor(form, unread);
  for (const finding of model.findings) fieldOf(finding).querySelector(".field-note").textContent = notes.get(finding) ?? "";
  byId("answer").append(...cards);
  byId("glance").append(...Array.from(cards[0].querySelectorAll(".headline > *, .figure, .brief"), (part) => part.cloneNode(true)));
}

// In a set, "not assessed" and "none present" stand alone.
function keepApart(box) {
  const boxes = [...box.closest(".choices").querySelectorAll("input")];
  for (const other of boxes) if (other !== box && "alone" in { ...box.dataset, ...other.dataset }) other.checked = false;
  boxes[0].checked = !boxes.slice(1).some((other) => other.checked);
}

page.addEventListener("input", ({ target }) => {
  if (target.type === "checkbox") keepApart(target);
  update();
});
page.addEventListener("submit", (event) => event.preventDefault());
page.addEventListener("reset", () => setTimeout(update));
new IntersectionObserver(([top]) => byId("glance").classList.toggle("needed", !top.isIntersecting)).observe(byId("answer-top"));
document.title = said.title;
byId("no-script").remove();
byId("glance").hidden = false;
update();
