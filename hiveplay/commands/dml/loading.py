"""LOAD DATA: moves or copies files into a table unread, or inserts their rows where they need sorting out."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from hiveplay.catalog import statistics
from hiveplay.catalog import storage as storages
from hiveplay.catalog.commit import Commit
from hiveplay.catalog.model import Location, Table, TableKind
from hiveplay.catalog.names import is_hidden
from hiveplay.catalog.paths import scheme_of
from hiveplay.catalog.warehouse import data_files
from hiveplay.commands.context import Context
from hiveplay.commands.dispatch import handles
from hiveplay.commands.dml.publishing import folder_to_fill, partition_to_fill, place_files, recounted
from hiveplay.commands.lookup import (
    Stored,
    locate,
    require_source_table,
)
from hiveplay.commands.partitions import specs
from hiveplay.commands.result import Result
from hiveplay.errors import SemanticError
from hiveplay.formats.model import FileStatistics
from hiveplay.formats.sniffing import signatures
from hiveplay.syntax.quoting import quoted
from hiveplay.syntax.statements import Load
from hiveplay.syntax.tree import InsertTable

#: The formats that Hive checks a loaded file against.
_KINDS = {
    storages.ORC_INPUT: signatures.ORC,
    storages.SEQUENCE_INPUT: signatures.SEQUENCE_FILE,
    storages.RCFILE_INPUT: signatures.RCFILE,
}


@handles(Load)
def load(statement: Load, context: Context) -> Result:
    with context.warehouse.writing():
        table, spec = load_target(statement, context)
        values = specs.full_values(table, spec)
        location = _source_location(statement, context)
        sources = _sources(statement, location, context)
        if _needs_insert(table, values, sources, context):
            _insert(statement, table, spec, sources, context)
            return Result()
        partition = context.catalog.find_partition(table, values) if values else None
        if table.kind is TableKind.MANAGED and context.settings.flag("hive.fileformat.check"):
            _check_format((partition or table).storage.input_format, sources)
        with context.warehouse.commit() as commit:
            # On the cluster any file moves. On this machine the user's own stay where they are.
            is_movable = context.warehouse.paths.owns if location.written else commit.wrote
            moves = not statement.local and all(map(is_movable, sources))
            if not statement.local and not moves:
                context.note("Hive would move these files. hiveplay did not write them, so they were copied.")
            load_files(
                table, sources, context, commit, values=values, overwrite=statement.overwrite, move=moves
            )
    return Result()


def load_files(
    table: Table,
    sources: Sequence[Path],
    context: Context,
    commit: Commit,
    *,
    values: Sequence[str] | None = None,
    overwrite: bool = False,
    move: bool = False,
    contents: FileStatistics | None = None,
) -> None:
    """Put files into a table, or into its partition with these `values`.

    `contents` counts all the rows that it has afterwards, if that is known.
    """
    # They are taken first, because they may lie in the very folder that is overwritten.
    held = commit.hold(sources) if move else [commit.hold_copy(source) for source in sources]
    files = [(source.name, file) for source, file in zip(sources, held, strict=True)]

    def filled(stored: Stored) -> Stored:
        place_files([(folder_to_fill(table, stored, overwrite, context), files)], overwrite, commit)
        if contents is None:
            return recounted(stored, statistics.doubted(stored.properties), context)
        properties = statistics.with_rows(
            statistics.doubted(stored.properties), contents.rows, contents.raw_data_size
        )
        return statistics.counted(
            table, recounted(stored, properties, context), context.warehouse.files(stored)
        )

    if values:
        context.catalog.put_partitions(table, [filled(partition_to_fill(table, values, overwrite, context))])
    else:
        context.catalog.put_table(filled(table))


def load_target(statement: Load, context: Context) -> tuple[Table, specs.Spec]:
    table = require_source_table(statement.table, context)
    spec = specs.checked_spec(table, statement.partition)
    if spec:
        specs.check_target(table, spec, statement.partition)
    is_strict = (context.settings.get("hive.exec.dynamic.partition.mode") or "").lower() == "strict"
    if spec and is_strict and not any(spec.values()):
        raise SemanticError(
            "Dynamic partition strict mode requires at least one static partition column. "
            "To turn this off set hive.exec.dynamic.partition.mode=nonstrict",
            10096,
        )
    if table.view_text is not None:
        raise SemanticError("A view cannot be used as target table for LOAD or INSERT", 10090)
    if table.skew and table.skew.as_directories:
        raise SemanticError("A stored-as-directories table cannot be used as target for LOAD", 10195)
    return table, spec


def _source_location(statement: Load, context: Context) -> Location:
    span = statement.path_span
    if statement.local and scheme_of(statement.path) not in (None, "file"):
        problem = 'Source file system should be "file" if "local" is specified'
        raise SemanticError(f"Line {span.position} Path is not legal '{span.text}': {problem}", span=span)
    return locate(statement.path, context, local=statement.local)


def _sources(statement: Load, location: Location, context: Context) -> list[Path]:
    span, paths = statement.path_span, context.warehouse.paths
    try:
        return context.warehouse.sources(paths.path(location))
    except FileNotFoundError:
        raise SemanticError(
            f"Line {span.position} Invalid path '{span.text}': "
            f"No files matching path {paths.display(location)}",
            span=span,
            hint=_missing_hint(statement, location),
        ) from None


def _missing_hint(statement: Load, location: Location) -> str | None:
    if is_hidden(Path(statement.path).name):
        return "Hive passes over files whose names start with _ or a dot."
    if location.written:
        return "Put the file there with `dfs -put`, or name one on this machine with LOAD DATA LOCAL."
    return None


def _check_format(input_format: str, sources: Sequence[Path]) -> None:
    kinds = {signatures.kind_of_file(source) for source in sources if source.is_file()}
    if input_format in _KINDS:
        fits = kinds <= {_KINDS[input_format]}
    else:
        fits = input_format != storages.TEXT_INPUT or not any(kinds == {kind} for kind in _KINDS.values())
    if not fits:
        raise SemanticError(
            "Unable to load data to destination table. Error: The file that you are trying to load does not "
            "match the file format of the destination table.",
            hint="LOAD converts nothing. Load the file into a table of its format, and INSERT from there.",
        )


def _needs_insert(
    table: Table, values: Sequence[str] | None, sources: Sequence[Path], context: Context
) -> bool:
    if (table.partition_columns and not values) or any(source.is_dir() for source in sources):
        return True
    if table.buckets is None:
        return False
    mode = (context.settings.get("hive.mapred.mode") or "").lower()
    if mode == "strict" or (not mode and context.settings.flag("hive.strict.checks.bucketing")):
        return True
    # Without that check, Hive trusts files that are named as one bucket each.
    numbers = [source.name.partition("_")[0] for source in sources]
    buckets = {int(number) for number in numbers if number.isdecimal() and int(number) < table.buckets.count}
    return len(buckets) != len(sources)


def _insert(
    statement: Load, table: Table, spec: specs.Spec, sources: Sequence[Path], context: Context
) -> None:
    """Read the files as a table of the target's shape, and insert its rows."""
    from hiveplay.commands.dml.inserting import insert_from
    from hiveplay.syntax.parser import parse_query

    if statement.overwrite:
        context.warn("Hive 3.1 turns this LOAD into an INSERT INTO, so OVERWRITE removes no rows.")
    storage = table.storage
    if clause := statement.storage:
        storage = replace(storage, input_format=clause.input_format or "", serde=clause.serde or "")
    columns = table.columns + tuple([key for key in table.partition_columns if not spec.get(key.name)])
    source = Table(table.database, f"{table.name}__temp_table_for_load_data__", columns, storage=storage)
    catalog = context.query_catalog()
    files = [
        file
        for path in sources
        for file in catalog.reachable(data_files(path), path.parent if path.is_dir() else path)
    ]

    target = quoted(table.database, table.name)
    query = parse_query(f"INSERT INTO {target} SELECT * FROM {quoted(source.database, source.name)}")
    destination = query.branches[0].destination
    assert isinstance(destination, InsertTable)
    destination.partition = statement.partition
    insert_from(source, files, query, context, {})
