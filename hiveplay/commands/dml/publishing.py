"""Puts staged or loaded files into their tables, partitions and directories, and keeps the statistics."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from hiveplay.catalog import statistics
from hiveplay.catalog.avro_schemas import with_avro_columns
from hiveplay.catalog.commit import Commit
from hiveplay.catalog.model import Partition, Table
from hiveplay.catalog.names import free_name, partition_name
from hiveplay.catalog.storage import Storage, codec_note, reported_columns
from hiveplay.catalog.warehouse import data_files
from hiveplay.commands.context import Context
from hiveplay.commands.ddl.create_table import make_room
from hiveplay.commands.dml.written_statistics import Recount
from hiveplay.commands.lookup import Stored, folder_of, locate, touched
from hiveplay.commands.partitions.specs import new_partition
from hiveplay.errors import ExecutionError

if TYPE_CHECKING:
    from hiveplay.executor.run import StagedPartition
    from hiveplay.plan.operators import FileSink, ToDirectory, ToTable
    from hiveplay.plan.stages import Plan


def place_files(
    folders: Sequence[tuple[Path, Sequence[tuple[str, Path]]]],
    overwrite: bool,
    commit: Commit,
    *,
    export: bool = False,
) -> None:
    """Put files into each folder under these names, or under Hive's `_copy_1` of one that is taken."""
    if overwrite:
        commit.clear([folder for folder, _ in folders], export=export)
    placed: dict[Path, dict[str, Path]] = {}
    for folder, files in folders:
        # Two partitions may have one location.
        named = placed.setdefault(folder, {})
        taken = {*named, *(os.listdir(folder) if folder.is_dir() else ())}
        for name, file in files:
            name = free_name(name, taken)
            taken.add(name)
            named[name] = file
    commit.add_files(placed, export=export)


def partition_to_fill(table: Table, values: Sequence[str], inherits: bool, context: Context) -> Partition:
    """Return the partition, new if need be. If it `inherits`, it takes its table's present storage.

    As in Hive an old partition keeps its columns even then, so one added without CASCADE stays NULL in it.
    """
    partition = context.catalog.find_partition(table, values)
    if partition is None:
        partition = new_partition(table, values, context)
        if context.settings.flag("hive.stats.autogather"):
            partition = replace(partition, properties=statistics.of_nothing(partition.properties))
    return replace(partition, storage=table.storage, buckets=table.buckets) if inherits else partition


def recounted(stored: Stored, properties: Mapping[str, str], context: Context) -> Stored:
    """Give a table or a partition these properties, with the figures of the files that it has now."""
    files = context.warehouse.files(stored)
    return touched(stored, statistics.with_files(properties, files))


def publish(plan: Plan, staged: Mapping[FileSink, Sequence[StagedPartition]], context: Context) -> None:
    """Commit the tables that a plan creates, and the files that its run has staged."""
    from hiveplay.plan.operators import ToDirectory, ToTable

    with context.warehouse.commit() as commit:
        for sink in plan.writes:
            if isinstance(target := sink.destination, ToTable) and target.creates:
                table = target.table
                table = replace(table, columns=reported_columns(table.storage, table.columns))
                table = with_avro_columns(table, context.warehouse.paths)
                make_room(table, context, commit)
                context.catalog.put_table(table)
        for sink, partitions in staged.items():
            match sink.destination:
                case ToTable() as target:
                    _publish_table(target, partitions, context, commit)
                case ToDirectory() as target:
                    _publish_directory(target, partitions, context, commit)


def _publish_table(
    target: ToTable, staged: Sequence[StagedPartition], context: Context, commit: Commit
) -> None:
    # An earlier branch of a multi-insert may have changed its statistics.
    table = context.catalog.find_table(
        target.table.database, target.table.name, temporary=target.table.is_temporary
    )
    assert table
    _note_codec(table.storage, table.properties, context)
    if not table.partition_columns:
        [table] = _filled([table], staged, target, context, commit)
        context.catalog.put_table(table)
        return
    if not staged and context.settings.flag("hive.error.on.empty.partition"):
        cure = "To turn off this error, set hive.error.on.empty.partition=false."
        raise ExecutionError("MoveTask", f"This query creates no partitions. {cure}")
    if not target.overwrite:
        _warn_of_mixed_formats(table, staged, context)
    partitions = [partition_to_fill(table, written.values, True, context) for written in staged]
    context.catalog.put_partitions(table, _filled(partitions, staged, target, context, commit))


def _warn_of_mixed_formats(table: Table, staged: Sequence[StagedPartition], context: Context) -> None:
    for written in staged:
        old = context.catalog.find_partition(table, written.values)
        if old and old.storage != table.storage and context.warehouse.files(table, old):
            context.warn(
                f"The files of {partition_name(table, old.values)} were written before the storage of "
                f"{table.name} changed, and as in Hive are now read in the new way. Overwrite them."
            )


def _filled(
    places: Sequence[Stored],
    staged: Sequence[StagedPartition],
    target: ToTable,
    context: Context,
    commit: Commit,
) -> list[Stored]:
    replaces = target.overwrite or target.creates
    pairs = list(zip(places, staged, strict=True))
    recounts = [Recount(target.table, place, replaces, context) for place in places]
    place_files(
        [(folder_of(place, context), _staged_files(written)) for place, written in pairs], replaces, commit
    )
    return [recount.after(*pair) for recount, pair in zip(recounts, pairs, strict=True)]


def _publish_directory(
    target: ToDirectory, staged: Sequence[StagedPartition], context: Context, commit: Commit
) -> None:
    _note_codec(target.storage, {}, context)
    folder = context.warehouse.paths.path(locate(target.path, context, local=target.local))
    files = [file for written in staged for file in _staged_files(written)]
    place_files([(folder, files)], True, commit, export=True)


def _note_codec(storage: Storage, properties: Mapping[str, str], context: Context) -> None:
    if note := codec_note(storage, properties, context.settings.get):
        context.note_once(note)


def _staged_files(written: StagedPartition) -> list[tuple[str, Path]]:
    return [(file.path.name, file.path) for file in data_files(written.folder)]
