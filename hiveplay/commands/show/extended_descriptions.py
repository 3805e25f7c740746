"""The last lines of DESCRIBE EXTENDED, where Hive prints its metastore's records as Java does."""

from __future__ import annotations

from collections.abc import Sequence

from hiveplay.catalog.model import Constraint, Partition, Table, TableKind
from hiveplay.commands.context import Context
from hiveplay.commands.show.descriptions import CONSTRAINT_HEADINGS, constraints_of_kind, sort_orders
from hiveplay.datatypes.types import Field
from hiveplay.java.to_string import escape_java, java_hash_map, java_list


def table_record(table: Table, context: Context) -> list[str]:
    record = _record(
        "Table",
        tableName=table.name,
        dbName=table.database,
        owner=table.owner,
        createTime=table.created,
        lastAccessTime=0,
        retention=0,
        sd=_storage(table, table.columns + table.partition_columns, table, context),
        partitionKeys=_columns(table.partition_columns),
        parameters=java_hash_map(table.properties),
        viewOriginalText=table.view_text,
        viewExpandedText=table.expanded_text,
        tableType=table.kind.value,
        **({"temporary": "true"} if table.is_temporary else {}),
        rewriteEnabled=str(table.is_rewriting).lower(),
        catName="hive",
        ownerType=table.owner_kind,
    )
    return ["", f"Detailed Table Information\t{escape_java(record)}\t"]


def partition_record(table: Table, partition: Partition, context: Context) -> list[str]:
    record = _record(
        "Partition",
        values=java_list(partition.values),
        dbName=table.database,
        tableName=table.name,
        createTime=partition.created,
        lastAccessTime=0,
        sd=_storage(partition, partition.columns + table.partition_columns, table, context),
        parameters=java_hash_map(partition.properties),
        catName="hive",
    )
    return ["", *f"Detailed Partition Information\t{record}\t".split("\n")]


def constraint_records(table: Table) -> list[str]:
    lines = []
    for kind, heading in CONSTRAINT_HEADINGS.items():
        if constraints := constraints_of_kind(table, kind):
            lines.append(f"{heading} for {table.qualified_name}:{_constraints(constraints)}")
    return [f"Constraints\t{lines[0]}", *lines[1:]] if lines else []


def _constraints(constraints: Sequence[Constraint]) -> str:
    if constraints[0].kind == "PRIMARY KEY":
        return f"[{','.join(constraints[0].columns)}], Constraint Name: {constraints[0].name}"
    items = [
        f" {{Constraint Name: {item.name}, {', '.join(_constraint_columns(item))}}}" for item in constraints
    ]
    return f"[{','.join(items)}]"


def _constraint_columns(constraint: Constraint) -> list[str]:
    parts = []
    for index, name in enumerate(constraint.columns or ("null",)):
        column, position = f"Column Name: {name}", f"Key Sequence: {index + 1}"
        match constraint.kind:
            case "FOREIGN KEY":
                parent = f"Parent Column Name: {constraint.parent}.{constraint.parent_columns[index]}"
                parts.append(f"({parent}, {column}, {position})")
            case "UNIQUE":
                parts.append(f"({column}, {position})")
            case "DEFAULT":
                parts.append(f"({column}, Default Value: {constraint.expression})")
            case "CHECK":
                parts.append(f"({column}, Check Expression : {constraint.expression})")
            case _:
                parts.append(column)
    return parts


def _record(kind: str, /, **fields: object) -> str:
    pairs = [f"{name}:{'null' if value is None else value}" for name, value in fields.items()]
    return f"{kind}({', '.join(pairs)})"


def _columns(columns: Sequence[Field]) -> str:
    return java_list(
        _record("FieldSchema", name=column.name, type=column.type, comment=column.comment)
        for column in columns
    )


def _storage(stored: Table | Partition, columns: Sequence[Field], table: Table, context: Context) -> str:
    storage, buckets, skew = stored.storage, stored.buckets, table.skew
    return _record(
        "StorageDescriptor",
        cols=_columns(columns),
        location=stored.location and context.warehouse.paths.display(stored.location),
        inputFormat=storage.input_format,
        outputFormat=storage.output_format,
        compressed="false",
        numBuckets=buckets.count if buckets else -1,
        serdeInfo=_record(
            "SerDeInfo",
            name=None,
            serializationLib=None if table.kind is TableKind.VIEW else storage.serde,
            parameters=java_hash_map(storage.serde_properties),
        ),
        bucketCols=java_list(buckets.columns if buckets else ()),
        sortCols=sort_orders(stored),
        parameters="{}",
        skewedInfo=_record(
            "SkewedInfo",
            skewedColNames=java_list(skew.columns if skew else ()),
            skewedColValues=java_list(java_list(values) for values in (skew.values if skew else ())),
            skewedColValueLocationMaps="{}",
        ),
        storedAsSubDirectories="true" if skew and skew.as_directories else "false",
    )
