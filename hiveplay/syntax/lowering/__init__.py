"""From sqlglot's nodes to `syntax.tree`. Only the nodes and arguments that the dialect builds are accepted."""
