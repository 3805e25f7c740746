"""Hive's estimate of what a scan reads."""

from __future__ import annotations

from hiveplay.catalog.model import Partition, Table
from hiveplay.conf.settings import Settings
from hiveplay.plan.operators import TableScan
from hiveplay.planner.statistics.columns import ColumnEstimates, data_size
from hiveplay.planner.statistics.estimate import COMPLETE, NONE, PARTIAL, Estimate
from hiveplay.planner.statistics.table_statistics import basic_statistics, column_estimates
from hiveplay.planner.statistics.widths import stored_width

_VIRTUAL_COLUMNS_WIDTH = 184
#: What Hive makes of the one-byte file that it reads for a query without FROM.
_WITHOUT_TABLE = Estimate(1, 10, COMPLETE, COMPLETE)


def estimate_scan(scan: TableScan, settings: Settings, *, is_cached: bool) -> Estimate:
    """Only `hive.stats.fetch.column.stats` lets the statistics of columns into the estimates of operators.

    `is_cached` says that the cost-based optimiser has asked for them before, as it does to order joins.
    """
    table = scan.table
    if not table:
        return _WITHOUT_TABLE
    sizes = {each.partition and each.partition.values: each.files for each in scan.inputs}
    partitions = [each.partition for each in scan.inputs if each.partition]
    basic = basic_statistics(
        table,
        partitions,
        _row_width(scan, table),
        settings,
        lambda partition: sizes[partition and partition.values],
    )
    rows, size, basic_state = basic.rows, basic.size, PARTIAL if basic.is_partial else COMPLETE
    stored = {field.name for field in table.columns} & {*scan.needed}
    if not settings.flag("hive.stats.fetch.column.stats"):
        # A scan that needs no column lacks none of their statistics.
        return Estimate(rows, size, basic_state, NONE if stored or table.partition_columns else COMPLETE)
    columns = column_estimates(table, partitions, {*scan.needed}, rows, settings)
    measured = {name for name in stored & columns.keys() if not columns[name].is_estimated}
    if not table.partition_columns:
        size = data_size(columns, rows) if columns else size
        return Estimate(rows, size, basic_state, _state(columns, len(stored)), columns)
    state = _state(columns, len(scan.needed))
    # Hive adds the columns' size to that of the files, unless it has them in its cache.
    if not measured and not (stored and is_cached):
        basic_state = basic_state if size or not partitions else PARTIAL
        return Estimate(rows, size + data_size(columns, rows), basic_state, state, columns)
    state = state if not measured or _all_have(partitions, stored) else PARTIAL
    return Estimate(rows, data_size(columns, rows), basic_state if size else PARTIAL, state, columns)


def _state(columns: ColumnEstimates, wanted: int) -> str:
    known = sum(not column.is_estimated for column in columns.values())
    return COMPLETE if known == wanted else PARTIAL if known else NONE


def _all_have(partitions: list[Partition], names: set[str]) -> bool:
    return all(names <= {column.name for column in each.column_statistics} for each in partitions)


def _row_width(scan: TableScan, table: Table) -> int:
    fields = (*table.columns, *table.partition_columns)
    return _VIRTUAL_COLUMNS_WIDTH + sum(
        len(known.value or "")
        if field.type.is_text and (known := scan.constants.get(field.name))
        else stored_width(field.type)
        for field in fields
    )
