"""The statements that sqlglot does not parse as Hive does, read from its tokens into `syntax.statements`."""
