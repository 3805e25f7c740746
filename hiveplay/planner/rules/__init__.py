"""The optimiser: one rule to a file."""
