"""The encoder that turns a photo into a vector. Only this package imports torch, and only to encode."""
