"""The states of the theories, and of `either`."""

from casewise.casebook.format.states.state import State

STATES = (
    State(
        "compact",
        "discovery.compact:CompactTheoryClassifier",
        "max_conditions max_rules pos_label random_state sensitivity",
        "rules_ otherwise_",
    ),
    State("either", "learners.ensembles.either:EitherClassifier", "members pos_label undecided", "members_"),
    State(
        "theory",
        "discovery.theory:LazyTheoryClassifier",
        "combined first min_support pos_label",
        "rules_ otherwise_",
    ),
)
