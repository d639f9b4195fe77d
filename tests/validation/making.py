"""Answers and cohorts made to order."""

import numpy as np

from casewise.methods.registry import make_method
from casewise.reading.cohort import cohort_from
from casewise.reading.study import parse_study
from casewise.report.document.html import as_html
from casewise.report.validation.page import analysis, report
from casewise.report.validation.view import View
from casewise.validation.splits.plan import SplitPlan
from casewise.validation.statistics.answers import Answers
from casewise.validation.statistics.estimates import PatientSample
from tests.support import STUDY, lesion_sheet

QUICK = SplitPlan(folds=4, repeats=2, learning_curve=False)


def answers(ill, given=None, risks=None, patients=None, repeats=1):
    """Class 1 is positive. `given` and `risks` have an entry a case, or one a case and repeat."""
    n = len(ill)
    cases = np.tile(np.arange(n), repeats)
    risks = np.resize(np.full(n, np.nan) if risks is None else risks, len(cases))
    given = np.resize(risks >= 0.5 if given is None else given, len(cases)).astype(int)
    sample = PatientSample(cases, cases if patients is None else np.asarray(patients)[cases])
    return Answers(sample, np.repeat(np.arange(repeats), n), np.asarray(ill, int)[cases], 1, given, risks)


def cohort(sheet=None, study=STUDY):
    return cohort_from(parse_study(study), lesion_sheet(0, 120) if sheet is None else sheet)


def report_page(validation):
    view = View(validation)
    return as_html(report(view, analysis(view)))


def methods(*names, **aim):
    return {name: make_method(name, **aim) for name in names or ("knn", "lid")}
