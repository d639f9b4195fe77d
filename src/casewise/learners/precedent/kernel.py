"""Nearest cases by the sum of absolute differences in evidence.

Evidence is held in whole units, so that ties are exact on every machine and 16 bits hold any distance.
"""

import numpy as np

from casewise.compiled import kernel, lowest_bit

BLOCK = 512  # cases that stay in the nearest cache while many queries pass over them
QUERIES = 16
BLANK = -32768


@kernel
def _gap(stored: int, wanted: int) -> np.int16:
    return np.int16(0 if wanted == BLANK else max(stored, wanted) - min(stored, wanted))


@kernel
def _measure(block: np.ndarray, query: np.ndarray, distances: np.ndarray) -> None:
    distances[:] = 0
    for axis in range(len(query)):
        wanted = query[axis]
        if wanted != BLANK:
            for case in range(BLOCK):
                distances[case] += _gap(block[axis, case], wanted)


@kernel
def _remeasure(block: np.ndarray, before: np.ndarray, query: np.ndarray, distances: np.ndarray) -> None:
    """From the distances of the query before, which in a what-if differs on a few axes only."""
    for axis in range(len(query)):
        old, new = before[axis], query[axis]
        if new != old:
            for case in range(BLOCK):
                distances[case] += _gap(block[axis, case], new) - _gap(block[axis, case], old)


@kernel
def _resembles_last(queries: np.ndarray) -> np.ndarray:
    resembles = np.zeros(len(queries), dtype=np.bool_)
    for row in range(1, len(queries)):
        differing = 0
        for axis in range(queries.shape[1]):
            differing += queries[row, axis] != queries[row - 1, axis]
        resembles[row] = 2 * differing < queries.shape[1]
    return resembles


@kernel
def all_distances(blocks: np.ndarray, n_cases: int, query: np.ndarray) -> np.ndarray:
    distances = np.empty(len(blocks) * BLOCK, dtype=np.int16)
    for block in range(len(blocks)):
        _measure(blocks[block], query, distances[block * BLOCK : (block + 1) * BLOCK])
    return distances[:n_cases]


@kernel
def weighted_votes(
    blocks: np.ndarray,
    outcomes: np.ndarray,
    n_classes: int,
    queries: np.ndarray,
    sizes: np.ndarray,
    farthest: int,
) -> np.ndarray:
    """For each query and neighbourhood size (ascending), the weight of each class."""
    votes = np.zeros((len(queries), len(sizes), n_classes))
    batch = min(QUERIES, len(queries))
    totals = np.zeros((batch, farthest + 1), dtype=np.int32)
    tally = np.zeros((batch, farthest + 1, n_classes), dtype=np.int32)
    distances, resembles = np.empty(BLOCK, dtype=np.int16), _resembles_last(queries)
    close = np.empty(BLOCK, dtype=np.uint8)
    eights = close.view(np.uint64)  # most cases are too far, and are passed over eight at a time
    for first in range(0, len(queries), QUERIES):
        batch = min(QUERIES, len(queries) - first)
        ceilings = np.full(batch, farthest)
        within = np.zeros(batch, dtype=np.int64)  # cases at the ceiling or closer
        for block in range(len(blocks)):
            for slot in range(batch):
                if slot and resembles[first + slot]:
                    _remeasure(blocks[block], queries[first + slot - 1], queries[first + slot], distances)
                else:
                    _measure(blocks[block], queries[first + slot], distances)
                ceiling, count = ceilings[slot], within[slot]
                for case in range(BLOCK):
                    close[case] = distances[case] <= np.int16(ceiling)
                close[len(outcomes) - block * BLOCK :] = 0
                for eight in range(len(eights)):
                    flags = eights[eight]
                    while flags:
                        case = eight * 8 + lowest_bit(flags) // 8
                        flags &= flags - np.uint64(1)
                        totals[slot, distances[case]] += 1
                        tally[slot, distances[case], outcomes[block * BLOCK + case]] += 1
                        count += 1
                while count - totals[slot, ceiling] >= sizes[-1]:
                    if totals[slot, ceiling]:
                        count -= totals[slot, ceiling]
                        _clear(totals[slot], tally[slot], ceiling)
                    ceiling -= 1
                ceilings[slot], within[slot] = ceiling, count
        for slot in range(batch):
            occupied = np.flatnonzero(totals[slot, : ceilings[slot] + 1])
            _weigh(occupied, totals[slot], tally[slot], sizes, votes[first + slot])
            for distance in occupied:
                _clear(totals[slot], tally[slot], distance)
    return votes


@kernel
def _clear(totals: np.ndarray, tally: np.ndarray, distance: int) -> None:
    totals[distance] = 0
    for outcome in range(tally.shape[1]):
        tally[distance, outcome] = 0


@kernel
def _weigh(
    occupied: np.ndarray, totals: np.ndarray, tally: np.ndarray, sizes: np.ndarray, votes: np.ndarray
) -> None:
    taken = count = 0
    for size in range(len(sizes)):
        while count < sizes[size]:
            count += totals[occupied[taken]]
            taken += 1
        reach = occupied[taken - 1]
        for distance in occupied[:taken]:
            weight = np.exp(-distance / max(reach, 1))
            for outcome in range(tally.shape[1]):
                votes[size, outcome] += weight * tally[distance, outcome]
