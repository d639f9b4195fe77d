"""The opening states only what was counted, on the cases that it was counted on."""

import re

import numpy as np
import pytest

from casewise import LIDClassifier, PrecedentClassifier
from casewise.methods.core.base import Summary
from casewise.notices import Notice
from casewise.report.document.blocks import Table, plain
from casewise.report.validation import summary
from casewise.report.validation.methods import methods_paragraphs
from casewise.report.validation.page import analysis
from casewise.report.validation.view import View
from casewise.validation.cautions import in_brief
from casewise.validation.run import cross_validate, validate_frozen
from casewise.validation.splits.plan import SplitPlan
from casewise.validation.statistics.risks import main_figures
from tests.support import STUDY, lesion_sheet
from tests.validation.making import QUICK, answers, cohort, methods

pytestmark = pytest.mark.filterwarnings("ignore::casewise.CasewiseWarning")

SHEET = lesion_sheet(0, 200)
ONCE = SplitPlan(folds=4, repeats=1, learning_curve=False)


def opening(validation):
    return summary.findings(View(validation))


def test_one_random_split_states_the_cases_that_it_tested():
    validation = cross_validate(cohort(SHEET), methods("logistic"), SplitPlan("splits", repeats=1))
    cancers = validation.predictions.query("truth == 'melanoma'")
    found = (cancers.answer == "melanoma").sum()
    assert opening(validation)[0].startswith(
        f"Of {len(cancers)} melanoma cases tested, logistic found {found} and missed {len(cancers) - found} ("
    )


def test_an_average_over_repeats_is_told_in_whole_cases():
    validation = cross_validate(
        cohort(SHEET), methods("logistic"), SplitPlan(folds=4, repeats=3, learning_curve=False)
    )
    wrong = validation.predictions.query("answer != truth").truth.value_counts() / 3
    assert (wrong % 1).any()
    stated = re.search(r"missed (\d+) .* raised (\d+) false alarms", opening(validation)[0]).groups()
    assert [*map(int, stated)] == [round(wrong["melanoma"]), round(wrong["not melanoma"])]


def test_a_comparator_with_blanks_stands_only_beside_the_same_cases():
    validation = cross_validate(cohort(SHEET.assign(call=SHEET.call[:80])), methods("logistic"), ONCE)
    lines, blocks = validation.predictions.dropna(subset="call:dermatologist"), analysis(View(validation))
    ill, ours, theirs = (lines[column] == "melanoma" for column in ("truth", "answer", "call:dermatologist"))
    assert (
        "Only 80 of the 200 cases have a call from dermatologist. On those cases, dermatologist found "
        f"{(ill & theirs).sum()} of {ill.sum()} with {(~ill & theirs).sum()} false alarms among "
        f"{(~ill).sum()}, and logistic found {(ill & ours).sum()} of {ill.sum()} with {(~ill & ours).sum()} "
        "false alarm"
    ) in opening(validation)[1]
    of_all, of_its = (block for block in blocks if isinstance(block, Table) and block.key == "predictive")
    assert [row.cells[0] for row in of_all.rows] == ["logistic"]
    assert plain(of_its.rows[0].cells[1]).startswith(f"{ill[ours].mean():.1%}")
    (curve,) = (block for block in blocks if getattr(block, "key", "") == "decision-curve")
    assert "dermatologist" not in curve.chart.drawing.svg


def test_a_subgroup_is_named_if_it_does_worse_and_seldom_if_it_does_not():
    view, rng = View(cross_validate(cohort(SHEET), methods("logistic"), ONCE)), np.random.default_rng(0)
    ill, site = np.arange(600) < 150, np.arange(600) % 4

    def named(skill):
        given = answers(ill, risks=1 / (1 + np.exp(-rng.normal(skill * (ill - 0.5)))))
        groups = {str(at): given.where(site == at) for at in range(4)}
        view.lead.update(main_figures(given))
        view.lead["subgroups"] = {
            "site": {
                at: {"cases": 150, "positives": int(own.ill.sum()), **main_figures(own)}
                for at, own in groups.items()
            }
        }
        return summary.weak_spots(view)

    assert np.mean([bool(named(2.0)) for _ in range(200)]) <= 0.05
    (told,) = named(np.where(site == 2, 0.2, 2.5))
    assert told.startswith("Where site is “2”, logistic tells the cases apart poorly")


