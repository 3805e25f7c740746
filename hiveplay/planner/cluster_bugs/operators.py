"""The bugs that a statement meets by how Hive runs it. Each message ends with the way round it."""

from __future__ import annotations

from collections.abc import Iterator

from hiveplay.plan.expressions import Cast, Constant, Expression
from hiveplay.plan.flow import hashes_with_murmur
from hiveplay.plan.operators import GroupBy, Join, Operator, ReduceSink, Select
from hiveplay.plan.stages import Plan
from hiveplay.planner.provenance import definitions, sources_of


def in_operators(plan: Plan) -> Iterator[str]:
    for _, vertex in plan.vertices():
        is_vectorised = bool(vertex.vectorization and not vertex.vectorization.obstacle)
        if vertex.reducers > 1:
            yield from _mixed_hashes(vertex.roots[0])
        for operator in vertex.operators():
            if isinstance(operator, GroupBy) and operator.grouping_sets:
                yield from _constant_subtotals(operator)
            if isinstance(operator, ReduceSink) and operator.has_added_keys:
                yield (
                    "Hive merges a subquery's DISTRIBUTE or CLUSTER BY with the next shuffle, and does not "
                    "sort by that one's keys, which splits groups and windows. "
                    "SET hive.optimize.reducededuplication=false."
                )
            if is_vectorised:
                yield from _skipped_casts(operator)


def _constant_subtotals(group: GroupBy) -> Iterator[str]:
    kept, sources = definitions(group), sources_of(group.parent)
    for slot, key in zip(group.schema, group.keys[: group.grouping_id_position], strict=False):
        if slot.name not in kept and isinstance(key.substitute(sources), Constant):
            yield (
                f"Hive shows the one value of {slot.label} in the subtotals too, and not NULL. "
                "Turn off hive.cbo.enable and hive.optimize.constant.propagation."
            )
            return


def _mixed_hashes(root: Operator) -> Iterator[str]:
    sinks = [parent for parent in root.parents if isinstance(parent, ReduceSink) and parent.partition_by]
    if isinstance(root, Join) and len({hashes_with_murmur(sink) for sink in sinks}) > 1:
        yield (
            "with several reducers, Hive's join loses matches between a table of bucketing_version 2 and one "
            "of version 1, or the result of a join or a UNION. Copy the latter into a new table first."
        )


def _skipped_casts(operator: Operator) -> Iterator[str]:
    """Vectorised, a cast between integers does nothing, and at the top does not even compute its operand."""
    values: list[Expression] = []
    if isinstance(operator, Select):
        values = operator.expressions
    elif isinstance(operator, GroupBy):
        values = [
            *operator.keys,
            *[argument for call in operator.aggregations for argument in call.arguments],
        ]
    for value in values:
        match value:
            case Cast(operand) if value.type.is_integral and operand.type.is_integral and operand.operands:
                yield (
                    f"vectorised, Hive's cast of a computed {operand.type} to {value.type} gives 0, or "
                    "another column's value. Add + 0 to it, or SET hive.vectorized.execution.enabled=false."
                )
