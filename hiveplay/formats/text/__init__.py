"""The formats with a row on each line."""
