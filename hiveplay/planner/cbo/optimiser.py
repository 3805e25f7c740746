"""The optimiser's door: a bound statement in, an optimised one out."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from hiveplay.java.hashes import hash_map_order, string_hash
from hiveplay.plan.attributes import Attribute, attributes_in
from hiveplay.plan.logical import Alias, Node, Sort
from hiveplay.plan.logical_statement import LogicalStatement
from hiveplay.planner.cbo.builder import rebuilt, selected
from hiveplay.planner.cbo.driver import rewritten
from hiveplay.planner.cbo.estimates import Estimator
from hiveplay.planner.cbo.normalise import normalise
from hiveplay.planner.cbo.phases import Phase, has_joins_to_order
from hiveplay.planner.cbo.query_blocks import as_query_blocks
from hiveplay.planner.cbo.rebind import rebind
from hiveplay.planner.cbo.scan_statistics import MissingStatisticsError
from hiveplay.planner.context import PlanningContext
from hiveplay.planner.watching import Watcher


def optimise(
    statement: LogicalStatement, context: PlanningContext, phases: Sequence[Phase], watcher: Watcher | None
) -> LogicalStatement:
    """Of a multi-insert, Hive optimises only the FROM."""
    listener = watcher.rewritten if watcher else None

    def optimised(bound: Node, columns: Sequence[Attribute]) -> Node:
        root = normalise(selected(bound, columns))
        due = {test for test in {phase.applies for phase in phases} if test(bound)}
        kinds = _kinds_in(root)
        for phase in phases:
            if phase.applies not in due or not any(each.meets(kinds) for each in phase.rewrites):
                continue
            rewrites = [
                each for each in phase.rewrites if not each.switch or context.settings.flag(each.switch)
            ]
            with suppress(MissingStatisticsError):
                result = rewritten(root, rewrites, context, listener) if rewrites else root
                if result is not root:
                    root, kinds = result, _kinds_in(result)
        if watcher:
            watcher.optimised(root, Estimator(root, context).rows_if_known)
        return _labelled(rebind(as_query_blocks(root, context), context), columns)

    keeps_join_order = has_joins_to_order(statement.source or statement.sinks[0].query)
    statement = replace(statement, is_optimised=True, keeps_join_order=keeps_join_order)
    if statement.source:
        return _with_source(statement, statement.source, optimised, context)
    (sink,) = statement.sinks
    shown = [position for position in range(len(sink.query.outputs)) if position not in sink.twins]
    query = optimised(sink.query, [sink.query.outputs[position] for position in shown])
    names = tuple([sink.names[position] for position in shown]) if sink.twins else sink.names
    return replace(statement, groups=((replace(sink, query=query, names=names),),))


def _kinds_in(root: Node) -> set[type[Node]]:
    return set(map(type, root.walk()))


def _labelled(root: Node, columns: Sequence[Attribute]) -> Node:
    """Give the last select list the user's names for its columns."""
    if isinstance(root, Sort):
        return rebuilt(root, [_labelled(root.input, columns)])
    return root.with_defined(
        [Attribute(new.type, old.label) for new, old in zip(root.outputs, columns, strict=True)]
    )


def _with_source(
    statement: LogicalStatement,
    source: Node,
    optimised: Callable[[Node, Sequence[Attribute]], Node],
    context: PlanningContext,
) -> LogicalStatement:
    """A join in the FROM becomes a subquery of the columns that the branches read."""
    if isinstance(source, Alias):
        alias, columns, rows = (
            source.alias,
            list(source.columns),
            optimised(source.input, source.input.outputs),
        )
    else:
        read = attributes_in(
            [each for sink in statement.sinks for n in sink.query.walk() for each in n.expressions]
        )
        read = [column for column in read if column.name in source.names] or [source.outputs[0]]
        # Hive keeps them in a hash map, by the text of their syntax trees.
        columns = hash_map_order(
            read, lambda c: string_hash(f"(. (tok_table_or_col {c.label.replace('.', ') ', 1)})")
        )
        alias, rows = "subq", optimised(source, columns)
    shared = tuple(
        [Attribute(new.type, old.label, alias) for old, new in zip(columns, rows.outputs, strict=True)]
    )
    if all(old.type == new.type for old, new in zip(columns, shared, strict=True)):
        return replace(statement, source=Alias(rows, alias, tuple(columns)))
    retyped = {old.name: new for old, new in zip(columns, shared, strict=True)}
    groups = [
        tuple([replace(sink, query=rebind(sink.query, context, retyped)) for sink in group])
        for group in statement.groups
    ]
    return replace(statement, source=Alias(rows, alias, shared), groups=tuple(groups))
