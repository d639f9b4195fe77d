"""A learned score card: a few items with small whole points."""
