"""Speed and memory, as ratios to a peer in one run: `python -m benchmarks`."""
