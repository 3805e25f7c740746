"""Reads the text of Hive's EXPLAIN back into a graph, and says what matters in it.

text ─ paste ─▶ outline ─ long_form | short_form ─▶ PrintedPlan ─ column_names ─▶ findings, report
"""
