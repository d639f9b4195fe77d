"""One revision, ready to say all that the consult page shows of a case."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from casewise.api.clinic.comparison import Comparer, SideBySide
from casewise.api.clinic.form import Field, Form
from casewise.api.clinic.look_alike import LookAlike, look_alikes
from casewise.api.clinic.verdicts import Verdict
from casewise.api.clinic.words import page_names
from casewise.casebook.records.visits import Visit
from casewise.casebook.revisions.in_use import InUse
from casewise.casebook.revisions.new_photo import NO_PHOTO, NewPhoto
from casewise.cases.findings import FindingTable
from casewise.cases.intervals import Estimates
from casewise.cases.opinions import UNDECIDED
from casewise.diagnosis import wording
from casewise.diagnosis.account import Change
from casewise.diagnosis.diagnosis import Diagnosis
from casewise.diagnosis.gains import EarlierVisits
from casewise.diagnosis.names import Names
from casewise.methods.core.base import Learner
from casewise.methods.discovery.card.classifier import PointsClassifier
from casewise.methods.explain.unseen import unusual_values
from casewise.notices import Notice, phrase, together
from casewise.rules.points import score_text
from casewise.stopping import Stopped, checkpoint, stopping_when

SHOWN = 3  # reversals, and findings to assess
PATIENCE = 0.3  # seconds that a verdict may wait for what would change it
_OPEN = Verdict("none", Notice("Open until more is assessed"))
_METHODS = {
    "knn": phrase("Nearest cases' vote"),
    "lid": phrase("Cases with its telling findings"),
    "either": phrase("Suspicious if either method is"),
    "points": phrase("Learned score card"),
}


@dataclass(frozen=True)
class Opinion:
    title: str
    method: str | None  # None for the unit's own rules
    verdict: Verdict
    figures: Estimates
    score: str = ""


@dataclass(frozen=True)
class Answer:
    diagnosis: Diagnosis
    verdict: Verdict
    assessed: Sequence[tuple[str, str]]
    likeliest: Sequence[tuple[str, float, bool]]  # outcomes, their shares, and whether they are positive
    cautions: Sequence[Notice]
    notes: Mapping[str, Notice]  # the cautions that are about one field, by its name
    reversals: Sequence[tuple[Change, Verdict]] | None  # None if they were not waited for
    to_assess: Sequence[Field]
    comparison: SideBySide | None
    others: Sequence[Opinion]
    look_alike: Sequence[LookAlike]


class Adviser:
    def __init__(self, in_use: InUse) -> None:
        self.in_use, self.revision, self.cases = in_use, in_use.revision, in_use.models.cases
        self.form = Form.of(in_use)
        self.names = page_names(in_use.study, in_use.asked.names)
        self.model_names = _for_model(self.names, in_use.column_of)
        self._comparer = Comparer(self.cases, in_use.learned, self.model_names) if len(self.cases) else None

    def warm_up(self) -> None:
        """Answer once, so that no clinician waits for kernels to compile."""
        fields = self.form.findings
        self.answer({f.name: f.cell(["0"] if f.control == "number" else f.options[:1]) for f in fields})

    def answer(
        self,
        cells: Mapping[str, str],
        hurry: bool = False,
        visits: Sequence[Visit] = (),
        photo: NewPhoto = NO_PHOTO,
    ) -> Answer:
        """In a hurry, slow reversals are left out. The model keeps its refits for the next call.

        `visits` are the lesion's earlier ones.
        """
        earlier = self.in_use.earlier(visits)
        names, column_of, model = self.model_names, self.in_use.column_of, self.in_use.models.model
        deadline, query = time.monotonic() + PATIENCE, self.in_use.query(cells).with_photos(photo.vectors)
        diagnosis, reversals = model.verdicts(query)[0], None
        with suppress(Stopped), stopping_when(lambda: hurry and time.monotonic() > deadline):
            diagnosis = model.with_changes(query, [diagnosis])[0]
            changes = self._as_shown(diagnosis).reversals[:SHOWN]
            reversals = [(change, self._verdict_after(change, query, earlier)) for change in changes]
        checkpoint()
        (diagnosis,) = photo.explained([diagnosis])
        diagnosis, assessed = earlier.cautioned(self._as_shown(diagnosis), query), self._assessed(query)
        fields = {field.name: field for field in self.form.findings}
        cautions, notes = [*map(names.labelled, diagnosis.cautions)], self._by_field(diagnosis.cautions)
        for name in fields.keys() - column_of.values():
            if cells[name] != fields[name].cell([]):
                notes[name] = Notice("This is saved, but the model does not use it until it is refitted.")
        wanted = diagnosis.worth_assessing or diagnosis.unassessed * wording.awaits_findings(diagnosis)
        comparer = self._comparer if assessed else None
        others = self._opinions(query, bool(diagnosis.unassessed)) if assessed else ()
        # The other methods know only today's findings, and a row of green would outvote the caution.
        has_gained = any(caution.code == "gained-signs" for caution in cautions)
        return Answer(
            diagnosis=diagnosis,
            verdict=Verdict.of_diagnosis(diagnosis),
            assessed=assessed,
            likeliest=_likeliest(diagnosis),
            cautions=cautions,
            notes=notes,
            reversals=reversals,
            to_assess=[fields[column_of[name]] for name in wanted[:SHOWN] if reversals is not None],
            comparison=comparer.compare(query, diagnosis, self.in_use.withdrawn) if comparer else None,
            others=[replace(other, verdict=other.verdict.cautioned(has_gained)) for other in others],
            look_alike=look_alikes(self.in_use, diagnosis),
        )

    def check(self, cells: Mapping[str, str]) -> tuple[Sequence[tuple[str, str]], Mapping[str, Notice]]:
        """What is assessed, and what may be a slip. No answer is worked out, so these cannot hint at one."""
        query, model = self.in_use.query(cells), self.in_use.models.model
        read = query.select(model.training_.table.names)
        unusual = unusual_values(read, model.training_)[0] if model.needs_cases else []
        return self._assessed(query), self._by_field([*model.unseen_values(read).get(0, ()), *unusual])

    def _assessed(self, query: FindingTable) -> list[tuple[str, str]]:
        names = self.model_names
        return [(names.finding(c.name), names.value(c.name, c.value(0))) for c in query if c.known[0]]

    def _by_field(self, cautions: Sequence[Notice]) -> dict[str, Notice]:
        notes: dict[str, Notice] = {}
        for caution in cautions:
            if column := self.in_use.column_of.get(caution.parts.get("finding", "")):
                notes[column] = together(notes.get(column), self.model_names.labelled(caution))
        return notes

    def _as_shown(self, diagnosis: Diagnosis) -> Diagnosis:
        return self.in_use.as_stated(diagnosis).shown_as(self.model_names)

    def _verdict_after(self, change: Change, query: FindingTable, earlier: EarlierVisits) -> Verdict:
        """The verdict on the changed case. A low one is worked out in full, as a caution turns it amber."""
        positive, names = self.cases.positive_label, self.model_names
        verdict = Verdict.of(change.answer, change.status, positive, names, change.little_known)
        if verdict.tone != "calm":
            return verdict
        changed = query.with_value(change.finding, change.value)
        diagnosis = self._as_shown(self.in_use.models.model.verdicts(changed)[0])
        return Verdict.of_diagnosis(earlier.cautioned(diagnosis, changed))

    def _opinions(self, query: FindingTable, partly_assessed: bool) -> Iterator[Opinion]:
        for name, book in self.in_use.checklists.items():
            if name == self.revision.method:
                continue
            judged, figures = book.judge(query), self.revision.figures_of("comparators", name)
            score = "" if judged.low is None or judged.high is None else _score(judged.low, judged.high)
            verdict = Verdict.of_code(int(judged.answers[0]), self.cases, self.names)
            # A score's range allows for what is not assessed, and a rule that is met needs no more.
            sure = bool(score and not book.rules) or bool(book.classes_met(query).any())
            awaits = (score and judged.answers[0] == UNDECIDED) or (judged.answers[0] >= 0 and not sure)
            verdict = _OPEN if partly_assessed and awaits else verdict
            yield Opinion(self.names.finding(name), None, verdict, figures, score)
        for name, model in self.in_use.models.others.items():
            card = model if isinstance(model, PointsClassifier) and model.items_ else None
            score = _card_score(card, query) if card else ""
            figures = self.revision.figures_of("methods", name)
            verdict = self._verdict_of(model, query, partly_assessed)
            yield Opinion(_METHODS.get(name, name), name, verdict, figures, score)

    def _verdict_of(self, model: Learner, query: FindingTable, partly_assessed: bool) -> Verdict:
        if not model.has_skill_:
            return Verdict("none", Notice("No better than chance"))
        advice = model.advise(query)
        is_a_range = advice.answers[0] == UNDECIDED and model.allows_for_unknowns
        if partly_assessed and (is_a_range or advice.objections[0] not in ("", "risk")):
            return _OPEN
        return Verdict.of_code(int(advice.answers[0]), self.cases, self.names)


def _likeliest(diagnosis: Diagnosis) -> list[tuple[str, float, bool]]:
    every = {diagnosis.names.outcome(entry.outcome): entry for entry in diagnosis.differential}
    listed = wording.differential(diagnosis)
    if not listed and diagnosis.positive is None and diagnosis.status != "no opinion":
        listed = [(name, entry.share) for name, entry in every.items()]  # there is no risk to repeat
    return [(name, share, every[name].of_class == diagnosis.positive) for name, share in listed]


def _score(low: np.ndarray, high: np.ndarray) -> str:
    return score_text(low[0], high[0])


def _card_score(card: PointsClassifier, query: FindingTable) -> str:
    return phrase("{score}, cut-off {cutoff}", _score(*card.scores(query)), card.cutoffs_in_words)


def _for_model(names: Names, column_of: Mapping[str, str]) -> Names:
    """Today's labels, under the names that the findings had when the revision was made."""
    return replace(
        names,
        findings={**names.findings, **{old: names.finding(new) for old, new in column_of.items()}},
        values={old: names.values.get(new, {}) for old, new in column_of.items()},
        units={old: names.units[new] for old, new in column_of.items() if new in names.units},
    )
