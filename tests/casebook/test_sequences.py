"""Random sequences of everything that a unit does, held against a plain model of its records."""

import random
import re
from copy import deepcopy
from dataclasses import dataclass, field
from datetime import date, timedelta
from itertools import count

import pandas as pd
import pytest

from casewise import Casebook, InputError
from casewise.casebook.intake.adding import preview_table
from casewise.casebook.intake.table import Choices
from casewise.casebook.records.basis import Basis
from casewise.casebook.records.modes import MODES
from casewise.casebook.records.pictures import prepare_photo
from casewise.casebook.records.plans import ACTIONS, Plan
from casewise.reading.study import Study
from casewise.web.app import create_app
from tests.clinic import case_numbers, consults_in, photo_file, traces, within

pytestmark = pytest.mark.filterwarnings("ignore::casewise.CasewiseWarning")

CLASSES = ("melanoma", "not melanoma")
FIRST = 12  # cases, which stay so that a model can always be fitted


@dataclass
class Lesion:
    number: int
    id: str
    patient: str
    visits: list  # of cells, by the findings' first names
    outcome: str | None = None
    consulted: bool = True
    marks: list = field(default_factory=list)  # bytes that only this lesion has
    ids: set = field(default_factory=set)  # of the unit's own, that it has had
    exported: dict | None = None  # as the unit's database has it, which no correction here reaches
    plans: list = field(default_factory=list)  # each visit's action, recall date and note
    modes: list = field(default_factory=list)  # in which each visit was saved
    closed: str | None = None
    basis: Basis | None = None

    def confirm_as(self, outcome):
        """With no visit named: checks after a biopsy are passed over."""
        actions = " ".join((plan["action"] or "none").replace(" ", "-") for plan in self.plans)
        if checks := re.search(r"biopsy((?: follow-up| discharge)+)$", actions):
            self.visits = self.visits[: -len(checks[1].split())]
        self.outcome = outcome


