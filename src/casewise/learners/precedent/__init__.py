"""`precedent`: past cases that are near in evidence, as a penalised logistic model weighs it."""

from casewise.learners.precedent.classifier import PrecedentClassifier

__all__ = ["PrecedentClassifier"]
