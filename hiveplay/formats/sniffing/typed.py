"""Files that know their types: Parquet, ORC and Avro. A type that Hive lacks becomes a wider one."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.catalog.storage import AVRO_LITERAL, resolve_storage
from hiveplay.datatypes.types import STRING, VOID, ArrayType, Field, HiveType, MapType, StructType, UnionType
from hiveplay.errors import UnsupportedError
from hiveplay.formats.columnar.file_types import hive_type
from hiveplay.formats.columnar.schema_evolution import evolve
from hiveplay.formats.model import Layout, Request, Split
from hiveplay.formats.sniffing import signatures
from hiveplay.formats.sniffing.model import Part, Unreadable, Warn, column_names, numbered

_UNITS = {"s": "seconds", "ms": "milliseconds", "us": "microseconds", "ns": "nanoseconds"}


def _read_parquet(path: Path, warn: Warn) -> Part:
    from hiveplay.formats.columnar.parquet_file import ParquetFile

    def batches() -> Iterator[list[pa.Array]]:
        yield from (columns for _, columns in file.read(range(len(file.groups)), range(len(file.names))))

    file = ParquetFile(path)
    for place, field in enumerate(file.schema):
        # Arrow gives these as plain bytes, unless it wrote the file itself.
        kinds = {str(leaf.logical_type).upper() for leaf in file.stored_as(place)} & {"UUID", "INTERVAL"}
        if kinds and not isinstance(field.type, pa.BaseExtensionType):
            warn(f"{field.name} holds {min(kinds)}, which Hive lacks, and becomes BINARY. hex() shows it.")
    return from_schema(file.schema, batches(), warn)


def _read_orc(path: Path, warn: Warn) -> Part:
    from hiveplay.formats.columnar.orc import open_orc, read_stripes

    def batches() -> Iterator[list[pa.Array]]:
        file = open_orc(path)
        stripes = read_stripes(file, path, range(file.nstripes), list(range(len(file.schema))))
        yield from (columns for _, columns in stripes)

    return from_schema(open_orc(path).schema, batches(), warn)


def _read_avro(path: Path, warn: Warn) -> Part:
    from hiveplay.formats.avro.avro_format import Avro, read_header
    from hiveplay.formats.containers.container import Cursor

    with path.open("rb") as file:
        header = read_header(Cursor(file))
    columns = header.schema.columns
    for member in header.schema.members:
        schema = member.schema.choices[0] if member.schema.is_optional else member.schema
        logical = str((schema.attributes or {}).get("logicalType", ""))
        if isinstance(schema.type, UnionType):
            warn(f"{member.name} is a union, and becomes a STRUCT of its tag and a field for each branch.")
        elif logical.startswith(("time-", "duration")):
            warn(f"{member.name} is {logical}, which Hive lacks, and becomes {str(schema.type).upper()}.")
    avro = Avro(Layout(resolve_storage("AVRO"), columns, {AVRO_LITERAL: header.text}), header.schema)
    request = Request(range(len(columns)))
    batches = (rows.columns for split in Split.whole(path).parts() for rows in avro.read(split, request))
    return _part([member.name for member in header.schema.members], [c.type for c in columns], batches)


READERS: dict[signatures.Kind | None, Callable[[Path, Warn], Part]] = {
    signatures.PARQUET: _read_parquet,
    signatures.ORC: _read_orc,
    signatures.AVRO: _read_avro,
}


def from_schema(schema: pa.Schema, batches: Iterable[Sequence[pa.Array]], warn: Warn) -> Part:
    """The columns of `batches` are of their `hive_type`."""
    types = [_column_type(field, warn) for field in schema]
    converted = (
        [
            _clock_texts(c, type) if pa.types.is_time(type) else c
            for c, type in zip(columns, schema.types, strict=True)
        ]
        for columns in batches
    )
    return _part(schema.names, types, converted)


def _column_type(field: pa.Field, warn: Warn) -> HiveType:
    lacking: list[pa.DataType] = []
    try:
        type = hive_type(field.type, lambda leaf: lacking.append(leaf) if _is_lacking(leaf) else None)
    except UnsupportedError:
        cure = "Convert it, or leave it out, where the file is made."
        raise Unreadable(
            f"its column {field.name} is {field.type}, which no type of Hive's holds", cure
        ) from None
    type = STRING if pa.types.is_time(field.type) else type
    for leaf in dict.fromkeys(lacking):
        if pa.types.is_timestamp(leaf):
            result = "the time in UTC"
        elif pa.types.is_temporal(leaf) and type != STRING:
            result = f"a count of {_UNITS[leaf.unit]}"
        else:
            result = str(type if type.is_primitive else hive_type(leaf)).upper()
        warn(f"{field.name} holds {leaf}, which Hive lacks, and becomes {result}.")
    return type


def _is_lacking(type: pa.DataType) -> bool:
    if pa.types.is_timestamp(type):
        return type.tz is not None
    if pa.types.is_decimal(type):
        return hive_type(type) == STRING
    tests = pa.types.is_unsigned_integer, pa.types.is_float16, pa.types.is_time, pa.types.is_duration
    return isinstance(type, pa.BaseExtensionType) or any(test(type) for test in tests)


def _clock_texts(counts: pa.Array, type: pa.DataType) -> pa.Array:
    texts = counts.view(type).cast(pa.string())
    return texts if type.unit == "s" else pc.ascii_rtrim(pc.ascii_rtrim(texts, "0"), ".")


def _part(headings: list[str], found: list[HiveType], batches: Iterable[Sequence[pa.Array]]) -> Part:
    if not headings:
        raise Unreadable("it has no columns")
    types = list(map(_declarable, found))
    sources = [_declarable(type, VOID) for type in found]
    return Part(headings, types, numbered(list(map(evolve, columns, sources, types)) for columns in batches))


def _declarable(type: HiveType, for_void: HiveType = STRING) -> HiveType:
    """Return a type of the same shape that a Parquet table can have."""
    match type:
        case ArrayType():
            return ArrayType(_declarable(type.element, for_void))
        case MapType():
            return MapType(_declarable(type.key, for_void), _declarable(type.value, for_void))
        case StructType() | UnionType():
            names = column_names([field.name for field in type.fields])
            return StructType(
                tuple(
                    [Field(n, _declarable(f.type, for_void)) for n, f in zip(names, type.fields, strict=True)]
                )
            )
    return for_void if type == VOID else type
