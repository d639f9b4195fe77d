"""Bagging, boosting and stacking over any method."""

from casewise.learners.ensembles.bagging import BaggedClassifier
from casewise.learners.ensembles.boosting import BoostedClassifier
from casewise.learners.ensembles.stacking import StackedClassifier

__all__ = ["BaggedClassifier", "BoostedClassifier", "StackedClassifier"]
