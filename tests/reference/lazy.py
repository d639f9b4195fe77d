"""`knn` and `lid`, as plainly as they can be written. A case is a dict, with None for unknown."""

import math
from collections import Counter


def records(frame):
    return frame.astype(object).where(frame.notna(), None).to_dict("records")


def knn(cases, query, k):
    """The positions of the cases that vote."""
    distances = [sum(value is None or case[name] != value for name, value in query.items()) for case in cases]
    reach = sorted(distances)[min(k, len(cases)) - 1]
    return [position for position, distance in enumerate(distances) if distance <= reach]


def entropy(blocks):
    return -sum(n / len(blocks) * math.log2(n / len(blocks)) for n in Counter(blocks).values())


def lid(cases, outcomes, query, min_support=1, first=(), without=None):
    """The findings required, in order, and the positions of the cases left."""
    left, required = [position for position in range(len(cases)) if position != without], []
    while len({outcomes[position] for position in left}) > 1:
        classes = [outcomes[position] for position in left]
        candidates = {}
        for name, value in query.items():
            kept = [position for position in left if value is not None and cases[position][name] == value]
            if min_support <= len(kept) < len(left):
                values = [cases[position][name] for position in left]
                joint = entropy(list(zip(values, classes, strict=True)))
                candidates[name] = (2 - (entropy(values) + entropy(classes)) / joint, kept)
        if not candidates:
            break
        nearest = min(distance for distance, _ in candidates.values())
        tied = [name for name, (distance, _) in candidates.items() if distance <= nearest + 1e-9]
        preferred = [name for name in first if name in candidates]
        name = preferred[0] if preferred else min(tied, key=lambda name: (-len(candidates[name][1]), name))
        required.append(name)
        left = candidates[name][1]
    return required, left


def majority(labels):
    """The commonest label, or None for a tie."""
    ranked = Counter(labels).most_common(2)
    return None if len(ranked) == 2 and ranked[0][1] == ranked[1][1] else ranked[0][0]
