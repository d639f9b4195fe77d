"""From a unit's cases and their model to the file that may leave, or to the reason why none may."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from typing import Any

import numpy as np
from pydantic import ValidationError
from scipy.stats import mannwhitneyu
from sklearn.base import clone

from casewise import __version__
from casewise.cases.intervals import Estimates
from casewise.cases.text import tidy
from casewise.errors import InputError, collected_notices, noted
from casewise.methods.core.aim import Aim
from casewise.methods.core.cutoffs import groups_to_find, too_few
from casewise.methods.precedent.classifier import PrecedentClassifier
from casewise.methods.precedent.shared.document import (
    FORMAT,
    LONGEST_TEXT,
    MOST_FINDINGS,
    VERSION,
    About,
    Caution,
    SharedAim,
    SharedFigure,
    SharedFigures,
    SharedFile,
    is_plain,
    parse_shared,
)
from casewise.notices import Notice, phrase
from casewise.reading.cohort import Cohort
from casewise.reading.study import Study
from casewise.sharing.form import PublicForm, patients_of, public_form
from casewise.sharing.summary import how_it_differs, the_form, what_leaves, what_stays
from casewise.sharing.tabulation import Tabulation
from casewise.threads import one_thread
from casewise.validation.run import Progress, cross_validate
from casewise.validation.running.trial import Extras
from casewise.validation.splits.plan import SplitPlan

LEAST_IN_ALL, LEAST_POSITIVE = 100, 20  # patients
MOST_EXPOSURE = 0.545  # a little under the 0.55 that is promised, as it is itself an estimate


@dataclass(frozen=True, eq=False, repr=False)
class Release:
    """A model that may leave. All but `file` is quick, so a person can read what would leave, and decide."""

    cohort: Cohort
    model: PrecedentClassifier
    public: PublicForm
    about: About
    figures: Estimates | None = None  # cross-validated. If it is empty they are worked out; if None, not.
    prevalence: float | None = None
    is_refitted: bool = False  # the casebook's own model also rests on a checklist, others' models or photos
    revision: str = ""  # its checksum

    @classmethod
    def of(cls, cohort: Cohort, model: PrecedentClassifier, made_by: str, population: str = "") -> "Release":
        """`model` is fitted on the cohort's cases, and on nothing else."""
        if model.threshold_ is None:
            raise InputError(
                "Only a model that aims at a share of the positive cases can be shared.",
                remedy="Add `positive` to the study's [outcome], and refit with {--sensitivity}.",
            )
        made_by, population = tidy(made_by), tidy(population)
        if not all(len(text) <= LONGEST_TEXT and is_plain(text) for text in (made_by, population)):
            raise InputError(
                "Say who made it, and on whom, in at most {most:,} plain characters.", LONGEST_TEXT
            )
        cases, public = cohort.cases, public_form(cohort)
        if not 0 < (count := len(public.form["findings"])) <= MOST_FINDINGS:
            raise InputError(
                "A shared model has from 1 to {most} findings with common values, and this one would have "
                "{count}.",
                MOST_FINDINGS,
                count,
            )
        if (exposed := exposure(model)) > MOST_EXPOSURE:
            raise InputError(
                "This model cannot be shared yet. It fits its own {cases:,} cases so closely that whoever "
                "knew a patient's findings could tell that patient from a stranger in {guessed:.0f} of 100 "
                "tries. Add cases, or refit with fewer findings.",
                len(cases),
                exposed * 100,
            )
        about = About(
            made_by=made_by,
            population=population,
            made=date.today(),
            release=__version__,
            cases=len(cases),
            patients=len(np.unique(patients_of(cohort))),
            positives=int(cases.class_counts[cases.positive]),
        )
        return cls(cohort, model, public, about)

    @cached_property
    def study(self) -> Study:
        return Study.model_validate(self.public.form)

    def summary(self) -> dict[str, list[Notice]]:
        """Lists for a person to read, by their titles."""
        return {
            phrase("What leaves"): [
                *what_leaves(self.about, self.study, self.model.aim, _rounded(self.figures))
            ],
            phrase("The form"): [*the_form(self.study, self.public)],
            phrase("What stays behind"): [*what_stays(self.public)],
            phrase("How it differs from your casebook"): [*how_it_differs(self.public, self.is_refitted)],
        }

    def __str__(self) -> str:
        sections = self.summary().items()
        return "\n\n".join("\n  - ".join([f"{title}:", *map(str, told)]) for title, told in sections)

    __repr__ = __str__

    @one_thread()
    def file(self, progress: Progress | None = None) -> SharedFile:
        """Works out every pattern. What is returned has passed the checks of a stranger's file."""
        findings = self.study.finding_list
        validation = _rounded(
            _cross_validated(self.cohort, self.model) if self.figures == {} else self.figures
        )
        tabulation = Tabulation(self.model, findings, self.public, patients_of(self.cohort))
        listed, rows = tabulation.listed(), []
        for known in listed:
            rows.append(tabulation.row(known))
            if progress:
                progress(len(rows), len(listed))
        order = tuple(finding.name for finding in findings)
        try:
            file = SharedFile(
                format=FORMAT,
                version=VERSION,
                about=self.about,
                aim=SharedAim(**self.model.aim.asked),
                prevalence=self.prevalence,
                validation=validation,
                cautions=tuple(self._cautions(validation)),
                form=self.public.form,
                outcomes_withheld=self.public.lists_are_cut,
                findings=tabulation.scales(),
                order=order,
                enforced=tuple(finding.name for finding in self.model.declared_ if finding.name in order),
                patterns=tuple(rows),
            )
        except ValidationError as faults:
            raise InputError("This model cannot be shared: {cause}", faults.errors()[0]["msg"]) from None
        return parse_shared(file.text(), "This model")

    def _cautions(self, validation: SharedFigures | None) -> Iterator[Caution]:
        """Only their kinds leave, as the notices themselves may name a rare diagnosis."""
        cases = self.cohort.cases
        short = too_few(groups_to_find(cases), self.model.aim.sensitivity or 0)
        if not self.model.has_skill_ or (validation and validation.auroc.low < 0.5):
            yield "no skill"
        if short.keys() - {str(cases.positive_label)}:
            yield "rare kind"
        if self.cohort.doubts:
            yield "flattered"


