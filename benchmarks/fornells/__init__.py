"""The comparison of Fornells et al. 2006, with their figures beside ours: `python -m benchmarks.fornells`."""
