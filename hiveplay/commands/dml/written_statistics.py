"""Brings the statistics of a table or a partition up to date after rows were written into it."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from hiveplay.catalog import statistics
from hiveplay.catalog.acid import is_transactional
from hiveplay.catalog.model import Partition, Table
from hiveplay.commands.context import Context
from hiveplay.commands.lookup import Stored, touched

if TYPE_CHECKING:
    from hiveplay.executor.run import StagedPartition

_SKIPPED_LINES = ("skip.header.line.count", "skip.footer.line.count")


class Recount:
    """Is made while the old files are still alone in their folder."""

    def __init__(self, table: Table, stored: Table | Partition, replaces: bool, context: Context) -> None:
        self.table, self.replaces, self.context = table, replaces, context
        files = [] if replaces else context.warehouse.files(stored)
        self.was_counted = replaces or statistics.is_counted(table, stored, files)

    def after(self, stored: Stored, written: StagedPartition) -> Stored:
        if is_transactional(self.table):
            return uncounted(stored, self.context)
        files = self.context.warehouse.files(stored)
        if not self.context.settings.flag("hive.stats.autogather"):
            return touched(stored, statistics.with_files(statistics.doubted(stored.properties), files))
        count = statistics.with_rows if self.replaces else statistics.with_more_rows
        properties = count(stored.properties, written.rows, written.raw_size)
        stored = touched(stored, statistics.with_files(properties, files))
        reads_back = written.reads_back and not any(key in self.table.properties for key in _SKIPPED_LINES)
        is_true = reads_back and self.was_counted and statistics.are_accurate(properties)
        return statistics.counted(self.table, stored, files) if is_true else replace(stored, counted_on=None)


def uncounted(stored: Stored, context: Context) -> Stored:
    """After a write to a transactional table, Hive 3.1 knows only its files."""
    kept = {key: value for key, value in stored.properties.items() if key not in ("numRows", "rawDataSize")}
    properties = statistics.with_files(statistics.vouched(kept, basic=False), context.warehouse.files(stored))
    return replace(touched(stored, properties), counted_on=None)
