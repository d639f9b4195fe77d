"""Make the casebook that later releases must still read: `python -m tests.formats.make`.

It has generated cases and a revision for every method. The answers beside it come from models that were never
saved. Run it when the format's number goes up; the file of a released format stays as it is.
"""

import json
import shutil
import tempfile
import warnings
from pathlib import Path

import click

from casewise import CasewiseWarning, make_method
from casewise.casebook.database import FORMAT
from casewise.methods import ENSEMBLES, METHODS
from casewise.reading.cohort import load_cohort, read_new_cases
from tests.clinic import checklist_study, consult_on, new_cases, quick_casebook

FOLDER = Path(__file__).parent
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

[methods."bagging:c45"]
n_estimators = 2

[methods."adaboost:bayes"]
n_estimators = 2

[methods."stacking:logistic"]
members = ["knn", "bayes"]
"""
NAMES = [*METHODS, "composed", "cautious", "bagging:c45", "adaboost:bayes", "stacking:logistic"]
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
    }


def build(folder):
    """Returns the casebook, some new cases, and for each revision the diagnoses of an unsaved twin."""
    study = checklist_study(folder, n=40, more=SETTINGS)
    cohort, asked = load_cohort(study), new_cases(4).drop(columns="histology")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", CasewiseWarning)
        casebook = quick_casebook(study, method=NAMES[0])
        for name in NAMES[1:]:
            casebook.refit(method=name, validate=name == "knn", jobs=1)
        twins = [make_method(name, cohort.study.methods).fit_cases(cohort.cases) for name in NAMES]
    return casebook, asked, [twin.diagnose(read_new_cases(cohort.study, asked)) for twin in twins]


@click.command()
@click.option("--replace", is_flag=True, help="Replace the file of a format that was never released.")
def main(replace):
    target = FOLDER / f"format-{FORMAT}.casewise"
    if target.exists() and not replace:
        raise click.ClickException(f"{target} exists. If its format was never released, pass --replace.")
    with tempfile.TemporaryDirectory() as scratch:
        casebook, asked, diagnoses = build(Path(scratch))
        consult_on(casebook, "awaiting")
        consult_on(casebook, "confirmed")
        casebook.add(new_cases(1).assign(lesion="confirmed"))
        casebook.correct("L0001", {"diameter": 12.5})
        shutil.copyfile(casebook.path, target)
    revisions = ",\n".join(json.dumps([*map(account, own)]) for own in diagnoses)
    text = f'{{"asked": {asked.to_json(orient="records")},\n"revisions": [\n{revisions}\n]}}\n'
    target.with_suffix(".json").write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
