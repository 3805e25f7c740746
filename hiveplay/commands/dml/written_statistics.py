"""Brings the statistics of a table or a partition up to date after rows were written into it."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from hiveplay.catalog import column_statistics, statistics
from hiveplay.catalog.acid import is_transactional
from hiveplay.catalog.model import ColumnStatistics, Partition, Table
from hiveplay.commands.context import Context
from hiveplay.commands.lookup import Stored, touched

if TYPE_CHECKING:
    from hiveplay.commands.dml.gathered_statistics import Gathered
    from hiveplay.executor.run import StagedPartition

_SKIPPED_LINES = ("skip.header.line.count", "skip.footer.line.count")


def skipping_property(table: Table) -> str | None:
    """Return the property by which a text table loses rows at an end of each file that is written for it."""
    options = {**table.storage.serde_properties, **table.properties}
    keys = _SKIPPED_LINES if "Text" in table.storage.input_format else ()
    return next((key for key in keys if options.get(key, "0") != "0"), None)


class Recount:
    """Is made while the old files are still alone in their folder."""

    def __init__(self, table: Table, stored: Table | Partition, replaces: bool, context: Context) -> None:
        self.table, self.replaces, self.context = table, replaces, context
        files = [] if replaces else context.warehouse.files(stored)
        self.was_counted = replaces or statistics.is_counted(table, stored, files)
        names = [column.name for column in table.columns]
        is_new = isinstance(stored, Partition) and not files and not stored.column_statistics
        #: The columns whose statistics Hive goes on with, and those of them that are known to be true.
        self.vouched = names if is_new else statistics.accurate_columns(stored.properties)
        data = statistics.fingerprint(table, stored, files) if files and stored.column_statistics else ""
        self.measured = {
            name
            for name in names
            if replaces
            or (not files and not column_statistics.find(stored, name))
            or column_statistics.is_measured(stored, table, name, data)
        }

    def after(self, stored: Stored, written: StagedPartition, gathered: Gathered | None) -> Stored:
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
        stored = (
            statistics.counted(self.table, stored, files) if is_true else replace(stored, counted_on=None)
        )
        if gathered is None:
            return stored
        columns = self._merged(stored, gathered(written.values))
        # A partition keeps its own columns, and reads back the written ones only if they are the same.
        reads_back = reads_back and stored.columns == self.table.columns
        true = [column for column in columns if reads_back and column.name in self.measured]
        data = statistics.fingerprint(self.table, stored, files)
        return column_statistics.with_measured(
            column_statistics.with_columns(stored, columns), self.table, true, data
        )

    def _merged(self, stored: Stored, added: list[ColumnStatistics]) -> list[ColumnStatistics]:
        if self.replaces:
            return added
        pairs = [(column_statistics.find(stored, new.name), new) for new in added if new.name in self.vouched]
        return [column_statistics.merged([old, new]) or new for old, new in pairs]


def uncounted(stored: Stored, context: Context) -> Stored:
    """After a write to a transactional table, Hive 3.1 knows only its files."""
    kept = {key: value for key, value in stored.properties.items() if key not in ("numRows", "rawDataSize")}
    properties = statistics.with_files(statistics.vouched(kept, basic=False), context.warehouse.files(stored))
    return replace(touched(stored, properties), counted_on=None)
