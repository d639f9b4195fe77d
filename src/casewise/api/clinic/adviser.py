"""One revision, ready to say all that the consult page shows of a case."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from casewise.api.clinic.comparison import Comparer, Comparison
from casewise.api.clinic.form import Field, Form, readable
from casewise.api.clinic.verdicts import Verdict
from casewise.casebook.casebook import Figures, InUse, StoredCase
from casewise.cases.cases import Label
from casewise.cases.findings import FindingTable, value_text
from casewise.cases.text import find, number_text
from casewise.diagnosis import wording
from casewise.diagnosis.account import Change
from casewise.diagnosis.diagnosis import Diagnosis
from casewise.reading.cohort import read_new_cases

SHOWN = 3  # reversals, and findings to assess
_ABOUT = {
    "knn": "vote of the nearest cases",
    "lid": "cases that share its telling findings",
    "either": "suspicious if one of its methods is",
}


@dataclass(frozen=True)
class Opinion:
    name: str
    about: str
    verdict: Verdict
    figures: Figures
    score: str = ""


@dataclass(frozen=True)
class Answer:
    diagnosis: Diagnosis
    verdict: Verdict
    assessed: Sequence[tuple[str, str]]
    unassessed: int
    chances: Sequence[tuple[Label, float]]  # where there is no one risk
    reversals: Sequence[tuple[Change, Verdict]]
    to_assess: Sequence[Field]
    comparison: Comparison | None
    others: Sequence[Opinion]


class Adviser:
    def __init__(self, in_use: InUse) -> None:
        self.stored, self.revision, self.models = in_use.stored, in_use.revision, in_use.models
        self.cases, written = self.models.cases, in_use.written
        self.form = Form.of(self.stored, self.cases.table, written)
        self._checklists = in_use.checklists
        self._comparer = Comparer(self.models.model.cases_, self._recorded_outcomes(written))

    def warm_up(self) -> None:
        """Answer once, so that no clinician waits for kernels to compile."""
        cells = [""] * len(self.stored.columns)
        for field in self.form.findings:
            cells[field.position] = field.cell(["0"] if field.control == "number" else field.options[:1])
        self.answer(cells)

    def diagnose(self, cells: Sequence[str]) -> Diagnosis:
        return self.models.model.diagnose(self._read(cells))[0]

    def answer(self, cells: Sequence[str]) -> Answer:
        query = self._read(cells)
        diagnosis = self.models.model.diagnose(query)[0]
        assessed = [
            (readable(column.name), value_text(column.value(0))) for column in query if column.known[0]
        ]
        fields = {field.finding.name: field for field in self.form.findings}
        likeliest = sorted(diagnosis.probabilities.items(), key=lambda pair: -pair[1])[: wording.SHOWN]
        return Answer(
            diagnosis=diagnosis,
            verdict=Verdict.of(diagnosis.answer, diagnosis.status, diagnosis.positive),
            assessed=assessed,
            unassessed=len(fields) - len(assessed),
            chances=likeliest if diagnosis.positive is None and diagnosis.status != "no opinion" else [],
            reversals=[
                (change, Verdict.of(change.answer, change.status, diagnosis.positive))
                for change in diagnosis.reversals[:SHOWN]
            ],
            to_assess=[fields[name] for name in diagnosis.worth_assessing[:SHOWN]],
            comparison=self._comparer.compare(query, diagnosis) if assessed else None,
            others=[*self._checklist_opinions(query), *self._method_opinions(query)],
        )

    def _read(self, cells: Sequence[str]) -> FindingTable:
        return read_new_cases(self.stored.study, self.stored.one_case(cells))

    def _checklist_opinions(self, query: FindingTable) -> Iterator[Opinion]:
        for name, book in self._checklists.items():
            judged, score = book.judge(query), ""
            if judged.low is not None and judged.high is not None:
                score = " to ".join(dict.fromkeys(number_text(end[0]) for end in (judged.low, judged.high)))
            verdict = Verdict.of_code(int(judged.answers[0]), self.cases)
            yield Opinion(
                name, "the unit's own", verdict, self.revision.figures_of("comparators", name), score
            )

    def _method_opinions(self, query: FindingTable) -> Iterator[Opinion]:
        for name, model in self.models.others.items():
            verdict = Verdict.of_code(int(model.assess(query).answers[0]), self.cases)
            yield Opinion(name, _ABOUT.get(name, ""), verdict, self.revision.figures_of("methods", name))

    def _recorded_outcomes(self, written: Sequence[StoredCase]) -> dict[str, str]:
        """By id, each outcome that says more than its class: "not melanoma" may be another cancer."""
        position = self.stored.position(self.stored.study.outcome.column)
        recorded: dict[str, str] = {}
        for case in written:
            outcome = case.cells[position]
            recorded[case.id] = outcome if recorded.get(case.id, outcome) == outcome else ""  # ids may repeat
        telling = {
            outcome
            for outcome in set(recorded.values())
            if any(map(str.isalpha, outcome)) and find(outcome, self.cases.classes) is None
        }
        return {id: outcome for id, outcome in recorded.items() if outcome in telling}
