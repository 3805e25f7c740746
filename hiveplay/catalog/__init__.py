"""Databases, tables and partitions; the warehouse folder and its commits."""
