"""Compiles the optimised graph for MapReduce: a chain of stages, each with at most one shuffle."""
