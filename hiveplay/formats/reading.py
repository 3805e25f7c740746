"""Read a table's files, one split at a time. Splits may be read on several threads at once."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from hiveplay.catalog.model import DataFile
from hiveplay.catalog.storage import PARQUET_SERDE
from hiveplay.errors import DataError
from hiveplay.formats.columnar.schema_evolution import evolve
from hiveplay.formats.model import (
    FileStatistics,
    FileWarning,
    Grouped,
    Layout,
    Request,
    Rows,
    Split,
    Total,
    WithFooter,
)
from hiveplay.formats.registry import format_for
from hiveplay.vectors.columns import nulls
from hiveplay.vectors.conditions import Condition

#: The footer of a smaller file is read only by the task that reads its rows.
LEAST_GROUPED = 1 << 18
_COARSE_ROWS = 2_000_000


def splits(file: DataFile, layout: Layout) -> list[Split]:
    """Cut a file into splits. An empty file has none."""
    if not file.size:
        return []
    whole = Split(file.path, 0, file.size, file.size)
    if file.size <= LEAST_GROUPED and whole.parts() == [whole]:
        return [whole]
    format = format_for(layout)
    if file.size > LEAST_GROUPED and isinstance(format, Grouped):
        with reading_errors(file.path):
            return format.splits(file.path, file.size)
    return whole.parts() if format.is_splittable(file.path) else [whole]


def for_conditions(
    splits: list[Split], layout: Layout, conditions: Sequence[tuple[int, Condition]]
) -> list[Split]:
    """Share the rows of one file that may pass among few splits, since each sets up its tests anew."""
    if len(splits) < 2 or layout.stored_columns or not isinstance(format := format_for(layout), WithFooter):
        return splits
    with reading_errors(splits[0].path):
        splits = format.splits_passing(splits[0], conditions)
    wanted = min(max(sum([split.rows for split in splits]) // 2, _COARSE_ROWS // 8), _COARSE_ROWS)
    joined = list(splits[:1])
    for split in splits[1:]:
        if joined[-1].rows + split.rows // 2 > wanted:
            joined.append(split)
        else:
            joined[-1] = replace(joined[-1], end=split.end, rows=joined[-1].rows + split.rows)
    return joined


def read(
    split: Split,
    layout: Layout,
    wanted: Sequence[int],
    *,
    lines: bool = False,
    offsets: bool = False,
    warn: Callable[[FileWarning], None] | None = None,
    conditions: Sequence[tuple[int, Condition]] = (),
    encodes: bool = False,
    may_stop: bool = True,
    nested_paths: Sequence[str] = (),
) -> Iterator[Rows]:
    """Yield a split's rows in order, with the columns at the indexes `wanted`, typed as the layout says."""
    request = Request(wanted, lines, offsets, warn, conditions, encodes, may_stop, nested_paths)
    format = format_for(layout)
    with reading_errors(split.path):
        is_current = layout.stored_columns is None or format.evolves_schema
        for rows in (
            format.read(split, request) if is_current else _read_older_partition(split, layout, request)
        ):
            # Operators pick rows without checking their indexes.
            if any(len(column) != rows.length for column in rows.columns):
                raise pa.ArrowInvalid("Its columns differ in length")
            yield rows


def totals(split: Split, layout: Layout, wanted: Sequence[Total], request: Request) -> list[pa.Array] | None:
    """Return a split's partial results, or None if its rows must be read for them."""
    if not split.footer or layout.stored_columns or not isinstance(format := format_for(layout), WithFooter):
        return None
    with reading_errors(split.path):
        return format.totals(split, wanted, request)


def can_run(split: Split, layout: Layout) -> bool:
    """Return whether a split is a small file that `read_run` might read with others."""
    is_whole = split.end - split.start == split.file_size <= LEAST_GROUPED
    return is_whole and layout.stored_columns is None and layout.storage.serde == PARQUET_SERDE


def read_run(splits: Sequence[Split], layout: Layout, request: Request) -> tuple[Rows, list[int]] | None:
    """Return None to have the files read one by one, which also finds the one that is damaged."""
    format = format_for(layout)
    assert isinstance(format, WithFooter)
    try:
        with reading_errors(splits[0].path):
            return format.read_run(splits, request)
    except DataError:
        return None


def _read_older_partition(split: Split, layout: Layout, request: Request) -> Iterator[Rows]:
    """Read with the partition's own columns, and convert each to the table's column at the same position."""
    stored = replace(layout, columns=layout.stored_columns or (), stored_columns=None)
    present = [index for index in request.wanted if index < len(stored.columns)]
    for rows in format_for(stored).read(
        split, replace(request, wanted=present, conditions=(), encodes=False, nested_paths=())
    ):
        found = dict(zip(present, rows.columns, strict=True))
        columns = [
            evolve(found[index], stored.columns[index].type, layout.columns[index].type)
            if index in found
            else nulls(rows.length, layout.columns[index].type)
            for index in request.wanted
        ]
        yield replace(rows, columns=columns)


def measure(path: Path, layout: Layout) -> FileStatistics:
    """Count a file's rows and its rawDataSize, as ANALYZE does."""
    with reading_errors(path):
        return format_for(layout).measure(path) if path.stat().st_size else FileStatistics()


@contextmanager
def reading_errors(path: Path) -> Iterator[None]:
    """Word what the libraries raise on a missing or damaged file as a failure of the query."""
    try:
        yield
    except (OSError, EOFError, UnicodeDecodeError, zlib.error, pa.ArrowException) as error:
        problem = getattr(error, "strerror", None) or str(error).partition("\n")[0]
        raise DataError(f"Cannot read {path}: {''.join(filter(str.isprintable, problem))}") from None
