"""The listings behind JDBC's `DatabaseMetaData`, with the columns and the values that HiveServer2 gives."""

from __future__ import annotations

import glob
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from hiveplay.catalog.model import Constraint, Table, TableKind
from hiveplay.commands.context import Context
from hiveplay.commands.result import Result, ResultKind
from hiveplay.datatypes.types import CharType, DecimalType, Field, HiveType, SimpleType, Value, VarcharType
from hiveplay.functions.definitions import TableFunction


class _JdbcType(NamedTuple):
    #: Its constant in `java.sql.Types`.
    code: int
    #: Its most digits, characters or bytes.
    size: int | None = None
    fraction_digits: int | None = None


_OTHER = _JdbcType(1111)
_TYPES = {
    "void": _JdbcType(0),
    "boolean": _JdbcType(16, None, 0),
    "tinyint": _JdbcType(-6, 3, 0),
    "smallint": _JdbcType(5, 5, 0),
    "int": _JdbcType(4, 10, 0),
    "bigint": _JdbcType(-5, 19, 0),
    "float": _JdbcType(6, 7, 7),
    "double": _JdbcType(8, 15, 15),
    "string": _JdbcType(12, 2**31 - 1),
    "char": _JdbcType(1),
    "varchar": _JdbcType(12),
    "date": _JdbcType(91, 10),
    "timestamp": _JdbcType(93, 29, 9),
    "timestamp with local time zone": _OTHER._replace(size=31),
    "interval_year_month": _OTHER,
    "interval_day_time": _OTHER,
    "binary": _JdbcType(-2, 2**31 - 1),
    "decimal": _JdbcType(3, 38),
    "array": _JdbcType(2003),
    "map": _JdbcType(2000),
    "struct": _JdbcType(2002),
    "uniontype": _OTHER,
    "user_defined": _OTHER,
}
_NOT_SEARCHABLE = ("array", "map", "struct", "uniontype", "user_defined")

# The columns of each listing. They are strings unless a type follows. KEQ_SEQ is Hive's spelling.
_TABLES = """TABLE_CAT TABLE_SCHEM TABLE_NAME TABLE_TYPE REMARKS TYPE_CAT TYPE_SCHEM TYPE_NAME
    SELF_REFERENCING_COL_NAME REF_GENERATION"""
_COLUMNS = """TABLE_CAT TABLE_SCHEM TABLE_NAME COLUMN_NAME DATA_TYPE:int TYPE_NAME COLUMN_SIZE:int
    BUFFER_LENGTH:tinyint DECIMAL_DIGITS:int NUM_PREC_RADIX:int NULLABLE:int REMARKS COLUMN_DEF
    SQL_DATA_TYPE:int SQL_DATETIME_SUB:int CHAR_OCTET_LENGTH:int ORDINAL_POSITION:int IS_NULLABLE
    SCOPE_CATALOG SCOPE_SCHEMA SCOPE_TABLE SOURCE_DATA_TYPE:smallint IS_AUTO_INCREMENT"""
_PRIMARY_KEYS = "TABLE_CAT TABLE_SCHEM TABLE_NAME COLUMN_NAME KEQ_SEQ:int PK_NAME"
_FOREIGN_KEYS = """PKTABLE_CAT PKTABLE_SCHEM PKTABLE_NAME PKCOLUMN_NAME FKTABLE_CAT FKTABLE_SCHEM
    FKTABLE_NAME FKCOLUMN_NAME KEQ_SEQ:int UPDATE_RULE:int DELETE_RULE:int FK_NAME PK_NAME
    DEFERRABILITY:int"""
