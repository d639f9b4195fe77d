"""Small casebooks, and consults in them, for the tests of the casebook and of the page."""

import json

from casewise import Casebook
from casewise.casebook.consults import save_consult
from casewise.casebook.database import transaction
from casewise.casebook.stored_study import StoredStudy
from tests.support import lesion_sheet, write_study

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
    with transaction(casebook.path, write=True) as database:
        stored = StoredStudy.read(database)
        row = [({stored.study.id: id, "veil": "present"} | cells).get(name, "") for name in stored.columns]
        diagnosis = casebook.diagnose(stored.one_case(row))[0]
        save_consult(database, stored, id, row, 1, diagnosis, None)
