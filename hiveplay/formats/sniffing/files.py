"""Tell what kind of file it is, by its content."""

from __future__ import annotations

import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterable
from pathlib import Path

import pyarrow as pa

from hiveplay.datatypes.types import STRING, VOID, ArrayType, Field, HiveType, MapType, StructType
from hiveplay.formats.columnar.file_types import hive_type
from hiveplay.formats.columnar.schema_evolution import evolve
from hiveplay.formats.sniffing.documents import discover_documents
from hiveplay.formats.sniffing.model import Discovered, Unreadable, Warn, column_names
from hiveplay.formats.sniffing.separated import discover_separated
from hiveplay.formats.text.compression import decompressed

_JSON_SUFFIXES = {".json", ".jsonl", ".ndjson"}
_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*["}]')
_OTHER_KINDS = {
    (BOM_UTF16_LE, BOM_UTF16_BE): ("UTF-16 text", "Save it as UTF-8."),
    (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"): ("a spreadsheet or an archive", "Save it as CSV, in UTF-8."),
    (b"\x1f\x8b",): ("compressed with gzip", "Give it a name that ends in .gz."),
    (b"Obj\x01", b"SEQ\x06"): ("an Avro file or a SequenceFile", "Export it as Parquet or ORC."),
}


def discover(path: Path, warn: Warn) -> Discovered:
    with path.open("rb") as file:
        start = file.read(64)
    is_binary = bool(re.search(rb"[\0\2-\10\16-\37]", start))
    if start.startswith(b"PAR1") and is_binary:
        from hiveplay.formats.columnar.parquet import open_parquet, read_groups

        parquet = open_parquet(path)
        groups, places = range(parquet.num_row_groups), range(len(parquet.schema_arrow))
        return _from_schema(parquet.schema_arrow, read_groups(parquet, path, list(groups), list(places)))
    if start.startswith(b"ORC") and is_binary:
        from hiveplay.formats.columnar.orc import open_orc, read_stripes

        orc = open_orc(path)
        return _from_schema(orc.schema, read_stripes(orc, path, list(range(len(orc.schema)))))
    for starts, (kind, cure) in _OTHER_KINDS.items():
        if start.startswith(starts) and not (path.suffix == ".gz" and "gzip" in kind):
            raise Unreadable(f"it is {kind}", cure)
    text = _text(path)
    if _JSON_SUFFIXES & {suffix.lower() for suffix in path.suffixes} or _JSON_START.match(text):
        return discover_documents(text, warn)
    return discover_separated(text, warn)


def _text(path: Path) -> str:
    try:
        text = b"".join(decompressed(path)).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        cure = "Save it as UTF-8, or declare a table with the SerDe property 'serialization.encoding'."
        raise Unreadable(f"line {line} is not UTF-8 text", cure) from None
    if text[:1000].count("\0") * 4 > len(text[:1000]):
        raise Unreadable("it is full of NUL bytes, as UTF-16 text is", "Save it as UTF-8.")
    return text


def _from_schema(schema: pa.Schema, batches: Iterable[tuple[int, list[pa.Array]]]) -> Discovered:
    if not len(schema):
        raise Unreadable("it has no columns")
    found = [hive_type(type) for type in schema.types]
    columns = [
        Field(name, _declarable(type)) for name, type in zip(column_names(schema.names), found, strict=True)
    ]
    fitted = (
        [evolve(array, type, column.type) for array, type, column in zip(arrays, found, columns, strict=True)]
        for _, arrays in batches
    )
    return Discovered(columns, fitted)


def _declarable(type: HiveType) -> HiveType:
    match type:
        case ArrayType():
            return ArrayType(_declarable(type.element))
        case MapType():
            return MapType(_declarable(type.key), _declarable(type.value))
        case StructType():
            names = column_names([field.name for field in type.fields])
            return StructType(
                tuple([Field(n, _declarable(f.type)) for n, f in zip(names, type.fields, strict=True)])
            )
    return STRING if type == VOID else type
