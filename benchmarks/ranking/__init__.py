"""How well `precedent` and `points` rank cases, beside their peers on the same folds."""
