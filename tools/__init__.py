"""Programs for those who work on casewise. They are not installed with it."""
