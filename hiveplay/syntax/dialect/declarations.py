"""Types, columns and storage clauses, which queries and DDL share. They need no nodes of sqlglot."""

from __future__ import annotations

from hiveplay.conf import limits
from hiveplay.datatypes import types
from hiveplay.datatypes.types import Field, HiveType
from hiveplay.errors import HiveError, SemanticError
from hiveplay.syntax.dialect.cursor import Cursor
from hiveplay.syntax.dialect.tokenizer import STRING
from hiveplay.syntax.keywords import PRIMITIVE_TYPE_WORDS
from hiveplay.syntax.storage import StorageClause

_SIMPLE_TYPES = {
    "TINYINT": types.TINYINT,
    "SMALLINT": types.SMALLINT,
    "INT": types.INT,
    "BIGINT": types.BIGINT,
    "BOOLEAN": types.BOOLEAN,
    "FLOAT": types.FLOAT,
    "DOUBLE": types.DOUBLE,
    "DATE": types.DATE,
    "TIMESTAMP": types.TIMESTAMP,
    "TIMESTAMPLOCALTZ": types.TIMESTAMP_LOCAL_TZ,
    "STRING": types.STRING,
    "BINARY": types.BINARY,
}
_FOREIGN_TYPES = {
    **dict.fromkeys(("TEXT", "LONGTEXT", "CLOB", "VARCHAR2", "NVARCHAR", "JSON"), "STRING"),
    **dict.fromkeys(("LONG", "SIGNED", "UNSIGNED", "INT8", "INT64"), "BIGINT"),
    **{"NUMBER": "DECIMAL(38, 10)", "REAL": "FLOAT", "BOOL": "BOOLEAN", "BLOB": "BINARY"},
}


def read_type(cursor: Cursor, depth: int = 1) -> HiveType:
    limits.TYPE_DEPTH.check(depth, cursor.span_of(cursor.peek()))
    result: HiveType
    if cursor.accept("ARRAY", "<"):
        result = types.ArrayType(read_type(cursor, depth + 1))
    elif cursor.accept("MAP", "<"):
        key = read_primitive_type(cursor)
        cursor.expect(",")
        result = types.MapType(key, read_type(cursor, depth + 1))
    elif cursor.accept("STRUCT", "<"):
        result = types.StructType(tuple(cursor.listed(lambda: _struct_field(cursor, depth + 1))))
    elif cursor.accept("UNIONTYPE", "<"):
        result = types.UnionType(tuple(cursor.listed(lambda: read_type(cursor, depth + 1))))
    else:
        return read_primitive_type(cursor, "column type")
    cursor.expect(">")
    return result


def _struct_field(cursor: Cursor, depth: int) -> Field:
    written = cursor.name_token("column specification").text
    cursor.expect(":")
    name = written.lower()
    field = Field(name, read_type(cursor, depth), spelling=None if written == name else written)
    cursor.string_after("COMMENT")  # Hive drops it.
    return field


def read_primitive_type(cursor: Cursor, context: str = "primitive type specification") -> HiveType:
    first = cursor.position
    if cursor.word not in PRIMITIVE_TYPE_WORDS:
        meant = _FOREIGN_TYPES.get(cursor.word)
        cursor.unrecognized(context, hint=meant and f"Hive has no type {cursor.word}. Write {meant}.")
    word = cursor.take().word
    match word:
        case "DECIMAL":
            return _decimal_type(cursor, first)
        case "VARCHAR":
            return types.VarcharType(_length(cursor, first, "Varchar", 65535))
        case "CHAR":
            return types.CharType(_length(cursor, first, "Char", 255))
        case "DATETIME":
            message = "DATETIME type isn't supported yet. Please use DATE or TIMESTAMP instead"
            raise SemanticError(message, 10099, span=cursor.span_from(first))
        case "DOUBLE":
            cursor.accept("PRECISION")
        case "TIMESTAMP" if cursor.accept("WITH", "LOCAL", "TIME", "ZONE"):
            return types.TIMESTAMP_LOCAL_TZ
    return _SIMPLE_TYPES[word]


def _decimal_type(cursor: Cursor, first: int) -> HiveType:
    if not cursor.accept("("):
        return types.DecimalType()
    precision = cursor.integer()
    scale = cursor.integer() if cursor.accept(",") else 0
    cursor.expect(")")
    if not 1 <= precision <= 38:
        problem = "precision out of allowed range [1,38]"
    elif scale > 38:
        problem = "scale out of allowed range [0,38]"
    elif scale > precision:
        problem = "scale must be less than or equal to precision"
    else:
        return types.DecimalType(precision, scale)
    raise HiveError(f"IllegalArgumentException Decimal {problem}", span=cursor.span_from(first))


