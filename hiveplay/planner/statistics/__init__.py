"""Hive's estimates of the rows and bytes that leave each operator."""