_FUNCTIONS = "FUNCTION_CAT FUNCTION_SCHEM FUNCTION_NAME REMARKS FUNCTION_TYPE:int SPECIFIC_NAME"
_TYPE_INFO = """TYPE_NAME DATA_TYPE:int PRECISION:int LITERAL_PREFIX LITERAL_SUFFIX CREATE_PARAMS
    NULLABLE:smallint CASE_SENSITIVE:boolean SEARCHABLE:smallint UNSIGNED_ATTRIBUTE:boolean
    FIXED_PREC_SCALE:boolean AUTO_INCREMENT:boolean LOCAL_TYPE_NAME MINIMUM_SCALE:smallint
    MAXIMUM_SCALE:smallint SQL_DATA_TYPE:int SQL_DATETIME_SUB:int NUM_PREC_RADIX:int"""


def catalogs(context: Context) -> Result:
    return _listing("TABLE_CAT", [])


def schemas(context: Context, pattern: str | None) -> Result:
    rows = [{"TABLE_SCHEM": name, "TABLE_CATALOG": ""} for name in _databases(context, pattern)]
    return _listing("TABLE_SCHEM TABLE_CATALOG", rows)


def table_types(context: Context) -> Result:
    return _listing("TABLE_TYPE", [{"TABLE_TYPE": name} for name in ("TABLE", "VIEW", "MATERIALIZED_VIEW")])


def tables(context: Context, schema: str | None, pattern: str | None, kinds: Sequence[str] | None) -> Result:
    wanted = {kind.strip().upper() for kind in kinds or ()}
    rows = [
        _names(table)
        | {"TABLE_CAT": "", "TABLE_TYPE": _table_type(table), "REMARKS": table.properties.get("comment")}
        for table in _tables(context, schema, pattern)
        if not wanted or wanted & {_table_type(table), table.kind.value}
    ]
    return _listing(_TABLES, rows)


def columns(context: Context, schema: str | None, table_pattern: str | None, pattern: str | None) -> Result:
    rows = []
    for table in _tables(context, schema, table_pattern):
        key = {name for constraint in _constraints(table, "PRIMARY KEY") for name in constraint.columns}
        rows += [
            _names(table)
            | _column_type(column.type)
            | {"COLUMN_NAME": column.name, "REMARKS": column.comment, "ORDINAL_POSITION": position}
            | {"NULLABLE": int(column.name not in key), "IS_NULLABLE": "NO" if column.name in key else "YES"}
            for position, column in enumerate([*table.columns, *table.partition_columns], 1)
            if _is_like(column.name, pattern)
        ]
    return _listing(_COLUMNS, rows)


def primary_keys(context: Context, schema: str | None, name: str | None) -> Result:
    rows = [
        _names(table) | {"COLUMN_NAME": column, "KEQ_SEQ": position, "PK_NAME": key.name}
        for table in _tables(context, _escaped(schema), _escaped(name))
        for key in _constraints(table, "PRIMARY KEY")
        for position, column in enumerate(key.columns, 1)
    ]
    return _listing(_PRIMARY_KEYS, rows)


def foreign_keys(
    context: Context, parent_schema: str | None, parent_name: str | None, schema: str | None, name: str | None
) -> Result:
    parents = {t.qualified_name: t for t in _tables(context, _escaped(parent_schema), _escaped(parent_name))}
    rows = [
        {"PKTABLE_SCHEM": parent.database, "PKTABLE_NAME": parent.name, "PKCOLUMN_NAME": pair[0]}
        | {"FKTABLE_SCHEM": table.database, "FKTABLE_NAME": table.name, "FKCOLUMN_NAME": pair[1]}
        | {"KEQ_SEQ": position, "UPDATE_RULE": 0, "DELETE_RULE": 0, "DEFERRABILITY": 0, "FK_NAME": key.name}
        | {"PK_NAME": next((primary.name for primary in _constraints(parent, "PRIMARY KEY")), None)}
        for table in _tables(context, _escaped(schema), _escaped(name))
        for key in _constraints(table, "FOREIGN KEY")
        if (parent := parents.get(key.parent or ""))
        for position, pair in enumerate(zip(key.parent_columns, key.columns, strict=True), 1)
    ]
    return _listing(_FOREIGN_KEYS, rows)


