"""sqlglot's Hive dialect, held to the grammar of Hive 3.1.3.

The stock dialect is built for translating: it rewrites calls, has its own precedence, and accepts much that
Hive rejects. The subclasses here keep what was written and accept nothing else. They stack in this order:
`cursor`, `terms`, `expressions`, `sources`, `queries`. docs/internals.md says which productions are
sqlglot's.
"""

from hiveplay.syntax.dialect.loading import prefer_python_sources

prefer_python_sources()
