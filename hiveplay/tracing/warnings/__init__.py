"""Detects likely mistakes during an ordinary run."""
