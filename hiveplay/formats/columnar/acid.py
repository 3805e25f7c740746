"""The files of a full ACID table: each row with its ROW__ID, less those that a delete delta names.

A cluster's INSERT, UPDATE and DELETE write ORC files of events, each a ROW__ID and, unless it deletes, a row.
Any other file holds plain rows, whose ROW__ID follows from their place.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from operator import itemgetter
from pathlib import Path
from typing import TypeAlias

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import orc

from hiveplay.catalog.acid import AcidFile, is_layer
from hiveplay.datatypes.types import ROW_ID_TYPE, HiveType, StructType
from hiveplay.errors import DataError, UnsupportedError
from hiveplay.formats import reading
from hiveplay.formats.columnar.columnar_format import BATCH_ROWS, find_columns, rows_at
from hiveplay.formats.columnar.file_types import adopt, hive_type
from hiveplay.formats.columnar.orc import flushed_part, read_stripes, stripe_splits, stripes_in
from hiveplay.formats.columnar.schema_evolution import Matching, evolve, hides_fields
from hiveplay.formats.model import Layout, Request, Rows, Split
from hiveplay.vectors.columns import arrow_type
from hiveplay.vectors.key_index import KeySet

_ID_COLUMNS = ["originalTransaction", "bucket", "rowId"]
#: An event is an operation, a ROW__ID, the write that made the event, and the row.
_ROW = 5
_INSERT = 0
_WithIds: TypeAlias = tuple[Rows, pa.Array]
#: In the one number that stands for a ROW__ID, the bits of its rowid.
_ROW_BITS = 40


class RowIdSet:
    def __init__(self, ids: pa.Array) -> None:
        self._writers = pc.unique(_writers(ids))
        self._keys = KeySet(self._keys_of(ids))

    def __len__(self) -> int:
        return len(self._keys)

    def holds(self, ids: pa.Array) -> pa.Array:
        return self._keys.codes(self._keys_of(ids)).is_valid()

    def may_hold(self, file: AcidFile) -> bool:
        """Tell whether it has an id of the write and the bucket of a file of plain rows."""
        return bool(pc.equal(self._writers, file.write_id << 32 | file.bucket_id).true_count)

    def _keys_of(self, ids: pa.Array) -> pa.Array:
        writers = pc.index_in(_writers(ids), self._writers).cast(pa.int64())
        return pc.bit_wise_or(pc.shift_left(writers, _ROW_BITS), ids.field(2))


def _writers(ids: pa.Array) -> pa.Array:
    """Return the writeid and the bucketid as one number."""
    return pc.bit_wise_or(pc.shift_left(ids.field(0), 32), ids.field(1).cast(pa.int64()))


def holds_events(file: AcidFile) -> bool:
    with reading.reading_errors(file.path):
        return bool(file.is_layered and file.size and _is_of_events(_open(file.path)))


def layer_splits(file: AcidFile) -> list[Split]:
    """Cut a file of a base or a delta into splits."""
    if file.size <= reading.LEAST_GROUPED:
        return [Split(file.path, 0, file.size, file.size)]
    with reading.reading_errors(file.path):
        return stripe_splits(_open(file.path), file.path, file.size)


def lossless_layout(file: AcidFile, layout: Layout) -> Layout:
    """Return a layout in which to copy a file: the table's, unless that hides a column, as after a rename."""
    if not file.size:
        return layout
    with reading.reading_errors(file.path):
        opened = _open(file.path)
        row = hive_type(opened.schema.types[_ROW] if _is_of_events(opened) else pa.struct(opened.schema))
    if isinstance(row, StructType) and hides_fields(row, StructType(layout.columns)):
        return replace(layout, columns=row.fields, stored_columns=None)
    return layout


def read_with_ids(file: AcidFile, split: Split, layout: Layout, request: Request) -> Iterator[_WithIds]:
    with reading.reading_errors(file.path):
        deleted = _deleted(tuple([(path, path.stat().st_mtime_ns) for path in file.deletes]))
        for rows, ids in (_events if holds_events(file) else _plain_rows)(file, split, layout, request):
            yield without(rows, ids, deleted)


def without(rows: Rows, ids: pa.Array, gone: RowIdSet | None) -> _WithIds:
    if gone is None or (is_kept := pc.invert(gone.holds(ids))).true_count == rows.length:
        return rows, ids
    lines, offsets = [None if each is None else each.filter(is_kept) for each in (rows.lines, rows.offsets)]
    columns = [column.filter(is_kept) for column in rows.columns]
    return Rows(columns, is_kept.true_count, lines, offsets), ids.filter(is_kept)


