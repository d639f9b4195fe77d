"""`id3`, `c45` and `part`, as plainly as they can be written.

A case is a dict of floats and text, with None for unknown. A sample is a list of (case, outcome, weight).
A test is (name, None) for a branch a value, or (name, threshold).
"""

import math
from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import NormalDist, mean

SMALL = 1e-6


@dataclass
class Tree:
    sample: list
    test: tuple | None = None
    branches: dict = field(default_factory=dict)


def size(sample):
    return sum(weight for _, _, weight in sample)


def tally(sample):
    counts = Counter()
    for _, outcome, weight in sample:
        counts[outcome] += weight
    return counts


def errors(sample):
    return size(sample) - max(tally(sample).values())


def entropy(weights):
    weights = [weight for weight in weights if weight > SMALL]
    return -sum(weight / sum(weights) * math.log2(weight / sum(weights)) for weight in weights)


def branch_of(case, test):
    name, threshold = test
    return case[name] if threshold is None or case[name] is None else case[name] > threshold


def known_parts(sample, test):
    parts = {}
    for entry in sample:
        parts.setdefault(branch_of(entry[0], test), []).append(entry)
    unknown = parts.pop(None, [])
    return dict(sorted(parts.items())), unknown


def divide(sample, test):
    parts, unknown = known_parts(sample, test)
    known = size(sample) - size(unknown)
    return {
        branch: part + [(case, outcome, weight * size(part) / known) for case, outcome, weight in unknown]
        for branch, part in parts.items()
    }


def gain(sample, test):
    parts = known_parts(sample, test)[0].values()
    known = [entry for part in parts for entry in part]
    after = sum(size(part) * entropy(tally(part).values()) for part in parts)
    return (size(known) * entropy(tally(known).values()) - after) / size(sample)


def split_information(sample, test):
    parts, unknown = known_parts(sample, test)
    return entropy(map(size, [*parts.values(), unknown]))


def has_two_branches(sample, test, least):
    return sum(size(part) > least - SMALL for part in known_parts(sample, test)[0].values()) >= 2


def first_best(options, score):
    best, best_score = None, 0.0
    for option in options:
        if score(option) > best_score + SMALL:
            best, best_score = option, score(option)
    return best


def expected_errors(sample, level=0.25):
    n, e, z = size(sample), errors(sample), NormalDist().inv_cdf(1 - level)

    def limit(e):
        if e + 0.5 >= n:
            return max(n, e)
        f = (e + 0.5) / n
        return n * (f + z * z / 2 / n + z * math.sqrt(f * (1 - f) / n + z * z / 4 / n / n)) / (1 + z * z / n)

    return limit(e) if e >= 1 else (1 - e) * n * (1 - level ** (1 / n)) + e * limit(1)


