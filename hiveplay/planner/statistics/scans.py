"""Hive's estimate of what a scan reads."""

from __future__ import annotations

from collections.abc import Mapping

from hiveplay.catalog.model import Table
from hiveplay.plan.operators import ScanInput, TableScan
from hiveplay.planner.statistics.estimate import COMPLETE, NONE, PARTIAL, Estimate
from hiveplay.planner.statistics.widths import stored_width

#: How much larger Hive takes data to be than its files.
_INFLATION = 10
_VIRTUAL_COLUMNS_WIDTH = 184


def estimate_scan(scan: TableScan) -> Estimate:
    """Hive has complete column statistics exactly where it needs none."""
    table = scan.table
    if not table:
        return Estimate(1, _INFLATION, COMPLETE, COMPLETE)
    width = _row_width(scan, table)
    if not table.partition_columns:
        size = max(_figure(table.properties, "rawDataSize"), 0) or _inflated(table.properties, scan.inputs[0])
        rows = _figure(table.properties, "numRows")
        reads_columns = any(field.name in scan.needed for field in table.columns)
        rows = max(rows if rows >= 0 else size // width, 1)
        return Estimate(rows, size, COMPLETE, NONE if reads_columns else COMPLETE)
    partitions = [(each.partition.properties, each) for each in scan.inputs if each.partition]
    sizes = [max(_figure(properties, "rawDataSize"), 0) for properties, _ in partitions]
    if not any(sizes):
        sizes = [_inflated(properties, each) for properties, each in partitions]
    counts = [max(_figure(properties, "numRows"), 0) for properties, _ in partitions]
    counts = [count or size // width for count, size in zip(counts, sizes, strict=True)]
    size = sum(size or count * width for count, size in zip(counts, sizes, strict=True))
    return Estimate(max(sum(counts) or size // width, 1), size, COMPLETE if all(counts) else PARTIAL, NONE)


def _row_width(scan: TableScan, table: Table) -> int:
    fields = (*table.columns, *table.partition_columns)
    return _VIRTUAL_COLUMNS_WIDTH + sum(
        len(known.value or "")
        if field.type.is_text and (known := scan.constants.get(field.name))
        else stored_width(field.type)
        for field in fields
    )


def _figure(properties: Mapping[str, str], key: str) -> int:
    text = properties.get(key, "")
    return int(text) if text.isdecimal() else -1


def _inflated(properties: Mapping[str, str], files: ScanInput) -> int:
    return _INFLATION * (max(_figure(properties, "totalSize"), 0) or sum(file.size for file in files.files))
