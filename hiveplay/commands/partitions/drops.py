"""ALTER TABLE … DROP PARTITION, whose clauses may compare."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any

from hiveplay.catalog.commit import Commit
from hiveplay.catalog.model import Partition, Table
from hiveplay.catalog.names import partition_name
from hiveplay.commands.context import Context
from hiveplay.commands.ddl.drop_table import owns_files, remove_files
from hiveplay.commands.lookup import (
    folder_of,
)
from hiveplay.commands.partitions import specs
from hiveplay.datatypes.casts import converter
from hiveplay.datatypes.types import STRING
from hiveplay.errors import SemanticError
from hiveplay.syntax import alterations as s

_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "=": operator.eq,
    "==": operator.eq,
    "<>": operator.ne,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def drop_partitions(table: Table, change: s.DropPartitions, context: Context, commit: Commit) -> None:
    is_lenient = change.if_exists or context.settings.flag("hive.exec.drop.ignorenonexistent")
    filters = [
        [_test(table, comparison, context) for comparison in comparisons] for comparisons in change.filters
    ]
    known = context.catalog.partitions(table)
    dropped: dict[tuple[str, ...], Partition] = {}
    for comparisons, tests in zip(change.filters, filters, strict=True):
        found = [partition for partition in known if all(test(partition) for test in tests)]
        if not found and not is_lenient:
            raise SemanticError(f"Partition not found {_condition(table, comparisons)}", 10006)
        if not found and not change.if_exists:
            context.note(f"No partition meets {_condition(table, comparisons)}, so none is dropped.")
        dropped |= {partition.values: partition for partition in found}
    if owns_files(table):
        remove_files(list(dropped.values()), context, commit)
        remove_empty_parents(table, list(dropped.values()), context, commit)
    context.catalog.remove_partitions(table, dropped.values())
    for values in dropped:
        context.note(f"Dropped the partition {partition_name(table, values)}")


def _test(table: Table, comparison: s.PartitionComparison, context: Context) -> Callable[[Partition], bool]:
    """Return a test of a partition, which compares as its column's type does."""
    names = [column.name for column in table.partition_columns]
    if comparison.name.name not in names:
        raise SemanticError(f"Column {comparison.name.name} not found", span=comparison.name.span)
    index, compare = names.index(comparison.name.name), _COMPARISONS[comparison.operator]
    literal, column_type = specs.literal_of(comparison.value), table.partition_columns[index].type
    default = context.settings.get("hive.exec.default.partition.name")
    if literal.value == default:
        if compare not in (operator.eq, operator.ne):
            problem = "in a default partition spec; only '=' and '!=' are allowed."
            raise SemanticError(f"Cannot use {comparison.operator} {problem}")
        return lambda partition: compare(partition.values[index], default)
    wanted, read = converter(literal.type, column_type)(literal.value), converter(STRING, column_type)
    if wanted is None:
        condition = f"({comparison.name.name} {comparison.operator} null)"
        raise SemanticError(
            f"Unexpected unknown partitions for {condition}", hint=f"The value is no {column_type}."
        )

    def test(partition: Partition) -> bool:
        # The default partition's name reads as NULL, except as a string, where Hive too compares it.
        value = read(partition.values[index])
        return value is not None and compare(value, wanted)

    return test


def _condition(table: Table, comparisons: Sequence[s.PartitionComparison]) -> str:
    types = {column.name: column.type for column in table.partition_columns}
    text = ""
    for comparison in comparisons:
        name, value = comparison.name.name, specs.literal_of(comparison.value).value
        constant = f"'{value}'" if types[name].is_text else value
        test = f"({name} {comparison.operator} {constant})"
        text = f"({text} and {test})" if text else test
    return text


def remove_empty_parents(table: Table, gone: Sequence[Partition], context: Context, commit: Commit) -> None:
    """Remove `ds=1` with its last `hr=…`, which MSCK would otherwise stumble over."""
    home = folder_of(table, context)
    parents = {parent for partition in gone for parent in folder_of(partition, context).parents}
    parents = {folder for folder in parents if folder != home and folder.is_relative_to(home)}
    for depth in sorted({len(folder.parts) for folder in parents}, reverse=True):
        level = [folder for folder in parents if len(folder.parts) == depth and folder.is_dir()]
        commit.remove([folder for folder in level if not any(folder.iterdir())])
