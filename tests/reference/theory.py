"""`theory`, as plainly as it can be written. A rule is a frozenset of (finding, value) pairs, and a class."""

from tests.reference import lazy


def rules(cases, outcomes, min_support=1, first=(), combined_for=None):
    found = set()
    for row, case in enumerate(cases):
        required, left = lazy.lid(cases, outcomes, case, min_support, first, without=row)
        if set(outcomes[left]) == {outcomes[row]}:
            found.add((frozenset((name, case[name]) for name in required), outcomes[row]))
        if outcomes[row] == combined_for != lazy.majority(outcomes[left]):
            found |= _from_neighbours(cases, outcomes, row)
    return found


def _from_neighbours(cases, outcomes, row):
    positive, others = outcomes[row], [other for other in range(len(cases)) if other != row]
    voters = [others[at] for at in lazy.knn([cases[other] for other in others], cases[row], 3)]
    shared = {(name, value) for name, value in cases[row].items() if value is not None}
    for voter in voters:
        if outcomes[voter] == positive:
            shared &= set(cases[voter].items())
    covered = [outcome for case, outcome in zip(cases, outcomes, strict=True) if shared <= set(case.items())]
    is_kept = (
        shared and lazy.majority(outcomes[voters]) == positive and 2 * covered.count(positive) > len(covered)
    )
    return {(frozenset(shared), positive)} if is_kept else set()


def answer(theory, query):
    met = {outcome for conditions, outcome in theory if conditions <= set(query.items())}
    return "no opinion" if not met else "undecided" if len(met) > 1 else met.pop()
