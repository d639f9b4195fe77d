"""The casebook: a unit's cases, model revisions and consults in one SQLite file."""
