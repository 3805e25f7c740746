"""Cuts the optimised graph into stages."""
