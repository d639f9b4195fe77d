"""What `casewise check` looks for in a table, and the study file that it proposes."""
