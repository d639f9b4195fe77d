"""`cbr-*` and `ibk`, as plainly as they can be written.

A case is a dict of floats (numbers and orders), text and frozensets, with None for unknown.
"""

import math

import numpy as np
from scipy.stats.contingency import association, crosstab

from tests.reference.lazy import records


def plain_cases(frame):
    orders = [name for name in frame.select_dtypes("category") if frame[name].cat.ordered]
    return records(frame.assign(**{name: frame[name].cat.codes.replace(-1, np.nan) * 1.0 for name in orders}))


def correlation_ratio(numbers, outcomes):
    numbers, outcomes = np.array(numbers, dtype=float), np.array(outcomes)
    fitted = np.array([numbers[outcomes == outcome].mean() for outcome in outcomes])
    return fitted.std() / numbers.std() if numbers.std() else 0.0


def weight(cases, outcomes, name):
    pairs = [(case[name], y) for case, y in zip(cases, outcomes, strict=True) if case[name] is not None]
    values, outcomes = zip(*pairs, strict=True)
    if isinstance(values[0], float):
        return correlation_ratio(values, outcomes)
    if isinstance(values[0], str):
        return association(crosstab(values, outcomes).count, method="cramer")
    members = frozenset().union(*values)
    return max(correlation_ratio([member in value for value in values], outcomes) for member in members)


def scaled(cases, past):
    ranges = {}
    for name in past[0]:
        if numbers := [case[name] for case in past if isinstance(case[name], float)]:
            ranges[name] = min(numbers), max(numbers) - min(numbers)
    return [
        {
            name: (value - ranges[name][0]) / ranges[name][1] if isinstance(value, float) else value
            for name, value in case.items()
        }
        for case in cases
    ]


def farthest_from(number):
    return 0.0 if number >= 0.5 else 1.0


def difference(new, old):
    if isinstance(new, float):
        return abs(new - (farthest_from(new) if old is None else old))
    if isinstance(old, float):
        return difference(old, None)
    if new is None or old is None:
        return 1.0
    if isinstance(new, frozenset):
        return 1 - len(new & old) / len(new | old) if new | old else 0.0
    return float(new != old)


def distance(kind, weights, query, case):
    """`weights` has the findings that count."""
    if kind in ("hamming", "euclidean", "cubic"):
        r = ("hamming", "euclidean", "cubic").index(kind) + 1
        return sum(w * difference(query[name], case[name]) ** r for name, w in weights.items()) ** (1 / r)
    clark = dot = new_square = old_square = 0.0
    for name, w in weights.items():
        x, y = query[name], case[name]
        if isinstance(x, float):
            x, y = max(x, 0.0), farthest_from(x) if y is None else y
            clark += w * ((x - y) / (x + y)) ** 2 if x + y else 0.0
            dot, new_square, old_square = dot + w * x * y, new_square + w * x * x, old_square + w * y * y
        else:
            clark += w * difference(x, y) ** 2
            dot, new_square, old_square = dot + w * (1 - difference(x, y)), new_square + w, old_square + w
    if kind == "clark":
        return math.sqrt(clark)
    if not new_square or not old_square:
        return float(new_square != old_square)
    return 1 - dot / math.sqrt(new_square * old_square)


def nearest(distances, k):
    reach = sorted(distances)[min(k, len(distances)) - 1]
    return {position: d for position, d in enumerate(distances) if d <= reach + 1e-9}


def cbr(kind, weights, cases, query, k):
    """Each voter's share of the vote, by position."""
    weights = {name: w for name, w in weights.items() if query[name] is not None}
    near = nearest([distance(kind, weights, query, case) for case in cases], k)
    votes = {position: 1.0 for position, d in near.items() if d <= 1e-9}
    votes = votes or {position: 1 / d for position, d in near.items()}
    return {position: vote / sum(votes.values()) for position, vote in votes.items()}


def ibk(cases, query, k):
    near = nearest([distance("euclidean", dict.fromkeys(query, 1), query, case) for case in cases], k)
    return dict.fromkeys(near, 1 / len(near))
