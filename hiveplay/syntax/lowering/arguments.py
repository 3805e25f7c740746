"""Reading a node's arguments so that none goes unnoticed."""

from __future__ import annotations

from typing import Any

from sqlglot import exp

from hiveplay.syntax import tree
from hiveplay.syntax.dialect.nodes import span_of


def take(node: exp.Expr, *keys: str) -> list[Any]:
    """Remove these arguments from the node and return them, with None for those that it lacks."""
    return [node.args.pop(key, None) for key in keys]


def take_all(node: exp.Expr, *keys: str) -> list[Any]:
    """Do as `take`, and fail if the node has any other argument."""
    values = take(node, *keys)
    if node.args and any(node.args.values()):
        raise ValueError(f"{type(node).__name__} has unread arguments: {', '.join(node.args)}")
    return values


def unknown(node: exp.Expr) -> ValueError:
    return ValueError(f"a {type(node).__name__} node does not belong here")


def lower_name(identifier: exp.Expr) -> tree.Name:
    return tree.Name(span_of(identifier), identifier.this.lower())


def lower_names(identifiers: list[exp.Expr] | None) -> list[tree.Name]:
    return [lower_name(identifier) for identifier in identifiers or []]


def lower_table_name(table: exp.Expr) -> tree.TableName:
    database, name = take_all(table, "db", "this")
    if database:
        return tree.TableName(span_of(table), database.this.lower(), name.this.lower())
    # For Hive, `db.table` in one pair of backticks names a database too.
    prefix, dot, last = name.this.lower().rpartition(".")
    return tree.TableName(span_of(table), prefix if dot else None, last)
