"""Puts staged or loaded files into their tables, partitions and directories, and keeps the statistics."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from hiveplay.catalog import statistics
from hiveplay.catalog.acid import bucket_of, insertion_folder, is_transactional, next_base
from hiveplay.catalog.avro_schemas import with_avro_columns
from hiveplay.catalog.commit import Commit
from hiveplay.catalog.model import Partition, Table
from hiveplay.catalog.names import free_name, partition_name
from hiveplay.catalog.permissions import narrow, statuses
from hiveplay.catalog.storage import Storage, codec_note, reported_columns
from hiveplay.catalog.warehouse import data_files
from hiveplay.commands.context import Context
from hiveplay.commands.ddl.create_table import make_room
from hiveplay.commands.dml.written_statistics import Recount, skipping_property, uncounted
from hiveplay.commands.lookup import Stored, folder_of, locate, touched
from hiveplay.commands.partitions.specs import new_partition
from hiveplay.errors import ExecutionError

if TYPE_CHECKING:
    from hiveplay.commands.dml.gathered_statistics import Gathered
    from hiveplay.executor.row_changes import Rewrite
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
    taken: dict[Path, set[str]] = {}
    for folder, files in folders:
        # Two partitions may have one location.
        if folder not in placed:
            placed[folder], taken[folder] = {}, set(os.listdir(folder) if folder.is_dir() else ())
        for name, file in files:
            name = free_name(name, taken[folder])
            taken[folder].add(name)
            placed[folder][name] = file
    commit.add_files(placed, export=export)


def folder_to_fill(table: Table, stored: Table | Partition, replaces: bool, context: Context) -> Path:
    folder = folder_of(stored, context)
    return insertion_folder(folder) if is_transactional(table) and not replaces else folder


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


def publish(
    plan: Plan,
    staged: Mapping[FileSink, Sequence[StagedPartition]],
    rewrites: Sequence[Rewrite],
    gathered: Mapping[ToTable, Gathered],
    context: Context,
) -> None:
    """Commit the tables that a plan creates, the files that its run has staged, and their statistics."""
    from hiveplay.plan.operators import ToDirectory, ToTable

    with context.warehouse.commit() as commit:
        for sink in plan.writes:
            if isinstance(target := sink.destination, ToTable) and target.creates:
                table = target.table
                table = replace(table, columns=reported_columns(table.storage, table.columns))
                table = with_avro_columns(table, context.warehouse.paths)
                make_room(table, context, commit)
                context.catalog.put_table(table)
        if rewrites:
            _publish_rewrites(rewrites, context, commit)
        for sink, partitions in staged.items():
            match sink.destination:
                case ToTable(is_cardinality_check=True):
                    pass
                case ToTable(write_type=kind) if kind and not partitions:
                    pass
                case ToTable() as target:
                    _publish_table(target, partitions, gathered.get(target), context, commit)
                case ToDirectory() as target:
                    _publish_directory(target, partitions, context, commit)


def _publish_rewrites(rewrites: Sequence[Rewrite], context: Context, commit: Commit) -> None:
    """Put what is left of each touched file in its place. A cluster's files stay, under a new base."""
    table = context.catalog.find_table(rewrites[0].table.database, rewrites[0].table.name)
    assert table
    replaced, folders = [], []
    for rewrite in rewrites:
        for file in rewrite.files:
            narrow(file.staged, statuses([file.old.path]))
        if rewrite.is_whole:
            named = [(f"{bucket_of(file.old.path):06}_0", file.staged) for file in rewrite.files]
            folders.append((next_base(folder_of(rewrite.partition or table, context)), named))
        else:
            replaced += [file.old.path for file in rewrite.files]
            # A base without files might not survive a copy, and older rows would then come back.
            kept = [file for file in rewrite.files if file.rows or file.old.is_layered]
            folders += [(file.old.path.parent, [(file.old.path.name, file.staged)]) for file in kept]
    if foreign := commit.remove(replaced):
        raise ExecutionError(
            "MoveTask",
            f"Refusing to change rows of {foreign[0]}, which this warehouse did not write",
            hint="Copy the rows to a transactional table in the warehouse, and change that.",
        )
    place_files(folders, False, commit)
    if partitions := [rewrite.partition for rewrite in rewrites if rewrite.partition]:
        context.catalog.put_partitions(table, [uncounted(partition, context) for partition in partitions])
    else:
        context.catalog.put_table(uncounted(table, context))


def _publish_table(
    target: ToTable,
    staged: Sequence[StagedPartition],
    gathered: Gathered | None,
    context: Context,
    commit: Commit,
) -> None:
    # An earlier branch of a multi-insert may have changed its statistics.
    table = context.catalog.find_table(
        target.table.database, target.table.name, temporary=target.table.is_temporary
    )
    assert table
    _note_codec(table.storage, table.properties, context)
    if (key := skipping_property(table)) and any(written.rows for written in staged):
        context.warn(
            f"{table.name} has {key}, and as in Hive a write adds no such lines. So each new file loses "
            "rows when it is read. Write into a table without that property."
        )
    if not table.partition_columns:
        [table] = _filled([table], staged, target, gathered, context, commit)
        context.catalog.put_table(table)
        return
    if not staged and context.settings.flag("hive.error.on.empty.partition"):
        cure = "To turn off this error, set hive.error.on.empty.partition=false."
        raise ExecutionError("MoveTask", f"This query creates no partitions. {cure}")
    if not target.overwrite:
        _warn_of_mixed_formats(table, staged, context)
    partitions = [partition_to_fill(table, written.values, True, context) for written in staged]
    context.catalog.put_partitions(table, _filled(partitions, staged, target, gathered, context, commit))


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
    gathered: Gathered | None,
    context: Context,
    commit: Commit,
) -> list[Stored]:
    replaces = target.overwrite or target.creates
    pairs = list(zip(places, staged, strict=True))
    recounts = [Recount(target.table, place, replaces, context) for place in places]
    folders = [folder_to_fill(target.table, place, replaces, context) for place in places]
    place_files(list(zip(folders, map(_staged_files, staged), strict=True)), replaces, commit)
    return [recount.after(*pair, gathered) for recount, pair in zip(recounts, pairs, strict=True)]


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
