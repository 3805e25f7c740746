"""What Hive demands of a table's definition, whether CREATE or ALTER gives it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from hiveplay.catalog import storage as storages
from hiveplay.catalog.model import Buckets, Skew, Table
from hiveplay.catalog.storage import Storage
from hiveplay.datatypes.types import Field
from hiveplay.errors import SemanticError, UnsupportedError, did_you_mean
from hiveplay.syntax.statements import BucketClause, SkewClause
from hiveplay.syntax.storage import StorageClause

HIVE_EXCEPTION = "org.apache.hadoop.hive.ql.metadata.HiveException"

_VIRTUAL_COLUMNS = (
    "input__file__name",
    "block__offset__inside__file",
    "row__offset__inside__block",
    "raw__data__size",
    "grouping__id",
    "row__id",
)

#: The SerDes whose columns Hive takes from its catalog. It asks any other for them.
_CATALOG_SERDES = (
    "OrcSerde",
    "LazySimpleSerDe",
    "ColumnarSerDe",
    "DynamicSerDe",
    "MetadataTypedColumnsetSerDe",
    "LazyBinaryColumnarSerDe",
    "ParquetHiveSerDe",
    "LazyBinarySerDe",
)

_SERDE_PACKAGE = "org.apache.hadoop.hive.serde2."
_HIVE_SERDES = (
    "ByteStreamTypedSerDe",
    "DelimitedJSONSerDe",
    "JsonSerDe",
    "MetadataTypedColumnsetSerDe",
    "NullStructSerDe",
    "OpenCSVSerde",
    "RegexSerDe",
    "avro.AvroSerDe",
    "binarysortable.BinarySortableSerDe",
    "columnar.ColumnarSerDe",
    "columnar.LazyBinaryColumnarSerDe",
    "dynamic_type.DynamicSerDe",
    "lazy.LazySimpleSerDe",
    "lazybinary.LazyBinarySerDe",
    "thrift.ThriftByteStreamTypedSerDe",
    "thrift.ThriftDeserializer",
    "thrift.ThriftJDBCBinarySerDe",
)
_OUTPUT_SUBSTITUTES = {
    "org.apache.hadoop.hive.ql.io.IgnoreKeyTextOutputFormat": storages.TEXT_OUTPUT,
    "org.apache.hadoop.mapred.SequenceFileOutputFormat": storages.SEQUENCE_OUTPUT,
}


def has_catalog_schema(storage: Storage) -> bool:
    return storage.serde.rpartition(".")[2] in _CATALOG_SERDES


def is_valid_name(name: str) -> bool:
    return re.fullmatch(r"[\w/]+", name, re.ASCII) is not None


def first_duplicate(names: Sequence[str]) -> str | None:
    return next((name for name, count in Counter(names).items() if count > 1), None)


def check_not_virtual(names: Sequence[str]) -> None:
    for name in names:
        if name in _VIRTUAL_COLUMNS:
            raise SemanticError(
                f"Invalid column name {name}", 10328, hint="Every table has this virtual column."
            )


def check_unique(columns: Sequence[Field]) -> None:
    if duplicate := first_duplicate([column.name for column in columns]):
        raise SemanticError(f"Duplicate column name: {duplicate}", 10036)


def check_partition_columns(partition_columns: Sequence[Field], columns: Sequence[Field]) -> None:
    names = {column.name for column in columns}
    for column in partition_columns:
        if not column.type.is_primitive:
            problem = (
                f"Partition column must be of primitive type. Found {column.name} of type: {column.type}"
            )
            raise SemanticError(problem, 10126)
        if column.name in names:
            hint = f"Declare {column.name} only after PARTITIONED BY. It is a column all the same."
            raise SemanticError("Column repeated in partitioning columns", 10035, hint=hint)


def buckets_of(clause: BucketClause | None) -> Buckets | None:
    return Buckets(clause.count, tuple(clause.columns), tuple(clause.sorted_by)) if clause else None


def check_bucket_columns(buckets: Buckets, columns: Sequence[Field]) -> None:
    names = [column.name for column in columns]
    for name in (*buckets.columns, *[name for name, _ in buckets.sorted_by]):
        if name not in names:
            raise SemanticError(f"Invalid column reference  '{name}'", 10002, hint=did_you_mean(name, names))


def skew_of(clause: SkewClause | None, columns: Sequence[Field] | None) -> Skew | None:
    """`columns` is None where a query has yet to give them."""
    if clause is None:
        return None
    names = clause.columns if columns is None else [column.name for column in columns]
    if unknown := [name for name in clause.columns if name not in names]:
        raise SemanticError(f"Invalid skewed column name: {' '.join(unknown)} ", 10203)
    if duplicate := first_duplicate(clause.columns):
        raise SemanticError(f"Duplicate skewed column name: {duplicate}", 10202)
    for values in clause.values:
        if len(values) != len(clause.columns):
            problem = "The number of skewed column names and the number of skewed column values are different"
            raise SemanticError(f"{problem}: {len(clause.columns)} : {len(values)}", 10206)
    return Skew(tuple(clause.columns), tuple([tuple(row) for row in clause.values]), clause.as_directories)


def storage_of(clause: StorageClause, default: str = "TEXTFILE") -> Storage:
    if clause.handler:
        raise UnsupportedError(f"storage handlers (STORED BY '{clause.handler}')")
    properties = clause.serde_properties
    # Only ROW FORMAT DELIMITED repeats the delimiter, and Hive's "1" stands for the byte 1.
    delimiter = properties.get("field.delim", "1") if clause.serde is None else "1"
    storage = storages.resolve_storage(
        clause.stored_as,
        input_format=clause.input_format,
        output_format=clause.output_format,
        serde=clause.serde,
        serde_properties={"serialization.format": delimiter} | properties,
        default=default,
    )
    return _checked_formats(storage)


def cannot_be_a_serde(java_class: str) -> bool:
    """Any class might lie in one of the cluster's jars, but needs a package, and not Java's or Hive's."""
    if java_class.startswith(_SERDE_PACKAGE):
        return java_class.removeprefix(_SERDE_PACKAGE) not in _HIVE_SERDES
    return "." not in java_class or java_class.startswith("java.")


