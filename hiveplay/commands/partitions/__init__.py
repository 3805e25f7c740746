"""The statements that add, drop, move and repair partitions."""
