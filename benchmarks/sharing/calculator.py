"""The calculator in a browser, beside Python, on random forms."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from playwright.sync_api import Page

from casewise.api.clinic.verdicts import Verdict
from casewise.api.clinic.words import page_names
from casewise.diagnosis import wording
from casewise.methods.precedent.shared.document import SharedFile
from casewise.methods.precedent.shared.model import SharedModel
from casewise.reading.cohort import read_new_cases

OTHER = "another value"
# Fills in the page's own controls, and reads what the page then shows, and the figures behind it.
_ASK = """forms => forms.map((form) => {
  for (const control of document.getElementById("consult").elements) {
    if (!control.name?.startsWith("cell:")) continue;
    const given = form[control.name.slice(5)] ?? [""];
    if (["radio", "checkbox"].includes(control.type)) control.checked = given.includes(control.value);
    else control.value = given[0];
  }
  document.getElementById("consult").dispatchEvent(new Event("input"));
  const card = document.querySelector("#answer .verdict"), cautions = card.querySelectorAll(".warning");
  const text = (selector) => card.querySelector(selector)?.textContent.trim().replace(/\\s+/g, " ");
  const { risk, interval, threshold } = model.answer(started.readForm().form);
  return {
    shown: [card.classList[2], text(".headline"), text(".risk") ?? null, cautions.length],
    figures: risk === undefined ? [] : [risk, ...interval, threshold],
  };
})"""


def random_forms(file: SharedFile, count: int, seed: int = 0) -> Iterator[dict[str, list[str]]]:
    """From one finding to all, with a few values that the model does not know, or out of its range."""
    rng = np.random.default_rng(seed)
    for _ in range(count):
        form = {}
        size = min(rng.integers(1, len(file.order) + 3), len(file.order))
        harmless = rng.choice([0, 0.6, 0.9])  # or few forms would be near the threshold
        for at in rng.permutation(len(file.order))[:size]:
            finding = file.finding_list[at]
            own = file.findings[finding.name]
            if finding.kind == "number":
                low, high = own.ends
                number = (
                    own.usual[0].value
                    if rng.random() < harmless
                    else low + (high - low) * rng.uniform(-0.15, 1.15)
                )
                form[finding.name] = [f"{number:.2f}"]
                continue
            if finding.kind == "set":
                usual = own.usual[0 if rng.random() < harmless else rng.integers(len(own.usual))].value
                words = [*np.atleast_1d(usual).tolist()] or [finding.values[0]]
            else:
                words = [str(own.usual[0].value if rng.random() < harmless else rng.choice(finding.values))]
            form[finding.name] = [OTHER] if finding.kind != "order" and rng.random() < 0.03 else words
        yield form


def differences(
    page: Page, file: SharedFile, forms: list[dict[str, list[str]]]
) -> tuple[list[Any], set[str]]:
    """The forms on which the open calculator differs from Python, and the headlines that were met.

    Compared are the colour, the headline, the risk's sentence, the number of cautions and, to 1e-9, the
    risk, its interval and the threshold.
    """
    model, separators = SharedModel.of(file), {own.name: own.separator for own in file.finding_list}
    cells = [{name: mark.join(form.get(name, ["?"])) for name, mark in separators.items()} for form in forms]
    answers = model.verdicts(read_new_cases(file.study, pd.DataFrame(cells)))
    unlike, met = [], set()
    for form, answer, found in zip(forms, answers, page.evaluate(_ASK, forms), strict=True):
        own = model.as_stated(answer).shown_as(page_names(file.study))
        shown = [Verdict.of_diagnosis(own).tone, own.headline, wording.risk_sentence(own), len(own.cautions)]
        figures = [] if own.risk is None else [own.risk, *(own.interval or ()), own.threshold]
        met.add(own.headline.partition(", but")[0])
        if shown != found["shown"] or not np.allclose(figures, found["figures"], rtol=0, atol=1e-9):
            unlike.append((form, shown, figures, found))
    return unlike, met
