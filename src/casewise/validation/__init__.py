"""Measuring methods on cases that they have not seen: splits, the runner and the statistics."""
