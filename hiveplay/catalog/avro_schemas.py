"""Avro's schemas, and the columns that Hive makes of one. A table's schema may replace its DDL's columns."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import count
from typing import TYPE_CHECKING, Any, NamedTuple

from hiveplay.catalog.paths import scheme_of
from hiveplay.catalog.storage import AVRO_LITERAL, AVRO_SERDE, AVRO_URL
from hiveplay.datatypes import types
from hiveplay.datatypes.types import Field, HiveType
from hiveplay.errors import ExecutionError, HiveError, UnsupportedError

if TYPE_CHECKING:
    from hiveplay.catalog.model import Table
    from hiveplay.catalog.paths import Paths

#: Stands for the default of a field that has none.
REQUIRED = object()

_PRIMITIVES = {
    "null": types.VOID,
    "boolean": types.BOOLEAN,
    "int": types.INT,
    "long": types.BIGINT,
    "float": types.FLOAT,
    "double": types.DOUBLE,
    "bytes": types.BINARY,
    "string": types.STRING,
}
_KINDS = {type: kind for kind, type in _PRIMITIVES.items()} | {types.TINYINT: "int", types.SMALLINT: "int"}
_LOGICAL_TYPES = {("int", "date"): types.DATE, ("long", "timestamp-millis"): types.TIMESTAMP}
_NAME = re.compile(r"[^\W\d]\w*")
_SERDE = "org.apache.hadoop.hive.serde2"


class SchemaError(ExecutionError):
    def __init__(self, problem: str, exception: str | None = None, hint: str | None = None) -> None:
        """`exception` is Java's, where it is not that of a schema that Hive understands but refuses."""
        refusal = (
            f"java.lang.RuntimeException: MetaException(message:{_SERDE}.avro.AvroSerdeException {problem})"
        )
        self.problem, self.cause = problem, f"{exception}: {problem}" if exception else refusal
        super().__init__("DDLTask", self.cause, hint=hint)


def _unusable(problem: str, hint: str | None = None) -> SchemaError:
    return SchemaError(problem, f"{_SERDE}.SerDeException", hint)


class Member(NamedTuple):
    """A field of a record."""

    name: str
    schema: Schema
    doc: str | None
    #: They count only in a file's record that has the name of this field's own.
    aliases: tuple[str, ...]
    record: str
    #: As JSON has it.
    default: Any


@dataclass(frozen=True, eq=False)
class Schema:
    #: Avro's word for it, or "union".
    kind: str
    #: What Hive reads it as.
    type: HiveType
    #: Of a record, an enum or a fixed, without its namespace.
    name: str = ""
    members: tuple[Member, ...] = ()
    #: A union's branches, or the one schema of an array's items or a map's values.
    parts: tuple[Schema, ...] = ()
    symbols: tuple[str, ...] = ()
    size: int = 0
    #: The JSON of a primitive, with its logical type, which counts even where Hive ignores it.
    attributes: Mapping[str, Any] | None = None

    @property
    def choices(self) -> list[Schema]:
        """The branches of a union other than null."""
        return [part for part in self.parts if part.kind != "null"]

    @property
    def is_optional(self) -> bool:
        """Whether it is a union of null and one other branch, which Hive reads as that branch."""
        return self.kind == "union" and len(self.parts) == 2 and len(self.choices) == 1

    @property
    def admits_null(self) -> bool:
        return self.kind == "null" or (self.kind == "union" and len(self.choices) < len(self.parts))

    @property
    def columns(self) -> tuple[Field, ...]:
        return tuple([Field(member.name.lower(), member.schema.type, member.doc) for member in self.members])


@lru_cache(maxsize=64)
def parse_schema(text: str, *, is_of_file: bool = False) -> Schema:
    """Parse the schema of a table's rows. A file's may have any names, and more logical types."""
    try:
        schema = _Parser(is_of_file).parse(json.loads(text, strict=False), "")
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        problem = f"{error} is missing or not defined" if isinstance(error, KeyError) else str(error)
        raise _unusable(f"The Avro schema is not valid: {problem}") from None
    if schema.kind != "record":
        raise SchemaError(f"Schema for table must be of type RECORD. Received type: {schema.kind.upper()}")
    return schema


