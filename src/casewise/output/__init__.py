"""Writing files and pages safely."""
