"""SHOW and DESCRIBE."""

from __future__ import annotations

from hiveplay.errors import SemanticError
from hiveplay.syntax import listings
from hiveplay.syntax.ddl import clauses
from hiveplay.syntax.dialect.queries import QueryParser
from hiveplay.syntax.dialect.tokenizer import END, STRING
from hiveplay.syntax.tree import Statement

#: The operators and reserved words that DESCRIBE FUNCTION takes without quotes.
_BUILT_IN_NAMES = {
    *("AND", "OR", "NOT", "LIKE", "RLIKE", "REGEXP", "IN", "BETWEEN", "IF", "CASE", "WHEN", "FLOOR", "DIV"),
    *("SMALLINT", "INT", "BIGINT", "FLOAT", "DOUBLE", "BOOLEAN", "BINARY", "ARRAY", "MAP"),
    *("=", "<=>", "<>", "<=", "<", ">=", ">", "/", "+", "-", "*", "%", "&", "~", "|", "^"),
}
_AFTER_TABLE = (END, ".", "PARTITION")


def show(parser: QueryParser) -> Statement:
    if parser.accept_any(("DATABASES", "SCHEMAS")):
        return listings.ShowDatabases(_pattern(parser) if parser.accept("LIKE") else None)
    if parser.accept("TABLES"):
        return listings.ShowTables(_database(parser), _optional_pattern(parser))
    if parser.accept("VIEWS"):
        return listings.ShowViews(_database(parser), _optional_pattern(parser))
    if parser.accept("MATERIALIZED", "VIEWS"):
        return listings.ShowViews(_database(parser), _optional_pattern(parser), materialized=True)
    if activity := parser.accept_any(("LOCKS", "TRANSACTIONS", "COMPACTIONS")):
        if activity == "LOCKS":
            _pass_lock_target(parser)
        return listings.ShowActivity(activity)
    if parser.accept("COLUMNS"):
        return _show_columns(parser)
    if parser.accept("FUNCTIONS"):
        like = parser.accept("LIKE")
        has_pattern = like or parser.word == STRING or parser.peek().is_name
        return listings.ShowFunctions(_function_name(parser) if has_pattern else None, like)
    if parser.accept("PARTITIONS"):
        return listings.ShowPartitions(clauses.table_name(parser), clauses.optional_partition(parser))
    if parser.accept("CREATE"):
        if parser.expect_any(("TABLE", *clauses.DATABASE_WORDS), "show statement") == "TABLE":
            return listings.ShowCreateTable(clauses.table_name(parser))
        return listings.ShowCreateDatabase(parser.name("show statement"))
    if parser.accept("TABLE", "EXTENDED"):
        database = _database(parser)
        parser.expect("LIKE")
        pattern = parser.string() if parser.word == STRING else parser.name_token("show statement").text
        return listings.ShowTableExtended(database, pattern, clauses.optional_partition(parser))
    if parser.accept("TBLPROPERTIES"):
        statement = listings.ShowProperties(clauses.table_name(parser), parser.string_after("("))
        if statement.key is not None:
            parser.expect(")")
        return statement
    parser.expect_any(("CONF",), "ddl statement")
    return listings.ShowConf(parser.string())


def _pass_lock_target(parser: QueryParser) -> None:
    if parser.accept_any(clauses.DATABASE_WORDS):
        parser.name("show statement")
    elif parser.peek().is_name:
        clauses.table_name(parser)
        clauses.optional_partition(parser)
    parser.accept("EXTENDED")


def _show_columns(parser: QueryParser) -> listings.ShowColumns:
    parser.expect_any(("FROM", "IN"), "show statement")
    table = clauses.table_name(parser)
    if database := _database(parser):
        if table.database:
            raise SemanticError("Duplicates declaration for database name", span=table.span)
        table.database = database
    return listings.ShowColumns(table, _optional_pattern(parser))


def _database(parser: QueryParser) -> str | None:
    return parser.name("show statement") if parser.accept_any(("FROM", "IN")) else None


def _optional_pattern(parser: QueryParser) -> str | None:
    return (
        _pattern(parser) if parser.accept("LIKE") or parser.word == STRING or parser.peek().is_name else None
    )


def _pattern(parser: QueryParser) -> str:
    """Hive takes a name here too, but keeps only what stands in quotes."""
    if parser.word == STRING:
        return parser.string()
    parser.name_token("show statement")
    return ""


def _function_name(parser: QueryParser) -> str:
    if parser.word == STRING:
        return parser.take().text[1:-1]
    name = parser.name_token("function identifier").text
    return f"{name}.{parser.name_token('function identifier').text}" if parser.accept(".") else name


def describe(parser: QueryParser) -> Statement:
    is_table_named_schema = parser.word == "SCHEMA" and parser.peek(1).word in _AFTER_TABLE
    if not is_table_named_schema and parser.accept_any(clauses.DATABASE_WORDS):
        extended = parser.accept("EXTENDED")
        return listings.DescribeDatabase(parser.name("describe statement"), extended)
    if parser.accept("FUNCTION"):
        extended = parser.accept("EXTENDED")
        name = parser.take().text if parser.word in _BUILT_IN_NAMES else _function_name(parser)
        return listings.DescribeFunction(name, extended)
    is_table_named_formatted = parser.word == "FORMATTED" and parser.peek(1).word in _AFTER_TABLE
    style = None if is_table_named_formatted else parser.accept_any(("EXTENDED", "FORMATTED"))
    statement = listings.DescribeTable(clauses.table_name(parser), style == "EXTENDED", style == "FORMATTED")
    statement.partition = clauses.optional_partition(parser)
    if parser.peek().is_name:
        statement.column_path.append(parser.name())
        while parser.accept("."):
            statement.column_path.append(parser.name("column name for complex types"))
    return statement
