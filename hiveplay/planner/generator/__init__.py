"""Builds Hive's operators for a logical plan, whether or not the cost-based optimiser has rewritten it."""
