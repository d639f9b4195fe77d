"""The states of the theories, the cards, and of `either`."""

from casewise.casebook.format.states.state import State

STATES = (
    State(
        "compact",
        "discovery.compact:CompactTheoryClassifier",
        "max_conditions max_rules pos_label random_state sensitivity",
        "rules_ otherwise_",
    ),
    State(
        "checklist",
        "discovery.card.checklist:Checklist",
        "pos_label rules",
        "rules_ otherwise_ items_ cutoffs_ counts_ risk_",
    ),
    State(
        "points",
        "discovery.card.classifier:PointsClassifier",
        "max_items pos_label random_state sensitivity",
        "items_ cutoff_ target_ otherwise_ risk_",
    ),
    State("item", "rules.points:Item", "points conditions any_of"),
    State("score risk", "discovery.card.risk:ScoreRisk", "points means covariance intercept slope"),
    State("either", "learners.ensembles.either:EitherClassifier", "members pos_label undecided", "members_"),
    State(
        "theory",
        "discovery.theory:LazyTheoryClassifier",
        "combined first min_support pos_label",
        "rules_ otherwise_",
    ),
)
