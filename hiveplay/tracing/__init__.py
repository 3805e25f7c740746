"""Observes a run: row lineage, why a row is missing, the profiler and warnings."""