def serde_hint(java_class: str) -> str | None:
    return did_you_mean(java_class, [_SERDE_PACKAGE + name for name in _HIVE_SERDES])


def _checked_formats(storage: Storage) -> Storage:
    for java_class in (storage.input_format, storage.output_format):
        if "." not in java_class:
            raise SemanticError(f"Cannot find class '{java_class}'")
    output_format = _OUTPUT_SUBSTITUTES.get(storage.output_format, storage.output_format)
    if output_format.startswith(("java.", "org.apache.hadoop.mapred")):
        raise SemanticError(
            "Output Format must implement HiveOutputFormat, otherwise it should be either "
            "IgnoreKeyTextOutputFormat or SequenceFileOutputFormat",
            10055,
        )
    return replace(storage, output_format=output_format)


def parquet_problem(table: Table) -> str | None:
    """Hive's Parquet SerDe knows neither unions nor instants."""
    for column in table.columns if table.storage.serde == storages.PARQUET_SERDE else ():
        if re.search(r"(^|[<,:])(uniontype<|timestamp with)", str(column.type)):
            return f"java.lang.UnsupportedOperationException: Unknown field type: {column.type}"
    return None


def table_problem(table: Table) -> str | None:
    """Return what Hive's last look at a table or a view finds wrong, before it stores it."""
    if not is_valid_name(table.name):
        return f"[{table.name}]: is not a valid table name"
    names = [column.name for column in table.columns]
    if not all(column.name for column in table.columns + table.partition_columns):
        return "Invalid column name '' in the table definition"
    if duplicate := first_duplicate(names):
        return f"Duplicate column name {duplicate} in the table definition."
    for column in table.partition_columns:
        if column.name in names:
            return f"Partition column name {column.name} conflicts with table columns."
    if duplicate := first_duplicate([column.name for column in table.partition_columns]):
        return f"Duplicate column name {duplicate} in the table definition."
    return None
