"""An answer with everything behind it, and its wording."""
