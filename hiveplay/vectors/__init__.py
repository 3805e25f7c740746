"""Hive's types as Arrow's: columns, batches and keys."""
