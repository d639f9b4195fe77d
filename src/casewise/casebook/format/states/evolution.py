"""The states of the evolved rule."""

from casewise.casebook.format.states.state import State

STATES = (
    State(
        "evolved",
        "evolution.evolved:EvolvedClassifier",
        "codons costs crossover generations grammar inner_folds mutation n_jobs n_runs pool "
        "pool_size population pos_label random_state sensitivity stop_at tournament unclassified "
        "wraps",
        "tree_ rule_ curves_ n_evaluations_ branches_taken_ members_",
    ),
    State("answer", "evolution.rule:Answer", "label"),
    State("arithmetic", "evolution.rule:Arithmetic", "terms signs"),
    State("choice", "evolution.rule:Choice", "test then otherwise"),
    State("comparison", "evolution.rule:Comparison", "left operator right"),
    State("junction", "evolution.rule:Junction", "word tests"),
    State("negation", "evolution.rule:Negation", "test"),
    State("probability", "evolution.rule:Probability", "member label"),
)
