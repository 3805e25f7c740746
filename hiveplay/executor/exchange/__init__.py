"""Moves rows between tasks."""
