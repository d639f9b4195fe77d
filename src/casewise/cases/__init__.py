"""The vocabulary: findings, cases, and the answers that can be given for them."""
