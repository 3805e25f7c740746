"""Column lineage: where each column's values come from, in one statement or across scripts."""
