"""LID and its leave-one-out theory, against one scikit-learn tree on the same cases."""

from functools import partial

from sklearn.tree import DecisionTreeClassifier

from benchmarks.common import Comparison, as_codes, in_turns, one_hot, registry_cases, seconds
from casewise import LazyTheoryClassifier, LIDClassifier


def run(quick: bool) -> list[Comparison]:
    n = 2_000 if quick else 100_000
    past, outcomes = registry_cases(n)
    new = registry_cases(n // 10, seed=1)[0]
    ill = outcomes == "melanoma"
    tree = DecisionTreeClassifier(random_state=0)

    # The tree is given its numbers ready-made, in whichever coding it fits sooner.
    fitting = {encode: seconds(partial(tree.fit, encode(past), ill)) for encode in (as_codes, one_hot)}
    encode = min(fitting, key=fitting.__getitem__)
    numbers, new_numbers = encode(past), encode(new)
    ours, theirs = in_turns(
        lambda: LazyTheoryClassifier().fit(past, outcomes), lambda: tree.fit(numbers, ill)
    )
    return [
        Comparison(
            f"theory: fit on {n:,} cases of 33 findings", ours, "scikit-learn tree: fit", theirs, target=1
        ),
        Comparison(
            f"lid: fit on {n:,} cases and answer {len(new):,}",
            seconds(lambda: LIDClassifier().fit(past, outcomes).predict(new)),
            "scikit-learn tree: fit and predict",
            seconds(lambda: tree.fit(numbers, ill).predict(new_numbers)),
        ),
    ]
