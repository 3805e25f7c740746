"""How the rows that reach an operator are laid out, if they come straight from a bucketed table."""

from __future__ import annotations

from collections.abc import Sequence

from hiveplay.catalog.model import Partition, Table
from hiveplay.plan.expressions import Expression
from hiveplay.plan.operators import Filter, Operator, Select, TableScan
from hiveplay.planner.context import PlanningContext
from hiveplay.planner.provenance import definitions


def way_from_scan(operator: Operator) -> tuple[TableScan, list[Operator]] | None:
    """Return the scan of a bucketed table and what follows it, last first, if no row changes its place."""
    between: list[Operator] = []
    while isinstance(operator, Select | Filter):
        between.append(operator)
        operator = operator.parent
    if isinstance(operator, TableScan) and operator.table and operator.table.buckets:
        return operator, between
    return None


def as_scanned(expression: Expression, between: Sequence[Operator]) -> Expression:
    for operator in between:
        expression = expression.substitute(definitions(operator))
    return expression


def parts_read(scan: TableScan, context: PlanningContext) -> Sequence[Table | Partition]:
    """Each of them has its own buckets."""
    assert scan.table
    if not scan.table.partition_columns:
        return [scan.table]
    if not scan.pruned_by:
        return context.catalog.partitions(scan.table)
    return [each.partition for each in scan.inputs if each.partition]
