"""Errors worded as Hive words them.

Hive points at a part of a query by the place of the first leaf in its own syntax tree, and quotes the last.
"""

from __future__ import annotations

from hiveplay.conf.settings import Settings
from hiveplay.datatypes.types import DATE, TIMESTAMP
from hiveplay.errors import SemanticError, Span
from hiveplay.planner.binder.syntax_walks import children
from hiveplay.syntax import tree

#: Hive's parser makes up the first leaf of these calls, which therefore has no place.
_PLACELESS = {"isnull", "isnotnull", "istrue", "isnottrue", "isfalse", "isnotfalse", "in", "between"}


def first_leaf(node: tree.Expression) -> Span | None:
    while True:
        match node:
            case tree.Cast() if not node.span.text.lower().startswith("cast"):
                return node.span
            case tree.Cast() | tree.Subquery() | tree.Star(qualifier=None):
                return None
            case tree.Call() if node.name in _PLACELESS and node.span.start != node.token.start:
                return None
            case tree.Call(name="internal_interval"):
                return None
            case tree.Call() if not node.is_operator:
                return node.token
            case tree.Call() | tree.Dot():
                node = children(node)[0]
            case tree.Literal() if node.value is None or node.type in (DATE, TIMESTAMP):
                return None
            case _:
                return node.span


def last_leaf(node: tree.Expression) -> str:
    start = node
    while True:
        match node:
            case tree.Dot():
                node = node.field
            case tree.Star():
                return node.qualifier or "TOK_ALLCOLREF"
            case tree.Literal(value=None):
                return "TOK_NULL"
            case tree.Literal() if node.type in (DATE, TIMESTAMP):
                return node.span.text[len(node.type.name) :].strip()
            case tree.Call(arguments=[] | [tree.Star(qualifier=None)], over=None):
                return node.token.text
            case tree.Subquery() if not node.operand or node is start:
                branch = node.query.branches[0]
                grouped = branch.group_by.keys[-1] if branch.group_by else None
                node = branch.having or grouped or branch.where or branch.items[-1].expression
            case _ if children(node):
                node = children(node)[-1]
            case _:
                return written(node.span)


def written(name: Span) -> str:
    """Return a name in its own letter case, without its backticks."""
    text = name.text
    return text[1:-1].replace("``", "`") if text.startswith("`") else text


def written_table(table: tree.TableName) -> str:
    """Return a table's name likewise, without its database."""
    text = table.span.text
    return text.removesuffix("`")[-len(table.name) :]


def error_at(
    node: tree.Expression, code: int, message: str, reason: str = "", *, hint: str | None = None
) -> SemanticError:
    """`Line 1:7 message 'leaf': reason`."""
    error = error_on(first_leaf(node), last_leaf(node), code, message, reason, hint=hint)
    error.span = node.span
    return error


def error_on(
    place: Span | None, leaf: str, code: int, message: str, reason: str = "", *, hint: str | None = None
) -> SemanticError:
    """Hive finds an error's number from its text, which fails without a place or over several lines."""
    text = f"Line {place.position if place else '0:-1'} {message} '{leaf}'{': ' if reason else ''}{reason}"
    return SemanticError(text, code if place and "\n" not in text else None, span=place, hint=hint)


def error_near(
    node: tree.Expression | Span, message: str, *, hint: str | None = None, leaf: str | None = None
) -> SemanticError:
    """`1:7 message. Error encountered near token 'leaf'`. The leaf is the node's last, unless given."""
    span, last = (node, written(node)) if isinstance(node, Span) else (node.span, last_leaf(node))
    text = f"{span.position} {message}. Error encountered near token '{leaf or last}'"
    return SemanticError(text, span=span, hint=hint)


def suggest_lateral_view(node: tree.Call) -> str:
    return f"To use {node.name} beside other columns, write FROM … LATERAL VIEW {node.span.text} t AS x."


def strict_refusal(settings: Settings, check: str, what: str) -> str | None:
    """Return why `what` is refused, if `hive.mapred.mode` or else the setting for `check` forbids it."""
    key, mode = f"hive.strict.checks.{check}", settings.get("hive.mapred.mode")
    if not (mode == "strict" if mode else settings.flag(key)):
        return None
    return (
        f"{what} are disabled for safety reasons. If you know what you are doing, please set {key} to false "
        "and make sure that hive.mapred.mode is not set to 'strict' to proceed. Note that you may get errors "
        "or incorrect results if you make a mistake while using some of the unsafe features."
    )