def functions(context: Context, schema: str | None, pattern: str | None) -> Result:
    """To Hive no function belongs to a schema."""
    names = [] if schema else sorted(name for name in context.functions.names() if _is_like(name, pattern))
    rows = [
        {"FUNCTION_NAME": name, "REMARKS": "", "SPECIFIC_NAME": "org.apache.hadoop.hive.ql.exec.FunctionInfo"}
        | {"FUNCTION_TYPE": 2 if isinstance(context.functions.find_documented(name), TableFunction) else 1}
        for name in names
    ]
    return _listing(_FUNCTIONS, rows)


def type_info(context: Context) -> Result:
    rows = [
        {"TYPE_NAME": name.upper(), "DATA_TYPE": jdbc.code, "NULLABLE": 1, "CASE_SENSITIVE": name == "string"}
        | {"SEARCHABLE": 0 if name in _NOT_SEARCHABLE else 3, "UNSIGNED_ATTRIBUTE": not _radix(name)}
        | {"FIXED_PREC_SCALE": False, "AUTO_INCREMENT": False, "MINIMUM_SCALE": 0, "MAXIMUM_SCALE": 0}
        | {"PRECISION": _radix(name) and jdbc.size, "NUM_PREC_RADIX": _radix(name)}
        for name, jdbc in _TYPES.items()
    ]
    return _listing(_TYPE_INFO, rows)


def _listing(header: str, rows: Iterable[Mapping[str, Value]]) -> Result:
    """A column that a row does not name is NULL."""
    parts = [word.partition(":") for word in header.split()]
    fields = [Field(name, SimpleType(type or "string")) for name, _, type in parts]
    return Result(ResultKind.ROWS, fields, [tuple([row.get(each.name) for each in fields]) for row in rows])


def _databases(context: Context, pattern: str | None) -> list[str]:
    return [name for name in context.warehouse.database_names() if _is_like(name, pattern or None)]


def _tables(context: Context, schema: str | None, pattern: str | None) -> Iterator[Table]:
    for database in _databases(context, schema):
        for name in context.warehouse.table_names(database):
            if _is_like(name, pattern) and (table := context.warehouse.find_table(database, name)):
                yield table


def _names(table: Table) -> dict[str, Value]:
    return {"TABLE_SCHEM": table.database, "TABLE_NAME": table.name}


def _table_type(table: Table) -> str:
    classic = {TableKind.MANAGED: "TABLE", TableKind.EXTERNAL: "TABLE", TableKind.VIEW: "VIEW"}
    return classic.get(table.kind, table.kind.value)


def _constraints(table: Table, kind: str) -> list[Constraint]:
    return [constraint for constraint in table.constraints if constraint.kind == kind]


def _column_type(type: HiveType) -> dict[str, Value]:
    code, size, fraction_digits = _TYPES[type.name]
    if isinstance(type, DecimalType):
        size, fraction_digits = type.precision, type.scale
    elif isinstance(type, CharType | VarcharType):
        size = type.length
    return {
        "DATA_TYPE": code,
        "TYPE_NAME": type.name.upper() if type.is_primitive else str(type),
        "COLUMN_SIZE": size,
        "DECIMAL_DIGITS": fraction_digits,
        "NUM_PREC_RADIX": _radix(type.name),
        "IS_AUTO_INCREMENT": "NO",
    }


def _radix(type_name: str) -> int | None:
    return 10 if SimpleType(type_name).is_numeric else None


def _is_like(name: str, pattern: str | None) -> bool:
    """In JDBC's patterns a backslash escapes `%` and `_`. Hive also takes `.*`, which impyla sends."""
    if pattern is None:
        return True
    wildcards = {"%": "*", ".*": "*", "*": "*", "_": "?"}
    parts = re.findall(r"\.\*|\\?.", pattern.lower(), re.DOTALL)
    return fnmatchcase(name, "".join([wildcards.get(part) or glob.escape(part[-1]) for part in parts]))


def _escaped(name: str | None) -> str | None:
    return name and re.sub(r"[%_\\]", r"\\\g<0>", name)
