"""From sqlglot's nodes to `syntax.tree`. A node or an argument that is not known here is an error."""