class _Parser:
    def __init__(self, is_of_file: bool) -> None:
        self._is_of_file = is_of_file
        #: The types that have a name. A record is None until its end.
        self._named: dict[str, Schema | None] = {}

    def parse(self, node: Any, namespace: str) -> Schema:
        match node:
            case str() if node in _PRIMITIVES:
                return Schema(node, _PRIMITIVES[node])
            case str():
                name = f"{namespace}.{node}" if f"{namespace}.{node}" in self._named else node
                if (schema := self._named[name]) is None:
                    raise SchemaError(f"Recursive schemas are not supported. Recursive schema was {name}")
                return schema
            case list():
                union = Schema("union", types.VOID, parts=tuple([self.parse(n, namespace) for n in node]))
                choices = tuple([choice.type for choice in union.choices])
                if not choices or any(part.kind == "union" for part in union.parts):
                    return union.parts[0]
                return replace(union, type=choices[0] if union.is_optional else types.UnionType(choices))
            case {"type": "array"}:
                items = self.parse(node["items"], namespace)
                return Schema("array", types.ArrayType(items.type), parts=(items,))
            case {"type": "map"}:
                values = self.parse(node["values"], namespace)
                return Schema("map", types.MapType(types.STRING, values.type), parts=(values,))
            case {"type": "record" | "enum" | "fixed"}:
                return self._parse_named(node, namespace)
        schema = self.parse(node["type"], namespace)
        if schema.kind not in _PRIMITIVES:
            return schema
        return Schema(schema.kind, self._logical_type(schema.kind, node) or schema.type, attributes=node)

    def _parse_named(self, node: Any, namespace: str) -> Schema:
        prefix, _, name = node["name"].rpartition(".")
        namespace = prefix or node.get("namespace", namespace) or ""
        full_name = f"{namespace}.{name}" if namespace else name
        self._named[full_name] = None
        if node["type"] == "enum":
            schema = Schema("enum", types.STRING, name, symbols=tuple(map(str, node["symbols"])))
        elif node["type"] == "fixed":
            type = self._logical_type("bytes", node) if self._is_of_file else None
            schema = Schema("fixed", type or types.BINARY, name, size=abs(int(node["size"])), attributes=node)
        else:
            members = tuple([self._parse_member(field, name, namespace) for field in node["fields"]])
            fields = tuple([Field(member.name.lower(), member.schema.type) for member in members])
            schema = Schema("record", types.StructType(fields), name, members)
        self._named[full_name] = schema
        return schema

    def _parse_member(self, field: Any, record: str, namespace: str) -> Member:
        if not self._is_of_file and not _NAME.fullmatch(field["name"]):
            raise SchemaError(
                f"Illegal character in: {field['name']}", "org.apache.avro.SchemaParseException"
            )
        schema, aliases = self.parse(field["type"], namespace), tuple(field.get("aliases", ()))
        return Member(
            field["name"], schema, field.get("doc"), aliases, record, field.get("default", REQUIRED)
        )

    def _logical_type(self, kind: str, node: Any) -> HiveType | None:
        match kind, str(node.get("logicalType")).lower():
            case "bytes", "decimal":
                precision, scale = (
                    n if isinstance(n := node.get(k), int) else 0 for k in ("precision", "scale")
                )
                if 0 <= scale <= precision <= 38 and precision:
                    return types.DecimalType(precision, scale)
                if not self._is_of_file:
                    raise SchemaError("Invalid precision or scale for decimal type")
            case "long", name if self._is_of_file and re.fullmatch(
                "(local-)?timestamp-(millis|micros|nanos)", name
            ):
                return types.TIMESTAMP
            case "string", "char" | "varchar" as name:
                return (types.CharType if name == "char" else types.VarcharType)(int(node["maxLength"]))
        return _LOGICAL_TYPES.get((kind, str(node.get("logicalType"))))


