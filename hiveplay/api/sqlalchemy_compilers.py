"""How SQLAlchemy writes HiveQL: names, queries, DDL and types."""

from __future__ import annotations

import re
from typing import Any

from sqlalchemy import types
from sqlalchemy.sql import compiler, operators

from hiveplay.api.parameters import bind
from hiveplay.syntax.keywords import RESERVED

#: Hive has no OFFSET without a LIMIT, and their sum must be an INT.
_ALL_ROWS = 2**30
#: Hive records keys, but never enforces them.
_UNENFORCED = " DISABLE NOVALIDATE"


class Preparer(compiler.IdentifierPreparer):
    reserved_words = {word.lower() for word in RESERVED}  # noqa: RUF012
    legal_characters = re.compile(r"[a-z][a-z0-9_]*\Z")

    def __init__(self, dialect: Any) -> None:
        super().__init__(dialect, initial_quote="`", escape_quote="`")


class QueryCompiler(compiler.SQLCompiler):
    def visit_column(self, column: Any, *arguments: Any, **options: Any) -> str:
        """Hive takes `table.column`, but not `database.table.column`."""
        text = super().visit_column(column, *arguments, **options)
        schema = column.table is not None and self.preparer.schema_for_object(column.table)
        return text.removeprefix(f"{self.preparer.quote_schema(schema)}.") if schema else text

    def limit_clause(self, select: Any, **options: Any) -> str:
        limit = _ALL_ROWS if select._limit_clause is None else self.process(select._limit_clause, **options)
        offset = select._offset_clause
        return f"\n LIMIT {limit}" + ("" if offset is None else f" OFFSET {self.process(offset, **options)}")

    def visit_now_func(self, function: Any, **options: Any) -> str:
        return "current_timestamp"

    def visit_empty_set_op_expr(self, type_: Any, expand_op: Any, **options: Any) -> str:
        """Stands inside the brackets of an empty IN list, which Hive refuses."""
        return "NULL) OR (true" if expand_op is operators.not_in_op else "NULL) AND (false"

    def render_literal_value(self, value: Any, type_: Any) -> str:
        """To Hive a doubled quote is two strings, and a backslash is an escape."""
        if isinstance(value, str):
            return bind("%s", [value]).replace("%", "%%")
        return super().render_literal_value(value, type_)


class DdlCompiler(compiler.DDLCompiler):
    def get_column_specification(self, column: Any, **options: Any) -> str:
        return super().get_column_specification(column, **options) + self._comment(column.comment)

    def post_create_table(self, table: Any) -> str:
        """Hive's default, delimited text, would split a row at a line break in a string."""
        return f"{self._comment(table.comment)} STORED AS PARQUET"

    def visit_primary_key_constraint(self, constraint: Any, **options: Any) -> str:
        return _unenforced(super().visit_primary_key_constraint(constraint, **options))

    def visit_foreign_key_constraint(self, constraint: Any, **options: Any) -> str:
        return _unenforced(super().visit_foreign_key_constraint(constraint, **options))

    def visit_unique_constraint(self, constraint: Any, **options: Any) -> str:
        return _unenforced(super().visit_unique_constraint(constraint, **options))

    def visit_create_index(self, create: Any, *arguments: Any, **options: Any) -> str:
        """Hive 3 has no indexes, and pandas asks for one on a frame's index."""
        return ""

    def visit_drop_index(self, drop: Any, **options: Any) -> str:
        return ""

    def _comment(self, text: str | None) -> str:
        return f" COMMENT {self.sql_compiler.render_literal_value(text, types.String())}" if text else ""


class TypeCompiler(compiler.GenericTypeCompiler):
    def visit_INTEGER(self, type_: Any, **options: Any) -> str:
        return "INT"

    def visit_float(self, type_: types.Float[Any], **options: Any) -> str:
        return "FLOAT" if (type_.precision or 53) <= 24 else "DOUBLE"

    def visit_NUMERIC(self, type_: types.Numeric[Any], **options: Any) -> str:
        """Hive's bare DECIMAL would drop the fraction."""
        return f"DECIMAL({type_.precision},{type_.scale or 0})" if type_.precision else "DECIMAL(38,18)"

    def visit_VARCHAR(self, type_: Any, **options: Any) -> str:
        return f"VARCHAR({type_.length})" if type_.length else "STRING"

    def visit_TEXT(self, type_: Any, **options: Any) -> str:
        return "STRING"

    def visit_DATETIME(self, type_: Any, **options: Any) -> str:
        return "TIMESTAMP"

    def visit_BLOB(self, type_: Any, **options: Any) -> str:
        return "BINARY"

    visit_DECIMAL = visit_NUMERIC
    visit_CLOB = visit_TIME = visit_TEXT


def _unenforced(constraint: str) -> str:
    return constraint and constraint + _UNENFORCED
