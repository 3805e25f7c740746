"""Window functions. The calls that share a partitioning and an order are computed together."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from math import inf
from typing import NamedTuple

from hiveplay.errors import HiveError, SemanticError
from hiveplay.functions.definitions import AggregateFunction, WindowFunction
from hiveplay.plan.attributes import Attribute
from hiveplay.plan.evaluation import as_argument
from hiveplay.plan.expressions import Expression
from hiveplay.plan.logical import Window
from hiveplay.plan.logical_expressions import Over, WindowSpec
from hiveplay.plan.operators import Order, WindowFrame
from hiveplay.plan.origins import Clause, Origin
from hiveplay.planner.binder.aggregation import aggregate_arguments
from hiveplay.planner.binder.block_context import BlockContext
from hiveplay.planner.binder.ordering import order_of
from hiveplay.planner.binder.resolver import Resolver
from hiveplay.planner.binder.scope import Relation
from hiveplay.planner.binder.syntax_walks import descendants, window_expressions
from hiveplay.planner.calls import ZERO, contains_type
from hiveplay.syntax import tree

_WHOLE_PARTITION = WindowFrame(False, None, None)


class _Use(NamedTuple):
    node: tree.Call
    #: With everything that it inherits from named windows.
    window: tree.Window
    name: str


def window_calls(nodes: Iterable[tree.Expression]) -> list[tree.Call]:
    return [node for node in descendants(nodes) if isinstance(node, tree.Call) and node.over]


def bind_windows(
    block: BlockContext, relation: Relation, calls: Sequence[tree.Call], named: Mapping[str, tree.Window]
) -> Relation:
    fingerprint = block.statement.fingerprint
    groups: dict[object, list[_Use]] = {}
    for number, node in enumerate({fingerprint(node): node for node in calls}.values()):
        assert node.over
        window = _inherited(node.over, named)
        _check_frame(window)
        partitioning = tuple(map(fingerprint, window.partition_by))
        ordering = tuple((fingerprint(key.expression), order_of(key)) for key in window.order_by)
        key = (partitioning, ordering or tuple((text, Order()) for text in partitioning))
        groups.setdefault(key, []).append(_Use(node, window, f"{node.token.text}_window_{number}"))

    pending = list(groups.values())
    while pending:
        # A group that uses another's results waits for it.
        group = next((group for group in pending if _is_ready(block, relation, group)), pending[0])
        pending.remove(group)
        try:
            relation = _bind_group(block, relation, group)
        except HiveError as error:
            raise SemanticError(
                "Failed to breakup Windowing invocations into Groups. At least 1 group must only depend on "
                f"input columns. Also check for circular dependencies.\nUnderlying error: {error.message}",
                span=error.span or group[0].node.span,
                hint=error.hint,
            ) from None
    return relation


def _bare_offsets(node: tree.Call) -> list[tree.Call]:
    """Return the leads and lags without OVER in a call's arguments, each after those inside it."""
    inner = descendants(node.arguments, stop=lambda each: isinstance(each, tree.Call) and bool(each.over))
    calls = [each for each in inner if isinstance(each, tree.Call) and not each.over]
    return sorted((call for call in calls if call.name in ("lead", "lag")), key=lambda call: call.span.end)


def _is_ready(block: BlockContext, relation: Relation, group: Sequence[_Use]) -> bool:
    inner = [call for use in group for call in window_calls([use.node])[1:]]
    return all(block.statement.fingerprint(call) in relation.scope.computed for call in inner)


def _inherited(window: tree.Window, named: Mapping[str, tree.Window]) -> tree.Window:
    seen: set[str] = set()
    while window.base:
        if window.base in seen:
            raise SemanticError(f"Cycle in Window references {sorted(seen)}", span=window.span)
        if window.base not in named:
            raise SemanticError(
                f"Window Spec=[Name='{window.base}'] refers to an unknown source", span=window.span
            )
        seen.add(window.base)
        base = named[window.base]
        partition_by, order_by = window.partition_by or base.partition_by, window.order_by or base.order_by
        window = tree.Window(window.span, base.base, partition_by, order_by, window.frame or base.frame)
    return window