def _length(cursor: Cursor, first: int, kind: str, maximum: int) -> int:
    if cursor.word != "(":
        hint = f"{kind.upper()} needs a length, as in {kind.upper()}(20). STRING has none."
        cursor.mismatch("(", "primitive type specification", hint)
    cursor.expect("(")
    length = cursor.integer()
    cursor.expect(")")
    if not 1 <= length <= maximum:
        message = f"RuntimeException {kind} length {length} out of allowed range [1, {maximum}]"
        raise HiveError(message, span=cursor.span_from(first))
    return length


def read_typed_name(cursor: Cursor) -> tuple[str, HiveType]:
    name = cursor.name("column specification")
    column_type = read_type(cursor)
    if "." in name or ":" in name:
        rule = "[., :] can not be used in column name in create table statement."
        cursor.fail_predicate(rule, "column specification", f"Rename the column `{name}`.")
    return name, column_type


def read_column(cursor: Cursor) -> Field:
    """Read `name type [COMMENT 'text']`."""
    return Field(*read_typed_name(cursor), cursor.string_after("COMMENT"))


def read_columns(cursor: Cursor) -> list[Field]:
    return cursor.listed_while(lambda: read_column(cursor), lambda token: token.is_name)


def read_properties(cursor: Cursor) -> dict[str, str]:
    """Read `('key' = 'value', …)`, or keys alone, whose values are then empty."""
    if cursor.at("(", STRING) and cursor.peek(2).word in (",", ")"):
        return dict.fromkeys(cursor.wrapped(cursor.string), "")
    return read_pairs(cursor)


def read_pairs(cursor: Cursor) -> dict[str, str]:
    return dict(cursor.wrapped(lambda: _property(cursor)))


def _property(cursor: Cursor) -> tuple[str, str]:
    key = cursor.string()
    cursor.expect("=")
    return key, cursor.string()


def read_row_format(cursor: Cursor) -> StorageClause | None:
    if not cursor.accept("ROW", "FORMAT"):
        return None
    if cursor.expect_any(("SERDE", "DELIMITED"), "table row format specification") == "DELIMITED":
        return StorageClause(serde_properties=_delimiters(cursor))
    return StorageClause(serde=cursor.string(), serde_properties=read_serde_properties(cursor))


def read_serde_properties(cursor: Cursor) -> dict[str, str]:
    return read_properties(cursor) if cursor.accept("WITH", "SERDEPROPERTIES") else {}


def _delimiters(cursor: Cursor) -> dict[str, str]:
    fields = cursor.string_after("FIELDS", "TERMINATED", "BY")
    found = {
        "field.delim": fields,
        "escape.delim": None if fields is None else cursor.string_after("ESCAPED", "BY"),
        "collection.delim": cursor.string_after("COLLECTION", "ITEMS", "TERMINATED", "BY"),
        # MAP may also start the next branch of a query.
        "mapkey.delim": cursor.string_after("MAP", "KEYS", "TERMINATED", "BY")
        if cursor.at("MAP", "KEYS", "TERMINATED")
        else None,
        "line.delim": _line_delimiter(cursor),
        "serialization.null.format": cursor.string_after("NULL", "DEFINED", "AS"),
    }
    return {key: value for key, value in found.items() if value is not None}


def _line_delimiter(cursor: Cursor) -> str | None:
    delimiter = cursor.string_after("LINES", "TERMINATED", "BY")
    if delimiter not in (None, "\n", "10"):
        span = cursor.span_of(cursor.peek(-1))
        message = "LINES TERMINATED BY only supports newline '\\n' right now"
        raise SemanticError(
            f"{span.position} {message}. Error encountered near token '{span.text}'", span=span
        )
    return delimiter


def read_storage(cursor: Cursor) -> StorageClause:
    """Read `[ROW FORMAT …] [STORED …]`."""
    storage = read_row_format(cursor) or StorageClause()
    if not cursor.accept("STORED"):
        return storage
    if cursor.expect_any(("AS", "BY"), "table file format specification") == "BY":
        storage.handler = cursor.string()
        storage.serde_properties |= read_serde_properties(cursor)
    elif cursor.accept("INPUTFORMAT"):
        storage.input_format = cursor.string()
        cursor.expect("OUTPUTFORMAT")
        storage.output_format = cursor.string()
        skip_drivers(cursor)
    else:
        storage.stored_as = cursor.name("table file format specification").upper()
    return storage


def skip_drivers(cursor: Cursor) -> None:
    """Pass INPUTDRIVER and OUTPUTDRIVER, which Hive reads and never uses."""
    cursor.accept("INPUTDRIVER", STRING, "OUTPUTDRIVER", STRING)
