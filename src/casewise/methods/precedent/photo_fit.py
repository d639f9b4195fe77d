"""What `precedent` learns from its cases' photos, and whether that counts."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from casewise.cases.cases import Cases
from casewise.cases.findings import Column, Finding, FindingTable
from casewise.methods.core.aim import Aim
from casewise.methods.core.cutoffs import groups_to_find, positives_needed, too_few
from casewise.methods.precedent.design import TrainingSample
from casewise.methods.precedent.photo_score import PhotoReader, fit_reader
from casewise.methods.precedent.photo_solver import PHOTO, PhotoSolver, layout_with, sample_with
from casewise.methods.precedent.risk import RiskModel
from casewise.methods.precedent.solver import ENOUGH, PatternSolver, Reserve
from casewise.methods.precedent.terms import KNOTS, ScaleTerm

LEAST_PHOTOS = 20  # of each outcome
TOO_TELLING = 0.99  # a held-out AUROC of photos alone, which a mark is likelier to give than the lesions
MOST_WEIGHED = 1_500  # cases for two weights and a threshold, which each new pattern must work out

Worth = Literal["counted", "no gain", "too few"]


@dataclass(frozen=True, eq=False)
class PhotoFit:
    worth: Worth
    encoder: str
    reader: PhotoReader | None  # None if there were too few photos to say what is usual
    rows: np.ndarray  # of the training sample: the cases by which the photo is weighed
    scores: np.ndarray  # theirs, held out
    diagnoses: np.ndarray  # a code for each of their outcomes as written
    is_too_telling: bool = False
    reserve: Reserve | None = None

    def scores_of(self, table: FindingTable) -> np.ndarray:
        """NaN for a case without a usable photo."""
        if self.reader is None or table.photos is None or table.photos.encoder != self.encoder:
            return np.full(len(table), np.nan)
        return self.reader.scores(table.photos)

    def solver(self, findings: PatternSolver) -> PhotoSolver:
        low, high = np.quantile(self.scores, [KNOTS[0], KNOTS[-1]]).tolist()
        term = ScaleTerm(PHOTO, (low, high + 1e-12), float(self.scores.std()) + 1e-12, ())
        layout, model = layout_with(findings.model.layout, term, self.scores), findings.model
        sample = sample_with(model.sample, self.rows, layout, self.scores)
        prevalence = float(expit(model.log_odds))
        photographed = RiskModel(layout, sample, model.outcome, prevalence)
        return PhotoSolver(findings, photographed, self.rows, self.diagnoses, self.reserve)


def with_scores(table: FindingTable, scores: np.ndarray) -> FindingTable:
    """With the photo's score as one more number."""
    return table.with_columns((*table, Column(Finding(PHOTO, "number"), scores)))


def fit_photos(sampled: Cases, findings: PatternSolver, aim: Aim | None, reserve: Cases | None) -> PhotoFit:
    """`sampled` are the cases of the findings' training sample, in its order."""
    photos, sample, ill = sampled.table.photos, findings.model.sample, findings.model.ill
    assert photos is not None
    rows = np.flatnonzero(photos.known)
    if len(rows) < 2 * LEAST_PHOTOS:
        return PhotoFit("too few", photos.encoder, None, rows[:0], np.empty(0), rows[:0])
    patients = None if sample.patients is None else sample.patients[rows]
    reader, scores = fit_reader(photos.present, ill[rows], patients)
    usable = np.flatnonzero(~np.isnan(scores))
    # The first cases, and enough of each group that is held to the aim, however rare it is.
    firsts = (usable[members[rows[usable]]][:ENOUGH] for members in sample.groups.values())
    usable = np.unique(np.concatenate([usable[:MOST_WEIGHED], *firsts]))
    written = sampled.outcomes if sampled.diagnoses is None else sampled.diagnoses.data
    fit = PhotoFit("counted", photos.encoder, reader, rows[usable], scores[usable], written[rows[usable]])
    if not _are_enough(fit, sample, ill, aim, reserve):
        return replace(fit, worth="too few")
    if not fit.solver(findings).gains_clearly():
        return replace(fit, worth="no gain")
    return replace(fit, is_too_telling=bool(roc_auc_score(ill[fit.rows], fit.scores) >= TOO_TELLING))


def _are_enough(
    fit: PhotoFit, sample: TrainingSample, ill: np.ndarray, aim: Aim | None, reserve: Cases | None
) -> bool:
    """Whether the cases with a usable photo can keep, by themselves, each promise that all the cases keep."""
    if np.bincount(ill[fit.rows], minlength=2).min() < LEAST_PHOTOS:
        return False
    if aim is None or aim.sensitivity is None:
        return True
    if reserve is not None:
        usable, needed = (
            ~np.isnan(fit.scores_of(reserve.table)),
            positives_needed(aim.sensitivity, aim.confidence),
        )
        return all(members[usable].sum() >= needed for members in groups_to_find(reserve).values())
    short = too_few({name: members[fit.rows] for name, members in sample.groups.items()}, aim.sensitivity)
    return short.keys() <= too_few(sample.groups, aim.sensitivity).keys()