def _check_frame(window: tree.Window) -> None:
    frame = window.frame
    if not frame:
        return
    ends = [frame.start, *([frame.end] if frame.end else [])]
    problem = None
    if any(end.direction and end.amount == 0 for end in ends):
        problem = "Window Frame Boundary Amount must be a positive integer, provided amount is: 0"
    elif frame.start.direction > 0 and frame.start.amount is None:
        problem = "Start of a WindowFrame cannot be UNBOUNDED FOLLOWING"
    elif frame.end and frame.end.direction < 0 and frame.end.amount is None:
        problem = "End of a WindowFrame cannot be UNBOUNDED PRECEDING"
    elif (
        frame.is_range and any(end.amount for end in ends) and len(window.order_by or window.partition_by) > 1
    ):
        problem = "Range value based Window Frame can have only 1 Sort Key"
    if problem:
        raise SemanticError(problem, span=window.span)


def _frame(window: tree.Window, takes_frame: bool) -> WindowFrame:
    def offset(end: tree.Boundary | None) -> int | None:
        return 0 if end is None else None if end.amount is None else end.direction * end.amount

    if not window.frame:
        is_clustered = [key.expression for key in window.order_by] == window.partition_by
        return (
            WindowFrame(True, None, 0)
            if takes_frame and window.order_by and not is_clustered
            else _WHOLE_PARTITION
        )
    frame = WindowFrame(window.frame.is_range, offset(window.frame.start), offset(window.frame.end))
    if (-inf if frame.start is None else frame.start) > (inf if frame.end is None else frame.end):
        raise SemanticError("Window range invalid, start boundary is greater than end boundary")
    if not takes_frame and (frame.start, frame.end) != (None, None):
        raise SemanticError("Expecting the window frame of this function to be unbounded")
    return frame


def _bind_group(block: BlockContext, relation: Relation, uses: Sequence[_Use]) -> Relation:
    window, fingerprint = uses[0].window, block.statement.fingerprint
    resolver = Resolver(block, relation.scope)
    partition_by = resolver.resolve_all(window.partition_by) or [ZERO]
    sort = [(resolver.resolve(key.expression), order_of(key)) for key in window.order_by]
    sort = sort or [(key, Order()) for key in partition_by]
    for node in window_expressions(window):
        if contains_type(resolver.resolve(node).type, "map"):
            message = f"Partition Expression {node.span.text} is not a comparable expression"
            raise SemanticError(message, span=node.span)
    for node in [node for use in uses for node in _bare_offsets(use.node)]:
        offset = _over(resolver, node, replace(window, frame=None), [], [])
        resolver = Resolver(block, resolver.scope.plus(computed={fingerprint(node): offset}))
    calls = [_over(resolver, use.node, use.window, partition_by, sort) for use in uses]
    if any(call.spec.frame.is_range for call in calls):
        _check_range_keys([key for key, _ in sort], window)
    results = [Attribute(call.type, f"{use.node.name}()", "") for call, use in zip(calls, uses, strict=True)]
    computed = {fingerprint(use.node): result for use, result in zip(uses, results, strict=True)}
    return Relation(
        Window(relation.node, tuple(calls), tuple(results), tuple([use.name for use in uses])),
        relation.scope.plus(computed=computed),
    )


def _over(
    resolver: Resolver,
    node: tree.Call,
    window: tree.Window,
    partition_by: Sequence[Expression],
    sort: Sequence[tuple[Expression, Order]],
) -> Over:
    function = resolver.block.context.find_function(node.name)
    if not isinstance(function, AggregateFunction | WindowFunction):
        raise SemanticError(f"Invalid function {node.name}", span=node.token)
    arguments, keys = aggregate_arguments(resolver, node), [key for key, _ in sort]
    ranks = isinstance(function, WindowFunction) and function.ranks
    if ranks and arguments:
        raise SemanticError("Ranking Functions can take no arguments", span=node.span)
    type = function.bind([as_argument(each) for each in (keys if ranks else arguments)]).returns
    spec = WindowSpec(
        function,
        node.distinct,
        len(arguments),
        len(partition_by),
        tuple([order for _, order in sort]),
        _frame(window, isinstance(function, AggregateFunction) or function.takes_frame),
        Origin(Clause.OVER, window.span),
        is_offset=not node.over,
        name=node.token.text,
    )
    return Over(spec, type, [*arguments, *partition_by, *keys])


def _check_range_keys(keys: Sequence[Expression], window: tree.Window) -> None:
    for key in keys:
        if not key.type.is_primitive:
            message = f"Value Boundary expression must be of primitive type. Found: {key.type}"
        elif key.type.name in ("void", "binary", "interval_year_month", "interval_day_time"):
            message = f"Primitive type {key.type.name.upper()} not supported in Value Boundary expression"
        else:
            continue
        raise SemanticError(message, span=window.span, hint="Give the window a frame of ROWS.")
