"""What photos add to the findings, held out, and what fools them."""
