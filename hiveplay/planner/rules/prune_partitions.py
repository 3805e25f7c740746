"""Read only the partitions that can pass the Filter below a scan, and drop the tests that they all pass.

Scan(ds=1, ds=2) -> Filter(ds = 1 AND a > 0)   becomes   Scan(ds=1) -> Filter(a > 0)
"""

from __future__ import annotations

from collections.abc import Iterable

from hiveplay.catalog.model import DEFAULT_PARTITION, Partition, Table
from hiveplay.catalog.names import partition_row
from hiveplay.conf.settings import Settings
from hiveplay.datatypes.types import STRING, Value
from hiveplay.errors import SemanticError
from hiveplay.plan.evaluation import evaluate
from hiveplay.plan.expressions import Expression
from hiveplay.plan.operators import Filter, Operator, ScanInput, TableScan
from hiveplay.planner.calls import COMPARISONS, TRUE, call, is_call
from hiveplay.planner.context import PlanningContext
from hiveplay.planner.folding import fold
from hiveplay.planner.graph import OperatorGraph
from hiveplay.planner.messages import strict_refusal
from hiveplay.planner.rules.partition_conditions import is_all_on_partition, on_partition, without_settled


def prune_partitions(graph: OperatorGraph, context: PlanningContext) -> None:
    for scan in graph.scans:
        if scan.table and scan.table.partition_columns:
            _prune(graph, context, scan, scan.table)


def reuse_pruned_partitions(graph: OperatorGraph, context: PlanningContext) -> None:
    """Hive takes the list that its cost-based optimiser made from the partition columns' tests alone.

    It then believes that nothing is left to test, and so fetches rows for which it would else run a job.
    """
    for scan in graph.scans:
        scan.is_settled = True


def _prune(graph: OperatorGraph, context: PlanningContext, scan: TableScan, table: Table) -> None:
    names = {field.name for field in table.partition_columns}
    filters = [_filter_of(child) for child in scan.children]
    tests = [on_partition(each.predicate, names) if each else None for each in filters]
    found = [test for test in tests if test]
    scan.is_settled = all(is_all_on_partition(each.predicate, names) for each in filters if each)
    is_mentioned = any(each and not names.isdisjoint(each.predicate.column_names) for each in filters)
    if not is_mentioned:
        _check_strictness(scan, table, context.settings)
    if not is_mentioned and not all(tests):
        return
    test = scan.pruned_by = (call("or", *found) if len(found) > 1 else found[0]) if all(tests) else TRUE
    partitions = context.catalog.partitions(table)
    passing = passing_partitions(table, partitions, test)
    rows, read = [row for _, row, _ in passing], {partition.values for partition, _, _ in passing}
    scan.is_settled &= all(is_certain for _, _, is_certain in passing)
    scan.inputs = [ScanInput(each, tuple(context.catalog.files(table, each))) for each, _, _ in passing]
    scan.pruned = [partition for partition in partitions if partition.values not in read]
    for operator in filter(None, filters) if rows else ():
        operator.predicate = fold(without_settled(operator.predicate, rows), {}, is_filter=True)
        if operator.predicate == TRUE:
            graph.remove(operator)


def passing_partitions(
    table: Table, partitions: Iterable[Partition], test: Expression
) -> list[tuple[Partition, dict[str, Value], bool]]:
    """Return the partitions that may pass the test, each with its values and whether it certainly does."""
    passing, is_plain = [], _suits_metastore(test)
    for partition in partitions:
        row = _values(table, partition)
        verdict = evaluate(
            test, row if is_plain else {n: v if v != DEFAULT_PARTITION else None for n, v in row.items()}
        )
        # Hive leaves a partition for which the test is NULL to the Filter.
        if verdict or (verdict is None and DEFAULT_PARTITION not in partition.values):
            passing.append((partition, row, verdict is not None))
    return passing


def _check_strictness(scan: TableScan, table: Table, settings: Settings) -> None:
    what = "Queries against partitioned tables without a partition filter"
    refusal = strict_refusal(settings, "no.partition.filter", what)
    if refusal:
        message = f'{refusal} No partition predicate for Alias "{scan.alias}" Table "{table.name}"'
        raise SemanticError(message, 10056, span=scan.origin.span if scan.origin else None)


def _suits_metastore(test: Expression) -> bool:
    """The metastore compares the default partition by its name. In any other test, Hive takes it as NULL."""
    if is_call(test, "and", "or"):
        return all(map(_suits_metastore, test.operands))
    return is_call(test, *COMPARISONS, "like", "between") and not any(each.operands for each in test.operands)


def _filter_of(operator: Operator) -> Filter | None:
    if isinstance(operator, Filter) and operator.is_sampling:
        return _filter_of(operator.children[0]) if len(operator.children) == 1 else None
    return operator if isinstance(operator, Filter) else None


def _values(table: Table, partition: Partition) -> dict[str, Value]:
    """The default partition is NULL, except that a string column holds its name."""
    row = partition_row(table, partition.values)
    for field, text in zip(table.partition_columns, partition.values, strict=True):
        if text == DEFAULT_PARTITION and field.type != STRING:
            row[field.name] = None
    return row
