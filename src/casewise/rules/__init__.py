"""Conditions, their syntax, rule files and point scores."""
