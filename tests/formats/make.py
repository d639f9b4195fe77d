"""Make the casebook that later releases must still read: `python -m tests.formats.make`.

It has generated cases and a revision for every method. The answers beside it, but for the last
revision's, come from models that were never saved. Run it when the format's number goes up; the file
of a released format stays as it is.
"""

import json
import shutil
import tempfile
import warnings
from hashlib import sha256
from pathlib import Path

import click
import pandas as pd
import pytest

from casewise import CasewiseWarning
from casewise.api.photos import with_photos
from casewise.casebook.format.schema import FORMAT
from casewise.casebook.intake.confirming import confirm, reopen
from casewise.casebook.intake.consults import discard
from casewise.casebook.records.pictures import prepare_photo
from casewise.methods.registry import ENSEMBLES, METHODS, study_method
from casewise.reading.cohort import load_cohort, read_new_cases
from casewise.reading.study import Study
from casewise.reading.study_files import OpenStudy, StudyFiles
from tests.clinic import checklist_study, consult_on, new_cases, photo_file, quick_casebook, within
from tests.lending import shared_text
from tests.photos.made_up import made_up_encoder, picture
from tests.support import lesion_sheet

FOLDER = Path(__file__).parent
ADMIN = ("admin", "admin", "a long password")  # name, role, password
SETTINGS = """
[methods.evolved]
pool = ["knn", "bayes"]
population = 30
generations = 3
n_runs = 1

[methods.composed]  # a rule with every kind of part
method = "evolved"
grammar = '''
<rule> ::= if p(knn, melanoma) + p(bayes, melanoma) >= 0.9 then melanoma else <rest> endif
<rest> ::= if not (veil = present) and diameter < 9 then <negative> else noclass endif
'''

[methods.cautious]
method = "bayes"
sensitivity = 0.9
review = 0.9

[methods.guaranteed]
method = "precedent"
sensitivity = 0.5
confidence = 0.6

[methods.informed]
method = "precedent"
builds_on = ["checklist"]

[methods.borrowing]
method = "precedent"
borrows = ["model.json"]

[methods.checked]
method = "either"
members = ["knn", "checklist"]

[methods."bagging:c45"]
n_estimators = 2

[methods."adaboost:bayes"]
n_estimators = 2

[methods."stacking:logistic"]
members = ["knn", "bayes"]
"""
NAMES = [
    *METHODS,
    *("composed", "cautious", "guaranteed", "informed", "borrowing", "checked", "checklist", "collect"),
    *("bagging:c45", "adaboost:bayes", "stacking:logistic"),
    "precedent with photos",
]
assert {name.partition(":")[0] for name in NAMES} >= ENSEMBLES.keys()


def account(diagnosis):
    """The answer and its explanation, without the sentences, which may be reworded."""
    return {
        "answer": [diagnosis.answer, diagnosis.status, diagnosis.threshold],
        "probabilities": list(diagnosis.probabilities.values()),
        "conditions": [str(condition) for condition in diagnosis.conditions],
        "support": diagnosis.support and list(diagnosis.support.values()),
        "precedents": {precedent.id: precedent.weight for precedent in diagnosis.precedents},
        "evidence": [[entry.finding, entry.weight] for entry in diagnosis.evidence],
        "members": [account(member) for member in diagnosis.members],
        "interval": diagnosis.interval and list(diagnosis.interval),
        "differential": {entry.outcome: entry.share for entry in diagnosis.differential},
    }


def exported(casebook, folder):
    """The rows of each table of an export, and a digest of each photo."""
    casebook.export(folder)
    tables = {
        path.name: pd.read_csv(path, dtype=str, keep_default_na=False).to_dict("list")
        for path in sorted(folder.glob("*.csv"))
    }
    return tables | {
        "photos": sorted(sha256(path.read_bytes()).hexdigest() for path in folder.glob("images/*"))
    }


def use_in_a_clinic(casebook):
    """One of every step that a record can take."""
    photo = prepare_photo(photo_file(0))
    casebook.save("awaiting", {"veil": "present", "patient": "P1"}, "melanoma", photos=[photo])
    casebook.correct("awaiting", {"diameter": 4})
    casebook.save_consult("awaiting", {"diameter": 6}, new_visit=True)
    number = consult_on(casebook, "confirmed").number
    casebook.confirm("confirmed", "nevus")
    within(casebook, reopen, number)
    within(casebook, confirm, number, "lentigo maligna", counts_as="melanoma")
    casebook.reclass(file_under={"lentigo maligna": "melanoma"})
    casebook.correct("L0001", {"diameter": 12.5})
    within(casebook, discard, consult_on(casebook, "discarded").number)
    casebook.add(new_cases(1))
    casebook.erase("N0")
    follow_lesions(casebook)


