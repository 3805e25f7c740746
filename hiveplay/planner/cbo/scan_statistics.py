"""The statistics of a plan's scans, for the partitions that each scan's Filter leaves (`RelOptHiveTable`)."""

from __future__ import annotations

from functools import cache

from hiveplay.catalog.model import Partition, Table
from hiveplay.datatypes.types import INT
from hiveplay.plan.expressions import Column, columns_in
from hiveplay.plan.logical import Filter, Node, Scan
from hiveplay.planner.context import PlanningContext
from hiveplay.planner.rules.partition_conditions import on_partition
from hiveplay.planner.rules.prune_partitions import passing_partitions
from hiveplay.planner.statistics.columns import ColumnEstimate
from hiveplay.planner.statistics.table_statistics import TableStatistics, row_count, table_statistics


class MissingStatisticsError(Exception):
    """Some figure is not stored, and `hive.stats.estimate` forbids a guess."""


class ScanStatistics:
    def __init__(self, root: Node, context: PlanningContext) -> None:
        self._context = context
        nodes = list(root.walk())
        self._filters = {node.input: node.condition for node in nodes if isinstance(node, Filter)}
        self._read = {name for node in nodes for name in columns_in(node.expressions)}
        self._of = cache(self._collect)

    def rows(self, scan: Scan) -> int:
        return self._of(scan).rows

    def column(self, scan: Scan, name: str) -> ColumnEstimate:
        column = self._of(scan).columns.get(name)
        if (not column or column.is_estimated) and not self._context.settings.flag("hive.stats.estimate"):
            raise MissingStatisticsError
        return column or ColumnEstimate(INT, 0, 1)

    def is_key(self, scan: Scan, name: str) -> bool:
        column, rows = self.column(scan, name), max(self.rows(scan), 1)
        return column.distinct >= rows or column.span == rows - 1

    def partition_columns(self, scan: Scan) -> set[str]:
        fields = {field.name for field in scan.table.partition_columns} if scan.table else set()
        return {
            column.name for field, column in zip(scan.fields, scan.columns, strict=True) if field in fields
        }

    def _collect(self, scan: Scan) -> TableStatistics:
        """The result's columns go by the names of the scan's attributes."""
        table, context = scan.table, self._context
        if not table:
            return TableStatistics(1, {})
        read = {
            f: column.name
            for f, column in zip(scan.fields, scan.columns, strict=True)
            if column.name in self._read
        }
        partitions = self._partitions(scan, table) if table.partition_columns else []
        found = table_statistics(table, partitions, read, context)
        rows = found.rows if table.partition_columns else row_count(table, partitions, context)
        return TableStatistics(rows, {read[field]: column for field, column in found.columns.items()})

    def _partitions(self, scan: Scan, table: Table) -> list[Partition]:
        partitions = list(self._context.catalog.partitions(table))
        test = (
            on_partition(self._filters[scan], self.partition_columns(scan)) if scan in self._filters else None
        )
        if not test:
            return partitions
        test = test.substitute(
            {c.name: Column(f, c.type) for f, c in zip(scan.fields, scan.columns, strict=True)}
        )
        return [partition for partition, _, _ in passing_partitions(table, partitions, test)]
