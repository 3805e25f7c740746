"""Renders plans as text, JSON and pictures."""