class Unit:
    def __init__(self, folder, seed, has_ids):
        self.folder, self.chance, self.has_ids = folder, random.Random(seed), has_ids
        self.serial, self.done, self.mode = count(100), set(), "live"
        self.names = {"size": "size", "veil": "veil"}  # today's name of each finding that is not retired
        self.retired = {}  # the last name of each that is
        self.classes = {"melanoma": "melanoma", "nevus": "not melanoma"}  # what a person has said
        self.erased, self.erased_ids, self.erased_patients, self.saved = [], set(), set(), None
        self.patients = [f"Pq{next(self.serial)}x" for _ in range(6)]
        self.lesions = [
            Lesion(
                n,
                f"first{n}" if has_ids else str(n),
                "",
                [{"size": str(n), "veil": "ab"[n % 2]}],
                ["melanoma", "nevus"][n % 2],
                False,
            )
            for n in range(1, FIRST + 1)
        ]
        table = pd.DataFrame([self.row(lesion) for lesion in self.lesions])
        self.check_out()
        self.book = Casebook.create(
            self.study(), folder / "a.casewise", table=table, method="knn", validate=False
        )

    def study(self):
        findings = {name: "symbol" if first == "veil" else "number" for first, name in self.names.items()}
        outcome = {"column": "histology", "positive": ["melanoma*"]}
        id = "lesion" if self.has_ids else None
        return Study(table="t.csv", id=id, patient="patient", outcome=outcome, findings=findings)

    def row(self, lesion):
        ids = {"lesion": lesion.id} if self.has_ids else {}
        return ids | self.typed(lesion.visits[-1]) | {"patient": lesion.patient, "histology": lesion.outcome}

    def typed(self, cells):
        return {name: cells.get(first, "") for first, name in self.names.items()}

    def findings(self, lesion):
        lesion.marks.append(size := next(self.serial) * 1000 + 0.5)
        cells = {first: self.chance.choice("ab" if first == "veil" else "123") for first in self.names}
        return cells | {"size": str(size)}

    def words(self, lesion):
        lesion.marks.append(text := f"=Nö{next(self.serial)}x")
        return text

    def new_plan(self, lesion):
        action = self.chance.choice([*ACTIONS, "follow up"])
        recall = date.today() + timedelta(self.chance.randint(-9, 9)) if action == "follow up" else None
        return {"action": action, "recall": recall, "note": self.words(lesion)}

    def patient(self):
        return self.chance.choice(self.patients)

    def pick(self, wanted=lambda lesion: True):
        found = [*filter(wanted, self.lesions[FIRST:])]
        return self.chance.choice(found) if found else None

    def named_by(self, reference):
        def is_named(lesion):
            numbered = not self.has_ids and lesion.outcome and str(lesion.number) == reference
            return numbered or lesion.id.casefold() == reference.casefold()

        return [*filter(is_named, self.lesions)]

    def by_reference(self, lesion, call):
        """A reference that two records have must be refused until one is chosen."""
        if len(self.named_by(lesion.id)) == 1:
            return call(lesion.id.upper())
        self.done.add("ambiguous")
        with pytest.raises(InputError, match="ambiguous"):
            call(lesion.id)
        return call(lesion.id, number=lesion.number)

    def save(self):
        id = self.chance.choice([f"Lä{next(self.serial)}x", str(self.chance.randint(1, 4))])
        lesion = Lesion(0, id, self.patient(), [], marks=[id] if len(id) > 1 else [])
        cells = self.findings(lesion)
        given = self.typed(cells) | {"patient": lesion.patient}
        if any(other.consulted or self.has_ids for other in self.named_by(id)):
            with pytest.raises(InputError, match="already"):
                self.book.save_consult(id, given)
            return
        if id in self.erased_ids:
            with pytest.raises(InputError, match="was erased"):
                self.book.save_consult(id, given)
            return
        if any(id in other.ids for other in self.lesions):  # the unit's database still has it
            return
        picture = prepare_photo(photo_file(next(self.serial), (24, 24)))
        lesion.plans, lesion.modes = [self.new_plan(lesion)], [self.mode]
        lesion.number = self.book.save(id, given, photos=[picture], plan=Plan(**lesion.plans[0])).number
        lesion.ids.add(id)
        lesion.visits, lesion.marks = [cells], [*lesion.marks, picture.jpeg[700:730]]
        self.lesions.append(lesion)

    def visit(self):
        if lesion := self.pick(lambda lesion: not lesion.outcome):
            lesion.visits.append(self.findings(lesion))
            lesion.plans.append(plan := self.new_plan(lesion))
            lesion.modes, lesion.closed = [*lesion.modes, self.mode], None
            self.book.save_consult(lesion.id, self.typed(lesion.visits[-1]), new_visit=True, **plan)

    def plan(self):
        if lesion := self.pick(lambda lesion: not lesion.outcome and not lesion.closed):
            lesion.plans[-1] = plan = self.new_plan(lesion)
            self.book.plan(lesion.id, **plan)

    def close(self):
        if lesion := self.pick(lambda lesion: not lesion.outcome):
            lesion.closed = self.words(lesion)
            self.book.close(lesion.id, lesion.closed)
            self.done.add("closed")

    def set_mode(self):
        self.mode = self.chance.choice([mode for mode in MODES if mode != self.mode])
        self.book.set_mode(self.mode)

    def confirm(self):
        if lesion := self.pick(lambda lesion: not lesion.outcome):
            visit, lesion.outcome = self.chance.randint(1, len(lesion.visits)), "nevus"
            lesion.basis = Basis("stable", self.chance.randint(1, 36))
            self.book.confirm(lesion.id.lower(), "Nevus", visit=visit, months=lesion.basis.months)
            lesion.visits = [lesion.visits[visit - 1]]

    def result(self):
        if lesion := self.pick(lambda lesion: not lesion.outcome):
            lesion.confirm_as("melanoma")
            lesion.basis = Basis("histology")
            row = {"lesion": lesion.id, "histology": "melanoma", "basis": "histology"}
            assert self.book.add(pd.DataFrame([row])) == 1

    def new_wording(self):
        """Through a consult or through a table. The glob would take it for a melanoma."""
        wording, counts_as = (
            f"melanoma? specimen Hq{next(self.serial)}",
            self.chance.choice([*CLASSES, "nevus"]),
        )
        if lesion := self.pick(lambda lesion: not lesion.outcome):
            with pytest.raises(InputError, match="Nobody has said"):
                self.book.confirm(lesion.id, wording)
            self.book.confirm(lesion.id, wording, counts_as)
            lesion.confirm_as(wording)
        else:
            table = pd.DataFrame([self.row(lesion := self.new_lesion(wording))])
            with pytest.raises(InputError, match="Nobody has said"):
                self.book.add(table)
            self.book.add(table, {wording: counts_as})
            self.added([lesion])
        self.classes[wording] = self.classes.get(counts_as, counts_as)
        lesion.marks.append(wording.split()[-1])

    def mend(self):
        if lesion := self.pick(lambda lesion: "specimen" in (lesion.outcome or "")):
            self.classes[lesion.outcome] = self.chance.choice(CLASSES)
            self.book.reclass({lesion.outcome: self.classes[lesion.outcome]})
            self.done.add("mended")

    def new_lesion(self, outcome="nevus"):
        lesion = Lesion(0, f"La{next(self.serial)}x", self.patient(), [], outcome, consulted=False)
        lesion.visits = [self.findings(lesion)]
        return lesion

    def added(self, lesions):
        for lesion, number in zip(lesions, case_numbers(self.book)[-len(lesions) :], strict=True):
            lesion.number = number
            if self.has_ids:
                lesion.marks.append(lesion.id)
                lesion.ids.add(lesion.id)
            else:
                lesion.id = str(number)
        self.lesions += lesions

    def add(self):
        self.book.add(pd.DataFrame([self.row(lesion := self.new_lesion())]))
        self.added([lesion])

    def check_out(self):
        """A lesion enters the unit's database with its outcome, and stays there even if it is erased here."""
        for lesion in self.lesions:
            if lesion.outcome and not lesion.exported:
                own = {"lesion": lesion.id, "patient": lesion.patient, "histology": lesion.outcome}
                lesion.exported = own | lesion.visits[-1]

    def export(self):
        """The whole database, with the erased, and with two new lesions."""
        old = [lesion.exported for lesion in (*self.lesions, *self.erased) if lesion.exported]
        new, names = [self.new_lesion(), self.new_lesion()], self.names | self.retired
        rows = [{names.get(name, name): text for name, text in row.items()} for row in old]
        table = pd.DataFrame([*self.chance.sample(rows, len(rows)), *map(self.row, new)])
        table = table if self.has_ids else table.drop(columns="lesion")
        with pytest.raises(InputError, match="skip_known"):
            self.book.add(table)
        # A patient who was corrected away and then erased is gone from the history, so that row has changed.
        changed = within(self.book, preview_table, table, Choices()).changed
        assert all("patient" in row.changes for row in changed)
        assert self.book.add(table, skip_known=True, leave_out=[row.line for row in changed]) == 2
        self.added(new)
        self.done |= {"held back"} if any(lesion.exported for lesion in self.erased) else set()

    def come_back(self):
        """An erased patient with a new lesion, and their number typed another way."""
        for patient in sorted(self.erased_patients)[-1:]:
            row = self.row(self.new_lesion()) | {"patient": patient.upper().replace("Q", "q 00")}
            assert self.book.add(pd.DataFrame([row])) == 0
            with pytest.raises(InputError, match="was erased"):
                self.book.save_consult("back", {self.names["size"]: 1, "patient": row["patient"]})

    def back_up(self):
        self.book.backup(self.folder.parent / "backup.casewise", replace=True)
        self.saved = deepcopy((self.lesions, self.names, self.retired, self.classes))

    def restore(self):
        """All since the backup is lost, but for the erasures and the mode."""
        if not self.saved:
            return
        Casebook.restore(self.folder.parent / "backup.casewise", self.book.path).aside.unlink()
        lesions, names, retired, self.classes = deepcopy(self.saved)
        self.names, self.retired = names, self.names | self.retired | retired
        self.retired = {first: name for first, name in self.retired.items() if first not in names}
        gone = {lesion.number for lesion in self.erased}
        self.lesions = [
            lesion
            for lesion in lesions
            if lesion.number not in gone
            and lesion.patient not in self.erased_patients
            and not ((lesion.consulted or self.has_ids) and lesion.id in self.erased_ids)
        ]
        self.done.add("restored")

    def correct(self):
        """Of a consult that waits, this is an edit."""
        if lesion := self.pick(lambda lesion: lesion.outcome or not lesion.closed):
            lesion.patient, size = self.patient(), self.findings(lesion)["size"]
            changes = {self.names["size"]: size, "patient": lesion.patient}
            if self.has_ids and self.chance.random() < 0.5:
                changes["lesion"] = f"Lc{next(self.serial)}x"
                lesion.marks.append(changes["lesion"])
                lesion.ids.add(changes["lesion"])
            self.by_reference(lesion, lambda id, **which: self.book.correct(id, changes, **which))
            lesion.id, lesion.visits[-1]["size"] = changes.get("lesion", lesion.id), size

    def change_study(self):
        first, new, rename = self.chance.choice([*self.names]), f"finding {next(self.serial)}", {}
        if first not in ("size", "veil") and self.chance.random() < 0.5:
            self.retired[first] = self.names.pop(first)
        elif self.chance.random() < 0.5:
            rename, self.names[first] = {self.names[first]: new}, new
        else:
            self.names[new] = new
        self.refit(study=self.study(), rename=rename)

    def refit(self, **change):
        self.book.refit(validate=False, **change)
        numbers = [revision.number for revision in self.book.revisions()]
        self.book.use(self.chance.choice(numbers[-2:]))
        self.book.remove_revisions(*numbers[:-2])

    def erase(self):
        if not (lesion := self.pick()):
            return
        if self.chance.random() < 0.5:
            going = [other for other in self.lesions if other.patient == lesion.patient]
            erased = self.book.erase(patient=lesion.patient)
        else:
            going, erased = [lesion], self.by_reference(lesion, self.book.erase)
        self.lesions = [other for other in self.lesions if other not in going]
        staying = [other.number for other in self.lesions if other.patient == lesion.patient]
        assert [record.number for record in erased.records] == [other.number for other in going]
        assert [record.number for record in erased.staying] == staying
        self.erased += going
        self.erased_ids |= {id for other in going for id in other.ids} - {
            other.id for other in self.lesions if other.consulted or self.has_ids
        }
        if not staying:
            self.erased_patients.add(lesion.patient)
            self.patients[self.patients.index(lesion.patient)] = f"Pq{next(self.serial)}x"
        self.book.export(self.folder / "export")
        pages = create_app(self.book.path).test_client()
        records = [f"record-{other.number}" for other in self.lesions[FIRST:]]
        shown = [
            pages.get(f"/{route}") for route in ("consults", "cases", "rules", "track-record", "", *records)
        ]
        assert {page.status_code for page in shown} == {200}
        (self.folder / "pages.html").write_bytes(b"".join(page.data for page in shown))
        marks = [mark for other in going for mark in other.marks] + [lesion.patient] * (not staying)
        assert traces(self.folder, *marks) == []
        kept = [mark for other in self.lesions for mark in other.marks]
        assert traces(self.folder, *kept) == kept
        self.done.add("erased")

    def check(self):
        cohort = self.book.cohort()
        ids = [lesion.id if self.has_ids else str(lesion.number) for lesion in self.lesions if lesion.outcome]
        assert list(cohort.cases.table.ids) == ids
        classes = [cohort.cases.classes[code] for code in cohort.cases.outcomes]
        assert classes == [self.classes[lesion.outcome] for lesion in self.lesions if lesion.outcome]
        waiting = [record for record in consults_in(self.book) if not record.confirmed]
        on_file = [dict(zip(cohort.sheet.names, row, strict=True)) for row in cohort.sheet.rows()]
        on_file += [record.cells for record in sorted(waiting, key=lambda record: record.number)]
        for cells, lesion in zip(on_file, sorted(self.lesions, key=lambda one: not one.outcome), strict=True):
            expected = self.row(lesion) | {"histology": lesion.outcome or ""}
            assert {name: cells[name] for name in expected} == expected
        records = {record.number: record for record in consults_in(self.book)}
        for lesion in (lesion for lesion in self.lesions if lesion.consulted):
            record = records[lesion.number]
            plans = [{name: getattr(visit.plan, name) for name in lesion.plans[0]} for visit in record.course]
            assert (plans, [visit.mode for visit in record.course]) == (lesion.plans, lesion.modes)
            assert (record.closed, record.basis) == (None if lesion.outcome else lesion.closed, lesion.basis)
        assert self.book.mode == self.mode


