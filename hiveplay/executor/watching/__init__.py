"""Watches a run: row counts, warnings and traces."""
