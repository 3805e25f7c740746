"""Resolves a query's names and types, once, and gives its logical plan. Most of Hive's errors arise here."""
