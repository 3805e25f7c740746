"""Decides how the printed operators run: in which fragments, in which order, and what may be left out."""
