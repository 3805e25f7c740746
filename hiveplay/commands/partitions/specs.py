"""PARTITION clauses in DDL: checking them, and finding or making the partitions that they name."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from typing import TypeAlias

from hiveplay.catalog import names
from hiveplay.catalog.model import Location, Partition, Table
from hiveplay.commands.context import Context
from hiveplay.commands.lookup import now, touched
from hiveplay.datatypes.types import DATE, STRING, TIMESTAMP, Field
from hiveplay.errors import HiveError, SemanticError
from hiveplay.java.to_string import java_map
from hiveplay.syntax.statements import PartitionSpec
from hiveplay.syntax.tree import Expression, Literal

#: The columns of a clause in the order written, each with its value as text, or None if it has none.
Spec: TypeAlias = dict[str, str | None]

_RESERVED_SUBSTRINGS = (
    "__HIVE_DEFAULT_ZOOKEEPER_PARTITION__",
    "_INTERMEDIATE_ORIGINAL",
    "_INTERMEDIATE_ARCHIVED",
    "_INTERMEDIATE_EXTRACTED",
)
#: Any but those of an escape such as `%2F`.
_LETTER = re.compile(r"(?<!%)(?<!%.)[^\W\d_]")


class SpecError(HiveError):
    def __init__(self, table: Table, problem: str) -> None:
        columns = ", ".join([column.name for column in table.partition_columns])
        super().__init__(
            f"ValidationFailureSemanticException {table.qualified_name}{problem}",
            hint=f"{table.name} is partitioned by {columns}." if columns else None,
        )


def literal_of(value: Expression) -> Literal:
    if not isinstance(value, Literal):
        raise SemanticError("Invalid partition spec specified", 10214, span=value.span)
    return value


def unchecked_spec(clause: PartitionSpec) -> Spec:
    """Return the values as they were written."""
    spec: Spec = {}
    for item in clause:
        spec[item.name.name] = None
        if item.value:
            spec[item.name.name] = _as_written(literal_of(item.value))
    return spec


def _as_written(literal: Literal) -> str:
    if literal.type in (STRING, DATE, TIMESTAMP):
        return names.partition_value(literal.value, literal.type, Field("", STRING))
    return literal.span.text


def check_columns(table: Table, spec: Spec, *, full: bool) -> None:
    columns = [column.name for column in table.partition_columns]
    if not columns:
        raise SpecError(table, f" table is not partitioned but partition spec exists: {java_map(spec)}")
    if not set(spec) <= set(columns):
        raise SpecError(table, f": Partition spec {java_map(spec)} contains non-partition columns")
    if full and len(spec) != len(columns):
        problem = f"doesn't contain all ({len(columns)}) partition columns"
        raise SpecError(table, f": partition spec {java_map(spec)} {problem}")


def check_full(table: Table, spec: Spec) -> None:
    """Hive finds this fault while it looks the partition up, and so reports it under another class."""
    try:
        check_columns(table, spec, full=True)
    except SpecError as error:
        raise SemanticError(error.message.partition(" ")[2], hint=error.hint) from None


def checked_spec(table: Table, clause: PartitionSpec, *, full: bool = False) -> Spec:
    """Check a clause's columns, and spell its values as their types do."""
    spec = unchecked_spec(clause)
    if clause:
        check_columns(table, spec, full=full)
    columns = {column.name: column for column in table.partition_columns}
    for item in clause:
        if item.value:
            spec[item.name.name] = _text(literal_of(item.value), columns[item.name.name])
    return spec


def _text(literal: Literal, column: Field) -> str:
    try:
        return names.partition_value(literal.value, literal.type, column)
    except HiveError as error:
        error.span = literal.span
        raise


def check_unreserved(spec: Spec, context: Context) -> None:
    reserved = [context.settings.get("hive.exec.default.partition.name") or "", *_RESERVED_SUBSTRINGS]
    for value in spec.values():
        for substring in reserved:
            if value and substring and substring in value:
                detail = f"(User value: {value} Reserved substring: {substring})"
                raise SemanticError(f"Partition value contains a reserved substring {detail}", 10111)


def full_values(table: Table, spec: Spec) -> tuple[str, ...] | None:
    """Return a value for each partition column, unless one has none."""
    values = tuple([spec.get(column.name) or "" for column in table.partition_columns])
    return values if values and all(values) else None


def find_partition(table: Table, spec: Spec, context: Context) -> Partition | None:
    values = full_values(table, spec)
    return context.catalog.find_partition(table, values) if values else None


def matching_partitions(table: Table, spec: Spec, context: Context) -> list[Partition]:
    """Return the partitions that have the spec's values. A column without one matches all."""
    if values := full_values(table, spec):
        partition = context.catalog.find_partition(table, values)
        return [partition] if partition else []
    wanted = [
        (i, spec[column.name]) for i, column in enumerate(table.partition_columns) if spec.get(column.name)
    ]
    partitions = context.catalog.partitions(table)
    return [partition for partition in partitions if all(partition.values[i] == value for i, value in wanted)]


def not_found(spec: Spec) -> SemanticError:
    return SemanticError(f"Partition not found {java_map(spec)}", 10006)


def check_target(table: Table, spec: Spec, clause: PartitionSpec) -> None:
    """Check the clause of a LOAD or an ANALYZE. Its errors point at its start and quote its end."""
    values = [spec.get(column.name) for column in table.partition_columns]
    if None not in spec.values():
        problem, code = (None, 0) if all(values) else ("Partition not found", 10006)
    elif None in values[: len(values) - list(spec.values()).count(None)] and any(values):
        problem, code = "Dynamic partition cannot be the parent of a static partition", 10094
    else:
        problem = None
    if problem:
        first, last = clause[0].name.span, (clause[-1].value or clause[-1].name).span
        raise SemanticError(f"Line {first.position} {problem} '{last.text}'", code, span=first)


def new_partition(
    table: Table, values: Sequence[str], context: Context, location: Location | None = None
) -> Partition:
    """Return a partition laid out as its table is now. It is not yet in the catalog."""
    location = location or default_location(table, values, context)
    return touched(Partition(tuple(values), table.columns, table.storage, {}, location, table.buckets, now()))


def default_location(table: Table, values: Sequence[str], context: Context) -> Location | None:
    if table.location is None:
        return None
    location = table.location
    for name in names.partition_name(table, values).split("/"):
        location = location.child(_portable(name, context.warehouse.paths.path(location)))
    return location


def _portable(name: str, parent: os.PathLike[str]) -> str:
    """Escape more of a folder's name than Hive does, where this machine's file system needs it."""
    if os.name == "nt":
        name = names.escape(name, re.compile(r"[<>|]|[ .]$"))
    # Where letter case does not count, `k=a` would otherwise share the folder of `k=A`.
    column, _, value = name.partition("=")
    twin = f"{column}={value.swapcase()}"
    is_case_blind = twin != name and all(os.path.exists(os.path.join(parent, n)) for n in (name, twin))
    if is_case_blind and name not in os.listdir(parent):
        return f"{column}={names.escape(value, _LETTER)}"
    return name
