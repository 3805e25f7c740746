"""A walk over the expressions that DDL holds: a macro's body, a default value, a check."""

from __future__ import annotations

from collections.abc import Iterator

from hiveplay.syntax import tree


def walk(expression: tree.Expression) -> Iterator[tree.Expression]:
    """Yield an expression and all its parts from left to right, but not those of a subquery."""
    pending = [expression]
    while pending:
        node = pending.pop()
        yield node
        match node:
            case tree.Call(arguments=arguments):
                pending += reversed(arguments)
            case tree.Cast(operand=part) | tree.Dot(base=part):
                pending.append(part)
