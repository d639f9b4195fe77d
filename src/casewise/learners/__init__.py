"""A file a method, on one base class."""