STEPS = {
    "save": 5,
    "visit": 1,
    "plan": 1,
    "close": 1,
    "set_mode": 1,
    "confirm": 2,
    "result": 1,
    "add": 1,
    "new_wording": 2,
    "mend": 1,
    "export": 2,
    "come_back": 1,
    "back_up": 1,
    "restore": 1,
    "correct": 4,
    "change_study": 1,
    "refit": 1,
    "erase": 2,
}
LAST_STEPS = (
    "save",
    "save",
    "close",
    "new_wording",
    "mend",
    "export",
    "back_up",
    "erase",
    "erase",
    "restore",
    "export",
)


@pytest.mark.parametrize("has_ids", [True, False])
@pytest.mark.parametrize("seed", range(2))
def test_the_casebook_holds_what_a_plain_list_would(tmp_path, seed, has_ids):
    (tmp_path / "unit").mkdir()
    unit = Unit(tmp_path / "unit", seed, has_ids)
    steps = [step for step, times in STEPS.items() for _ in range(2 * times)]
    # The last steps make sure that an export meets a patient whom a restore would bring back.
    for step in [*unit.chance.sample(steps, len(steps)), *LAST_STEPS]:
        getattr(unit, step)()
        unit.check_out()
        unit.check()
    assert unit.done >= {
        "closed",
        "erased",
        "held back",
        "mended",
        "restored",
        *(() if has_ids else ["ambiguous"]),
    }
