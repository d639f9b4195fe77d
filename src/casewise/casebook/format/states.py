"""Every class that a casebook can hold, with its name in the file and its version.

Raise a class's version when it stores, fits or answers differently. Each revision that holds an earlier
version of it, as its model, a member or another opinion, is then fitted again before it answers.
"""

from dataclasses import dataclass
from importlib import import_module

from casewise.errors import InputError

# Raise this instead when the change is to every model: the attributes of `Learner`, or what a revision holds.
SHARED_VERSION = 3


@dataclass(frozen=True)
class State:
    name: str
    version: int
    home: str  # module:class

    def load(self) -> type:
        module, attribute = self.home.split(":")
        return getattr(import_module(f"casewise.{module}"), attribute)


_STATES = (
    # Methods
    State("checklist", 2, "methods.discovery.card.checklist:Checklist"),
    State("collector", 1, "methods.fixed:Collector"),
    State("fixed checklist", 1, "methods.fixed:FixedChecklist"),
    State("points", 2, "methods.discovery.card.classifier:PointsClassifier"),
    State("compact", 2, "methods.discovery.compact:CompactTheoryClassifier"),
    State("theory", 1, "methods.discovery.theory:LazyTheoryClassifier"),
    State("evolved", 2, "methods.evolution.evolved:EvolvedClassifier"),
    State("bagging", 1, "methods.ensembles.committee:BaggedClassifier"),
    State("adaboost", 1, "methods.ensembles.committee:BoostedClassifier"),
    State("either", 2, "methods.ensembles.either:EitherClassifier"),
    State("sensitivity", 1, "methods.ensembles.sensitivity:SensitivityClassifier"),
    State("stacking", 1, "methods.ensembles.stacking:StackedClassifier"),
    State("knn", 1, "methods.lazy.knn:OverlapKNNClassifier"),
    State("lid", 1, "methods.lazy.lid:LIDClassifier"),
    State("bayes", 1, "methods.linear.bayes:BayesClassifier"),
    State("logistic", 1, "methods.linear.logistic:LogisticClassifier"),
    State("network", 1, "methods.linear.network:NetworkClassifier"),
    State("svm", 1, "methods.linear.svm:SVMClassifier"),
    State("cbr", 2, "methods.neighbours.voting:CBRClassifier"),
    State("ibk", 2, "methods.neighbours.voting:IBkClassifier"),
    State("precedent", 4, "methods.precedent.classifier:PrecedentClassifier"),
    State("borrowing", 2, "methods.precedent.borrowing.classifier:BorrowingClassifier"),
    State("c45", 1, "methods.trees.c45:C45Classifier"),
    State("id3", 1, "methods.trees.c45:ID3Classifier"),
    State("part", 1, "methods.trees.part:PARTClassifier"),
    # What they are made of
    State("cases", 2, "cases.cases:Cases"),
    State("training summary", 1, "cases.cases:TrainingSummary"),
    State("column", 1, "cases.findings:Column"),
    State("finding", 2, "cases.findings:Finding"),
    State("finding table", 2, "cases.findings:FindingTable"),
    State("photos", 1, "cases.photos:Photos"),
    State("score risk", 1, "methods.discovery.card.risk:ScoreRisk"),
    State("input coder", 1, "methods.encoding.inputs:InputCoder"),
    State("inputs", 1, "methods.encoding.inputs:Inputs"),
    State("scale", 1, "methods.neighbours.search:Scale"),
    State("symbol coder", 1, "methods.encoding.symbols:SymbolCoder"),
    State("symbols", 1, "methods.encoding.symbols:Symbols"),
    State("answer", 1, "methods.evolution.rule:Leaf"),
    State("arithmetic", 1, "methods.evolution.rule:Arithmetic"),
    State("choice", 1, "methods.evolution.rule:IfElse"),
    State("comparison", 1, "methods.evolution.rule:Comparison"),
    State("junction", 1, "methods.evolution.rule:Junction"),
    State("negation", 1, "methods.evolution.rule:Negation"),
    State("probability", 1, "methods.evolution.rule:Probability"),
    State("cutoffs", 1, "methods.core.cutoffs:Cutoffs"),
    State("alternatives", 1, "methods.explain.alternatives:Alternatives"),
    State("subtypes", 1, "methods.explain.differential:Subtypes"),
    State("novelty", 2, "methods.explain.unseen:Novelty"),
    State("normal likelihood", 1, "methods.linear.bayes:NormalLikelihood"),
    State("set likelihood", 1, "methods.linear.bayes:SetLikelihood"),
    State("symbol likelihood", 1, "methods.linear.bayes:SymbolLikelihood"),
    State("match", 1, "methods.precedent.borrowing.matching:Match"),
    State("checklist term", 1, "methods.precedent.checklist:ChecklistTerm"),
    State("layout", 1, "methods.precedent.design:DesignLayout"),
    State("sample", 1, "methods.precedent.design:TrainingSample"),
    State("guarantee", 2, "methods.precedent.solver:Reserve"),
    State("photo fit", 1, "methods.precedent.photo_fit:PhotoFit"),
    State("photo likeness", 1, "methods.precedent.photo_score:Likeness"),
    State("photo reader", 1, "methods.precedent.photo_score:PhotoReader"),
    State("belief", 1, "methods.precedent.risk:Belief"),
    State("refit", 1, "methods.precedent.risk:Refit"),
    State("axes", 3, "methods.precedent.space:Axes"),
    State("member term", 1, "methods.precedent.terms:MemberTerm"),
    State("scale term", 1, "methods.precedent.terms:ScaleTerm"),
    State("symbol term", 1, "methods.precedent.terms:SymbolTerm"),
    State("path", 1, "methods.trees.part:Path"),
    State("branch", 1, "methods.trees.tree:Branch"),
    State("condition", 1, "rules.conditions:Condition"),
    State("rule", 1, "rules.conditions:Rule"),
    State("item", 1, "rules.points:Item"),
)
STATES = {state.name: state for state in _STATES}


def state_of(cls: type) -> State:
    home = f"{cls.__module__}:{cls.__name__}"
    for state in STATES.values():
        if f"casewise.{state.home}" == home:
            return state
    raise InputError(
        "A casebook cannot hold a {kind}: it stores only the plain data of casewise's own methods. Choose "
        "another method.",
        cls.__name__,
    )