def follow_lesions(casebook):
    """Each action, basis and mode."""
    plain = {"veil": "absent", "streaks": "absent", "diameter": 3}
    casebook.save_consult("followed", plain, action="follow up", recall="2099-01-31", note="=1+1, <b>")
    casebook.confirm("followed", "nevus", basis="stable", months=12)
    casebook.save_consult("closed", plain, action="refer")
    casebook.close("closed", "moved away")
    casebook.set_mode("silent")
    casebook.save_consult("discharged", plain, own_call="not melanoma", action="discharge")
    casebook.set_mode("call first")
    casebook.save_consult("biopsied", {"veil": "present"}, own_call="not melanoma")
    casebook.plan("biopsied", action="biopsy", decision="melanoma")
    casebook.confirm("biopsied", "melanoma", basis="histology")
    casebook.set_mode("live")


def change_the_study(casebook, folder):
    """A finding renamed and one added, in a last revision that states its risks for another prevalence."""
    document = casebook.study.model_dump() | {"subgroups": []}
    document["findings"] |= {"place": document["findings"].pop("site"), "ulcer": "symbol"}
    study = OpenStudy(Study.model_validate(document), StudyFiles(folder))
    casebook.refit(study=study, rename={"site": "place"}, method="precedent", prevalence=0.02, validate=False)


def with_later_findings(table):
    return table.assign(place=table["site"], ulcer=None)


def learn_from_photos(casebook, study):
    """Returns an unsaved twin of the new revision's model."""
    study.write_text(study.read_text(encoding="utf-8") + "[photos]\nlearn = true\n", encoding="utf-8")
    with pytest.MonkeyPatch.context() as patch:
        made_up_encoder(patch, study.parent / "encoder")
        casebook.refit(study=study, method="precedent", validate=False, jobs=1)
        cohort = with_photos(load_cohort(study))
    return study_method("precedent", cohort).fit_cases(cohort.cases)


def build(folder):
    """Returns the casebook, some new cases, and for each revision the diagnoses of an unsaved twin."""
    study = checklist_study(folder, more=SETTINGS)
    (folder / "model.json").write_text(shared_text(), encoding="utf-8")
    table = lesion_sheet(0, 60)
    table.loc[(table["histology"] == "nevus") & (table["site"] == "face"), "histology"] = "keratosis"
    table["photo"] = table["lesion"] + ".jpg"
    for row, (name, outcome) in enumerate(zip(table["photo"], table["histology"], strict=True)):
        (folder / name).write_bytes(picture(row, outcome == "melanoma", signal=5))
    study.write_text('image = "photo"\n' + study.read_text(encoding="utf-8"), encoding="utf-8")
    table.to_csv(folder / "lesions.csv", index=False)
    cohort, asked = load_cohort(study), new_cases(6).drop(columns="histology")
    asked.loc[4, ["streaks", "diameter"]] = asked.loc[5, ["veil", "site", "atypia", "cell form"]] = None
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", CasewiseWarning)
        casebook = quick_casebook(study, method=NAMES[0])
        for name in NAMES[1:-1]:
            casebook.refit(method=name, validate=name == "knn", jobs=1)
        twins = [study_method(name, cohort).fit_cases(cohort.cases) for name in NAMES[:-1]]
        twins.append(learn_from_photos(casebook, study))
    return casebook, asked, [twin.diagnose(read_new_cases(cohort.study, asked)) for twin in twins]


@click.command()
@click.option("--replace", is_flag=True, help="Replace the file of a format that was never released.")
def main(replace):
    target = FOLDER / f"format-{FORMAT}.casewise"
    if target.exists() and not replace:
        raise click.ClickException(f"{target} exists. If its format was never released, pass --replace.")
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
        casebook, asked, diagnoses = build(Path(scratch))
        casebook, asked = casebook.acting_as("clinician"), with_later_findings(asked)
        use_in_a_clinic(casebook)
        change_the_study(casebook, Path(scratch))
        diagnoses.append(casebook.diagnose(asked))
        casebook.accounts.add(*ADMIN)
        casebook.accounts.add_token("records")
        contents = exported(casebook, Path(scratch) / "export")
        shutil.copyfile(casebook.path, target)
    revisions = ",\n".join(json.dumps([*map(account, own)]) for own in diagnoses)
    parts = {"asked": asked.to_json(orient="records"), "export": json.dumps(contents)}
    heading = "".join(f'"{name}": {text},\n' for name, text in parts.items())
    target.with_suffix(".json").write_text(f'{{{heading}"revisions": [\n{revisions}\n]}}\n', encoding="utf-8")


if __name__ == "__main__":
    main()
