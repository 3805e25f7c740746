"""Writes anew, without them, the files that hold the rows which an UPDATE, a DELETE or a MERGE has changed.

The new version of an updated row is staged like any inserted row.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from uuid import uuid4

import pyarrow as pa

from hiveplay.catalog.acid import AcidFile
from hiveplay.catalog.model import Partition, Table
from hiveplay.catalog.names import partition_name, partition_row
from hiveplay.conf.settings import Settings
from hiveplay.errors import DataError, UnsupportedError
from hiveplay.executor import cancellation
from hiveplay.executor.context import Target
from hiveplay.executor.engines.local import Engine
from hiveplay.executor.exchange.spool import Chunk
from hiveplay.executor.file_parts import file_splits
from hiveplay.formats.columnar.acid import RowIdSet, holds_events, lossless_layout, read_with_ids, without
from hiveplay.formats.model import Layout, Request
from hiveplay.formats.writing import open_writer
from hiveplay.plan.operators import FileSink, ScanInput, ToTable
from hiveplay.plan.stages import Plan
from hiveplay.syntax.tree import WriteType

_VERBS = {WriteType.UPDATE: "updated", WriteType.DELETE: "deleted", WriteType.INSERT: "inserted"}


@dataclass(frozen=True)
class Remainder:
    """What is left of one file."""

    old: AcidFile
    staged: Path
    rows: int
    #: How many rows were left out.
    removed: int


@dataclass(frozen=True)
class Rewrite:
    table: Table
    partition: Partition | None
    files: list[Remainder]
    #: Whether these are all its files, because a cluster's events or delete deltas depend on each other.
    is_whole: bool


class ChangedRows:
    """Gathers the ROW__IDs that a statement's sinks got, by partition."""

    def __init__(self, plan: Plan) -> None:
        targets = [sink.destination for sink in plan.writes if isinstance(sink.destination, ToTable)]
        kinds = {target.write_type: target.table for target in targets if target.write_type}
        self._table = table = next(iter(kinds.values()))
        #: How many rows were "updated", "deleted" and "inserted".
        self.counts = {verb: 0 for kind, verb in _VERBS.items() if kind in kinds}
        self._ids: dict[tuple[str, ...], list[pa.Array]] = {}
        self._inputs = {
            source.partition.values if source.partition else (): source
            for scan in plan.scans
            if scan.table and scan.table.qualified_name == table.qualified_name
            for source in scan.inputs
        }
        self._names: dict[str, list[tuple[str, ...]]] = {}
        for values in self._inputs:
            self._names.setdefault(self._typed(values), []).append(values)

    def take(self, sink: FileSink, written: Sequence[tuple[Target, Chunk]]) -> list[tuple[Target, Chunk]]:
        """Note a sink's rows. Return those to be written, under their partition's name: `h=07`, not `h=7`."""
        target = sink.destination
        assert isinstance(target, ToTable)
        if target.write_type:
            self.counts[_VERBS[target.write_type]] = sum([chunk.length for _, chunk in written])
        if not target.changes_rows:
            return list(written)
        renamed = []
        for (values, bucket), chunk in written:
            name, *twins = self._names[self._typed(values)]
            if twins:
                both = " and ".join([partition_name(self._table, each) for each in (name, twins[0])])
                raise UnsupportedError(f"changing rows of {both}, which are one value", hint="Drop one.")
            self._ids.setdefault(name, []).append(chunk.load().columns["0"].drop_null())
            renamed.append(((name, bucket), chunk))
        return renamed if target.write_type is WriteType.UPDATE else []

    def rewrite(self, staging: Path, settings: Settings, engine: Engine) -> list[Rewrite]:
        rewrites, jobs, expected = [], [], 0
        for name, ids in self._ids.items():
            source, gone = self._inputs[name], RowIdSet(pa.concat_arrays(ids))
            expected += len(gone)
            files = _acid_files(source)
            is_whole = any(file.deletes or holds_events(file) for file in files)
            touched = [file for file in files if is_whole or gone.may_hold(file)]
            layout = Layout.of(self._table, source.partition, settings.get)
            jobs += [_Copy(file, layout, gone, staging / uuid4().hex) for file in touched]
            rewrites.append((Rewrite(self._table, source.partition, [], is_whole), len(touched)))
        if len({job.file.path for job in jobs}) < len(jobs):
            raise UnsupportedError("changing rows of two partitions that have one location")
        remainders = list(engine.each(_copy, jobs))
        if sum([remainder.removed for remainder in remainders]) != expected:
            hint = "Its files may come from several tables. INSERT OVERWRITE gives its rows new ones."
            raise DataError(f"The rows of {self._table.name} have no unique ROW__ID", hint=hint)
        done = iter(remainders)
        return [replace(rewrite, files=[next(done) for _ in range(count)]) for rewrite, count in rewrites]

    def _typed(self, values: Sequence[str]) -> str:
        # As text, a NaN equals itself.
        return repr(partition_row(self._table, values))


def _acid_files(source: ScanInput) -> list[AcidFile]:
    return [file for file in source.files if isinstance(file, AcidFile) and file.size]


@dataclass(frozen=True)
class _Copy:
    file: AcidFile
    layout: Layout
    gone: RowIdSet | None
    target: Path


def copy_live_rows(file: AcidFile, layout: Layout, target: Path) -> None:
    """Write the rows of a cluster's file that no delete delta names, as a plain file."""
    _copy(_Copy(file, layout, None, target))


def _copy(job: _Copy) -> Remainder:
    seen, layout = 0, lossless_layout(job.file, job.layout)
    try:
        writer = open_writer(job.target, layout)
        try:
            request = Request(range(len(layout.columns)))
            for split in file_splits(job.file, layout):
                for rows, ids in read_with_ids(job.file, split, layout, request):
                    cancellation.check()
                    seen += rows.length
                    kept, _ = without(rows, ids, job.gone)
                    if kept.length:
                        writer.write(kept.columns)
        finally:
            statistics = writer.close()
    except OSError as error:
        raise DataError(f"The rows could not be written: {error}") from error
    return Remainder(job.file, job.target, statistics.rows, seen - statistics.rows)
