"""The PARTITION clause of an insert."""

from __future__ import annotations

from hiveplay.catalog.model import DEFAULT_PARTITION, Table
from hiveplay.catalog.names import partition_value
from hiveplay.datatypes.types import STRING, VOID, Field
from hiveplay.errors import HiveError, SemanticError
from hiveplay.plan.evaluation import constant_value
from hiveplay.planner.binder.block_context import BlockContext
from hiveplay.planner.binder.resolver import Resolver
from hiveplay.planner.binder.scope import Scope
from hiveplay.planner.messages import error_near, error_on, last_leaf
from hiveplay.syntax import tree


def read_partition_spec(block: BlockContext, table: Table, target: tree.InsertTable) -> dict[str, str | None]:
    """Return a value for each of the table's partition columns, or None where it is dynamic."""
    columns = {field.name: field for field in table.partition_columns}
    if not target.partition:
        if not columns:
            return {}
        # Hive takes an insert without the clause as dynamic in every column.
        spec: dict[str, str | None] = dict.fromkeys(columns)
        _check_dynamic(block, spec, target)
        return spec

    given = {
        part.name.name: _value(block, part.value, columns.get(part.name.name, Field("", STRING)))
        if part.value
        else None
        for part in target.partition
    }
    shown = (
        "{" + ", ".join(f"{name}={'null' if value is None else value}" for name, value in given.items()) + "}"
    )
    if not columns:
        message = f"{table.qualified_name} table is not partitioned but partition spec exists: {shown}"
        raise HiveError(f"ValidationFailureSemanticException {message}", span=target.partition[0].name.span)
    if None in given.values():
        _check_dynamic_order(list(columns), given, target)
    if set(given) - set(columns):
        message = f"Partition spec {shown} contains non-partition columns"
        raise HiveError(f"ValidationFailureSemanticException {message}", span=target.partition[0].name.span)
    if set(columns) - set(given) or "" in given.values():
        hint = f"Give every partition column of {table.name} a value: {', '.join(columns)}."
        if None in given.values() and next(iter(columns)) not in given:
            raise _static_below_dynamic(target)
        if None in given.values():
            message = (
                "Partition columns in partition specification are not the same as that defined in the "
                "table schema. The names and orders have to be exactly the same. Partition columns in the "
                f"table schema are: ({', '.join(columns)}), while the partitions specified in the query "
                f"are: ({', '.join(given)})."
            )
            raise SemanticError(message, 10125, hint=hint)
        raise error_on(target.partition[0].name.span, _last(target), 10006, "Partition not found", hint=hint)
    spec = {name: given[name] for name in columns}
    if None in spec.values():
        _check_dynamic(block, spec, target)
    return spec


def _last(target: tree.InsertTable) -> str:
    return last_leaf(target.partition[-1].value or target.partition[-1].name)


def _value(block: BlockContext, node: tree.Expression, column: Field) -> str:
    expression = Resolver(block, Scope()).resolve(node)
    if expression.type == VOID:
        message = f"Cannot add partition column {column.name} of type void as it cannot be converted to type"
        raise SemanticError(f"{message} {column.type}", 10248, span=node.span)
    if not expression.is_constant or (value := constant_value(expression)) is None:
        return block.settings.get("hive.exec.default.partition.name") or DEFAULT_PARTITION
    return partition_value(value, expression.type, column)


def _check_dynamic_order(columns: list[str], given: dict[str, str | None], target: tree.InsertTable) -> None:
    known = [name for name in columns if name in given]
    statics = sum(value is not None for value in given.values())
    if any(given[name] is None for name in known[:statics]):
        raise _static_below_dynamic(target)


def _static_below_dynamic(target: tree.InsertTable) -> SemanticError:
    message = "Dynamic partition cannot be the parent of a static partition"
    return error_on(target.partition[0].name.span, _last(target), 10094, message)


def _check_dynamic(block: BlockContext, spec: dict[str, str | None], target: tree.InsertTable) -> None:
    settings, static = (
        block.settings,
        {name: value for name, value in spec.items() if value is not None},
    )
    if target.if_not_exists:
        shown = ", ".join(f"{name}={value}" for name, value in static.items())
        message = (
            f"Dynamic partitions do not support IF NOT EXISTS. Specified partitions with value : {{{shown}}}"
        )
        raise SemanticError(message, 10127)
    if (
        target.partition
        and not static
        and (settings.get("hive.exec.dynamic.partition.mode") or "").lower() == "strict"
    ):
        raise SemanticError(
            "Dynamic partition strict mode requires at least one static partition column. To turn this off "
            "set hive.exec.dynamic.partition.mode=nonstrict",
            10096,
            span=target.partition[0].name.span,
        )
    if not settings.flag("hive.exec.dynamic.partition"):
        raise error_near(
            target.table.span,
            "Dynamic partition is disabled. Either enable it by setting hive.exec.dynamic.partition=true or "
            "specify partition column values",
            leaf=_last(target) if target.partition else target.table.name,
        )
