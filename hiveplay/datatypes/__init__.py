"""Hive's types, their conversions, and how their values print."""
