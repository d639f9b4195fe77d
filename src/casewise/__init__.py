"""A second opinion on a new case from a unit's own confirmed cases.

The names listed here are the public interface. The subpackages are internal.
"""

from importlib import import_module
from typing import Any

__version__ = "0.4.0"

# Imported on first use, so that `casewise --help` does not wait for scikit-learn.
_HOMES = {
    "CasewiseWarning": "errors",
    "InputError": "errors",
    "MachineError": "errors",
    "Condition": "rules.conditions",
    "Rule": "rules.conditions",
    "Diagnosis": "diagnosis.diagnosis",
    "OverlapKNNClassifier": "methods.lazy.knn",
    "LIDClassifier": "methods.lazy.lid",
    "EitherClassifier": "methods.ensembles.either",
    "PrecedentClassifier": "methods.precedent",
    "SensitivityClassifier": "methods.ensembles.sensitivity",
    "CBRClassifier": "methods.neighbours.voting",
    "ID3Classifier": "methods.trees.c45",
    "C45Classifier": "methods.trees.c45",
    "PARTClassifier": "methods.trees.part",
    "LazyTheoryClassifier": "methods.discovery.theory",
    "CompactTheoryClassifier": "methods.discovery.compact",
    "PointsClassifier": "methods.discovery.card.classifier",
    "EvolvedClassifier": "methods.evolution.evolved",
    "make_method": "methods.registry",
    "check": "api.check",
    "validate": "api.validate",
    "diagnose": "api.diagnose",
    "find_rules": "api.rules",
    "score_rules": "api.rules",
    "start": "api.start",
    "Casebook": "casebook.casebook",
    "share": "api.clinic.sharing.share",
    "track": "api.clinic.track_report",
    "serve": "web.server",
    "demo": "api.demo",
    "fetch_encoder": "photos.fetching",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'casewise' has no attribute {name!r}")
    return getattr(import_module(f"casewise.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
