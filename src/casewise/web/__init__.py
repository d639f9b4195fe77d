"""The consult page and its JSON routes."""
