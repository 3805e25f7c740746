"""GROUP BY, DISTINCT and the aggregates of a block."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from hiveplay.conf import limits
from hiveplay.datatypes.types import BIGINT, INT
from hiveplay.errors import ArgumentError, HiveError, SemanticError, did_you_mean
from hiveplay.functions.definitions import AggregateFunction, WindowFunction
from hiveplay.functions.registry import builtin
from hiveplay.plan.attributes import Attribute, label_of
from hiveplay.plan.evaluation import as_argument
from hiveplay.plan.expressions import Constant, Expression
from hiveplay.plan.logical import Aggregate, AggregateCall
from hiveplay.plan.origins import Origin
from hiveplay.planner.binder.block_context import BlockContext
from hiveplay.planner.binder.resolver import Resolver
from hiveplay.planner.binder.scope import Binding, Relation, Scope
from hiveplay.planner.binder.syntax_walks import descendants
from hiveplay.planner.calls import call
from hiveplay.planner.messages import error_near
from hiveplay.syntax import tree

#: A grouping id has one bit for each key.
_MOST_SET_KEYS = 64


def aggregate_calls(block: BlockContext, nodes: Iterable[tree.Expression]) -> list[tree.Call]:
    """Return the different aggregates among the nodes, and check that their other functions exist."""
    context = block.context

    def is_aggregate(node: tree.Expression) -> bool:
        if not isinstance(node, tree.Call) or node.over or node.is_operator:
            return False
        return isinstance(context.find_function(node.name), AggregateFunction)

    found: dict[int, tree.Call] = {}
    for node in descendants(nodes, stop=is_aggregate):
        if isinstance(node, tree.Call) and is_aggregate(node):
            found.setdefault(block.statement.fingerprint(node), node)
    return list(found.values())


def check_functions(block: BlockContext, nodes: Iterable[tree.Expression]) -> None:
    """Hive checks a select list's function names before anything else, and without their places."""
    context = block.context
    for node in descendants(nodes, stop=lambda node: isinstance(node, tree.Call) and bool(node.over)):
        if not isinstance(node, tree.Call) or node.over or node.is_operator or node.name in context.macros:
            continue
        function = context.find_function(node.name)
        if function is None:
            hint = did_you_mean(node.name, context.functions.names())
            raise SemanticError(f"Invalid function {node.token.text}", 10011, span=node.token, hint=hint)
        if isinstance(function, AggregateFunction | WindowFunction) and any(
            isinstance(inner, tree.Call)
            and not inner.over
            and isinstance(context.find_function(inner.name), WindowFunction)
            for inner in descendants([node])
        ):
            raise SemanticError(
                f"Missing over clause for function :  {node.token.text}", 10247, span=node.span
            )


def group_by_keys(block: BlockContext, branch: tree.Branch) -> list[tree.Expression]:
    keys = branch.group_by.keys if branch.group_by else []
    settings = block.settings
    by_position = any(
        map(settings.flag, ("hive.groupby.position.alias", "hive.groupby.orderby.position.alias"))
    )
    # Under ROLLUP, CUBE and GROUPING SETS, a number stays a number.
    if not by_position or (branch.group_by and _has_sets(branch.group_by)):
        return keys
    return [
        _item_at(branch, key.value) if isinstance(key, tree.Literal) and key.type == INT else key
        for key in keys
    ]


def _item_at(branch: tree.Branch, position: int) -> tree.Expression:
    if not 1 <= position <= len(branch.items):
        raise SemanticError(
            f"Invalid position alias in Group By\n Position alias: {position} does not exist\n"
            f"The Select List is indexed from 1 to {len(branch.items)}",
            10220,
        )
    return branch.items[position - 1].expression


def bind_aggregation(
    block: BlockContext,
    relation: Relation,
    key_nodes: Sequence[tree.Expression],
    calls: Sequence[tree.Call],
    origin: Origin,
    clause: tree.GroupBy | None = None,
    users: Iterable[tree.Expression] = (),
) -> Relation:
    """`users` are the expressions that may call grouping() in the new scope."""
    scope = relation.scope
    resolver, fingerprint = Resolver(block, scope), block.statement.fingerprint
    keys, written = _read_keys(resolver, key_nodes, clause)
    positions: dict[Expression, int] = {key: position for position, key in enumerate(keys)}
    aggregates = [_aggregate(resolver, node) for node in calls]
    sets = _grouping_sets(block, clause, written, len(keys)) if clause else []
    results = [Attribute(key.type, label_of(key), "") for key in keys]
    if sets:
        results.append(Attribute(BIGINT, "grouping__id", is_virtual=True))
    values = [
        Attribute(each.bound.returns, " ".join(node.span.text.split()), "")
        for node, each in zip(calls, aggregates, strict=True)
    ]
    bindings = [
        Binding(old.table, old.name, results[positions[old.attribute]], old.is_hidden, old.is_fallback)
        for old in scope.bindings
        if old.attribute in positions
    ]
    computed: dict[int, Expression] = {text: results[position] for text, position in written.items()}
    computed |= {fingerprint(node): value for node, value in zip(calls, values, strict=True)}
    grouping_id: Expression = results[-1] if sets else Constant(0, BIGINT)
    if sets:
        bindings.append(Binding(None, "grouping__id", results[-1], is_hidden=True))
    for node in descendants(users):
        if isinstance(node, tree.Call) and node.name == "grouping":
            computed[fingerprint(node)] = _grouping_call(
                node, grouping_id, [written.get(fingerprint(a)) for a in node.arguments], len(keys)
            )
    aggregate = Aggregate(
        relation.node, tuple(keys), tuple(aggregates), (*results, *values), origin, tuple(sets)
    )
    return Relation(aggregate, Scope(bindings, computed, ungrouped=scope))


