"""How a casebook's models are written, and how earlier formats are read."""
