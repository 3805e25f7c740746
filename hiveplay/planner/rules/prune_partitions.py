"""Read only the partitions that can pass the Filter below a scan, and drop the tests that they all pass.

Scan(ds=1, ds=2) -> Filter(ds = 1 AND a > 0)   becomes   Scan(ds=1) -> Filter(a > 0)
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from hiveplay.catalog.model import DEFAULT_PARTITION, Partition, Table
from hiveplay.datatypes.casts import converter
from hiveplay.datatypes.types import STRING, Value
from hiveplay.errors import SemanticError
from hiveplay.plan.evaluation import constant_value, evaluate
from hiveplay.plan.expressions import Column, Constant, Expression
from hiveplay.plan.operators import Filter, Operator, ScanInput, TableScan
from hiveplay.planner.calls import COMPARISONS, TRUE, call, conjunction, inner_types, is_call
from hiveplay.planner.context import PlanningContext
from hiveplay.planner.folding import fold
from hiveplay.planner.graph import OperatorGraph, downstream
from hiveplay.planner.messages import strict_refusal
from hiveplay.settings import Settings


def prune_partitions(graph: OperatorGraph, context: PlanningContext) -> None:
    for scan in graph.scans:
        if scan.table and scan.table.partition_columns:
            _prune(graph, context, scan, scan.table)


def _prune(graph: OperatorGraph, context: PlanningContext, scan: TableScan, table: Table) -> None:
    names = {field.name for field in table.partition_columns}
    filters = [_filter_of(child) for child in scan.children]
    tests = [_on_partition(each.predicate, names) if each else None for each in filters]
    found = [test for test in tests if test]
    if not found:
        _check_strictness(scan, table, context.settings)
    is_mentioned = any(each and not names.isdisjoint(each.predicate.column_names) for each in filters)
    if not is_mentioned and not all(tests):
        return
    test = scan.pruned_by = (call("or", *found) if len(found) > 1 else found[0]) if all(tests) else TRUE
    rows, is_plain = [], _suits_metastore(test)
    scan.inputs, scan.pruned = [], []  # Its twins share the lists that it had.
    for partition in context.catalog.partitions(table):
        row = _values(table, partition)
        verdict = evaluate(
            test, row if is_plain else {n: v if v != DEFAULT_PARTITION else None for n, v in row.items()}
        )
        # Hive leaves a partition for which the test is NULL to the Filter.
        if verdict or (verdict is None and DEFAULT_PARTITION not in partition.values):
            rows.append(row)
            scan.inputs.append(ScanInput(partition, tuple(context.catalog.files(table, partition))))
        else:
            scan.pruned.append(partition)
    for operator in filter(None, filters) if rows else ():
        operator.predicate = fold(_without_settled(operator.predicate, names, rows), {}, is_filter=True)
        if operator.predicate == TRUE:
            graph.remove(operator)


def _check_strictness(scan: TableScan, table: Table, settings: Settings) -> None:
    what = "Queries against partitioned tables without a partition filter"
    refusal = strict_refusal(settings, "no.partition.filter", what)
    if refusal and not _is_tested_later(scan, {field.name for field in table.partition_columns}):
        message = f'{refusal} No partition predicate for Alias "{scan.alias}" Table "{table.name}"'
        raise SemanticError(message, 10056, span=scan.origin.span if scan.origin else None)


def _is_tested_later(scan: TableScan, names: set[str]) -> bool:
    """Whether any Filter reads a partition column, which satisfies strict mode.

    The cost-based optimiser makes an inner join of `a LEFT JOIN b … WHERE b.day = 1`, and prunes `b`.
    """
    labels = {slot.label for slot in scan.schema if slot.name in names}
    return any(
        slot.label in labels and slot.name in operator.predicate.column_names
        for operator in downstream([scan])
        if isinstance(operator, Filter)
        for slot in operator.schema
    )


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
    return {
        field.name: None
        if text == DEFAULT_PARTITION and field.type != STRING
        else converter(STRING, field.type)(text)
        for field, text in zip(table.partition_columns, partition.values, strict=True)
    }


def _reads_only(expression: Expression, names: set[str]) -> bool:
    return expression.is_deterministic and names.issuperset(expression.column_names)


def _on_partition(predicate: Expression, names: set[str]) -> Expression | None:
    """Return a condition on the partition columns that holds wherever the predicate does."""
    if _reads_only(predicate, names):
        return predicate
    if is_call(predicate, "in") and is_call(predicate.operands[0], "struct"):
        return _partition_fields_in(predicate, names)
    if not is_call(predicate, "and", "or"):
        return None
    parts = [_on_partition(operand, names) for operand in predicate.operands]
    known = [part for part in parts if part]
    if is_call(predicate, "and"):
        return conjunction(known) if known else None
    return call("or", *known).with_origin(predicate.origin) if all(parts) else None


def _partition_fields_in(lookup: Expression, names: set[str]) -> Expression | None:
    """`(ds, a) IN ((1, 2), (3, 4))` says that `ds IN (1, 3)`."""
    struct, *rows = lookup.operands
    if not all(isinstance(row, Constant) and row.value is not None for row in rows):
        return None
    tests = [
        call(
            "in",
            field,
            *[Constant(constant_value(row)[position], inner_types(row.type)[position]) for row in rows],
        )
        for position, field in enumerate(struct.operands)
        if isinstance(field, Column) and field.name in names
    ]
    return conjunction(tests).with_origin(lookup.origin) if tests else None


def _is_plain(operand: Expression) -> bool:
    parts = operand.operands if is_call(operand, "struct") else [operand]
    return operand.is_constant or not any(part.operands for part in parts)


def _without_settled(
    expression: Expression, names: set[str], rows: Sequence[Mapping[str, Value]]
) -> Expression:
    """Replace each call on partition columns that comes out alike in all the `rows` by its result."""
    if not expression.operands:
        return expression
    operands = [_without_settled(operand, names, rows) for operand in expression.operands]
    expression = expression.with_operands(operands).with_origin(expression.origin)
    # Hive gives up on a call around one whose results differ, unless it only combines truth values.
    is_direct = is_call(expression, "and", "or", "not") or all(map(_is_plain, operands))
    is_on_partition = expression.column_names and _reads_only(expression, names)
    if is_direct and is_on_partition and expression.type.is_primitive:
        results = {evaluate(expression, row) for row in rows}
        if len(results) == 1 and None not in results:
            return Constant(results.pop(), expression.type).with_origin(expression.origin)
    return expression
