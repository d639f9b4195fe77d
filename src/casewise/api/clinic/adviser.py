"""One revision, ready to say all that the consult page shows of a case."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from casewise.api.clinic.comparison import Comparer, Comparison
from casewise.api.clinic.form import Field, Form
from casewise.api.clinic.verdicts import Verdict
from casewise.api.clinic.words import page_names
from casewise.casebook.casebook import Figures, InUse
from casewise.cases.findings import FindingTable
from casewise.cases.opinions import UNDECIDED
from casewise.diagnosis import wording
from casewise.diagnosis.account import Change
from casewise.diagnosis.diagnosis import Diagnosis
from casewise.diagnosis.names import Names
from casewise.discovery.card.classifier import PointsClassifier
from casewise.rules.points import score_text

SHOWN = 3  # reversals, and findings to assess
_METHODS = {
    "knn": "Nearest cases' vote",
    "lid": "Cases with its telling findings",
    "either": "Suspicious if either method is",
    "points": "Learned score card",
}


@dataclass(frozen=True)
class Opinion:
    title: str
    about: str
    verdict: Verdict
    figures: Figures
    score: str = ""
    unsure: bool = False  # it does not allow for the findings that are not assessed


@dataclass(frozen=True)
class Answer:
    diagnosis: Diagnosis
    verdict: Verdict
    assessed: Sequence[tuple[str, str]]
    likeliest: Sequence[tuple[str, float, bool]]  # outcomes, their shares, and whether they are positive
    cautions: Sequence[str]
    notes: Mapping[str, str]  # the cautions that are about one field, by its name
    reversals: Sequence[tuple[Change, Verdict]]
    to_assess: Sequence[Field]
    comparison: Comparison | None
    others: Sequence[Opinion]


class Adviser:
    def __init__(self, in_use: InUse) -> None:
        self.in_use, self.revision, self.cases = in_use, in_use.revision, in_use.models.cases
        self.form = Form.of(in_use)
        self.names = page_names(in_use.study, in_use.asked.names)
        self.model_names = _for_model(self.names, in_use.column_of)
        self._comparer = Comparer(self.cases, in_use.learned, self.model_names)

    def warm_up(self) -> None:
        """Answer once, so that no clinician waits for kernels to compile."""
        fields = self.form.findings
        self.answer({f.name: f.cell(["0"] if f.control == "number" else f.options[:1]) for f in fields})

    def answer(self, cells: Mapping[str, str]) -> Answer:
        names, column_of = self.model_names, self.in_use.column_of
        query = self.in_use.query(cells)
        diagnosis = self.in_use.diagnose_all(query)[0].shown_as(names)
        assessed = [(names.finding(c.name), names.value(c.name, c.value(0))) for c in query if c.known[0]]
        fields = {field.name: field for field in self.form.findings}
        cautions = wording.cautions(diagnosis)
        notes: dict[str, str] = {}
        for text, finding in cautions:
            if finding in column_of:
                notes[column_of[finding]] = f"{notes.get(column_of[finding], '')} {text}".lstrip()
        for name in fields.keys() - column_of.values():
            if cells[name] != fields[name].cell([]):
                notes[name] = "This is saved, but the model does not use it until it is refitted."
        return Answer(
            diagnosis=diagnosis,
            verdict=Verdict.of_diagnosis(diagnosis),
            assessed=assessed,
            likeliest=_likeliest(diagnosis),
            cautions=[text for text, _ in cautions],
            notes=notes,
            reversals=[
                (c, Verdict.of(c.answer, c.status, diagnosis.positive, names, c.little_known))
                for c in diagnosis.reversals[:SHOWN]
            ],
            to_assess=[
                fields[column_of[name]]
                for name in (diagnosis.worth_assessing or diagnosis.unassessed * diagnosis.little_known)[
                    :SHOWN
                ]
            ],
            comparison=self._comparer.compare(query, diagnosis) if assessed else None,
            others=[*self._opinions(query, bool(diagnosis.unassessed))] if assessed else [],
        )

    def _opinions(self, query: FindingTable, partly_assessed: bool) -> Iterator[Opinion]:
        def opinion(title: str, about: str, code: int, figures: Figures, score: str, sure: bool) -> Opinion:
            verdict = Verdict.of_code(code, self.cases, self.names)
            if score and partly_assessed and code == UNDECIDED:
                verdict = Verdict("none", "Open until more is assessed")
            unsure = partly_assessed and not sure and code >= 0
            return Opinion(
                title, about, replace(verdict, tone="none") if unsure else verdict, figures, score, unsure
            )

        for name, book in self.in_use.checklists.items():
            judged, figures = book.judge(query), self.revision.figures_of("comparators", name)
            score = "" if judged.low is None or judged.high is None else _score(judged.low, judged.high)
            # A score's range allows for what is not assessed, and a rule that is met needs no more.
            sure = bool(score and not book.rules) or bool(book.classes_met(query).any())
            yield opinion(
                name.replace("_", " "), "the unit's own", int(judged.answers[0]), figures, score, sure
            )
        for name, model in self.in_use.models.others.items():
            card = model if isinstance(model, PointsClassifier) and model.items_ else None
            score = f"{_score(*card.scores(query))}, cut-off {card.cutoff_}" if card else ""
            code, figures = int(model.assess(query).answers[0]), self.revision.figures_of("methods", name)
            yield opinion(_METHODS.get(name, name), name, code, figures, score, model.allows_for_unknowns)


def _likeliest(diagnosis: Diagnosis) -> list[tuple[str, float, bool]]:
    every = {diagnosis.names.outcome(entry.outcome): entry for entry in diagnosis.differential}
    listed = wording.differential(diagnosis)
    if not listed and diagnosis.positive is None and diagnosis.status != "no opinion":
        listed = [(name, entry.share) for name, entry in every.items()]  # there is no risk to repeat
    return [(name, share, every[name].of_class == diagnosis.positive) for name, share in listed]


def _score(low: np.ndarray, high: np.ndarray) -> str:
    return score_text(low[0], high[0])


def _for_model(names: Names, column_of: Mapping[str, str]) -> Names:
    """Today's labels, under the names that the findings had when the revision was made."""
    return replace(
        names,
        findings={old: names.finding(new) for old, new in column_of.items()},
        values={old: names.values.get(new, {}) for old, new in column_of.items()},
        units={old: names.units[new] for old, new in column_of.items() if new in names.units},
    )