def require_enough(cohort: Cohort) -> None:
    cases, patients = cohort.cases, patients_of(cohort)
    if cases.positive is None:
        problem = Notice("Only a model with an outcome that must not be missed can be shared.")
        raise InputError("{problem}", problem, remedy="Add `positive` to the study's [outcome].")
    everyone, ill = len(np.unique(patients)), len(np.unique(patients[cases.outcomes == cases.positive]))
    if everyone < LEAST_IN_ALL or ill < LEAST_POSITIVE:
        raise InputError(
            "A model of few patients says too much about each. To share one takes {least} patients, "
            "{least_ill} of them with {outcome}. This one learned from {everyone}, and {ill} with it.",
            *(LEAST_IN_ALL, LEAST_POSITIVE, cases.positive_label, everyone, ill),
        )


def exposure(model: PrecedentClassifier) -> float:
    """The AUROC of guessing that a case was learned from, by how well the model fits it.

    Each case is its own stranger: its score is set beside the one that it gets when its patient is left out.
    Cases are compared within their class, which is the attacker's best use of the outcome.
    """
    solver = model.solver()
    refit, ill = solver.complete, solver.model.ill[: len(solver.complete.held_out)]
    fitted = refit.coefficients @ solver.model.sample.matrix[:, : len(ill)] + refit.intercept
    wins = (
        mannwhitneyu(sign * fitted[own], sign * refit.held_out[own]).statistic / own.sum()
        for sign, own in ((1, ill), (-1, ~ill))
    )
    return float(sum(wins) / len(ill))


def fitted_alone(cohort: Cohort, aim: Aim, seed: int = 0) -> PrecedentClassifier:
    """`precedent` on the cohort's own cases, with no checklist, borrowed model or photo."""
    with collected_notices():
        return (
            PrecedentClassifier(random_state=seed)
            .set_params(**aim.asked)
            .fit_cases(cohort.cases.with_photos(None))
        )


def shared_file(
    cohort: Cohort, aim: Aim | None = None, made_by: str = "", validate: bool = True
) -> SharedFile:
    """Straight from cases, without a casebook."""
    require_enough(cohort)
    release = Release.of(cohort, fitted_alone(cohort, aim or Aim()), made_by)
    return replace(release, figures={} if validate else None).file()


def _cross_validated(cohort: Cohort, model: PrecedentClassifier) -> Estimates:
    """As a casebook validates its revisions. Empty if the folds are too small for the aim."""
    study = cohort.study.model_copy(update={"compare": {}})
    alone = replace(cohort, study=study, cases=cohort.cases.with_photos(None))
    plan, learners = SplitPlan(seed=model.random_state, learning_curve=False), {model.name: clone(model)}
    with noted([]), collected_notices():
        tested = cross_validate(alone, learners, plan, jobs=1, as_advised=True, lead_extras=Extras())
        figures: Mapping[str, Any] = tested.results["methods"][model.name]
        return {name: figures[name] for name in SharedFigures.model_fields}
    return {}


def _rounded(figures: Estimates | None) -> SharedFigures | None:
    found = {name: own for name in SharedFigures.model_fields if (own := (figures or {}).get(name))}
    if len(found) < len(SharedFigures.model_fields):
        return None
    ends = {name: (own["value"], own["low"], own["high"]) for name, own in found.items()}
    return SharedFigures(
        **{
            name: SharedFigure(value=round(value, 2), low=round(low, 2), high=round(high, 2))
            for name, (value, low, high) in ends.items()
        }
    )
