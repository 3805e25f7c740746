"""Source rows, read on the side, so that pruned columns and partitions can be shown too."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import pyarrow as pa

from hiveplay.catalog.model import CatalogReader
from hiveplay.executor.evaluation import evaluate
from hiveplay.executor.file_parts import FilePart, file_splits, fixed_values
from hiveplay.formats.model import Layout, Request
from hiveplay.plan.expressions import Expression
from hiveplay.plan.operators import Slot, TableScan
from hiveplay.tracing.events import SourceRow
from hiveplay.tracing.profiler import cells_at
from hiveplay.tracing.recording import Recording, Row
from hiveplay.vectors.batch import Batch
from hiveplay.vectors.columns import to_scalar
from hiveplay.vectors.indexes import is_true, where

#: No column is called so.
_LINE = ""
#: The types that a table may declare, but whose values are unsupported.
_UNREADABLE = re.compile("uniontype<|with local time zone")


@dataclass(frozen=True)
class Place:
    """Where a source row lies: at `offset` among the rows of a file's split number `index`."""

    scan: TableScan
    part: FilePart | None = None
    index: int = 0
    offset: int = 0
    #: Its place in the table or the partition, from 1.
    number: int = 1

    def moved(self, by: int) -> Place:
        return replace(self, offset=self.offset + by, number=self.number + by)


class Sources:
    def __init__(self, recording: Recording, catalog: CatalogReader, *, only_used_columns: bool) -> None:
        """A row shows the columns that are used. With `only_used_columns`, so does its partition's name."""
        self._only_used_columns = only_used_columns
        #: The columns by which rows were searched for.
        self._searched: set[str] = set()
        self._recording = recording
        self._catalog = catalog
        #: The batch that was last read whole, since rows are asked for in runs, after its first place.
        self._last: tuple[Place, Batch] | None = None

    def _batches(self, scan: TableScan, names: Sequence[str]) -> Iterator[tuple[Place, Batch]]:
        """Yield some columns of the whole table, each batch with the place of its first row."""
        assert scan.table
        partitions = [source.partition for source in scan.inputs] + scan.pruned
        for partition in partitions if scan.table.partition_columns else [None]:
            layout, number = Layout.of(scan.table, partition), 1
            for file in self._catalog.files(scan.table, partition):
                for index, split in enumerate(file_splits(file, layout)):
                    place = Place(scan, FilePart(file, split, layout, partition), index, 0, number)
                    for first, batch in _read(place, names):
                        yield first, batch
                        number += batch.length

    def find(self, scan: TableScan, condition: Expression | None, most: int) -> tuple[list[Place], int]:
        """Return the first rows that meet a condition, and how many do. Without one, counting stops early."""
        if scan.table is None:
            return [Place(scan)], 1
        if condition and not self._only_used_columns:
            self._searched.update(condition.column_names)
        places: list[Place] = []
        total = 0
        for first, rows in self._batches(scan, condition.column_names if condition else ()):
            found = where(is_true(evaluate(condition, rows))) if condition else pa.arange(0, rows.length)
            places += [first.moved(by) for by in found[: most - len(places)].to_pylist()]
            total += len(found)
            if condition is None and total > most:
                break
        return places, total

    def id_at(self, place: Place) -> int | None:
        """Return a row's id in the run, unless the run never read it."""
        if place.part is None:
            return next((made.first for made in self._recording.made_by[place.scan]), None)
        offset = place.offset
        for split in self._recording.splits[place.scan]:
            if (split.file.path, split.index) == (place.part.file.path, place.index):
                for made in split.batches:
                    if offset < made.batch.length:
                        return made.first + offset
                    offset -= made.batch.length
        return None

    def place_of(self, row: Row) -> Place:
        """Return where a row that a scan forwarded came from."""
        scan = row.operator
        assert isinstance(scan, TableScan)
        partitions = {file.path: source.partition for source in scan.inputs for file in source.files}
        partition, before = None, 0
        for split in self._recording.splits[scan]:
            if partitions[split.file.path] is not partition:
                partition, before = partitions[split.file.path], 0
            offset = 0
            for made in split.batches:
                if made is row.made and scan.table:
                    layout, offset = Layout.of(scan.table, partition), offset + row.id - made.first
                    part = FilePart(
                        split.file, file_splits(split.file, layout)[split.index], layout, partition
                    )
                    return Place(scan, part, split.index, offset, before + offset + 1)
                offset += made.batch.length
            before += offset
        return Place(scan)

    def named(self, place: Place) -> SourceRow:
        """Return a source row without reading its values."""
        withheld = _unused_columns(place.scan) if self._only_used_columns else ()
        partition = place.part.partition if place.part else None
        return SourceRow(place.scan, partition, place.number, withheld=withheld)

    def whole_row(self, place: Place) -> SourceRow:
        source, part, table = self.named(place), place.part, place.scan.table
        if part is None or table is None:
            return source
        unused = _unused_columns(place.scan) - self._searched
        columns = [c for c in (*table.columns, *table.partition_columns) if c.name not in unused]
        slots = [
            Slot(column.name, column.type) for column in columns if not _UNREADABLE.search(str(column.type))
        ]
        if not (self._last and _holds(*self._last, place)):
            batches = _read(place.moved(-place.offset), [slot.name for slot in slots], lines=True)
            self._last = next(found for found in batches if _holds(*found, place))
        first, rows = self._last
        index = place.offset - first.offset
        line = rows.columns[_LINE][index].as_py()
        cells = cells_at(rows, index, slots)
        if used := self._recording.used:
            cells = list(used.of(place.scan, {cell.label: cell for cell in cells}).values())
        return replace(source, cells=cells, file=part.file.path, line=line)


def _unused_columns(scan: TableScan) -> set[str]:
    columns = [*scan.table.columns, *scan.table.partition_columns] if scan.table else []
    return {column.name for column in columns}.difference(
        scan.needed, scan.pruned_by.column_names if scan.pruned_by else ()
    )


def _holds(first: Place, rows: Batch, place: Place) -> bool:
    is_same_split = (
        first.scan is place.scan and first.part and place.part and first.part.split == place.part.split
    )
    return bool(is_same_split) and 0 <= place.offset - first.offset < rows.length


def _read(start: Place, names: Sequence[str], *, lines: bool = False) -> Iterator[tuple[Place, Batch]]:
    """Yield some columns of the split that begins at `start`, each batch with the place of its first row."""
    table, part = start.scan.table, start.part
    assert table and part
    stored = {column.name: index for index, column in enumerate(table.columns) if column.name in names}
    values = fixed_values(table, part)
    fixed = {c.name: to_scalar(values[c.name], c.type) for c in table.partition_columns if c.name in names}
    for rows, _ in part.read(Request([*stored.values()], lines=lines)):
        columns = dict(zip(stored, rows.columns, strict=True))
        columns |= {name: pa.repeat(value, rows.length) for name, value in fixed.items()}
        yield start, Batch(columns | {_LINE: rows.lines} if lines else columns, rows.length)
        start = start.moved(rows.length)