@pytest.mark.parametrize(
    ("helps", "words"), [(False, "but did not use it"), (True, "included the result of ours")]
)
def test_a_checklist_is_called_an_input_only_if_it_counted(helps, words):
    sheet, rules = SHEET, "if diameter < 0 then melanoma"
    if helps:  # an exclusive or, which no sum of the findings gives
        ill = (SHEET.veil == "present") != (SHEET.site == "back")
        sheet = SHEET.assign(histology=np.where(ill, "melanoma", "nevus"))
        rules = (
            "if veil = present and site != back then melanoma\nif veil != present and site = back then "
            "melanoma"
        )
    learner = PrecedentClassifier(builds_on={"ours": rules + '\notherwise "not melanoma"'})
    assert (
        words
        in methods_paragraphs(View(cross_validate(cohort(sheet), {"precedent": learner}, ONCE)))["Models"]
    )


def test_many_like_warnings_are_told_in_brief():
    leaks = [Notice("flattering-finding", f"finding {n}", Notice("leak-repeats-outcome")) for n in range(27)]
    assert [*in_brief(leaks[:3])] == leaks[:3]
    first, rest = in_brief(leaks)
    assert first == leaks[0] and "26 more findings: 'finding 1', " in str(rest) and len(str(rest)) < 300


@pytest.mark.parametrize(
    ("p", "words"), [(0.28, "a difference that could be chance"), (0.01, "ranked the cases better")]
)
def test_another_method_ranks_better_only_if_that_is_clear(p, words):
    validation = cross_validate(cohort(SHEET), methods("lid", "logistic"), ONCE)
    validation.results["methods"]["logistic"]["against_first"]["auroc"]["p"] = p
    (rivals,) = [text for text in opening(validation) if text.startswith("With every method")]
    assert words in rivals and ("ranked" in rivals) == (p < 0.05)


def test_a_marker_that_falls_with_disease():
    marker = np.round(np.random.default_rng(0).normal(1.5 - (SHEET.histology == "melanoma"), 0.2), 2)

    def compared(bound):
        study = STUDY[: STUDY.index("[compare")] + f'[compare.adc]\ncolumn = "adc"\n{bound} = 1.0'
        return cross_validate(cohort(SHEET.assign(adc=marker), study), methods("knn"), ONCE)

    right, backwards = compared("at_most"), compared("at_least")
    assert right.results["comparators"]["adc"]["auroc"]["value"] > 0.99
    assert list(right.predictions["score:adc"]) == list(marker)
    assert "knn did worse than adc" in opening(right)[1]
    assert "wrong way round" in opening(backwards)[1] and "`at_most`" in backwards.results["warnings"][-1]


def test_an_external_table_is_told_of_its_risks():
    model, other = methods("logistic")["logistic"].fit_cases(cohort(SHEET).cases), lesion_sheet(1, 600)
    screening = other.assign(histology=other.histology.mask(other.index % 3 > 0, "nevus"))
    text = " ".join(opening(validate_frozen(model, cohort(screening))))
    assert "stated were too high in this table" in text


class StopsAtOnce(LIDClassifier):
    def summary(self):
        return Summary("rule", ((0.99,), (0.97,)))


def test_the_methods_quote_numbered_classes_and_own_up_to_a_search_that_never_ran():
    study = STUDY[: STUDY.index("[compare")].replace('name = "melanoma"\npositive = ["melanoma*"]\n', "")
    sheet = SHEET.assign(histology=np.resize([1, 1, 2, 3], 200))
    text = methods_paragraphs(View(cross_validate(cohort(sheet, study), {"evolved": StopsAtOnce()}, QUICK)))
    assert "“1” in 100, “2” in 50 and “3” in 50" in text["Cases"]
    assert "In 8 of 8 fits it stopped at generation 0" in text["Models"]
