"""Read a file that no table describes, and find its columns and their types."""
