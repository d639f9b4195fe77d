"""The whole job in one folder, from a table to a casebook, as the pages of `casewise open` do it."""
