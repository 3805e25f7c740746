"""A logical plan as text, a node to a line, for EXPLAIN CBO and EXPLAIN STEPS."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable

from hiveplay.catalog.model import Table
from hiveplay.conf import limits
from hiveplay.explain.wording import change, one_line, sql
from hiveplay.plan.attributes import attributes_in
from hiveplay.plan.expressions import Expression
from hiveplay.plan.logical import (
    Aggregate,
    AggregateCall,
    Alias,
    Binary,
    Filter,
    Join,
    Node,
    Scan,
    Sort,
    TableFunctionScan,
    Transform,
)
from hiveplay.plan.logical_expressions import subqueries_in

#: Below this, a subtree is indented no further.
_DEEPEST = 30


def logical_text(root: Node, rows: Callable[[Node], float | None] | None = None) -> list[str]:
    """`rows` gives the estimate to show for a node."""
    lines, pending = [], [(root, 0)]
    while pending:
        node, depth = pending.pop()
        estimate = rows(node) if rows else None
        title, detail = _caption(node)
        title += "" if estimate is None else f" (rows={estimate:,.0f})"
        lines.append(f"{'  ' * min(depth, _DEEPEST)}{title}  {detail}".rstrip())
        limits.PLAN_LINES.check(len(lines))
        below = [*node.inputs, *[subquery.plan for subquery in subqueries_in(node.expressions)]]
        pending += [(each, depth + 1) for each in reversed(below)]
    return lines


def logical_changes(before: Node, after: Node) -> list[str]:
    """Return the nodes that a rewrite changed, took away and made."""
    old, new = list(before.walk()), list(after.walk())
    kept = set(old).intersection(new)
    gone, made = [Counter([_placed(node) for node in nodes if node not in kept]) for nodes in (old, new)]
    lines, unpaired = [], list((made - gone).elements())
    for title, detail in (gone - made).elements():
        if successor := next((each for each in unpaired if each[0] == title), None):
            unpaired.remove(successor)
            lines += change(title, detail, successor[1])
        else:
            lines.append(f"  - {title}  {detail}")
    return lines + [f"  + {title}  {detail}" for title, detail in unpaired]


def _placed(node: Node) -> tuple[str, str]:
    title, detail = _caption(node)
    if isinstance(node, Filter):
        title += f" on {_caption(node.input)[0]}"
    elif isinstance(node, Join):
        title += f" of {' and '.join(map(_tables, node.inputs))}"
    return title, detail


def _tables(node: Node) -> str:
    return "+".join([each.alias for each in node.walk() if isinstance(each, Scan)])


def _text(expression: Expression) -> str:
    return one_line(sql(expression, {each.name: each.label for each in attributes_in([expression])}))


def _list(expressions: Iterable[Expression]) -> str:
    return ", ".join(map(_text, expressions))


def _aggregate(call: AggregateCall) -> str:
    name = call.function.shown_name
    return f"{name}({'DISTINCT ' * call.distinct}{_list(call.arguments) or '*'})"


def _caption(node: Node) -> tuple[str, str]:
    kind = type(node).__name__
    match node:
        case Scan(table=None):
            return kind, "(no table)"
        case Scan(table=Table(name=name)):
            return kind, one_line(name if name == node.alias else f"{name} ({node.alias})")
        case Alias():
            return kind, one_line(node.alias)
        case Binary():
            condition = _text(node.condition)
            return f"{node.type.name.title()} {kind}", "" if condition == "true" else condition
        case Aggregate():
            calls = map(_aggregate, node.calls)
            keys = f"by {_list(node.keys)}" if node.keys else ""
            return kind, " ".join(
                filter(None, [", ".join(calls), keys, f"in {len(node.sets)} sets" * bool(node.sets)])
            )
        case Sort():
            keys = ", ".join([_text(key) + " DESC" * order.descending for key, order in node.keys])
            parts = [
                f"distribute by {_list(node.distribute_by)}" if node.distribute_by else "",
                keys,
                "" if node.limit is None else f"limit {node.limit}",
                f"offset {node.offset}" if node.offset else "",
            ]
            return kind, " ".join(filter(None, parts))
        case TableFunctionScan():
            return kind, f"{node.function.name}({_list(node.arguments)})"
        case Transform():
            return kind, one_line(node.command)
    return kind, _list(node.expressions)
