"""`.import`: make a table of the rows of a file, or of a data frame.

The rows are copied into Parquet, which holds any text. So the table is the same however the file was saved.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path

from hiveplay.catalog.model import Table
from hiveplay.commands.context import Context
from hiveplay.commands.ddl.create_table import create_table, define_table
from hiveplay.commands.dml.loading import load_files
from hiveplay.commands.lookup import find_table
from hiveplay.commands.result import Result
from hiveplay.datatypes.types import ArrayType, Field, HiveType, MapType, StructType
from hiveplay.errors import DataError, HiveError
from hiveplay.formats.model import Layout
from hiveplay.formats.reading import reading_errors
from hiveplay.formats.sniffing.files import discover
from hiveplay.formats.sniffing.model import Discovered, Unreadable
from hiveplay.formats.writing import open_writer
from hiveplay.syntax.parser import parse_statement
from hiveplay.syntax.quoting import quoted_if_needed
from hiveplay.syntax.statements import CreateTable

_TABLE_NAME = re.compile(r"(\w+\.)?\w+", re.ASCII)


class ImportFailed(HiveError):
    exit_code = 1

    def __init__(self, path: str, cause: str, hint: str | None = None) -> None:
        super().__init__(f"Cannot import {path}: {cause}", hint=hint)


def import_file(path: str, table: str | None, context: Context) -> Result:
    """Return the DDL of the new table, which is named after the file unless `table` is given."""
    source = context.warehouse.paths.path(context.warehouse.paths.on_machine(path))
    found = discover(source, lambda message: context.warn(f"{path}: {message}"))
    return _import(found, source, path, _table_name(path, table), ".import FILE TABLE", context)


def import_frame(frame: object, table: str, context: Context) -> Result:
    """The same for a pandas, Polars or Arrow table."""
    from hiveplay.formats.sniffing.frames import discover_frame

    label, usage = "the data frame", "create_table(NAME, frame)"
    if not _TABLE_NAME.fullmatch(table):
        raise ImportFailed(label, f"{table!r} cannot be a table's name", "Use ASCII letters, digits and _.")
    return _import(discover_frame(frame, context.warn), Path(label), label, table.lower(), usage, context)


def _import(
    discovery: AbstractContextManager[Discovered],
    source: Path,
    path: str,
    name: str,
    usage: str,
    context: Context,
) -> Result:
    with context.warehouse.writing() as staging, ExitStack() as stack:
        try:
            with reading_errors(source):
                found = stack.enter_context(discovery)
            ddl = _ddl(name, found.columns)
            statement = parse_statement("\n".join(ddl))
            assert isinstance(statement, CreateTable)
            existing = find_table(statement.table, context)
            if existing and not existing.is_sample:
                raise Unreadable(f"the table {name} exists already", f"Drop it, or name another: {usage}")
            defined = define_table(statement, context)
            assert defined
            files = [staging / "000000_0"] if staging else []
            rows = sum(_copy_rows(found, source, file, defined) for file in files)
        except Unreadable as error:
            raise ImportFailed(path, str(error), error.cure) from None
        except DataError as error:
            raise ImportFailed(
                path, error.detail.removeprefix(f"Cannot read {source}: "), error.hint
            ) from None
        with context.warehouse.commit() as commit:
            created = create_table(statement, context, commit)
            assert created
            load_files(created, files, context, commit, move=True)
    context.note(f"Imported {rows:,} row{'s' * (rows != 1)} into {name}.")
    return Result.of_lines([*ddl[:-1], f"{ddl[-1]};"], name="createtab_stmt")


def _copy_rows(found: Discovered, source: Path, target: Path, table: Table) -> int:
    target.parent.mkdir(parents=True, exist_ok=True)
    writer = open_writer(target, Layout.of(table))
    with reading_errors(source):
        for columns in found.batches:
            writer.write(columns)
    return writer.close().rows


def _table_name(path: str, table: str | None) -> str:
    name = table or "_".join(re.findall(r"\w+", Path(path).name.partition(".")[0]))
    if not _TABLE_NAME.fullmatch(name):
        cure = "Name one of ASCII letters, digits and underscores: .import FILE TABLE"
        raise ImportFailed(path, f"{name!r} cannot be a table's name", cure)
    return name.lower()


def _ddl(name: str, columns: Sequence[Field]) -> list[str]:
    lines = [f"  {quoted_if_needed(column.name)} {_written(column.type)}," for column in columns]
    table = ".".join([quoted_if_needed(part) for part in name.split(".")])
    return [f"CREATE TABLE {table} (", *lines[:-1], lines[-1].removesuffix(","), ") STORED AS PARQUET"]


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
