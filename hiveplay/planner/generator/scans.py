"""Table scans, with the Filter of TABLESAMPLE."""

from __future__ import annotations

from hiveplay.plan import logical
from hiveplay.plan.operators import Filter, TableScan
from hiveplay.planner.generator.context import GeneratorContext
from hiveplay.planner.generator.streams import Stream


def generate_scan(context: GeneratorContext, node: logical.Scan) -> Stream:
    scan = TableScan(
        alias=node.alias,
        path=context.inside(node.alias).path,
        table=node.table,
        schema=[column.slot(name) for name, column in zip(node.fields, node.columns, strict=True)],
        needed=list(node.fields),
        row_limit=node.row_limit if node.table else 1,
        is_sampled=node.is_sampled,
        is_in_view=node.is_in_view and context.statement.is_optimised,
        origin=node.origin,
    )
    rows = Stream(context.graph.add(scan), node.columns)
    if not node.bucket_test:
        return rows
    predicate = rows.place(node.bucket_test)
    test = Filter(predicate=predicate, is_sampling=True, schema=scan.schema, origin=predicate.origin)
    return rows.through(context.graph.add(test, scan))
