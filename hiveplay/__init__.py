"""Hive on a laptop, with the lid off."""

__version__ = "0.1.0"
