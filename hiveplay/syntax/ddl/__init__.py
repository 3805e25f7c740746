"""The statements that sqlglot does not parse as Hive does, read straight from its tokens."""
