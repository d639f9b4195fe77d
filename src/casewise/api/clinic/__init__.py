"""What the consult pages show, worked out without any knowledge of requests."""
