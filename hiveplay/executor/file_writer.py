"""Writes the rows that reached a table's or a directory's sink into files, ready to be published."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

from hiveplay.catalog.storage import file_extension
from hiveplay.conf import limits
from hiveplay.conf.settings import Settings
from hiveplay.errors import DataError, ExecutionError
from hiveplay.executor import cancellation
from hiveplay.executor.context import Target
from hiveplay.executor.engines.local import Engine
from hiveplay.executor.exchange.spool import Chunk, pack
from hiveplay.formats.model import FileStatistics, FileWarning, Layout, format_settings
from hiveplay.formats.writing import open_writer
from hiveplay.plan.operators import FileSink, ToDirectory, ToTable
from hiveplay.vectors.batch import Batch, Buffer

#: About how many bytes of rows go into one file, unless it is a bucket.
_FILE_SIZE = 128 << 20
#: One core writes a file, so a table's rows are shared among so many, as long as those are not smaller.
_FILES, _LEAST_FILE_SIZE = 8, 16 << 20
_BATCH_ROWS = 1 << 16
#: Fewer bytes than this are written before a thread has started.
_FEW_BYTES = 1 << 14


class StagedPartition(NamedTuple):
    """The files that a sink wrote for one partition, or for a destination that has none."""

    #: One for each partition column, static ones too, as text and not escaped.
    values: tuple[str, ...]
    #: Holds only data files, named as Hive names them: `000000_0`.
    folder: Path
    rows: int
    raw_size: int
    warnings: tuple[FileWarning, ...]

    @property
    def reads_back(self) -> bool:
        """Whether a scan will find just these rows, and not, say, one split in two by a line break."""
        return not self.warnings


class _File(NamedTuple):
    path: Path
    layout: Layout
    chunks: list[Chunk]


def stage(
    sink: FileSink,
    written: Sequence[tuple[Target, Chunk]],
    folder: Path,
    settings: Settings,
    engine: Engine,
    reducers: int,
) -> list[StagedPartition]:
    """Each of the `reducers` that ran the sink has a file of its own, unless the table has buckets."""
    destination, size = sink.destination, sum([chunk.size for _, chunk in written])
    if isinstance(destination, ToDirectory):
        layout = Layout(destination.storage, destination.columns, format_settings(settings.get))
        spec, buckets, file_size = [], None, _FILE_SIZE
    else:
        assert isinstance(destination, ToTable)
        table = destination.table
        layout, spec = Layout.of(table, None, settings.get), list(destination.partition.values())
        buckets = table.buckets.count if table.buckets else None
        file_size = min(max(size // _FILES, _LEAST_FILE_SIZE), _FILE_SIZE)
    # Only a plain insert leaves empty files.
    is_clause = isinstance(destination, ToTable) and destination.write_type is not None
    partitions: dict[tuple[str, ...], dict[int, list[Chunk]]] = {} if None in spec or is_clause else {(): {}}
    for (values, bucket), chunk in written:
        partitions.setdefault(values, {}).setdefault(bucket, []).append(chunk)
    if None in spec:
        _check_count(len(partitions), settings)
    files: dict[tuple[str, ...], list[_File]] = {}
    extension = file_extension(layout.storage, settings.get)
    for index, (values, by_bucket) in enumerate(sorted(partitions.items())):
        (place := folder / f"{sink.id}-{index}").mkdir()
        contents: Iterator[tuple[int, list[Chunk]]] = enumerate(
            _contents(by_bucket, buckets or (reducers if reducers > 1 else None), file_size)
        )
        if is_clause or (not buckets and None in spec):
            contents = ((number, chunks) for number, chunks in contents if chunks)
        files[values] = [_File(place / f"{n:06}_0{extension}", layout, chunks) for n, chunks in contents]
    pending = [file for group in files.values() for file in group]
    is_small = engine.shares_memory and size < _FEW_BYTES
    statistics = iter(list(map(_write, pending)) if is_small else engine.each(_write, pending))
    return [_staged(spec, values, group, statistics) for values, group in files.items()]


def _check_count(count: int, settings: Settings) -> None:
    if count > (limit := settings.number("hive.exec.max.dynamic.partitions")):
        raise ExecutionError(
            "MoveTask",
            f"Number of dynamic partitions created is {count}, which is more than {limit}. "
            f"To solve this try to set hive.exec.max.dynamic.partitions to at least {count}.",
        )
    limits.PARTITIONS.check(count)


def _contents(by_bucket: dict[int, list[Chunk]], buckets: int | None, size: int) -> list[list[Chunk]]:
    """Return the rows of each file. Hive writes empty ones too: one to a bucket or reducer, or just one."""
    if buckets:
        return [by_bucket.get(bucket, []) for bucket in range(buckets)]
    return list(pack(by_bucket.get(0, []), size)) or [[]]


def _write(file: _File) -> FileStatistics:
    # An attempt that is lost halfway must leave nothing among the data files.
    attempt = file.path.parent.with_name(f"{uuid4().hex}-{file.path.name}")
    try:
        writer = open_writer(attempt, file.layout)
        try:
            for rows in _in_batches(file):
                cancellation.check()
                writer.write(list(rows.columns.values()))
        finally:
            statistics = writer.close()
        attempt.replace(file.path)
    except OSError as error:
        raise DataError(f"The rows could not be written: {error}") from error
    return statistics


def _in_batches(file: _File) -> Iterator[Batch]:
    """Each task leaves a chunk for each partition, which may be too small to be worth a write."""
    buffer = Buffer(_BATCH_ROWS)
    for chunk in file.chunks:
        rows = chunk.load()
        # An updated row has its old ROW__ID in front.
        columns = list(rows.stored.values())[-len(file.layout.columns) :]
        yield from buffer.add(Batch({str(place): each for place, each in enumerate(columns)}, rows.length))
    yield from buffer.drain()


def _staged(
    spec: Sequence[str | None],
    dynamic: tuple[str, ...],
    files: Sequence[_File],
    statistics: Iterator[FileStatistics],
) -> StagedPartition:
    found, counts = iter(dynamic), [next(statistics) for _ in files]
    values = tuple([next(found) if value is None else value for value in spec])
    rows, raw_size = sum([c.rows for c in counts]), sum([c.raw_data_size for c in counts])
    warnings = tuple([warning for count in counts for warning in count.warnings])
    return StagedPartition(values, files[0].path.parent, rows, raw_size, warnings)