class Grower:
    def __init__(self, cases, outcomes, min_cases):
        self.everyone = [(case, outcome, 1.0) for case, outcome in zip(cases, outcomes, strict=True)]
        self.values = {name: sorted({case[name] for case in cases} - {None}) for name in sorted(cases[0])}
        self.n_classes, self.min_cases = len(set(outcomes)), min_cases

    def gains(self, sample):
        """Of each finding's best test."""
        found = {}
        if errors(sample) < SMALL:
            return found
        for name, values in self.values.items():
            if isinstance(values[0], str):
                if has_two_branches(sample, (name, None), self.min_cases):
                    found[name, None] = gain(sample, (name, None))
                continue
            known = [entry for entry in sample if entry[0][name] is not None]
            least = max(self.min_cases, min(25, 0.1 * size(known) / self.n_classes))
            tests = [
                (name, max(value for value in values if value <= (low + high) / 2 + 1e-9))
                for low, high in pairwise(sorted({case[name] for case, _, _ in known}))
                if has_two_branches(sample, (name, low), least)
            ]
            best = first_best(tests, lambda test: gain(sample, test))
            if best and (net := gain(sample, best) - math.log2(len(tests)) / size(sample)) > SMALL:
                found[best] = net
        return found

    def by_gain(self, sample):
        gains = self.gains(sample)
        return first_best(gains, gains.get)

    def by_ratio(self, sample):
        gains = self.gains(sample)
        good = [test for test in gains if gains[test] >= mean(gains.values()) - 1e-3]
        return first_best(good, lambda test: gains[test] / split_information(sample, test))

    def id3(self):
        return grow(self.everyone, self.by_gain)

    def c45(self):
        return prune(collapse(grow(self.everyone, self.by_ratio)), self.everyone)

    def part(self):
        """Rules as (steps, sample at the leaf), where a step is (test, branch, share)."""
        rules, sample = [], self.everyone
        while sample:
            rules.append(max(leaves(self.partial(sample)), key=lambda rule: round(size(rule[1]), 6)))
            left = [(case, y, weight * (1 - covered(case, rules[-1][0]))) for case, y, weight in sample]
            sample = [entry for entry in left if entry[2]]
        return rules

    def partial(self, sample):
        if (test := self.by_ratio(sample)) is None:
            return Tree(sample)
        parts, expanded = divide(sample, test), {}
        for branch in sorted(parts, key=lambda branch: round(entropy(tally(parts[branch]).values()), 6)):
            if size(parts[branch]) > self.min_cases - SMALL:
                expanded[branch] = self.partial(parts[branch])
                if expanded[branch].test:
                    return Tree(sample, test, dict(sorted(expanded.items())))
        if expected_errors(sample) <= sum(map(expected_errors, parts.values())) + 0.1:
            return Tree(sample)
        return Tree(sample, test, dict(sorted(expanded.items())))


def grow(sample, choose):
    if (test := choose(sample)) is None:
        return Tree(sample)
    return Tree(sample, test, {branch: grow(part, choose) for branch, part in divide(sample, test).items()})


def leaves(tree):
    if tree.test is None:
        return [((), tree.sample)]
    return [
        (((tree.test, branch, size(child.sample) / size(tree.sample)), *steps), sample)
        for branch, child in tree.branches.items()
        for steps, sample in leaves(child)
    ]


def collapse(tree):
    if sum(errors(sample) for _, sample in leaves(tree)) >= errors(tree.sample) - 1e-3:
        return Tree(tree.sample)
    return Tree(tree.sample, tree.test, {branch: collapse(child) for branch, child in tree.branches.items()})


def refilled(tree, sample, below):
    if tree is None or tree.test is None:
        return Tree(sample)
    parts = divide(sample, tree.test)
    return Tree(sample, tree.test, {b: below(tree.branches.get(b), part) for b, part in parts.items()})


def unpruned(tree, sample):
    return refilled(tree, sample, unpruned)


def tree_errors(tree):
    return sum(expected_errors(sample) for _, sample in leaves(tree))


def prune(tree, sample):
    tree = refilled(tree, sample, prune)
    if tree.test is None:
        return tree
    largest = max(reversed(tree.branches.values()), key=lambda child: round(size(child.sample), 6))
    as_tree, as_branch = tree_errors(tree), tree_errors(unpruned(largest, sample))
    if expected_errors(sample) <= min(as_tree, as_branch) + 0.1:
        return Tree(sample)
    return prune(largest, sample) if as_branch <= as_tree + 0.1 else tree


def covered(case, steps):
    return math.prod(
        share if branch_of(case, test) is None else branch_of(case, test) == branch
        for test, branch, share in steps
    )


def tree_probability(tree, case, outcome):
    branch = branch_of(case, tree.test) if tree.test else None
    if tree.test and branch is None:
        return sum(
            size(child.sample) / size(tree.sample) * tree_probability(child, case, outcome)
            for child in tree.branches.values()
        )
    if branch in tree.branches:
        return tree_probability(tree.branches[branch], case, outcome)
    return tally(tree.sample)[outcome] / size(tree.sample)


def list_probability(rules, case, outcome):
    probability, left = 0.0, 1.0
    for steps, sample in rules:
        probability += left * covered(case, steps) * tally(sample)[outcome] / size(sample)
        left *= 1 - covered(case, steps)
    return probability
