"""`.import`: make a table of the rows of files, or add them to a table.

The rows are copied into Parquet, which holds any text. So the table is the same however a file was saved.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, groupby
from operator import itemgetter
from pathlib import Path

from hiveplay.catalog.model import DEFAULT_PARTITION, Table, TableKind
from hiveplay.commands.context import Context
from hiveplay.commands.ddl.create_table import create_table, define_table
from hiveplay.commands.dml.inserting import insert_rows, write_file
from hiveplay.commands.dml.loading import load_files
from hiveplay.commands.dml.written_statistics import skipping_property
from hiveplay.commands.lookup import find_table, qualify, require_database
from hiveplay.commands.result import Result
from hiveplay.datatypes.types import STRING, ArrayType, Field, HiveType, MapType, StructType
from hiveplay.errors import DataError, HiveError
from hiveplay.explain.wording import counted
from hiveplay.formats.model import FileStatistics
from hiveplay.formats.sniffing.existing_table import conform
from hiveplay.formats.sniffing.model import Discovered, Options, Unreadable, Warn
from hiveplay.formats.sniffing.new_table import discover
from hiveplay.formats.sniffing.sources import Remarks, Source, find_sources
from hiveplay.syntax.parser import parse_statement
from hiveplay.syntax.quoting import quoted_if_needed
from hiveplay.syntax.statements import CreateTable

_TABLE_NAME = re.compile(r"(\w+\.)?\w+", re.ASCII)
_ANY_PARTITIONS = {
    "hive.exec.max.dynamic.partitions": "2147483647",
    "hive.exec.max.dynamic.partitions.pernode": "2147483647",
}


class ImportFailed(HiveError):
    exit_code = 1

    def __init__(self, path: str, cause: str, hint: str | None = None) -> None:
        super().__init__(f"Cannot import {path}: {cause}", hint=hint)


def import_file(path: str, table: str | None, context: Context, options: Options | None = None) -> Result:
    """Add to `table` if it exists. Otherwise return the DDL of a new one, named after the file by default."""
    paths, name, options = context.warehouse.paths, _table_name(path, table), options or Options()
    pattern = paths.path(paths.on_machine(path))

    def warn(message: str) -> None:
        context.warn(f"{path}: {message}")

    with context.warehouse.writing() as staging, _explained(path, pattern):
        sources = find_sources(pattern, paths.matches(pattern), warn)
        if not (existing := _existing(name, context)):
            with discover(sources, options, warn) as found:
                return _create(found, name, staging, context)
        if not table:
            cure = f"To add rows to it, name it: .import FILE {name}"
            raise Unreadable(f"the table {name} exists already", cure)
        _append(sources, existing, options, warn, context)
    return Result()


def import_frame(frame: object, table: str, context: Context) -> Result:
    """Make a table of a pandas, Polars or Arrow table."""
    from hiveplay.formats.sniffing.frames import discover_frame

    label = "the data frame"
    with context.warehouse.writing() as staging, _explained(label, Path(label)):
        if not _TABLE_NAME.fullmatch(table):
            raise Unreadable(f"{table!r} cannot be a table's name", "Use ASCII letters, digits and _.")
        if _existing(name := table.lower(), context):
            raise Unreadable(f"the table {name} exists already", "Drop it, or choose another name.")
        return _create(discover_frame(frame, context.warn), name, staging, context)


@contextmanager
def _explained(label: str, path: Path) -> Iterator[None]:
    try:
        yield
    except Unreadable as error:
        raise ImportFailed(label, str(error), error.cure) from None
    except DataError as error:
        raise ImportFailed(label, error.detail.removeprefix(f"Cannot read {path}: "), error.hint) from None


def _existing(name: str, context: Context) -> Table | None:
    statement = parse_statement("\n".join(_ddl(name, [Field("c", STRING)])))
    assert isinstance(statement, CreateTable)
    require_database(qualify(statement.table, context)[0], context)
    table = find_table(statement.table, context)
    return None if table and table.is_sample else table


def _create(found: Discovered, name: str, staging: Path | None, context: Context) -> Result:
    ddl = _ddl(name, found.columns, found.partition_keys)
    statement = parse_statement("\n".join(ddl))
    assert isinstance(statement, CreateTable)
    defined = define_table(statement, context)
    assert defined
    files: dict[tuple[str, ...], tuple[Path, FileStatistics]] = {}
    for values, group in groupby(sorted(found.files, key=itemgetter(0)), itemgetter(0)) if staging else ():
        assert staging
        file = staging / str(len(files)) / "000000_0"
        files[values] = file, write_file(chain.from_iterable(batches for _, batches in group), file, defined)
    with context.warehouse.commit() as commit:
        created = create_table(statement, context, commit)
        assert created
        for values, (file, contents) in files.items():
            named = [value or DEFAULT_PARTITION for value in values]
            load_files(created, [file], context, commit, values=named, move=True, contents=contents)
    _note_rows(sum(contents.rows for _, contents in files.values()), name, context)
    return Result.of_lines([*ddl[:-1], f"{ddl[-1]};"], name="createtab_stmt")


def _append(sources: Sequence[Source], table: Table, options: Options, warn: Warn, context: Context) -> None:
    if table.kind in (TableKind.VIEW, TableKind.MATERIALIZED_VIEW):
        raise Unreadable(f"{table.name} is a view")
    if key := skipping_property(table):
        cure = "Use LOAD DATA LOCAL for a file that has those lines, or else remove the property."
        raise Unreadable(f"{table.name} has {key}, so it would skip some of the rows", cure)
    remarks = Remarks(warn)
    parts = (conform(source, table, options, remarks.about(source)) for source in sources)
    _note_rows(insert_rows(table, parts, context, _ANY_PARTITIONS), table.name, context)


def _note_rows(rows: int, name: str, context: Context) -> None:
    context.note(f"Imported {counted(rows)} into {name}.")


def _table_name(path: str, table: str | None) -> str:
    words = (
        re.findall(r"\w+", part.partition(".")[0]) for part in reversed(Path(path).parts) if "=" not in part
    )
    name = table or "_".join(next(filter(None, words), [])).rstrip("_")
    if not _TABLE_NAME.fullmatch(name):
        cure = "Name one of ASCII letters, digits and underscores: .import FILE TABLE"
        raise ImportFailed(path, f"{name!r} cannot be a table's name", cure)
    return name.lower()


def _ddl(name: str, columns: Sequence[Field], keys: Sequence[str] = ()) -> list[str]:
    lines = [f"  {quoted_if_needed(column.name)} {_written(column.type)}," for column in columns]
    table = ".".join([quoted_if_needed(part) for part in name.split(".")])
    partitioning = f" PARTITIONED BY ({', '.join([f'{quoted_if_needed(key)} STRING' for key in keys])})"
    end = f"){partitioning if keys else ''} STORED AS PARQUET"
    return [f"CREATE TABLE {table} (", *lines[:-1], lines[-1].removesuffix(","), end]


def _written(type: HiveType) -> str:
    match type:
        case ArrayType():
            return f"ARRAY<{_written(type.element)}>"
        case MapType():
            return f"MAP<{_written(type.key)}, {_written(type.value)}>"
        case StructType():
            fields = [f"{quoted_if_needed(field.name)}: {_written(field.type)}" for field in type.fields]
            return f"STRUCT<{', '.join(fields)}>"
    return str(type).upper()
