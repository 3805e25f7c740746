"""Source rows, read on the side, so that pruned columns and partitions can be shown too."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import pyarrow as pa

from hiveplay.catalog.model import CatalogReader, Partition
from hiveplay.executor.batch import Batch
from hiveplay.executor.evaluation import evaluate
from hiveplay.executor.indexes import is_true, where
from hiveplay.executor.operators.scans import FilePart, fixed_values
from hiveplay.executor.watching.meter import cells_at
from hiveplay.executor.watching.recording import Recording, Row
from hiveplay.formats import reading
from hiveplay.formats.columns import to_scalar
from hiveplay.formats.model import Layout
from hiveplay.plan.events import SourceRow
from hiveplay.plan.expressions import Expression
from hiveplay.plan.operators import Slot, TableScan


@dataclass(frozen=True)
class Place:
    """Where a source row lies: at `offset` among the rows of a file's split number `index`."""

    scan: TableScan
    part: FilePart | None = None
    index: int = 0
    offset: int = 0
    #: Its place in the table or the partition, from 1.
    number: int = 1


class Sources:
    def __init__(self, recording: Recording, catalog: CatalogReader) -> None:
        self._recording = recording
        self._catalog = catalog
        #: The split that was last read whole, since rows are asked for in runs.
        self._last: tuple[object, Batch] | None = None

    def _parts(self, scan: TableScan, partition: Partition | None) -> Iterator[tuple[int, FilePart]]:
        assert scan.table
        layout = Layout.of(scan.table, partition)
        for file in self._catalog.files(scan.table, partition):
            for index, split in enumerate(reading.splits(file, layout)):
                yield index, FilePart(file, split, layout, partition)

    def find(self, scan: TableScan, condition: Expression | None, most: int) -> tuple[list[Place], int]:
        """Return the first rows that meet a condition, and how many do. Without one, counting stops early."""
        if scan.table is None:
            return [Place(scan)], 1
        partitions = [source.partition for source in scan.inputs] + scan.pruned
        places: list[Place] = []
        total = 0
        for partition in partitions if scan.table.partition_columns else [None]:
            before = 0
            for index, part in self._parts(scan, partition):
                rows = _read(scan, part, condition.column_names if condition else ())
                found = where(is_true(evaluate(condition, rows))) if condition else pa.arange(0, rows.length)
                offsets = found[: most - len(places)].to_pylist()
                places += [Place(scan, part, index, offset, before + offset + 1) for offset in offsets]
                total, before = total + len(found), before + rows.length
                if condition is None and total > most:
                    return places, total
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
                        split.file, reading.splits(split.file, layout)[split.index], layout, partition
                    )
                    return Place(scan, part, split.index, offset, before + offset + 1)
                offset += made.batch.length
            before += offset
        return Place(scan)

    def whole_row(self, place: Place) -> SourceRow:
        source, part, table = named(place), place.part, place.scan.table
        if part is None or table is None:
            return source
        slots = [Slot(c.name, c.type) for c in (*table.columns, *table.partition_columns)]
        if not self._last or self._last[0] != (place.scan, part.split):
            self._last = (
                (place.scan, part.split),
                _read(place.scan, part, [slot.name for slot in slots], lines=True),
            )
        rows = self._last[1]
        line = rows.columns[_LINE][place.offset].as_py()
        return replace(source, cells=cells_at(rows, place.offset, slots), file=part.file.path, line=line)


#: No column is called so.
_LINE = ""


def named(place: Place) -> SourceRow:
    """Return a source row without reading its values."""
    return SourceRow(place.scan, place.part.partition if place.part else None, place.number)


def _read(scan: TableScan, part: FilePart, names: Sequence[str], *, lines: bool = False) -> Batch:
    assert scan.table
    types = {column.name: column.type for column in scan.table.partition_columns}
    stored = {column.name: place for place, column in enumerate(scan.table.columns) if column.name in names}
    fixed = fixed_values(scan.table, part)
    batches = []
    for rows in reading.read(part.split, part.layout, [*stored.values()], lines=lines):
        columns = dict(zip(stored, rows.columns, strict=True))
        columns |= {
            n: pa.repeat(to_scalar(fixed.get(n), types[n]), rows.length) for n in names if n not in stored
        }
        batches.append(Batch(columns | {_LINE: rows.lines} if lines else columns, rows.length))
    return Batch.concat(batches or [Batch({}, 0)])
