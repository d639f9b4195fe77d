"""Small casebooks, and consults in them, for the tests of the casebook and of the page."""

import csv
import io
import json
import struct

import numpy as np
from PIL import Image

from casewise import Casebook
from casewise.casebook.records.events import list_events
from casewise.casebook.records.photos import attach, jpeg_of
from casewise.casebook.records.record import read_records, the_record
from casewise.casebook.revisions.changes import unlearned_by
from casewise.casebook.revisions.revision import revision_in_use
from tests.support import STUDY, lesion_sheet, write_study

CHECKLIST = """\
2 points if streaks = irregular
2 points if veil = present
1 point if diameter >= 7
if score >= 3 then melanoma
otherwise "not melanoma"
"""


def checklist_study(folder, n=80, more=""):
    (folder / "checklist.txt").write_text(CHECKLIST)
    return write_study(folder, n=n, more=f'[compare.checklist]\nrules = "checklist.txt"\n{more}')


def quick_casebook(study, **settings):
    settings = {"method": "lid", "validate": False, "jobs": 1} | settings
    return Casebook.create(study, study.parent / "unit.casewise", **settings)


def new_cases(n=5, prefix="N", seed=9):
    return lesion_sheet(seed, n).assign(lesion=[f"{prefix}{row}" for row in range(n)])


def ids_in(casebook):
    return list(casebook.cohort().cases.table.ids)


def accounts(diagnoses):
    """Answers and explanations as plain data."""
    return json.loads(json.dumps([diagnosis.to_dict() for diagnosis in diagnoses]))


def consult_on(casebook, id, **cells):
    """Save a consult, and return its record."""
    return casebook.save(id, {"veil": "present"} | cells)


def plain_study(folder, n=30, more=""):
    """Without ids or patients."""
    study = write_study(folder, n=n)
    study.write_text(STUDY.replace('id = "lesion"\npatient = "patient"\n', "") + more)
    return study


def traces(folder, *words):
    """Those that any file in the folder holds, as bytes, as text in any of its encodings or as a number."""
    content = b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())

    def forms(word):
        if isinstance(word, bytes):
            return [word]
        packed = [struct.pack("<d", word)] if isinstance(word, float) else []
        return [*packed, *(str(word).encode(code) for code in ("utf-8", "utf-32-le"))]

    return [word for word in words if any(form in content for form in forms(word))]


def photo_file(seed, size=(64, 48), format="JPEG", **saving):
    """Noise, which no two seeds share a run of bytes of."""
    pixels = np.random.default_rng(seed).integers(256, size=(size[1], size[0], 3), dtype=np.uint8)
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, format, **saving)
    return file.getvalue()


def case_numbers(casebook):
    with casebook.reading() as ledger:
        return [entry.record for entry in ledger.cases()]


def consults_in(casebook):
    """Newest first."""
    with casebook.reading() as ledger:
        records = read_records(ledger, "revision IS NOT NULL")
    return sorted(records, key=lambda record: (record.entries[0].time, record.number), reverse=True)


def exported(casebook, folder, name="consults.csv"):
    """The rows of one file of a new export."""
    casebook.export(folder / "export")
    with (folder / "export" / name).open(encoding="utf-8-sig", newline="") as file:
        return [*csv.DictReader(file)]


def events_in(casebook, record=None, most=None):
    with casebook.reading() as ledger:
        return list_events(ledger.database, record, most)


def unlearned_in(casebook):
    with casebook.reading() as ledger:
        return unlearned_by(ledger, revision_in_use(ledger.database))


def jpeg_in(casebook, photo):
    with casebook.reading() as ledger:
        return jpeg_of(ledger.database, photo)


def add_photos(casebook, number, pictures):
    with casebook.writing() as ledger:
        attach(ledger, the_record(ledger, number).last, pictures)


def within(casebook, function, *arguments, **keywords):
    """Call a function of a ledger in a transaction of its own, as a page does."""
    with casebook.writing() as ledger:
        return function(ledger, *arguments, **keywords)


def backdate(casebook, number, days):
    with casebook.writing() as ledger:
        query = "UPDATE entries SET time = strftime('%Y-%m-%dT%H:%M:%S+00:00', time, ?) WHERE record = ?"
        ledger.database.execute(query, [f"-{days} days", number])
        ledger.log("backdated", number)
