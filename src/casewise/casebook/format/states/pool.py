"""The states of the encodings, and of the methods of the pool."""

from casewise.casebook.format.states.state import Part, State
from casewise.encoding.scales import Scale


def _with_scales(part: Part) -> None:
    """They were the least and the greatest of the training cases."""
    if part.fitted:
        scaled = (column for column in part.fitted["cases_"].table if column.kind in ("number", "order"))
        known = {column.name: column.numbers()[column.known].tolist() or [0.0] for column in scaled}
        part.fitted["scales_"] = {name: Scale(min(numbers), max(numbers)) for name, numbers in known.items()}


STATES = (
    State("novelty", "learners.explain.novelty:Novelty", "coder usual ranges"),
    State("subtypes", "learners.explain.differential:Subtypes", "outcomes usual coder evidence tempers"),
    State("scale", "encoding.scales:Scale", "low high"),
    State("input coder", "encoding.inputs:InputCoder", "findings"),
    State("inputs", "encoding.inputs:Inputs", "name words centres unit"),
    State("symbol coder", "encoding.symbols:SymbolCoder", "findings"),
    State("symbols", "encoding.symbols:Symbols", "name levels cuts"),
    State(
        "adaboost",
        "learners.ensembles.boosting:BoostedClassifier",
        "estimator n_estimators pos_label random_state",
        "members_ samples_ weights_",
    ),
    State(
        "bagging",
        "learners.ensembles.bagging:BaggedClassifier",
        "estimator n_estimators pos_label random_state",
        "members_ samples_ weights_",
    ),
    State(
        "bayes",
        "learners.linear.bayes:BayesClassifier",
        "pos_label smoothing",
        "scored_ intercepts_ likelihoods_",
    ),
    State("normal likelihood", "learners.linear.bayes:NormalLikelihood", "means deviations"),
    State("set likelihood", "learners.linear.bayes:SetLikelihood", "words shares"),
    State("symbol likelihood", "learners.linear.bayes:SymbolLikelihood", "words shares"),
    State("c45", "learners.trees.c45:C45Classifier", "min_cases pos_label pruning raising", "branches_"),
    State("branch", "learners.trees.tree:Branch", "parent condition share counts"),
    State(
        "cbr",
        "learners.neighbours.cbr:CBRClassifier",
        "distance n_neighbors pos_label",
        "weights_ scales_",
        upgrades=(_with_scales,),
    ),
    State(
        "ibk",
        "learners.neighbours.ibk:IBkClassifier",
        "n_neighbors pos_label",
        "scales_",
        upgrades=(_with_scales,),
    ),
    State("id3", "learners.trees.id3:ID3Classifier", "min_cases pos_label", "branches_"),
    State("knn", "learners.lazy.knn:OverlapKNNClassifier", "n_neighbors pos_label", "coder_"),
    State("lid", "learners.lazy.lid:LIDClassifier", "first min_support mixed pos_label", "coder_ first_"),
    State(
        "logistic",
        "learners.linear.logistic:LogisticClassifier",
        "C pos_label",
        "scored_ coder_ weights_ intercepts_",
    ),
    State(
        "network",
        "learners.linear.network:NetworkClassifier",
        "decay epochs hidden pos_label random_state",
        "scored_ coder_ hidden_weights_ hidden_intercepts_ weights_ intercepts_",
    ),
    State("part", "learners.trees.part:PARTClassifier", "min_cases pos_label pruning", "paths_"),
    State("path", "learners.trees.part:Path", "conditions shares counts"),
    State(
        "stacking",
        "learners.ensembles.stacking:StackedClassifier",
        "estimator folds members pos_label random_state",
        "reported_ estimator_ members_",
    ),
    State(
        "svm",
        "learners.linear.svm:SVMClassifier",
        "C pos_label random_state",
        "scored_ coder_ weights_ intercepts_",
    ),
)
