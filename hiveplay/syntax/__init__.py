"""From text to statements: script splitting, variables, the sqlglot dialect."""