def _read_keys(
    resolver: Resolver, nodes: Sequence[tree.Expression], clause: tree.GroupBy | None
) -> tuple[list[Expression], dict[int, int]]:
    """Return the keys, and the position among them of each one's fingerprint. DISTINCT has no `clause`."""
    fingerprint = resolver.statement.fingerprint
    keys: dict[object, tuple[int, Expression]] = {}
    written: dict[int, int] = {}
    for node in nodes:
        if isinstance(node, tree.Star):
            for binding in resolver.star(node):
                keys.setdefault(binding.attribute, (len(keys), binding.attribute))
            continue
        key = resolver.resolve(node)
        # Hive drops a repeated key from GROUP BY, unless it is a constant, but not from DISTINCT.
        is_repeatable = not clause or (isinstance(key, Constant) and not _has_sets(clause))
        identity = fingerprint(node) if not key.is_deterministic else node if is_repeatable else key
        written[fingerprint(node)], _ = keys.setdefault(identity, (len(keys), key))
    return [key for _, key in keys.values()], written


def _has_sets(clause: tree.GroupBy) -> bool:
    return clause.rollup or clause.cube or clause.grouping_sets is not None


def _aggregate(resolver: Resolver, node: tree.Call) -> AggregateCall:
    function = resolver.block.context.find_function(node.name)
    assert isinstance(function, AggregateFunction)
    arguments = aggregate_arguments(resolver, node)
    try:
        bound = function.bind(list(map(as_argument, arguments)))
    except HiveError as error:
        error.span = error.span or node.span
        raise
    if function.name != node.name and builtin(node.name) is function:
        function = replace(function, name=node.name)  # A plan shows the alias that was written.
    return AggregateCall(function, bound, tuple(arguments), node.distinct)


def aggregate_arguments(resolver: Resolver, node: tree.Call) -> list[Expression]:
    match node.arguments:
        case [tree.Star(qualifier=None)] if not node.distinct:
            if node.name not in ("count", "sum"):
                raise SemanticError("The specified syntax for UDAF invocation is invalid.", span=node.span)
            return []
        case [] if node.name == "count":
            raise ArgumentError("Argument expected", hint="To count rows, write count(*).")
        case [_, _, *_] if node.name == "count" and not node.distinct:
            raise ArgumentError("DISTINCT keyword must be specified")
    return resolver.resolve_all(node.arguments)


def _grouping_sets(
    block: BlockContext, clause: tree.GroupBy, written: dict[int, int], count: int
) -> list[int]:
    if not _has_sets(clause):
        return []
    if count > _MOST_SET_KEYS:
        raise SemanticError("Grouping sets size cannot be greater than 64", 10411, span=clause.span)
    if clause.rollup:
        return [(1 << left_out) - 1 for left_out in range(count + 1)]
    if clause.cube:
        limits.GROUPING_SETS.check(1 << count, clause.span)
        return list(range(1 << count))
    sets = []
    for nodes in clause.grouping_sets or []:
        grouping_id = (1 << count) - 1
        for node in nodes:
            position = written.get(block.statement.fingerprint(node))
            if position is None:
                raise error_near(node, "[Error 10213]: Grouping sets expression is not in GROUP BY key")
            grouping_id &= ~(1 << (count - 1 - position))
        sets.append(grouping_id)
    if not any(clause.grouping_sets or []):
        raise SemanticError("Empty grouping sets not allowed", 10211, span=clause.span)
    return sets


def _grouping_call(
    node: tree.Call, grouping_id: Expression, positions: list[int | None], count: int
) -> Expression:
    """`grouping(key)` reads the key's bit of the grouping id."""
    if None in positions:
        raise HiveError(
            "RuntimeException [Error 10409]: Expression in GROUPING function not present in GROUP BY",
            span=node.span,
        )
    bits = [Constant(count - 1 - position, BIGINT) for position in positions if position is not None]
    return call("grouping", grouping_id, *bits)
