"""Nodes for the parts of HiveQL that sqlglot has none for."""

# ruff: noqa: RUF012

from __future__ import annotations

from sqlglot import exp

from hiveplay.errors import Span


class UnaryPlus(exp.Expression):
    arg_types = {"this": True}


class TimeLiteral(exp.Expression):
    """`DATE '…'` and its like, which are not casts: bad text in them is an error."""

    arg_types = {"this": True, "type": True}


class Windowed(exp.Expression):
    """A call with OVER. The call and its window each keep a span of their own."""

    arg_types = {"this": True, "window": True}


class UniqueJoin(exp.Expression):
    arg_types = {"expressions": True}


class UniqueJoinInput(exp.Expression):
    arg_types = {"this": True, "expressions": True, "preserve": True}


def span_of(node: exp.Expr) -> Span:
    span: Span = node.meta["span"]
    return span


def token_of(node: exp.Expr) -> Span:
    """Return an operator's symbol or a function's name."""
    span: Span = node.meta["token"]
    return span
