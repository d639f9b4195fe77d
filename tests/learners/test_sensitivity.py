from casewise import SensitivityClassifier
from tests.invariants import Invariants


class TestInvariants(Invariants):
    def make(self):
        return SensitivityClassifier(sensitivity=0.8)
