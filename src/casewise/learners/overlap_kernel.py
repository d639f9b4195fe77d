"""Counting shared findings with one bit a value."""

import numpy as np

from casewise.learners.compiled import kernel, popcount

BLOCK = 512  # cases whose bits stay in the nearest cache while many queries pass over them
QUERIES = 128


@kernel
def pack(codes: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Bits as `[block, word, case]`. An unknown sets none, so it matches nothing. Words come in pairs."""
    starts = np.cumsum(sizes) - sizes
    bits = np.zeros((-(-len(codes) // BLOCK), sizes.sum() // 128 * 2 + 2, BLOCK), dtype=np.uint64)
    for case in range(len(codes)):
        for finding in range(len(sizes)):
            if codes[case, finding] >= 0:
                bit = starts[finding] + codes[case, finding]
                bits[case // BLOCK, bit >> 6, case % BLOCK] |= np.uint64(1) << np.uint64(bit & 63)
    return bits


@kernel
def _match_block(block: np.ndarray, queries: np.ndarray, query: int, shared: np.ndarray) -> int:
    """Fill `shared` for one block of cases, and return its highest count."""
    highest = np.int32(0)
    for word in range(0, len(block), 2):
        low, high = block[word], block[word + 1]
        wanted_low = queries[query // BLOCK, word, query % BLOCK]
        wanted_high = queries[query // BLOCK, word + 1, query % BLOCK]
        if word == 0 or wanted_low or wanted_high:
            for case in range(BLOCK):
                count = np.int32(popcount(low[case] & wanted_low) + popcount(high[case] & wanted_high))
                shared[case] = count = np.int32(count + shared[case]) if word else count
                highest = max(highest, count)
    return int(highest)


@kernel
def shared_findings(bits: np.ndarray, n_cases: int, queries: np.ndarray, query: int) -> np.ndarray:
    """How many findings each case shares with one query."""
    shared = np.empty(len(bits) * BLOCK, dtype=np.int32)
    for block in range(len(bits)):
        _match_block(bits[block], queries, query, shared[block * BLOCK : (block + 1) * BLOCK])
    return shared[:n_cases]


@kernel
def nearest_votes(
    bits: np.ndarray,
    outcomes: np.ndarray,
    n_classes: int,
    queries: np.ndarray,
    n_queries: int,
    n_findings: int,
    k: int,
) -> tuple[np.ndarray, np.ndarray]:
    """For each query, the votes of all cases as close as its k-th, and how many findings that one shares."""
    votes = np.zeros((n_queries, n_classes), dtype=np.int64)
    floors = np.zeros(n_queries, dtype=np.int64)
    shared = np.empty(BLOCK, dtype=np.int32)
    for first in range(0, n_queries, QUERIES):
        batch = min(QUERIES, n_queries - first)
        tally = np.zeros((batch, n_findings + 1, n_classes), dtype=np.int64)
        above = np.zeros(batch, dtype=np.int64)  # cases strictly closer than the floor
        for block in range(len(bits)):
            for slot in range(batch):
                floor = floors[first + slot]
                if _match_block(bits[block], queries, first + slot, shared) < floor:
                    continue
                for case in range(min(BLOCK, len(outcomes) - block * BLOCK)):
                    if shared[case] >= floor:
                        tally[slot, shared[case], outcomes[block * BLOCK + case]] += 1
                        above[slot] += shared[case] > floor
                        while above[slot] >= k:
                            floor += 1
                            for outcome in range(n_classes):
                                above[slot] -= tally[slot, floor, outcome]
                floors[first + slot] = floor
        for slot in range(batch):
            for count in range(floors[first + slot], n_findings + 1):
                for outcome in range(n_classes):
                    votes[first + slot, outcome] += tally[slot, count, outcome]
    return votes, floors
