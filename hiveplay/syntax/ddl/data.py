"""Statements about a table's files: LOAD, EXPORT, IMPORT, TRUNCATE, MSCK and ANALYZE."""

from __future__ import annotations

from hiveplay.syntax import statements
from hiveplay.syntax.ddl import clauses
from hiveplay.syntax.dialect.queries import QueryParser
from hiveplay.syntax.storage import StorageClause


def load(parser: QueryParser) -> statements.Load:
    parser.expect("DATA")
    local = parser.accept("LOCAL")
    parser.expect("INPATH")
    span = parser.span_of(parser.peek())
    path = parser.string()
    overwrite = parser.accept("OVERWRITE")
    parser.expect("INTO", "TABLE")
    table = clauses.table_name(parser)
    statement = statements.Load(path, span, table, local, overwrite, clauses.optional_partition(parser))
    if parser.accept("INPUTFORMAT"):
        statement.storage = StorageClause(input_format=parser.string())
        parser.expect("SERDE")
        statement.storage.serde = parser.string()
    return statement


def export(parser: QueryParser) -> statements.Export:
    parser.expect("TABLE")
    table, partition = clauses.table_name(parser), clauses.optional_partition(parser)
    parser.expect("TO", context="export statement")
    statement = statements.Export(table, partition, parser.string())
    clauses.refuse_replication(parser)
    return statement


def import_(parser: QueryParser) -> statements.Import:
    statement = statements.Import("", external=parser.accept("EXTERNAL"))
    if statement.external or parser.word == "TABLE":
        parser.expect("TABLE")
        statement.table, statement.partition = clauses.table_name(parser), clauses.optional_partition(parser)
    parser.expect("FROM", context="import statement")
    statement.path, statement.location = parser.string(), parser.string_after("LOCATION")
    return statement


def truncate(parser: QueryParser) -> statements.Truncate:
    parser.expect("TABLE")
    table, partition = clauses.table_name(parser), clauses.optional_partition(parser)
    return statements.Truncate(
        table, partition, clauses.column_names(parser) if parser.accept("COLUMNS") else []
    )


def msck(parser: QueryParser) -> statements.Msck:
    statement = statements.Msck(None, repair=parser.accept("REPAIR"))
    if parser.accept("TABLE"):
        statement.table = clauses.table_name(parser)
        if action := parser.accept_any(("ADD", "DROP", "SYNC")):
            statement.action = action
            parser.expect("PARTITIONS")
    return statement


def analyze(parser: QueryParser) -> statements.Analyze:
    parser.expect("TABLE")
    statement = statements.Analyze(clauses.table_name(parser), clauses.optional_partition(parser))
    if parser.at("CACHE", "METADATA"):
        clauses.unsupported(parser, "ANALYZE TABLE … CACHE METADATA")
    parser.expect("COMPUTE", "STATISTICS")
    statement.noscan = parser.accept("NOSCAN")
    if not statement.noscan and parser.accept("FOR", "COLUMNS"):
        statement.columns = parser.listed(parser.name) if parser.peek().is_name else []
    return statement
