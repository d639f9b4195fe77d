"""Every class that a casebook can hold, under the name that it has in the file.

The names, and each class's fields, are part of the format. When a class moves, change only its home.
"""

from importlib import import_module

from casewise.casebook.database import CasebookFault
from casewise.errors import InputError

HOMES = {
    "cases": "cases.cases:Cases",
    "column": "cases.findings:Column",
    "condition": "rules.conditions:Condition",
    "finding": "cases.findings:Finding",
    "finding table": "cases.findings:FindingTable",
    "rule": "rules.conditions:Rule",
    # Encodings
    "input coder": "encoding.inputs:InputCoder",
    "inputs": "encoding.inputs:Inputs",
    "symbol coder": "encoding.symbols:SymbolCoder",
    "symbols": "encoding.symbols:Symbols",
    # Learners, each followed by its own records
    "adaboost": "learners.ensembles.boosting:BoostedClassifier",
    "bagging": "learners.ensembles.bagging:BaggedClassifier",
    "bayes": "learners.linear.bayes:BayesClassifier",
    "normal likelihood": "learners.linear.bayes:NormalLikelihood",
    "set likelihood": "learners.linear.bayes:SetLikelihood",
    "symbol likelihood": "learners.linear.bayes:SymbolLikelihood",
    "c45": "learners.trees.c45:C45Classifier",
    "branch": "learners.trees.tree:Branch",
    "cbr": "learners.neighbours.cbr:CBRClassifier",
    "compact": "discovery.compact:CompactTheoryClassifier",
    "either": "learners.ensembles.either:EitherClassifier",
    "evolved": "evolution.evolved:EvolvedClassifier",
    "answer": "evolution.rule:Answer",
    "arithmetic": "evolution.rule:Arithmetic",
    "choice": "evolution.rule:Choice",
    "comparison": "evolution.rule:Comparison",
    "junction": "evolution.rule:Junction",
    "negation": "evolution.rule:Negation",
    "probability": "evolution.rule:Probability",
    "ibk": "learners.neighbours.ibk:IBkClassifier",
    "id3": "learners.trees.id3:ID3Classifier",
    "knn": "learners.lazy.knn:OverlapKNNClassifier",
    "lid": "learners.lazy.lid:LIDClassifier",
    "logistic": "learners.linear.logistic:LogisticClassifier",
    "network": "learners.linear.network:NetworkClassifier",
    "part": "learners.trees.part:PARTClassifier",
    "path": "learners.trees.part:Path",
    "precedent": "learners.precedent.classifier:PrecedentClassifier",
    "axes": "learners.precedent.space:Axes",
    "evidence model": "learners.precedent.evidence:EvidenceModel",
    "member term": "learners.precedent.terms:MemberTerm",
    "scale term": "learners.precedent.terms:ScaleTerm",
    "symbol term": "learners.precedent.terms:SymbolTerm",
    "sensitivity": "learners.ensembles.sensitivity:SensitivityClassifier",
    "cutoffs": "learners.core.cutoffs:Cutoffs",
    "stacking": "learners.ensembles.stacking:StackedClassifier",
    "svm": "learners.linear.svm:SVMClassifier",
    "theory": "discovery.theory:LazyTheoryClassifier",
}
_NAMES = {f"casewise.{home}": name for name, home in HOMES.items()}


def stored_name(cls: type) -> str:
    name = _NAMES.get(f"{cls.__module__}:{cls.__name__}")
    if name is None:
        raise InputError(
            f"A casebook cannot hold a {cls.__name__}: it stores only the plain data of casewise's own "
            "methods, so that an upgrade never changes an answer. Choose another method."
        )
    return name


def stored_class(name: str) -> type:
    if name not in HOMES:
        raise CasebookFault(
            f"The casebook holds a {name!r}, which this casewise does not know. Upgrade casewise."
        )
    module, attribute = HOMES[name].split(":")
    return getattr(import_module(f"casewise.{module}"), attribute)
