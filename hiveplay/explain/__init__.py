"""Renders plans and watched runs as text, JSON and pictures."""
