"""CREATE and DROP of databases, tables, views, functions and macros."""

from __future__ import annotations

from hiveplay.conf import limits
from hiveplay.datatypes.types import Field
from hiveplay.syntax import statements, tree
from hiveplay.syntax.common_tables import refuse_nested_with
from hiveplay.syntax.ddl import clauses, constraints
from hiveplay.syntax.dialect import declarations
from hiveplay.syntax.dialect.queries import QueryParser
from hiveplay.syntax.keywords import KEYWORDS, RESERVED, TYPE_WORDS


def create(parser: QueryParser) -> tree.Statement:
    if parser.accept_any(clauses.DATABASE_WORDS):
        return _create_database(parser)
    if parser.word in ("OR", "VIEW"):
        return _create_view(parser)
    if parser.accept("MATERIALIZED", "VIEW"):
        return _create_materialized_view(parser)
    if parser.word not in ("TEMPORARY", "EXTERNAL", "TABLE", "FUNCTION"):
        parser.unrecognized("ddl statement", behind=1)
    temporary = parser.accept("TEMPORARY")
    if parser.accept("FUNCTION"):
        return _create_function(parser, temporary)
    if temporary and parser.accept("MACRO"):
        return _create_macro(parser)
    external = parser.accept("EXTERNAL")
    parser.expect("TABLE")
    if_not_exists = clauses.if_not_exists(parser)
    table = statements.CreateTable(clauses.table_name(parser), temporary, external, if_not_exists)
    if parser.accept("LIKE"):
        table.like = clauses.table_name(parser)
    else:
        _table_layout(parser, table)
    table.storage = declarations.read_storage(parser)
    table.location = parser.string_after("LOCATION")
    table.properties = _table_properties(parser)
    if not table.like and parser.accept("AS"):
        table.query = clauses.final_select(parser, "create table statement")
        refuse_nested_with(table.query)
    return table


def _create_database(parser: QueryParser) -> statements.CreateDatabase:
    if_not_exists = clauses.if_not_exists(parser)
    return statements.CreateDatabase(
        parser.name("create database statement"),
        if_not_exists,
        parser.string_after("COMMENT"),
        parser.string_after("LOCATION"),
        declarations.read_pairs(parser) if parser.accept("WITH", "DBPROPERTIES") else {},
    )


def _table_layout(parser: QueryParser, table: statements.CreateTable) -> None:
    if parser.word == "(":
        parser.wrapped(lambda: _table_element(parser, table), "create table statement")
        limits.COLUMNS.check(len(table.columns))
    table.comment = parser.string_after("COMMENT")
    if parser.accept("PARTITIONED", "BY"):
        table.partition_columns = parser.wrapped(lambda: _column(parser, table))
    table.buckets = clauses.buckets(parser)
    table.skew = clauses.skew(parser)


def _table_element(parser: QueryParser, table: statements.CreateTable) -> None:
    is_column_named_check = parser.word == "CHECK" and parser.peek(1).word in TYPE_WORDS & RESERVED
    if parser.word in constraints.TABLE_CONSTRAINT_STARTS and not is_column_named_check:
        table.constraints.append(constraints.table_constraint(parser))
    elif parser.peek().is_name:
        table.columns.append(_column(parser, table))
    else:
        parser.unrecognized("column name or constraint")


def _column(parser: QueryParser, table: statements.CreateTable) -> Field:
    name, column_type = declarations.read_typed_name(parser)
    if constraint := constraints.column_constraint(parser, name):
        table.constraints.append(constraint)
    return Field(name, column_type, parser.string_after("COMMENT"))


def _table_properties(parser: QueryParser) -> dict[str, str]:
    return declarations.read_properties(parser) if parser.accept("TBLPROPERTIES") else {}


def _create_view(parser: QueryParser) -> statements.CreateView:
    or_replace = parser.accept("OR", "REPLACE")
    parser.expect("VIEW")
    if_not_exists = clauses.if_not_exists(parser)
    view = clauses.table_name(parser)
    columns = (
        parser.wrapped(lambda: (parser.name(), parser.string_after("COMMENT"))) if parser.word == "(" else []
    )
    comment = parser.string_after("COMMENT")
    partitioned_on = clauses.column_names(parser) if parser.accept("PARTITIONED", "ON") else []
    properties = _table_properties(parser)
    parser.expect("AS")
    query = clauses.final_select(parser, "create view statement")
    return statements.CreateView(
        view, query, or_replace, if_not_exists, columns, comment, partitioned_on, properties
    )


def _create_materialized_view(parser: QueryParser) -> statements.CreateMaterializedView:
    if_not_exists = clauses.if_not_exists(parser)
    view = statements.CreateMaterializedView(clauses.table_name(parser), if_not_exists=if_not_exists)
    view.is_rewriting = not parser.accept("DISABLE", "REWRITE")
    view.comment = parser.string_after("COMMENT")
    view.storage = declarations.read_storage(parser)
    view.location = parser.string_after("LOCATION")
    view.properties = _table_properties(parser)
    parser.expect("AS")
    view.query = clauses.final_select(parser, "create materialized view statement")
    return view


def _create_function(parser: QueryParser, temporary: bool) -> statements.CreateFunction:
    name = clauses.table_name(parser)
    parser.expect("AS")
    function = statements.CreateFunction(name.database, name.name, parser.string(), temporary)
    if parser.accept("USING"):
        kinds = ("JAR", "FILE", "ARCHIVE")
        function.resources = parser.listed(
            lambda: (parser.expect_any(kinds, "resource type"), parser.string())
        )
    return function


def _create_macro(parser: QueryParser) -> statements.CreateMacro:
    name = _macro_name(parser)
    parser.expect("(")
    parameters = [] if parser.word == ")" else declarations.read_columns(parser)
    parser.expect(")")
    return statements.CreateMacro(tree.Macro(name, parameters, clauses.expression(parser)))


def _macro_name(parser: QueryParser) -> str:
    """Unlike any other name, a macro's may not be a keyword at all."""
    if parser.word in KEYWORDS or not parser.peek().is_name:
        parser.mismatch("Identifier")
    return parser.name()


def drop(parser: QueryParser) -> tree.Statement:
    if parser.accept("MATERIALIZED", "VIEW"):
        if_exists = clauses.if_exists(parser)
        return statements.DropView(clauses.table_name(parser), if_exists, materialized=True)
    temporary = parser.accept("TEMPORARY")
    kinds = ("FUNCTION", "MACRO") if temporary else ("FUNCTION", "TABLE", "VIEW", *clauses.DATABASE_WORDS)
    kind = parser.expect_any(kinds, "ddl statement")
    if_exists = clauses.if_exists(parser)
    if kind in clauses.DATABASE_WORDS:
        return statements.DropDatabase(
            parser.name("drop database statement"), if_exists, clauses.cascade(parser)
        )
    if kind == "MACRO":
        return statements.DropMacro(_macro_name(parser), if_exists)
    name = clauses.table_name(parser)
    if kind == "FUNCTION":
        return statements.DropFunction(name.database, name.name, temporary, if_exists)
    if kind == "VIEW":
        return statements.DropView(name, if_exists)
    purge = parser.accept("PURGE")
    clauses.refuse_replication(parser)
    return statements.DropTable(name, if_exists, purge)