def _open(path: Path) -> orc.ORCFile:
    try:
        return orc.ORCFile(flushed_part(path) or path)
    except (OSError, pa.ArrowException) as error:
        if isinstance(error, PermissionError) or not is_layer(path.parent.name):
            raise
        hint = (
            f"A write that was aborted or is still open leaves such a file. If {path.parent.name} is one, "
            "remove it from this copy. If not, copy it again."
        )
        raise DataError(f"Cannot read {path}: it is not a whole ORC file", hint=hint) from None


def _is_of_events(file: orc.ORCFile) -> bool:
    return bool(file.schema.names[1:4] == _ID_COLUMNS and file.schema.names[_ROW:] == ["row"])


def _row_ids(parts: Sequence[pa.Array]) -> pa.Array:
    return pa.StructArray.from_arrays(parts, fields=list(arrow_type(ROW_ID_TYPE)))


def _plain_rows(file: AcidFile, split: Split, layout: Layout, request: Request) -> Iterator[_WithIds]:
    first = sum([_open(path).nrows for path in file.preceding])
    write, bucket = pa.scalar(file.write_id, pa.int64()), pa.scalar(file.bucket_id, pa.int32())
    for rows in reading.read(
        split, layout, request.wanted, lines=True, offsets=request.offsets, warn=request.warn
    ):
        numbers = pc.add(rows.lines, first - 1)
        yield rows, _row_ids([pa.repeat(write, rows.length), pa.repeat(bucket, rows.length), numbers])


def _events(file: AcidFile, split: Split, layout: Layout, request: Request) -> Iterator[_WithIds]:
    events = _open(file.path)
    stored = pa.schema(list(events.schema.types[_ROW]))
    # Before Hive 3 the files had no column names.
    is_unnamed = all(re.fullmatch(r"_col\d+", name) for name in stored.names)
    matching = Matching.POSITION if is_unnamed else Matching.NAME
    places = find_columns(split, layout, request, stored, matching, Matching.NAME)
    names = [stored.names[place] for place in sorted({place for place in places if place is not None})]
    stripes, first = stripes_in(events, split, request)
    for operations, ids, values in _event_batches(events, file.path, stripes, names):
        if pc.not_equal(operations, _INSERT).true_count:
            hint = "Hive 3 does not read them either. Run a major compaction, and copy the table again."
            raise UnsupportedError(f"the updates and deletes of Hive 1 or 2 in {file.path}", hint=hint)
        columns = [
            None if place is None else _as_column(values, stored.field(place), layout.types[index])
            for place, index in zip(places, request.wanted, strict=True)
        ]
        yield rows_at(first, len(ids), columns, layout, request), ids
        first += len(ids)


def _event_batches(
    events: orc.ORCFile, path: Path, stripes: Sequence[int], names: Sequence[str]
) -> Iterator[tuple[pa.Array, pa.Array, dict[str, pa.Array]]]:
    """Yield operations, ROW__IDs, and at least the named columns of the rows. `names` are in their order."""
    row = events.schema.types[_ROW]
    if all(re.fullmatch(r"[a-z_0-9]+", name) and "timestamp" not in str(row[name].type) for name in names):
        paths = ["operation", *_ID_COLUMNS, *[f"row.{name}" for name in names]]
        batches = map(_adopted, events.iter_batches(BATCH_ROWS, stripes, paths))
    else:
        # Only this reader gets past a timestamp after 2262, and it takes whole rows.
        names = [field.name for field in row]
        batches = map(itemgetter(1), read_stripes(events, path, stripes, [0, 1, 2, 3, _ROW]))
    for arrays in batches:
        values = dict(zip(names, arrays[-1].flatten(), strict=True)) if names else {}
        yield arrays[0], _row_ids(arrays[1:4]), values


def _adopted(batch: pa.RecordBatch) -> list[pa.Array]:
    batch.validate()
    return [adopt(column) for column in batch.columns]


def _as_column(values: Mapping[str, pa.Array], stored: pa.Field, type: HiveType) -> pa.Array:
    return evolve(values[stored.name], hive_type(stored.type), type, matching=Matching.NAME)


@lru_cache(maxsize=8)
def _deleted(files: tuple[tuple[Path, int], ...]) -> RowIdSet | None:
    """Each file comes with its time, so that a changed one is read again."""
    ids = []
    for path, _ in files:
        with reading.reading_errors(path):
            if not path.stat().st_size:
                continue
            if not _is_of_events(file := _open(path)):
                raise OSError("a delete delta holds only delete events")
            ids += [_row_ids(batch.columns) for batch in file.read(_ID_COLUMNS).to_batches()]
    return RowIdSet(pa.concat_arrays(ids)) if ids else None
