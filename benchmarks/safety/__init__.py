"""Whether `precedent` keeps its promises: on partly assessed cases, and against a known truth."""
