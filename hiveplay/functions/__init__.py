"""Hive's functions: the registry, and one module for each family."""
