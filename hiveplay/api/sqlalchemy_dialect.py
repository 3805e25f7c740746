"""The SQLAlchemy dialect behind `create_engine("hiveplay:///path")`."""

from __future__ import annotations

import logging
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime, time
from typing import Any, TypeVar

from sqlalchemy import exc, pool, types
from sqlalchemy.engine import URL, Connection, default

import hiveplay
from hiveplay.api.exceptions import translated_errors
from hiveplay.api.inserting import find_table, insert_rows
from hiveplay.api.sqlalchemy_compilers import DdlCompiler, Preparer, QueryCompiler, TypeCompiler
from hiveplay.catalog.model import Constraint, Table, TableKind
from hiveplay.commands.context import Context
from hiveplay.datatypes.types import CharType, DecimalType, HiveType, VarcharType

_T = TypeVar("_T")
_log = logging.getLogger("hiveplay")

_REFLECTED: dict[str, Callable[[], types.TypeEngine[Any]]] = {
    "boolean": types.BOOLEAN,
    "tinyint": types.SMALLINT,
    "smallint": types.SMALLINT,
    "int": types.INTEGER,
    "bigint": types.BIGINT,
    "float": types.FLOAT,
    "double": types.DOUBLE,
    "string": types.String,
    "binary": types.LargeBinary,
    "date": types.DATE,
    "timestamp": types.TIMESTAMP,
}


class DeclaredType(types.UserDefinedType[Any]):
    """A type that SQLAlchemy lacks, such as a map or a struct. Its values are as a cursor gives them."""

    cache_ok = True

    def __init__(self, declaration: str) -> None:
        self.declaration = declaration

    def get_col_spec(self, **options: Any) -> str:
        return self.declaration


class _LocalDateTime(types.DateTime):
    def bind_processor(self, dialect: Any) -> Callable[[Any], Any]:
        """A TIMESTAMP has no zone, so a moment that has one is read off the local clock."""
        return lambda at: (
            at.astimezone().replace(tzinfo=None) if isinstance(at, datetime) and at.tzinfo else at
        )


class _TimeAsText(types.Time):
    def bind_processor(self, dialect: Any) -> Callable[[Any], Any]:
        return lambda value: value.isoformat() if isinstance(value, time) else value

    def result_processor(self, dialect: Any, coltype: object) -> Callable[[Any], Any]:
        return lambda text: None if text is None else time.fromisoformat(text)


