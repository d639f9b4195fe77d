"""A file a command: each parses its options, calls one function and prints."""
