"""Expressions, operators and stages as plain data."""