class Dialect(default.DefaultDialect):
    name = driver = "hiveplay"
    preparer = Preparer  # type: ignore[assignment]
    statement_compiler = QueryCompiler
    ddl_compiler = DdlCompiler
    type_compiler_cls = TypeCompiler
    colspecs = {types.DateTime: _LocalDateTime, types.Time: _TimeAsText}  # noqa: RUF012

    supports_statement_cache = True
    supports_native_boolean = True
    supports_native_decimal = True
    supports_multivalues_insert = True
    supports_comments = inline_comments = True
    supports_sane_rowcount = supports_sane_multi_rowcount = False
    supports_empty_insert = False
    postfetch_lastrowid = False
    div_is_floordiv = False
    returns_native_bytes = True
    max_identifier_length = 128

    @classmethod
    def import_dbapi(cls) -> Any:
        return hiveplay

    @classmethod
    def get_pool_class(cls, url: URL) -> type[pool.Pool]:
        """A temporary warehouse lives in its one connection."""
        return pool.QueuePool if url.database else pool.StaticPool

    def create_connect_args(self, url: URL) -> tuple[list[Any], dict[str, Any]]:
        if url.host:
            raise exc.ArgumentError(f"A warehouse's folder follows three slashes: hiveplay:///{url.host}")
        settings = dict(url.query)
        database = settings.pop("database", None)
        return [url.database or None], {"database": database, "configuration": settings}

    def on_connect(self) -> Callable[[hiveplay.Connection], None]:
        """SQLAlchemy shows no cursor's messages, so warnings go to the log."""
        return lambda connection: setattr(connection, "_on_warning", _log.warning)

    def do_rollback(self, dbapi_connection: Any) -> None:
        """Each statement has committed itself."""

    def do_execute(self, cursor: Any, statement: str, parameters: Any, context: Any = None) -> None:
        # Only in SQL that SQLAlchemy has compiled are percent signs doubled.
        is_plain = not parameters and (context is None or context.compiled is None)
        cursor.execute(statement, None if is_plain else parameters)

    def do_executemany(self, cursor: Any, statement: str, parameters: Any, context: Any = None) -> None:
        """Plain rows go in as one insert, rather than as a statement and a file each."""
        if rows := _plain_rows(context, parameters):
            insert_rows(cursor.connection, context.compiled.statement.table.fullname, rows)
            cursor.rowcount = len(rows)
        else:
            cursor.executemany(statement, parameters)

    def _get_server_version_info(self, connection: Connection) -> tuple[int, ...]:
        return 3, 1, 3

    def _get_default_schema_name(self, connection: Connection) -> str:
        return _read(connection, lambda context: context.database)

    def get_schema_names(self, connection: Connection, **options: Any) -> list[str]:
        return _read(connection, lambda context: context.warehouse.database_names())

    def get_table_names(self, connection: Connection, schema: str | None = None, **options: Any) -> list[str]:
        return [
            t.name for t in _tables(connection, schema) if t.kind is not TableKind.VIEW and not t.is_temporary
        ]

    def get_temp_table_names(
        self, connection: Connection, schema: str | None = None, **options: Any
    ) -> list[str]:
        return [table.name for table in _tables(connection, schema) if table.is_temporary]

    def get_view_names(self, connection: Connection, schema: str | None = None, **options: Any) -> list[str]:
        return [table.name for table in _tables(connection, schema) if table.kind is TableKind.VIEW]

    def has_table(
        self, connection: Connection, table_name: str, schema: str | None = None, **options: Any
    ) -> bool:
        return _find(connection, table_name, schema) is not None

    def get_view_definition(
        self, connection: Connection, view_name: str, schema: str | None = None, **options: Any
    ) -> str:
        if (text := _table(connection, view_name, schema).view_text) is None:
            raise exc.NoSuchTableError(view_name)
        return text

    def get_table_comment(
        self, connection: Connection, table_name: str, schema: str | None = None, **options: Any
    ) -> Any:
        return {"text": _table(connection, table_name, schema).properties.get("comment")}

    def get_columns(
        self, connection: Connection, table_name: str, schema: str | None = None, **options: Any
    ) -> list[Any]:
        table = _table(connection, table_name, schema)
        required = {name for each in _constraints(table, "NOT NULL") for name in each.columns}
        defaults = {each.columns[0]: each.expression for each in _constraints(table, "DEFAULT")}
        return [
            {
                "name": column.name,
                "type": _reflected(column.type),
                "nullable": column.name not in required,
                "default": defaults.get(column.name),
                "comment": column.comment,
            }
            for column in (*table.columns, *table.partition_columns)
        ]

    def get_pk_constraint(
        self, connection: Connection, table_name: str, schema: str | None = None, **options: Any
    ) -> Any:
        for key in _constraints(_table(connection, table_name, schema), "PRIMARY KEY"):
            return {"name": key.name, "constrained_columns": list(key.columns)}
        return {"name": None, "constrained_columns": []}

    def get_foreign_keys(
        self, connection: Connection, table_name: str, schema: str | None = None, **options: Any
    ) -> list[Any]:
        table = _table(connection, table_name, schema)
        return [
            {
                "name": key.name,
                "constrained_columns": list(key.columns),
                "referred_schema": schema if database == table.database else database,
                "referred_table": parent,
                "referred_columns": list(key.parent_columns),
            }
            for key in _constraints(table, "FOREIGN KEY")
            for database, parent in [str(key.parent).split(".")]
        ]

    def get_unique_constraints(
        self, connection: Connection, table_name: str, schema: str | None = None, **options: Any
    ) -> list[Any]:
        keys = _constraints(_table(connection, table_name, schema), "UNIQUE")
        return [{"name": key.name, "column_names": list(key.columns)} for key in keys]

    def get_indexes(
        self, connection: Connection, table_name: str, schema: str | None = None, **options: Any
    ) -> list[Any]:
        return []


def _plain_rows(context: Any, parameters: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]] | None:
    """Return the rows of an INSERT that holds nothing but parameters, and leaves any other column NULL."""
    if not context.isinsert or context.compiled.schema_translate_map:
        return None
    target, renamed = context.compiled.statement.table, context.compiled.escaped_bind_names
    keys = {c.name: key for c in target.columns if (key := renamed.get(c.key, c.key)) in parameters[0]}
    marks = ", ".join([f"%({key})s" for key in keys.values()])
    table = _find(context.root_connection, target.name, target.schema)
    if table is None or not context.statement.endswith(f" VALUES ({marks})"):
        return None
    never_null = {name for default in _constraints(table, "DEFAULT") for name in default.columns}
    never_null |= {column.name for column in table.partition_columns}
    if not never_null.issubset(map(str.lower, keys)):
        return None
    return [{name: row[key] for name, key in keys.items()} for row in parameters]


def _read(connection: Connection, reader: Callable[[Context], _T]) -> _T:
    session = connection.connection.dbapi_connection._open_session()  # type: ignore[union-attr]
    with session.lock, translated_errors():
        return reader(session.context)


def _find(connection: Connection, name: str, schema: str | None) -> Table | None:
    return _read(connection, lambda context: find_table(context, f"{schema or ''}.{name}"))


def _table(connection: Connection, name: str, schema: str | None) -> Table:
    if (table := _find(connection, name, schema)) is None:
        raise exc.NoSuchTableError(name)
    return table


def _tables(connection: Connection, schema: str | None) -> list[Table]:
    def tables(context: Context) -> list[Table]:
        with context.warehouse.reading():
            return context.catalog.tables((schema or context.database).lower())

    return _read(connection, tables)


def _constraints(table: Table, kind: str) -> list[Constraint]:
    return [constraint for constraint in table.constraints if constraint.kind == kind]


def _reflected(type: HiveType) -> types.TypeEngine[Any]:
    match type:
        case DecimalType():
            return types.DECIMAL(type.precision, type.scale)
        case VarcharType():
            return types.VARCHAR(type.length)
        case CharType():
            return types.CHAR(type.length)
    return _REFLECTED[type.name]() if type.name in _REFLECTED else DeclaredType(str(type))
