"""A photo's score, by ridge regression on its vector, and whether it is like the photos on file."""

from dataclasses import dataclass

import numpy as np

from casewise.cases.photos import Photos, looks, sharpness
from casewise.methods.precedent.ridge import repeated
from casewise.stopping import checkpoint

PENALTIES = 3.0 ** np.arange(-2, 7)  # in units of one photo's squared distance from the mean
FAR = 3.0  # standard deviations from the median, beyond which a photo is unlike those on file
QUARTILES_APART = 1.349  # in standard deviations


@dataclass(frozen=True, eq=False)
class Likeness:
    """What the photos on file are like. Their outcomes play no part."""

    centre: np.ndarray
    whitening: np.ndarray  # turns a look's departure from the centre into one whose length is its strangeness
    most_strange: float
    least_sharp: float

    @classmethod
    def fit(cls, vectors: np.ndarray, patients: np.ndarray | None) -> tuple["Likeness", np.ndarray]:
        """And which of these photos would be like the rest, were their patient's not among them."""
        ridge = _Ridge(vectors, patients)
        penalty = ridge.spreads.mean() + 1e-12
        strangeness, sharp = np.sqrt(ridge.held_out_leverages(penalty)), sharpness(vectors)
        whitening = (ridge.axes / np.sqrt(ridge.spreads + penalty)).astype(np.float32)
        likeness = cls(ridge.centre, whitening, _fence(strangeness), -_fence(-sharp))
        return likeness, (strangeness <= likeness.most_strange) & (sharp >= likeness.least_sharp)

    def admits(self, vectors: np.ndarray) -> np.ndarray:
        strangeness = np.linalg.norm((looks(vectors) - self.centre) @ self.whitening, axis=1)
        return (strangeness <= self.most_strange) & (sharpness(vectors) >= self.least_sharp)


@dataclass(frozen=True, eq=False)
class PhotoReader:
    likeness: Likeness
    centre: np.ndarray
    weights: np.ndarray

    def scores(self, photos: Photos) -> np.ndarray:
        """For each case; NaN without a photo, or with one that is unlike those on file."""
        photos = photos.compacted()
        if not len(photos.vectors):
            return np.full(len(photos.rows), np.nan)
        scores = (looks(photos.vectors) - self.centre) @ self.weights
        return photos.spread(np.where(self.likeness.admits(photos.vectors), scores, np.nan), np.nan)


def fit_reader(
    vectors: np.ndarray, ill: np.ndarray, patients: np.ndarray | None
) -> tuple[PhotoReader, np.ndarray]:
    """And each photo's score as if its patient were new; NaN for those that are unlike the rest."""
    likeness, usual = Likeness.fit(vectors, patients)
    ridge = _Ridge(vectors[usual], None if patients is None else patients[usual])
    scores = np.full(len(vectors), np.nan)
    weights, scores[usual] = ridge.best_fit(ill[usual])
    return PhotoReader(likeness, ridge.centre, weights), scores


def held_out_scores(vectors: np.ndarray, target: np.ndarray, patients: np.ndarray | None) -> np.ndarray:
    """What each photo says of a number or a truth value, as learned from other patients. 0 is average."""
    return _Ridge(vectors, patients).best_fit(target)[1]


def _fence(measures: np.ndarray) -> float:
    """By quartiles, so that a few odd photos on file do not move it."""
    lower, median, upper = np.quantile(measures, [0.25, 0.5, 0.75])
    return float(median + FAR * (upper - lower) / QUARTILES_APART)


class _Ridge:
    """On the photos' principal axes, where neither another penalty nor a patient left out needs a refit."""

    def __init__(self, vectors: np.ndarray, patients: np.ndarray | None) -> None:
        checkpoint()
        departures = looks(vectors).astype(float)
        self.centre = departures.mean(axis=0).astype(np.float32)
        departures -= self.centre
        spreads, self.axes = np.linalg.eigh(departures.T @ departures)
        self.spreads, self._places = spreads.clip(0), departures @ self.axes
        self._repeated = repeated(patients)

    def best_fit(self, target: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The weights and the held-out scores, at the penalty with the least held-out error."""
        target = target - target.mean()
        unit = self.spreads.sum() / len(target) + 1e-12
        fits = (self.fit(target, penalty) for penalty in unit * PENALTIES)
        return min(fits, key=lambda fit: round(float(np.sum((target - fit[1]) ** 2)), 6))

    def fit(self, target: np.ndarray, penalty: float) -> tuple[np.ndarray, np.ndarray]:
        weights = (target @ self._places) / (self.spreads + penalty)
        residuals = target - self._places @ weights
        errors = residuals / (1 - self._leverages(penalty))
        for rows in self._repeated:
            errors[rows] = np.einsum("pij,pj->pi", self._inflations(rows, penalty), residuals[rows])
        return self.axes @ weights, target - errors

    def held_out_leverages(self, penalty: float) -> np.ndarray:
        """Each photo's squared Mahalanobis distance from other patients' photos."""
        inflations = 1 / (1 - self._leverages(penalty))
        for rows in self._repeated:
            inflations[rows] = np.einsum("pii->pi", self._inflations(rows, penalty))
        return (inflations - 1).clip(0)

    def _leverages(self, penalty: float) -> np.ndarray:
        return np.einsum("ij,ij,j->i", self._places, self._places, 1 / (self.spreads + penalty))

    def _inflations(self, rows: np.ndarray, penalty: float) -> np.ndarray:
        """For each patient, the matrix that turns their residuals into held-out errors."""
        places = self._places[rows] / np.sqrt(self.spreads + penalty)
        return np.linalg.inv(np.eye(rows.shape[1]) - places @ places.transpose(0, 2, 1))
