"""The penalty and the neighbourhood, chosen by validation within the training cases."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from casewise.cases.cases import Cases
from casewise.cases.folds import assign_folds, splits
from casewise.cases.opinions import NO_OPINION, Opinions
from casewise.learners.explain.unseen import has_usable_finding
from casewise.learners.precedent.evidence import EvidenceFitter, EvidenceModel
from casewise.learners.precedent.space import Axes, EvidenceSpace, draw_stand_ins

FOLDS = 5
ENOUGH_HELD_OUT = 4_000  # cases; in a large table, fewer and smaller folds reach this
ENOUGH_POSITIVES = 500
PENALTIES = tuple(4.0**power for power in range(3, -4, -1))
FOCUSES = (0.5, 1.5)
# The first of each is the steadiest, and stays unless another is clearly better.
BREADTHS = (2.4, 1.2, 0.6)  # precedents, as a multiple of the root of the number of cases
PRIOR_SHARES = (0.5, 0.25, 0.05)  # never more than the precedents' own share


@dataclass(frozen=True)
class Tuning:
    penalty: float
    focus: float
    breadth: float
    prior_share: float


@dataclass(frozen=True)
class _Fold:
    training: Cases
    held_out: Cases
    fitter: EvidenceFitter
    blocks: list[np.ndarray]  # the held-out cases, as the fitter's models see them


def neighbourhood(breadth: float, n_cases: int) -> int:
    return max(1, min(round(breadth * math.sqrt(n_cases)), n_cases // 3))


def blend(votes: np.ndarray, prior: np.ndarray, prior_share: float) -> np.ndarray:
    return (1 - prior_share) * votes / votes.sum(axis=1, keepdims=True) + prior_share * prior


def tune(cases: Cases, seed: int) -> tuple[Tuning, np.ndarray, Opinions]:
    """The best settings, and the held-out cases' outcomes with the opinions that those settings gave."""
    folds = list(_folds(cases, seed))
    if not folds:  # too few cases to hold any out
        nothing = Opinions.from_votes(np.empty((0, len(cases.classes))))
        return Tuning(1.0, FOCUSES[0], BREADTHS[0], PRIOR_SHARES[0]), cases.outcomes[:0], nothing
    outcomes = np.concatenate([fold.held_out.outcomes for fold in folds])
    _, penalty, focus, models, prior = min(
        (_best_penalty(folds, outcomes, focus) for focus in FOCUSES), key=lambda trial: trial[0]
    )
    votes = np.concatenate([*map(_votes, folds, models)])
    trials = {
        (breadth, share): blend(votes[:, index], prior, share)
        for (index, breadth), share in product(enumerate(BREADTHS), PRIOR_SHARES)
    }
    truth = np.eye(len(cases.classes))[outcomes]
    errors = {key: ((probabilities - truth) ** 2).sum(axis=1) for key, probabilities in trials.items()}
    steady = errors[BREADTHS[0], PRIOR_SHARES[0]]
    breadth, share = max(errors, key=lambda key: _sure_gain(steady - errors[key]))

    opinions = Opinions.from_votes(trials[breadth, share])
    usable = np.concatenate([has_usable_finding(fold.held_out.table, fold.training.table) for fold in folds])
    opinions.answers[~usable] = NO_OPINION
    return Tuning(penalty, focus, breadth, share), outcomes, opinions


def _folds(cases: Cases, seed: int) -> Iterator[_Fold]:
    wanted: float = ENOUGH_HELD_OUT
    if cases.positive is not None and cases.class_counts[cases.positive]:
        wanted = np.clip(ENOUGH_POSITIVES / cases.class_shares[cases.positive], wanted, 10 * wanted)
    n_folds = max(FOLDS, int(len(cases) / wanted))
    for training, held_out in splits(assign_folds(cases, n_folds, seed)):
        if len(np.unique(cases.outcomes[training])) > 1:
            learned_from = cases.take(training).for_learning()
            fitter, tested = EvidenceFitter(learned_from), cases.take(held_out)
            yield _Fold(learned_from, tested, fitter, fitter.blocks(tested.table))
            wanted -= len(held_out)
        if wanted <= 0:
            return


def _best_penalty(
    folds: list[_Fold], outcomes: np.ndarray, focus: float
) -> tuple[float, float, float, tuple[EvidenceModel, ...], np.ndarray]:
    """Ease the penalty for as long as the held-out log loss falls."""
    trials = []
    paths = zip(*(fold.fitter.fit(PENALTIES, focus) for fold in folds), strict=True)
    for penalty, models in zip(PENALTIES, paths, strict=True):
        prior = np.concatenate(
            [
                model.probabilities(fold.held_out.table, fold.blocks)
                for fold, model in zip(folds, models, strict=True)
            ]
        )
        loss = -np.log(prior[np.arange(len(outcomes)), outcomes] + 1e-6).mean()
        trials.append((round(float(loss), 9), penalty, focus, models, prior))
        if len(trials) > 1 and trials[-1][0] >= trials[-2][0]:
            return trials[-2]
    return trials[-1]


def _votes(fold: _Fold, model: EvidenceModel) -> np.ndarray:
    """As `[case, breadth, class]`."""
    sizes = [neighbourhood(breadth, len(fold.training)) for breadth in reversed(BREADTHS)]
    space = EvidenceSpace(Axes.fit(model, fold.training.table), fold.training, draw_stand_ins(fold.training))
    return space.votes(fold.held_out.table, sizes)[:, ::-1]


def _sure_gain(gains: np.ndarray) -> float:
    """The mean gain, less two standard errors."""
    return round(float(gains.mean() - 2 * gains.std() / math.sqrt(len(gains))), 9)
