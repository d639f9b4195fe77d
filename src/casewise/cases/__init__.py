"""The vocabulary: findings, cases, conditions, rules and diagnoses."""
