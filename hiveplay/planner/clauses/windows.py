"""Window functions. The calls that share a partitioning and an order get one shuffle and one PTF."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from math import inf

from hiveplay.errors import HiveError, SemanticError
from hiveplay.functions.definitions import AggregateFunction, WindowFunction
from hiveplay.plan.evaluation import as_argument
from hiveplay.plan.expressions import Column, Expression, Origin
from hiveplay.plan.operators import PTF, Order, WindowCall, WindowFrame
from hiveplay.planner.calls import ZERO, contains_type
from hiveplay.planner.clauses.aggregation import aggregate_arguments
from hiveplay.planner.clauses.relations import order_of, select_all, shuffled
from hiveplay.planner.names.environment import Environment
from hiveplay.planner.names.nodes import descendants, window_expressions
from hiveplay.planner.names.resolver import Resolver
from hiveplay.planner.names.scope import Attribute, Relation
from hiveplay.syntax import tree

_WHOLE_PARTITION = WindowFrame(False, None, None)


@dataclass(frozen=True)
class _Use:
    node: tree.Call
    #: With everything that it inherits from named windows.
    window: tree.Window
    name: str


def window_calls(nodes: Iterable[tree.Expression]) -> list[tree.Call]:
    return [node for node in descendants(nodes) if isinstance(node, tree.Call) and node.over]


def plan_windows(
    environment: Environment, relation: Relation, calls: Sequence[tree.Call], named: Mapping[str, tree.Window]
) -> Relation:
    fingerprint = environment.statement.fingerprint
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
        group = next((group for group in pending if _is_ready(environment, relation, group)), pending[0])
        pending.remove(group)
        try:
            relation = _plan_group(environment, relation, group)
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


def _is_ready(environment: Environment, relation: Relation, group: Sequence[_Use]) -> bool:
    inner = [call for use in group for call in window_calls([use.node])[1:]]
    return all(environment.statement.fingerprint(call) in relation.scope.computed for call in inner)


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


def _plan_group(environment: Environment, relation: Relation, uses: Sequence[_Use]) -> Relation:
    graph, window, fingerprint = environment.graph, uses[0].window, environment.statement.fingerprint
    resolver = Resolver(environment, relation.scope)
    partition_by = resolver.resolve_all(window.partition_by) or [ZERO]
    sort = [(resolver.resolve(key.expression), order_of(key)) for key in window.order_by]
    sort = sort or [(key, Order()) for key in partition_by]
    for node in window_expressions(window):
        if contains_type(resolver.resolve(node).type, "map"):
            message = f"Partition Expression {node.span.text} is not a comparable expression"
            raise SemanticError(message, span=node.span)
    keys = dict.fromkeys(partition_by, Order()) | dict(sort)
    origin = Origin("OVER", window.span)
    sorted_rows = shuffled(graph, relation, origin, list(keys.items()), list(dict.fromkeys(partition_by)))

    order_by = [key for key, _ in sort]
    offsets: list[WindowCall] = []
    for node in [node for use in uses for node in _bare_offsets(use.node)]:
        # These look along the window of the call around them.
        use = _Use(node, replace(window, frame=None), f"{node.name}_{len(offsets)}")
        offsets.append(_bind(resolver, sorted_rows, use, order_by))
        known = {fingerprint(node): Column(use.name, offsets[-1].bound.returns)}
        resolver = Resolver(environment, resolver.scope.plus(computed=known))
    calls = [_bind(resolver, sorted_rows, use, order_by) for use in uses]
    if any(call.frame.is_range for call in calls):
        _check_range_keys(order_by, window)
    results = [
        Attribute(call.bound.returns, f"{use.node.name}()", "") for call, use in zip(calls, uses, strict=True)
    ]
    ptf = PTF(
        partition_by=sorted_rows.place_all(partition_by),
        order_by=sorted_rows.place_all(order_by),
        orders=[order for _, order in sort],
        calls=calls,
        offsets=offsets,
        schema=[
            *[a.slot(call.name) for a, call in zip(results, calls, strict=True)],
            *sorted_rows.operator.schema,
        ],
        origin=origin,
    )
    scope = relation.scope.plus(
        computed={fingerprint(use.node): a for use, a in zip(uses, results, strict=True)}
    )
    return select_all(
        graph, Relation(graph.add(ptf, sorted_rows.operator), [*results, *relation.attributes], scope)
    )


def _check_range_keys(keys: Sequence[Expression], window: tree.Window) -> None:
    for key in keys:
        if not key.type.is_primitive:
            message = f"Value Boundary expression must be of primitive type. Found: {key.type}"
        elif key.type.name in ("void", "binary", "interval_year_month", "interval_day_time"):
            message = f"Primitive type {key.type.name.upper()} not supported in Value Boundary expression"
        else:
            continue
        raise SemanticError(message, span=window.span, hint="Give the window a frame of ROWS.")


def _bind(resolver: Resolver, rows: Relation, use: _Use, order_by: list[Expression]) -> WindowCall:
    node = use.node
    function = resolver.environment.context.find_function(node.name)
    if not isinstance(function, AggregateFunction | WindowFunction):
        raise SemanticError(f"Invalid function {node.name}", span=node.token)
    arguments = aggregate_arguments(resolver, node)
    if isinstance(function, WindowFunction) and function.ranks:
        if arguments:
            raise SemanticError("Ranking Functions can take no arguments", span=node.span)
        arguments = order_by
    placed = tuple(rows.place_all(arguments))
    known = [as_argument(argument) for argument in placed]
    bound = function.bind(known)
    if isinstance(function, WindowFunction):
        evaluator, takes_frame = function.evaluator, function.takes_frame
    else:
        evaluator, takes_frame = function.evaluator(known) if function.evaluator else function.name, True
    return WindowCall(
        use.name, function, bound, placed, _frame(use.window, takes_frame), evaluator, node.distinct
    )
