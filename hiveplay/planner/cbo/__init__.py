"""Hive's cost-based optimiser: a logical plan in, a better one out. `phases.py` lists its rewrites."""
