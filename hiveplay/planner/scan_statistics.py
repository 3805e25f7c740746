"""Hive's estimate of what a scan reads."""

from __future__ import annotations

from collections.abc import Mapping

from hiveplay.plan.operators import ScanInput, Statistics, TableScan
from hiveplay.planner.widths import stored_width

#: How much larger Hive takes data to be than its files.
_INFLATION = 10
_VIRTUAL_COLUMNS_WIDTH = 184


def scan_statistics(scan: TableScan) -> Statistics:
    table = scan.table
    if not table:
        return Statistics(1, _INFLATION, column_state="COMPLETE")
    width = _VIRTUAL_COLUMNS_WIDTH + sum(
        stored_width(field.type) for field in (*table.columns, *table.partition_columns)
    )
    if not table.partition_columns:
        size = _size(table.properties, scan.inputs[0])
        rows = _figure(table.properties, "numRows")
        rows = rows if rows >= 0 else size // width
        reads_columns = any(field.name in scan.needed for field in table.columns)
        return Statistics(
            max(rows, 1), size, "COMPLETE" if size > 0 else "PARTIAL", "NONE" if reads_columns else "COMPLETE"
        )
    sizes = [_size(each.partition.properties, each) for each in scan.inputs if each.partition]
    counts = [_figure(each.partition.properties, "numRows") for each in scan.inputs if each.partition]
    counts = [count if count > 0 else size // width for count, size in zip(counts, sizes, strict=True)]
    is_complete = bool(counts) and min(counts) > 0
    return Statistics(
        max(sum(counts), 1), sum(sizes), "COMPLETE" if is_complete and sum(sizes) else "PARTIAL"
    )


def _figure(properties: Mapping[str, str], key: str) -> int:
    text = properties.get(key, "")
    return int(text) if text.isdecimal() else -1


def _size(properties: Mapping[str, str], files: ScanInput) -> int:
    if (raw := _figure(properties, "rawDataSize")) > 0:
        return raw
    total = _figure(properties, "totalSize")
    return _INFLATION * (total if total > 0 else sum(file.size for file in files.files))
