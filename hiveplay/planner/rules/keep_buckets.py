"""Insert into a bucketed table without a shuffle where the source is bucketed and sorted alike.

Scan(in 2 buckets by a) -> Shuffle(a) -> Select -> Write(in 2 buckets by a)   becomes   Scan -> Write
"""

from __future__ import annotations

from hiveplay.catalog.acid import is_transactional
from hiveplay.catalog.model import Buckets, Partition, Table
from hiveplay.plan.expressions import Column
from hiveplay.plan.operators import FileSink, ReduceSink, Select, ToTable
from hiveplay.planner.context import PlanningContext
from hiveplay.planner.graph import OperatorGraph
from hiveplay.planner.rules.bucket_layouts import as_scanned, parts_read, way_from_scan


def keep_buckets(graph: OperatorGraph, context: PlanningContext) -> None:
    for sink in graph.find(FileSink):
        match sink:
            case FileSink(
                destination=ToTable(table=table, partition=partition),
                parents=[Select(parents=[ReduceSink() as shuffle]) as select],
            ) if None not in partition.values() and _arrives_bucketed(shuffle, table, context):
                graph.remove(select)
                graph.remove(shuffle)


def _arrives_bucketed(shuffle: ReduceSink, table: Table, context: PlanningContext) -> bool:
    wanted = table.buckets
    if is_transactional(table):
        return False
    if not wanted or shuffle.reducers != wanted.count or not (way := way_from_scan(shuffle.parent)):
        return False
    scan, between = way
    parts = parts_read(scan, context)
    if len(parts) != 1 or any(isinstance(s, Select) and len(s.schema) != len(table.columns) for s in between):
        return False
    values = [as_scanned(slot.column, between) for slot in shuffle.parent.schema]
    source = {
        field.name: value.name if isinstance(value, Column) else ""
        for field, value in zip(table.columns, values, strict=True)
    }
    needed = Buckets(
        wanted.count,
        tuple(source[name] for name in wanted.columns),
        tuple((source[name], ascends) for name, ascends in wanted.sorted_by),
    )
    assert scan.table
    if scan.table.properties.get("bucketing_version") != table.properties.get("bucketing_version"):
        return False  # Hive overlooks that they hash differently, and fills the wrong buckets.
    files = context.catalog.files(scan.table, parts[0] if isinstance(parts[0], Partition) else None)
    # Several files for one bucket are not sorted as a whole.
    return parts[0].buckets == needed and 0 < len(files) <= wanted.count
