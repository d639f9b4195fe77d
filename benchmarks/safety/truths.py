"""Generated cases whose true risks are known. The outcome is True for the ill."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import expit

Drawn = tuple[pd.DataFrame, np.ndarray, np.ndarray]  # findings, outcomes and true risks
Truth = Callable[[np.random.Generator, int], Drawn]


def symbols(rng: np.random.Generator, n: int) -> Drawn:
    """Eight findings of three values that go together; the last two say nothing more."""
    codes = np.digitize(_correlated(rng, n, 8), (0.2, 0.9))
    effects = np.outer((1.6, 1.3, 1.0, 0.8, 0.6, 0.4, 0, 0), (0, 0.3, 1))
    frame = pd.DataFrame(np.array(["absent", "regular", "irregular"])[codes]).add_prefix("sign")
    return _with_outcomes(rng, frame, effects[np.arange(8), codes].sum(axis=1) - 2.7)


def numbers(rng: np.random.Generator, n: int) -> Drawn:
    """Six measurements that go together."""
    values = _correlated(rng, n, 6)
    return _with_outcomes(rng, _measured(values), values @ (1.0, 0.7, 0.5, 0.3, 0, 0) - 1.4)


def independent(rng: np.random.Generator, n: int) -> Drawn:
    """Ten measurements and ten ticks, unrelated to each other, of which some count against."""
    values, ticks = rng.normal(size=(n, 10)), rng.random((n, 10)) < 0.3
    effects = np.array((1.0, -0.7, 0.5, 0.4, -0.3, 0.2, 0, 0, 0, 0))
    frame = _measured(values).join(pd.DataFrame(np.where(ticks, "yes", "no")).add_prefix("tick"))
    return _with_outcomes(rng, frame, (values + 1.5 * ticks) @ effects - 1.7)


def sparse(rng: np.random.Generator, n: int) -> Drawn:
    """Three measurements that matter among sixty."""
    values = rng.normal(size=(n, 60))
    return _with_outcomes(rng, _measured(values), values[:, :3] @ (1.2, 0.9, 0.6) - 1.2)


def noise(rng: np.random.Generator, n: int, findings: int = 600) -> Drawn:
    frame = pd.DataFrame(np.where(rng.random((n, findings)) < 0.4, "yes", "no")).add_prefix("tick")
    return _with_outcomes(rng, frame, np.full(n, -0.85))


def _correlated(rng: np.random.Generator, n: int, count: int) -> np.ndarray:
    return np.sqrt(0.4) * rng.normal(size=(n, 1)) + np.sqrt(0.6) * rng.normal(size=(n, count))


def _measured(values: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(values).add_prefix("size")


def _with_outcomes(rng: np.random.Generator, frame: pd.DataFrame, log_odds: np.ndarray) -> Drawn:
    risks = expit(log_odds)
    return frame, rng.random(len(risks)) < risks, risks
