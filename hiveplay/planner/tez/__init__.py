"""Compiles the optimised graph for Tez: one stage with a graph of vertices. One pass to a file."""
