"""A folder with its studies, casebooks and running jobs."""

import shutil
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from threading import Lock
from typing import IO

from casewise.api.clinic.memory_store import MemoryStore
from casewise.api.demo import demo_files, readiest_table
from casewise.api.jobs import Run, Runner
from casewise.api.workspace import columns, outcome, roles, tasks
from casewise.api.workspace.dropped import Dropped
from casewise.api.workspace.folder import Folder
from casewise.api.workspace.photo_learning import encoder_of
from casewise.api.workspace.questions import Questions
from casewise.api.workspace.results import ENDINGS, Results, fingerprint_of, latest_results, results_of
from casewise.api.workspace.study_file import StudyFile
from casewise.api.workspace.table import Tables
from casewise.errors import InputError, MachineError, refuse
from casewise.output.files import make_folder, require_writable
from casewise.output.written import CASEBOOK, OWN, VECTORS
from casewise.reading.cohort import Cohort, cohort_from
from casewise.reading.tables import TABLES, is_dictionary
from casewise.validation.splits.plan import PROTOCOLS

STUDY = ".toml"


@dataclass(frozen=True)
class Contents:
    casebooks: Sequence[str]
    studies: dict[str, str]  # each with its table's name
    tables: Sequence[str]  # that no study reads


class Workspace:
    def __init__(self, root: str | Path, jobs: int | None = None) -> None:
        """`jobs` are the cores for background work, by default all."""
        require_writable(Path(root))
        make_folder(Path(root))
        self.folder, self.tables = Folder(Path(root).resolve()), Tables()
        self.folder.own()
        self.dropped = MemoryStore[Dropped](room=2)
        common = {"root": str(self.folder.root), "jobs": jobs}
        self.runner = Runner(tasks.TASKS, self.folder.path(f"{OWN}/jobs.json"), common)
        self._editing = Lock()
        self._doubted: defaultdict[str, set[str]] = defaultdict(set)
        self._started: dict[str, tuple[str, float | None]] = {}  # each job's fingerprint and aim

    def close(self) -> None:
        self.runner.close()

    def contents(self) -> Contents:
        studies, used = {}, set()
        for name in self.folder.names([STUDY]):
            studies[name] = ""
            with suppress(InputError):  # it is listed all the same, and says what is wrong when it is opened
                study = StudyFile(self.folder, name)
                studies[name] = str(study.get("table") or "")
                used |= {studies[name], str(study.get("dictionary"))}
                if not studies[name]:
                    del studies[name]  # a form, or some other program's settings
        tables = [name for name in self.folder.names(set(TABLES) - {".txt"}) if name not in used]
        return Contents(self.folder.names([CASEBOOK]), studies, tables)

    def study(self, name: str) -> StudyFile:
        if name not in self.folder.names([STUDY]):
            raise InputError("There is no study {name!r} in this folder.", name)
        return StudyFile(self.folder, name)

    @contextmanager
    def editing(self, name: str) -> Iterator[StudyFile]:
        """The study as it is on disk now, saved after the block unless that fails."""
        with self._editing:
            study = self.study(name)
            yield study
            study.save()

    def receive(self, uploads: Sequence[tuple[str, IO[bytes]]]) -> tuple[str | None, str | None]:
        """Keep a table, REDCap's dictionary or both, and return their names in that order."""
        return self._table_and_dictionary([self.folder.store_table(*file) for file in _one_or_two(uploads)])

    def _table_and_dictionary(self, names: Sequence[str]) -> tuple[str | None, str | None]:
        dictionaries = [name for name in names if is_dictionary(self.folder.path(name))]
        tables = [name for name in names if name not in dictionaries]
        if len(tables) > 1 or len(dictionaries) > 1:
            raise InputError("A study has one table. Choose one of {names!r}.", names)
        return next(iter(tables), None), next(iter(dictionaries), None)

    def casebooks_for(self, dropped: Dropped) -> list[str]:
        return [name for name in self.folder.names([CASEBOOK]) if dropped.is_known_to(self.folder.path(name))]

    def start_study(self, table: str | None, dictionary: str | None = None) -> str:
        if table is None:
            raise InputError("That is REDCap's dictionary alone. Choose it together with the exported data.")
        if table not in self.folder.names(TABLES):
            raise InputError("There is no table {name!r} in this folder.", table)
        for name in (name for name, own in self.contents().studies.items() if own == table):
            study = self.study(name)
            if study.get("dictionary") == dictionary and not study.get("outcome"):
                return name  # the same file again
        return StudyFile.start(self.folder, table, dictionary).name

    def start_from_upload(self, uploads: Sequence[tuple[str, IO[bytes]]]) -> str:
        """An upload that fails leaves nothing behind, unless the table's page could mend it."""
        before = {path.name for path in self.folder.entries()}
        stored: list[str] = []
        try:
            for file in _one_or_two(uploads):
                stored.append(self.folder.store_table(*file))
            stored.append(name := self.start_study(*self._table_and_dictionary(stored)))
            preview = self.tables.preview(self.study(name))
            if preview.is_hopeless:
                refuse(preview.faults)
        except InputError:
            for new in {*stored} - before:
                self.folder.remove(new)
            raise
        return name

    def remove_study(self, name: str) -> None:
        """With the uploaded files that it alone reads. Its casebook, reports and checklist stay."""
        study, files = self.study(name), set()
        with suppress(InputError):  # its text is broken
            files = {str(study.get(key)) for key in ("table", "dictionary")}
        for kind in ("casebook", *ENDINGS):
            self._stop(f"{name}/{kind}")
            self.runner.forget(f"{name}/{kind}")
        for results in results_of(self.folder, name):
            if results.kind == VECTORS:
                shutil.rmtree(self.folder.path(results.name), ignore_errors=True)
        self.folder.remove(name)
        self._doubted.pop(name, None)
        for unread in files & {*self.contents().tables} & self.folder.copies():
            self.folder.remove(unread)

    def start_demo(self) -> str:
        files, name = demo_files(readiest_table()), self.folder.vacant("demo", STUDY)
        study = StudyFile(self.folder, name, files["study.toml"])
        study.put(
            "table", value=self.folder.store_table("demo-cases.csv", BytesIO(files["cases.csv"].encode()))
        )
        self.folder.store_table("demo-new-cases.csv", BytesIO(files["new-cases.csv"].encode()))
        self.folder.store_new(name, BytesIO())
        study.save()
        self.start(self.study(name), "preview")
        return name

    def choose_outcome(self, study: StudyFile, chosen: outcome.Sorting) -> None:
        sheet, last = self.tables.sheet(study), study.stated.outcome
        is_same = study.stated.role_of(chosen.column) == "outcome" and {*chosen.on("positive")} == {
            *outcome.sorting(study.stated, sheet, chosen.column).on("positive")
        }
        study.put("sheet", value=study.get("sheet") or sheet.tab)
        outcome.put_outcome(study, chosen)
        if not (is_same and study.stated.findings):
            roles.put_proposal(study, self.tables.proposal(study), last.column if last else "")

    def questions(self, study: StudyFile) -> Questions:
        stated, proposal = study.stated, self.tables.proposal(study)
        return Questions.of(stated, proposal, columns.views(stated, self.tables.sheet(study), proposal)[0])

    def unanswered(self, study: StudyFile) -> list[str]:
        return [name for name in study.stated.unanswered if name in self.tables.sheet(study)]

    def review(self, study: StudyFile) -> columns.StudyReview:
        return columns.review(
            study, self.tables.sheet(study), self.tables.proposal(study), self._doubted[study.name]
        )

    def cohort(self, study: StudyFile) -> Cohort:
        stated, files = study.opened()
        return cohort_from(stated, self.tables.sheet(study), files, to_learn_from=True)

    def compile_kernels(self) -> None:
        if self.runner.get("kernels") is None:
            with suppress(MachineError):  # a job that matters will tell of a full disk
                self.runner.start("kernels", tasks.compile_kernels)

    def results(self, study: StudyFile) -> dict[str, Results]:
        """By kind, the finished results of the study exactly as it stands."""
        return latest_results(self.folder, study.name, self._fingerprint(study))

    def run(self, subject: str, kind: str) -> Run | None:
        return self.runner.get(f"{subject}/{kind}")

    def cancel(self, subject: str, kind: str) -> None:
        self.runner.cancel(f"{subject}/{kind}")

    def start(self, study: StudyFile, kind: str, stop: int | None = None) -> None:
        """Start a job, at the aim of the slider's `stop`, unless those results are there already."""
        if kind not in kinds_for(study):
            raise InputError("This study cannot be tested by {kind!r}.", kind)
        if unanswered := self.unanswered(study):
            raise InputError("First say whether you will know these when you consult: {names!r}.", unanswered)
        if study.stated.photos.learn and kind != "rules":
            encoder_of(self.folder, study.stated)
        found = self.results(study)
        aim = _aims(found).get(stop) if kind in PROTOCOLS else None
        if kind in found and found[kind].aim == aim:
            return
        key, asked = f"{study.name}/{kind}", (self._fingerprint(study), aim)
        if self._started.get(key, asked) != asked:
            self._stop(key)  # it is of the study as it was, or at another aim
        self._started[key] = asked
        if kind in PROTOCOLS:
            self.runner.start(key, tasks.validate_study, study=study.name, protocol=kind, aim=aim)
        else:
            self.runner.start(
                key, tasks.seek_rules if kind == "rules" else tasks.preview_study, study=study.name
            )

    def look_at_photos(self, study: StudyFile, may_fetch: bool) -> None:
        self.runner.start(
            f"{study.name}/{VECTORS}", tasks.look_at_photos, study=study.name, may_fetch=may_fetch
        )

    def card(self, study: StudyFile) -> str | None:
        """The score card that was last learned for this study."""
        files = (
            results.files(self.folder) for results in results_of(self.folder, study.name) if results.summary
        )
        return next(
            (own["card.txt"].read_text(encoding="utf-8-sig") for own in files if "card.txt" in own), None
        )

    def make_casebook(self, study: StudyFile, seen: str, stop: int | None, has_read: bool) -> None:
        """Only from a preview that the clinician has seen, with its warnings. The full report follows."""
        found = self.results(study)
        if self.unanswered(study) or "preview" not in found or found["preview"].fingerprint != seen:
            raise InputError(tasks.CHANGED)
        if found["preview"].warnings and not has_read:
            raise InputError("Read the warnings first, and tick the box below them.")
        if (aims := _aims(found)) and stop not in aims:
            raise InputError("Choose the aim with the slider.")
        self._stop(f"{study.name}/cv")  # so that the casebook does not wait; the report resumes after it
        aim, name = aims.get(stop), self.folder.vacant(study.stem, CASEBOOK)
        self.runner.start(
            f"{study.name}/casebook", tasks.make_casebook, study=study.name, seen=seen, name=name, aim=aim
        )
        self.start(study, "cv", stop)

    def use_on_table(self, casebook: str, kind: str, sent: str, content: IO[bytes]) -> None:
        """Test a casebook on another centre's confirmed cases, or answer a table of new ones."""
        if (run := self.run(casebook, kind)) and run.active:
            raise InputError("The last table is still being worked on. Wait for it, or cancel it.")
        task = {"test": tasks.try_on_table, "answers": tasks.answer_table}[kind]
        table = self.folder.store_table(sent, content)
        self.runner.start(f"{casebook}/{kind}", task, casebook=casebook, table=table)

    def _stop(self, key: str) -> None:
        if self.runner.get(key):
            self.runner.cancel(key)
            self.runner.wait(key)

    def _fingerprint(self, study: StudyFile) -> str:
        return fingerprint_of(study.opened(), self.tables.sheet(study))


def _one_or_two(uploads: Sequence[tuple[str, IO[bytes]]]) -> Sequence[tuple[str, IO[bytes]]]:
    if not 0 < len(uploads) <= 2:
        raise InputError("Choose one table, or a REDCap export together with its dictionary.")
    return uploads


def kinds_for(study: StudyFile) -> list[str]:
    by_column = {"time": study.get("date"), "centres": study.get("centre")}
    return ["preview", "cv", *(kind for kind, column in by_column.items() if column), "rules"]


def _aims(found: Mapping[str, Results]) -> dict[int | None, float]:
    """The aim at each stop of the slider, if there is one."""
    aims = found["preview"].aims if "preview" in found else None
    return {at: stop["aim"] for at, stop in enumerate(aims["stops"])} if aims else {}
