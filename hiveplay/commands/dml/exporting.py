"""EXPORT TABLE: a folder with the table's definition and a copy of its files, which IMPORT reads."""

from __future__ import annotations

import io
import os
from dataclasses import replace
from pathlib import Path

from hiveplay.catalog.acid import AcidFile, bucket_of
from hiveplay.catalog.commit import Commit
from hiveplay.catalog.export_metadata import DATA_FOLDER, METADATA_FILE, encode_metadata, is_export
from hiveplay.catalog.model import DataFile, Location, Partition, Table
from hiveplay.catalog.names import is_hidden, partition_name
from hiveplay.catalog.paths import scheme_of
from hiveplay.catalog.permissions import narrow, statuses
from hiveplay.commands.context import Context
from hiveplay.commands.dispatch import changes
from hiveplay.commands.dml.publishing import place_files
from hiveplay.commands.lookup import Stored, locate, require_source_table
from hiveplay.commands.partitions import specs
from hiveplay.commands.show.descriptions import as_declared
from hiveplay.errors import ExecutionError, SemanticError
from hiveplay.syntax.statements import Export


def locate_export(path: str, context: Context) -> Location:
    key, scheme = "hive.exim.uri.scheme.whitelist", scheme_of(path)
    if scheme and scheme not in (context.settings.get(key) or "").replace(" ", "").split(","):
        problem = f'Error while performing IO operation : No FileSystem for scheme "{scheme}"'
        raise SemanticError(problem, 10320, hint=f"If the cluster has that file system, add it to {key}.")
    return locate(path, context)


@changes(Export)
def export_table(statement: Export, context: Context, commit: Commit) -> None:
    table, paths = require_source_table(statement.table, context), context.warehouse.paths
    spec = specs.checked_spec(table, statement.partition)
    partitions = specs.matching_partitions(table, spec, context)
    target = paths.path(locate_export(statement.path, context))
    context.warehouse.require_data()
    sources: dict[str, Partition | None] = {partition_name(table, part.values): part for part in partitions}
    if not table.partition_columns:
        sources[DATA_FOLDER] = None
    catalog = context.query_catalog()
    folders = [
        (target / name, [_copy(file, table, part, context, commit) for file in catalog.files(table, part)])
        for name, part in (sources.items() if table.location else ())
    ]
    metadata = encode_metadata(
        _as_declared(table),
        [_as_declared(partition) for partition in partitions],
        lambda stored: paths.display(stored.location) if stored.location else None,
    )
    folders.append((target, [(METADATA_FILE, commit.hold_stream(io.BytesIO(metadata)))]))
    _make_way(target, commit)
    place_files(folders, False, commit, export=True)


def _as_declared(stored: Stored) -> Stored:
    return replace(stored, columns=tuple([replace(c, type=as_declared(c.type)) for c in stored.columns]))


def _make_way(target: Path, commit: Commit) -> None:
    """An export may be run again, but replaces nothing else."""
    problem = None
    if is_export(target):
        commit.clear([target], task="ExportTask", export=True)
    elif target.is_file():
        problem = "Target is not a directory"
    elif target.exists() and not all(map(is_hidden, os.listdir(target))):
        problem = "Target is not an empty directory"
    if not problem and (target / METADATA_FILE).exists():
        problem = f"Target has a {METADATA_FILE} that hiveplay did not write"
    if problem:
        raise ExecutionError("ExportTask", f"{problem} : {target}", hint="Name a new folder.")


def _copy(
    file: DataFile, table: Table, partition: Partition | None, context: Context, commit: Commit
) -> tuple[str, Path]:
    """As in Hive, a full ACID table's export holds its present rows in plain files."""
    if not (isinstance(file, AcidFile) and file.is_layered):
        return file.path.name, commit.hold_copy(file.path)

    from hiveplay.executor.row_changes import copy_live_rows
    from hiveplay.formats.model import Layout

    held = commit.hold_stream(io.BytesIO())
    copy_live_rows(file, Layout.of(table, partition, context.settings.get), held)
    narrow(held, statuses([file.path]))
    return f"{bucket_of(file.path):06}_0", held