def schema_text(columns: Sequence[Field], options: Mapping[str, str], name: str) -> str:
    """Return a table's schema: its literal one, or else that of its columns, in which all may be null."""
    if options.get(AVRO_LITERAL, "none") != "none":
        return options[AVRO_LITERAL]
    if AVRO_URL in options:
        raise _unusable(f"Unable to read schema from given path: {options[AVRO_URL]}")
    if not columns:
        raise _unusable(f"Neither {AVRO_LITERAL} nor {AVRO_URL} specified, can't determine table schema")
    record = _record(re.sub(r"^(?=\d)|\W", "_", options.get("avro.schema.name", name)), columns, count())
    namespace = options.get("avro.schema.namespace")
    return json.dumps(record | ({"namespace": namespace} if namespace else {}), separators=(",", ":"))


def _record(name: str | None, fields: Sequence[Field], numbers: Iterator[int]) -> dict[str, Any]:
    members = [
        {"name": field.name, "type": _nullable(field.type, numbers), "default": None}
        | ({"doc": field.comment} if field.comment else {})
        for field in fields
    ]
    return {"type": "record", "name": name or f"record_{next(numbers)}", "fields": members}


def _nullable(type: HiveType, numbers: Iterator[int]) -> Any:
    if type == types.VOID:
        return "null"
    choices = type.alternatives if isinstance(type, types.UnionType) else [type]
    return ["null", *[_node(choice, numbers) for choice in choices]]


def _node(type: HiveType, numbers: Iterator[int]) -> Any:
    match type:
        case types.ArrayType():
            return {"type": "array", "items": _nullable(type.element, numbers)}
        case types.MapType(key=types.STRING):
            return {"type": "map", "values": _nullable(type.value, numbers)}
        case types.MapType():
            raise SchemaError("Key of Map can only be a String", "java.lang.UnsupportedOperationException")
        case types.StructType():
            return _record(None, type.fields, numbers)
        case types.DecimalType():
            return {
                "type": "bytes",
                "logicalType": "decimal",
                "precision": type.precision,
                "scale": type.scale,
            }
        case types.CharType() | types.VarcharType():
            return {"type": "string", "logicalType": type.name, "maxLength": type.length}
    for (kind, logical), known in _LOGICAL_TYPES.items():
        if type == known:
            return {"type": kind, "logicalType": logical}
    if type not in _KINDS:
        raise SchemaError(f"{type} is not supported.", "java.lang.UnsupportedOperationException")
    return _KINDS[type]


def has_external_schema(table: Table) -> bool:
    return table.storage.serde == AVRO_SERDE and not table.properties.keys().isdisjoint(
        (AVRO_LITERAL, AVRO_URL)
    )


def metastore_columns(table: Table) -> tuple[Field, ...]:
    """Return the columns that Hive has stored, which a schema overrides but does not replace."""
    return table.declared_columns if table.declared_columns and has_external_schema(table) else table.columns


def with_avro_columns(table: Table, paths: Paths) -> Table:
    """Give an Avro table the columns of its schema, and raise if it has no usable one."""
    if table.storage.serde != AVRO_SERDE:
        return table
    options = table.storage.serde_properties | table.properties
    fetched = _fetch(options[AVRO_URL], table, paths) if _follows_url(options) else None
    text = fetched or schema_text(table.columns, options, table.name)
    return replace(table, columns=parse_schema(text).columns, avro_schema=fetched)


def following_url(table: Table, paths: Paths) -> Table:
    """Hive reads `avro.schema.url` anew each time. A table whose file is gone can still be dropped."""
    if table.storage.serde != AVRO_SERDE or not _follows_url(
        table.storage.serde_properties | table.properties
    ):
        return table
    try:
        return with_avro_columns(table, paths)
    except HiveError:
        return replace(table, avro_schema=None)


def _follows_url(options: Mapping[str, str]) -> bool:
    return AVRO_URL in options and options.get(AVRO_LITERAL, "none") == "none"


def _fetch(url: str, table: Table, paths: Paths) -> str:
    if scheme_of(url) in ("http", "https"):
        raise UnsupportedError("a schema on the web", hint=f"Download it, and set {AVRO_URL} to the file.")
    file = paths.path(paths.locate(url, user=table.owner))
    try:
        return file.read_text("utf-8-sig")
    except (OSError, UnicodeDecodeError):
        hint = f"That is {file} here. Put the schema there with `dfs -put`, or name a file on this machine."
        raise _unusable(f"Unable to read schema from given path: {url}", hint) from None
