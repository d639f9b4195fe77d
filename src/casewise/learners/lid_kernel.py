"""LID for many queries at once.

The counts at a set of conditions do not depend on the query, so queries that took the same conditions share
them. Leaving a case out is subtracting one from those counts.
"""

import numpy as np

from casewise.learners.compiled import kernel

TIE = 1e-9


@kernel
def describe(
    codes: np.ndarray,
    sizes: np.ndarray,
    outcomes: np.ndarray,
    n_classes: int,
    queries: np.ndarray,
    min_support: int,
    first: np.ndarray,
    leave_out: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Each query's chosen findings in order (padded with -1), and the classes of the cases left.

    With `leave_out` 1, the queries are the cases, and each is answered without itself.
    """
    n_findings = len(sizes)
    starts = np.cumsum(sizes + 1) - sizes  # the slot before each start holds the unknowns
    n_log_n = np.arange(len(codes) + 1) * np.log(np.maximum(np.arange(len(codes) + 1), 1))
    paths = np.full((len(queries), n_findings), -1, dtype=np.int16)
    ends = np.zeros((len(queries), n_classes), dtype=np.int64)
    joint = np.zeros((sizes.sum() + n_findings, n_classes), dtype=np.int64)
    blocks = np.zeros(len(joint), dtype=np.int64)
    classes = np.zeros(n_classes, dtype=np.int64)
    block_sums, joint_sums, distances = np.zeros(n_findings), np.zeros(n_findings), np.zeros(n_findings)

    pending = [(np.arange(len(codes)), np.arange(len(queries)), 0)]
    while pending:
        left, asking, depth = pending.pop()
        if depth:
            finding = paths[asking[0], depth - 1]
            left = _having(codes, left, finding, queries[asking[0], finding])
        classes[:] = 0
        for case in left:
            classes[outcomes[case]] += 1
        if classes.max() < len(left):
            _count(codes, outcomes, left, starts, sizes, n_log_n, joint, blocks, block_sums, joint_sums)

        chosen = np.full(len(asking), -1)
        total = len(left) - leave_out
        for at, query in enumerate(asking):
            own = outcomes[query] if leave_out else 0
            class_sum, largest = 0.0, 0
            for outcome in range(n_classes):
                count = classes[outcome] - leave_out * (outcome == own)
                ends[query, outcome] = count
                class_sum += n_log_n[count]
                largest = max(largest, count)
            if largest == total:
                continue
            nearest = np.inf
            for finding in range(n_findings):
                slot = starts[finding] + queries[query, finding]
                kept = blocks[slot] - leave_out
                distances[finding] = np.inf
                if queries[query, finding] >= 0 and min_support <= kept < total:
                    both = joint[slot, own]
                    block_sum = block_sums[finding] - n_log_n[kept + leave_out] + n_log_n[kept]
                    joint_sum = joint_sums[finding] - n_log_n[both] + n_log_n[both - leave_out]
                    # n·H is n·log(n) minus the sum of c·log(c), and the factor n cancels in the ratio.
                    whole = n_log_n[total]
                    distances[finding] = 2 - (2 * whole - block_sum - class_sum) / (whole - joint_sum)
                    nearest = min(nearest, distances[finding])
            if nearest < np.inf:
                finding = _choose(distances, nearest, first, blocks, starts, queries[query])
                paths[query, depth] = finding
                chosen[at] = starts[finding] + queries[query, finding]

        order = np.argsort(chosen, kind="mergesort")
        begin = 0
        for end in range(1, len(order) + 1):
            if end == len(order) or chosen[order[end]] != chosen[order[begin]]:
                if chosen[order[begin]] >= 0:
                    pending.append((left, asking[order[begin:end]], depth + 1))
                begin = end
    return paths, ends


@kernel
def _having(codes: np.ndarray, cases: np.ndarray, finding: int, code: int) -> np.ndarray:
    kept = np.empty(len(cases), dtype=np.int64)
    count = 0
    for case in cases:
        kept[count] = case
        count += codes[case, finding] == code
    return kept[:count]


@kernel
def _count(
    codes: np.ndarray,
    outcomes: np.ndarray,
    cases: np.ndarray,
    starts: np.ndarray,
    sizes: np.ndarray,
    n_log_n: np.ndarray,
    joint: np.ndarray,
    blocks: np.ndarray,
    block_sums: np.ndarray,
    joint_sums: np.ndarray,
) -> None:
    joint[:] = 0
    for case in cases:
        outcome = outcomes[case]
        for finding in range(len(sizes)):
            joint[starts[finding] + codes[case, finding], outcome] += 1
    for finding in range(len(sizes)):
        block_sum = joint_sum = 0.0
        for slot in range(starts[finding] - 1, starts[finding] + sizes[finding]):
            size = 0
            for outcome in range(joint.shape[1]):
                size += joint[slot, outcome]
                joint_sum += n_log_n[joint[slot, outcome]]
            blocks[slot] = size
            block_sum += n_log_n[size]
        block_sums[finding], joint_sums[finding] = block_sum, joint_sum


@kernel
def _choose(
    distances: np.ndarray,
    nearest: float,
    first: np.ndarray,
    blocks: np.ndarray,
    starts: np.ndarray,
    query: np.ndarray,
) -> int:
    for finding in first:
        if distances[finding] < np.inf:
            return finding
    best, most = -1, -1
    for finding in range(len(distances)):  # in name order, so the first of equals stays
        if distances[finding] <= nearest + TIE and blocks[starts[finding] + query[finding]] > most:
            best, most = finding, blocks[starts[finding] + query[finding]]
    return best
