"""Give the partition columns in a lookup of several columns a lookup of their own, which can prune.

(ds, a) IN ((1, 2), (3, 4))   becomes   (ds, a) IN ((1, 2), (3, 4)) AND (ds) IN ((1), (3))
"""

from __future__ import annotations

from hiveplay.java.hashes import hash_map_order, string_hash
from hiveplay.plan.evaluation import constant_value
from hiveplay.plan.expressions import Constant, Expression
from hiveplay.plan.operators import Filter
from hiveplay.planner.calls import call, conjunction, inner_types, is_call
from hiveplay.planner.context import PlanningContext
from hiveplay.planner.folding import fold
from hiveplay.planner.graph import OperatorGraph


def separate_partition_columns(graph: OperatorGraph, context: PlanningContext) -> None:
    for operator in graph.find(Filter):
        # Hive looks no deeper than the whole condition.
        lookup = operator.predicate
        if not is_call(lookup, "in") or not is_call(lookup.operands[0], "struct"):
            continue
        struct, *rows = lookup.operands
        rows = [fold(row, {}) for row in rows]
        if all(isinstance(row, Constant) and row.value is not None for row in rows):
            added = [_narrowed(struct, rows, positions) for positions in _partition_fields(operator)]
            operator.predicate = conjunction([lookup, *[each.with_origin(lookup.origin) for each in added]])


def _partition_fields(operator: Filter) -> list[list[int]]:
    """Return for each table the positions of the fields that read only its partition columns."""
    struct = operator.predicate.operands[0]
    tables = {slot.name: slot.table for slot in operator.schema if slot.is_virtual}

    def table_of(expression: Expression) -> str | None:
        read = {tables.get(name) for name in expression.column_names}
        return read.pop() if len(read) == 1 and expression.is_deterministic else None

    if set(struct.column_names) <= set(tables):
        return []
    positions: dict[str, list[int]] = {}
    for position, field in enumerate(struct.operands):
        if table := table_of(field):
            positions.setdefault(table, []).append(position)
    return [positions[table] for table in hash_map_order(list(positions), string_hash)]


def _narrowed(struct: Expression, rows: list[Expression], positions: list[int]) -> Expression:
    lists = [struct.operands, *[list(map(Constant, constant_value(r), inner_types(r.type))) for r in rows]]
    return call("in", *[call("struct", *[fields[n] for n in positions]) for fields in lists])
