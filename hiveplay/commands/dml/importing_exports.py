"""IMPORT: makes a table of what EXPORT wrote, here or on a cluster, or adds that to a table of its shape."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from hiveplay.catalog import statistics
from hiveplay.catalog.commit import Commit
from hiveplay.catalog.export_metadata import DATA_FOLDER, METADATA_FILE, decode_metadata
from hiveplay.catalog.model import Location, Partition, Table, TableKind
from hiveplay.catalog.names import folder_name, partition_name
from hiveplay.catalog.warehouse import data_files
from hiveplay.commands.context import Context
from hiveplay.commands.ddl.create_table import make_room
from hiveplay.commands.dispatch import changes
from hiveplay.commands.dml.exporting import locate_export
from hiveplay.commands.dml.publishing import place_files, recounted
from hiveplay.commands.lookup import Stored, folder_of, locate, make_folder, now, qualify, touched
from hiveplay.commands.partitions import specs
from hiveplay.datatypes.types import HiveType
from hiveplay.errors import HiveError, SemanticError
from hiveplay.syntax.parser import parse_stored_type
from hiveplay.syntax.statements import Import

#: The table's properties that do not carry over.
_LEFT_BEHIND = (statistics.ACCURATE, "EXTERNAL")


@changes(Import)
def import_table(statement: Import, context: Context, commit: Commit) -> None:
    source = locate_export(statement.path, context)
    exported, partitions = _read(context.warehouse.paths.path(source), context)
    if statement.partition:
        spec, names = specs.unchecked_spec(statement.partition), [c.name for c in exported.partition_columns]
        partitions = [part for part in partitions if dict(zip(names, part.values, strict=True)) == spec]
        if not partitions:
            raise SemanticError(
                "Partition not found  - Specified partition not found in import directory", 10006
            )
    database, name = (
        qualify(statement.table, context) if statement.table else (context.database, exported.name)
    )
    exported = replace(exported, database=database, name=name)
    location = None if statement.location is None else locate(statement.location, context)
    # IMPORT EXTERNAL without a LOCATION copies nothing.
    is_in_place = statement.external and location is None
    table = context.catalog.find_table(database, name)
    if table and not table.is_sample:
        _check_fit(table, exported, statement.external, location)
    else:
        in_place = source.child(DATA_FOLDER) if is_in_place and not exported.partition_columns else None
        table = _create(exported, statement.external, location or in_place, context, commit)
    if table.partition_columns:
        home = source if is_in_place else location
        partitions = [_new_partition(table, part, home, context) for part in partitions]
        origins = [source.child(partition_name(table, part.values)) for part in partitions]
        context.catalog.put_partitions(table, _filled(partitions, origins, context, commit))
    elif table.location:
        context.catalog.put_table(*_filled([table], [source.child(DATA_FOLDER)], context, commit))


def _read(folder: Path, context: Context) -> tuple[Table, list[Partition]]:
    def parse_type(text: str) -> HiveType:
        try:
            return parse_stored_type(text)
        except HiveError:
            raise ValueError(f"{text!r:.80} is no type") from None

    file = folder / METADATA_FILE
    if not file.is_file():
        # An earlier statement of the script may be the one that exports it.
        context.warehouse.require_data()
        raise SemanticError("Invalid path", 10027, hint=f"There is no {file}. EXPORT writes one.")
    try:
        return decode_metadata(file.read_bytes(), parse_type)
    except ValueError as error:
        raise _failure(f"{file} is not what EXPORT writes: {error}") from None


def _failure(cause: str) -> SemanticError:
    return SemanticError("Import Semantic Analyzer Error", 10324, hint=cause)


def _create(
    exported: Table, is_external: bool, location: Location | None, context: Context, commit: Commit
) -> Table:
    database = context.catalog.find_database(exported.database)
    if database is None:
        raise _failure(f"There is no database {exported.database}.")
    properties = {key: value for key, value in exported.properties.items() if key not in _LEFT_BEHIND}
    table = replace(exported, properties=properties, owner=context.user, created=now())
    if table.kind is not TableKind.VIEW:
        kind = TableKind.EXTERNAL if is_external or table.kind is TableKind.EXTERNAL else TableKind.MANAGED
        if kind is TableKind.EXTERNAL:
            kept = {key: value for key, value in properties.items() if not key.startswith("transactional")}
            properties = kept | {"EXTERNAL": "TRUE"}
        location = location or database.location.child(folder_name(table.name))
        table = replace(
            table, kind=kind, properties=properties, location=location, view_text=None, expanded_text=None
        )
    make_room(table, context, commit)
    if table.location:
        make_folder(table.location, context, commit)
    context.catalog.put_table(table := touched(table))
    return table


def _check_fit(table: Table, exported: Table, is_external: bool, location: Location | None) -> None:
    def shape(of: Table) -> dict[str, object]:
        storage, buckets = of.storage, of.buckets
        return {
            "Column Schema does": [(column.name, column.type) for column in of.columns],
            "Partition Schema does": [(column.name, column.type) for column in of.partition_columns],
            "Table inputformat/outputformats do": (storage.input_format, storage.output_format),
            "Table Serde class does": storage.serde,
            "Table Serde format does": storage.serde_properties.get("serialization.format", "1"),
            "Table bucketing spec does": buckets and buckets.columns,
            "Table sorting spec does": buckets and buckets.sorted_by,
        }

    if table.view_text is not None:
        raise SemanticError("A view cannot be used as target table for LOAD or INSERT", 10090)
    problems = [f"{part} not match" for part, value in shape(table).items() if value != shape(exported)[part]]
    if location and not table.partition_columns and table.location and table.location.path != location.path:
        problems.insert(0, "Location does not match")
    if is_external and not (table.partition_columns and table.kind is TableKind.EXTERNAL):
        problems.insert(0, "External table cannot overwrite existing table. Drop existing table first.")
    if problems:
        raise SemanticError(
            f"The existing table is not compatible with the import spec.   {problems[0]}", 10120
        )


def _new_partition(table: Table, exported: Partition, home: Location | None, context: Context) -> Partition:
    if context.catalog.find_partition(table, exported.values):
        pairs = zip(table.partition_columns, exported.values, strict=True)
        spec = ",".join([f"{column.name}={value}" for column, value in pairs])
        raise SemanticError(f"Partition already exists {spec}", 10118)
    usual = specs.default_location(table, exported.values, context)
    location = home.child(partition_name(table, exported.values)) if home and usual else usual
    return replace(exported, location=location, created=now())


def _filled(
    places: Sequence[Stored], origins: Sequence[Location], context: Context, commit: Commit
) -> list[Stored]:
    context.warehouse.require_data()
    folders = []
    for place, origin in zip(places, origins, strict=True):
        if place.location is None or place.location.path == origin.path:
            continue
        if context.warehouse.files(place):
            raise SemanticError("Table exists and contains data files", 10119)
        files = data_files(source := context.warehouse.paths.path(origin))
        if not source.exists() and statistics.figure(place.properties, "totalSize"):
            raise SemanticError("Invalid path", 10027, hint=f"The export lacks its folder {source}.")
        folders.append((folder_of(place, context), [(f.path.name, commit.hold_copy(f.path)) for f in files]))
    place_files(folders, False, commit)
    return [recounted(place, statistics.doubted(place.properties), context) for place in places]
