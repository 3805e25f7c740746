"""Hive's grammar allows a WITH inside a common table, but Hive 3.1 cannot plan one.

It reads each common table that a FROM names twice, and the second time finds the inner names taken. One that
is unused, or is used only by a subquery in an expression, gets by.
"""

from __future__ import annotations

from collections.abc import Mapping

from hiveplay.errors import SemanticError
from hiveplay.syntax import tree


def refuse_nested_with(statement: tree.Query) -> None:
    seen: set[tree.Query] = set()

    def visit(
        node: tree.Query | tree.Source | None, known: Mapping[str, tree.Query], is_inside: bool
    ) -> None:
        match node:
            case tree.Query(common_tables=[first, *_]) if is_inside:
                name = first.name.span
                message = f"Line {name.position} Ambiguous table alias '{name.text}'"
                hint = f"Hive cannot plan a WITH inside a common table. Move {name.text} to the outer WITH."
                raise SemanticError(message, 10008, span=name, hint=hint)
            case tree.Query(source=source, common_tables=own):
                visit(source, {**known, **{t.name.name: t.query for t in own}} if own else known, is_inside)
            case tree.TableSource(tree.TableName(database=None, name=table)):
                if table in known and known[table] not in seen:
                    seen.add(known[table])
                    visit(known[table], known, True)
            case tree.DerivedTable():
                visit(node.query, known, is_inside)
            case tree.LateralView():
                visit(node.source, known, is_inside)
            case tree.Join() | tree.SetOperation():
                visit(node.left, known, is_inside)
                visit(node.right, known, is_inside)

    visit(statement, {}, False)
