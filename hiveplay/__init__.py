"""Hive on a laptop, with the lid off."""
