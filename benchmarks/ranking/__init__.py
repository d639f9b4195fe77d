"""How well `precedent` ranks cases, beside three black boxes on the same folds."""
