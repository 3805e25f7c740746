"""MSCK: compares a table's partitions with its folders, and repairs the catalog."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from urllib.parse import unquote

from hiveplay.catalog import names
from hiveplay.catalog.commit import Commit
from hiveplay.catalog.model import Location, Table
from hiveplay.commands.context import Context
from hiveplay.commands.dispatch import handles
from hiveplay.commands.lookup import DdlError, folder_of, require_table
from hiveplay.commands.partitions.alter_partitions import add_partition
from hiveplay.commands.result import Result, ResultKind
from hiveplay.datatypes.types import Field
from hiveplay.errors import SemanticError
from hiveplay.syntax.statements import Msck


@handles(Msck)
def msck(statement: Msck, context: Context) -> Result:
    if statement.table is None:
        raise SemanticError("empty table creation??", hint="Write MSCK REPAIR TABLE and the table's name.")
    with context.warehouse.commit() as commit:
        table = require_table(statement.table, context)
        lines = _check(table, statement, context, commit) if table.location else []
    return Result.of_lines(lines, ResultKind.TEXT, "report") if lines else Result()


def _check(table: Table, statement: Msck, context: Context, commit: Commit) -> list[str]:
    assert table.location
    context.warehouse.require_data()
    if not folder_of(table, context).exists():
        return [f"Tables missing on filesystem:\t{table.name}"]
    known = context.catalog.partitions(table)
    known_values = {partition.values for partition in known}
    known_folders = {folder_of(partition, context) for partition in known}
    found = {
        values: location
        for values, location in _folders(table.location, table.partition_columns, (), context)
        if values
        and values not in known_values
        and context.warehouse.paths.path(location) not in known_folders
    }
    missing = [partition for partition in known if not folder_of(partition, context).exists()]

    def shown(values: Sequence[str]) -> str:
        return f"{table.name}:{names.partition_name(table, values)}"

    lines = []
    if found:
        _warn_of_url_encoding(found.values(), context)
        lines.append("\t".join(["Partitions not in metastore:", *[shown(values) for values in found]]))
    if missing:
        lines.append(
            "\t".join(["Partitions missing from filesystem:", *[shown(part.values) for part in missing]])
        )
    if statement.repair and statement.action != "DROP":
        added = [
            add_partition(table, values, location, context, commit) for values, location in found.items()
        ]
        context.catalog.put_partitions(table, added)
        lines += [f"Repair: Added partition to metastore {shown(values)}" for values in found]
    if statement.repair and statement.action != "ADD":
        context.catalog.remove_partitions(table, missing)
        lines += [
            f"Repair: Dropped partition from metastore {table.database}.{shown(part.values)}"
            for part in missing
        ]
    return lines


def _folders(
    location: Location, columns: Sequence[Field], values: tuple[str, ...], context: Context
) -> Iterator[tuple[tuple[str, ...], Location]]:
    """Yield the values and the place of each partition folder at or below `location`."""
    if not columns:
        yield values, location
        return
    folder = context.warehouse.paths.path(location)
    entries = sorted(path for path in folder.iterdir() if not names.is_hidden(path.name))
    if values and not entries:
        _refuse_or_skip(f"MSCK is missing partition columns under {folder}", context)
    for path in entries:
        key, _, value = path.name.partition("=")
        if not path.is_dir():
            _refuse_or_skip(f"MSCK finds a file rather than a directory when it searches for {path}", context)
        elif not value or "=" in value:
            _refuse_or_skip(f"Invalid partition name {path}", context)
        elif names.unescape(key).lower() != columns[0].name:
            _refuse_or_skip(f"Unexpected partition key {key} found at {path}", context)
        else:
            yield from _folders(
                location.child(path.name), columns[1:], (*values, names.unescape(value)), context
            )


def _warn_of_url_encoding(locations: Iterable[Location], context: Context) -> None:
    """Hive escapes only ASCII characters, so it takes each escaped byte of any other for a character."""
    folders = (name for location in locations for name in location.path.split("/") if "=" in name)
    if folder := next((name for name in folders if re.search("%[C-Fc-f].%[89ABab].", name)), None):
        context.warn(
            f"The folder {folder} is percent-encoded, as pandas and DuckDB write it. Hive reads it as "
            f"{names.unescape(folder)!r}, not as {unquote(folder)!r}. Rename it, or use .import."
        )


def _refuse_or_skip(problem: str, context: Context) -> None:
    """Hive's own error gives no reason, so the hint does."""
    if context.settings.get("hive.msck.path.validation") == "throw":
        raise DdlError("", hint=f"{problem}. SET hive.msck.path.validation=skip passes over it.")
