"""What a column holds, and what in a table would flatter a validation."""
