"""From the text of one statement, without its semicolon, to data.

Each function raises `ParseError` for what is not HiveQL, and `UnsupportedError` for HiveQL that hiveplay does
not run. Deep nesting needs the recursion limit that a session sets, `limits.PYTHON_FRAMES`.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TypeVar

from hiveplay.datatypes.types import Field, HiveType
from hiveplay.syntax import inspections, tree
from hiveplay.syntax.common_tables import refuse_nested_with
from hiveplay.syntax.dialect import declarations
from hiveplay.syntax.dialect.hive31 import open_parser
from hiveplay.syntax.dialect.queries import QUERY_STARTS, QueryParser
from hiveplay.syntax.inspections import ExplainOption
from hiveplay.syntax.lowering.queries import Lowering
from hiveplay.syntax.tree import Statement

T = TypeVar("T")

_OWN_EXPLAINS: dict[str, Callable[[Statement], Statement]] = {
    "TREE": inspections.ExplainTree,
    "STEPS": inspections.ExplainSteps,
    "CBO": inspections.ExplainCbo,
    "LINEAGE": inspections.ExplainLineage,
    "MERMAID": inspections.ExplainMermaid,
}


def parse_statement(text: str, *, quoted_identifiers: bool = True) -> Statement:
    """Without `quoted_identifiers`, backticks may hold only a name or a regex of column names."""
    return _parse(text, _statement, quoted_identifiers)


def parse_query(text: str) -> tree.Query:
    return Lowering().query(_parse(text, QueryParser.parse_query))


def parse_expression(text: str) -> tree.Expression:
    return _parse(text, _expression)


def parse_type(text: str) -> HiveType:
    return _parse(text, declarations.read_type)


def parse_stored_type(text: str) -> HiveType:
    """Parse a type as the metastore keeps it, where a struct's field may have any name without backticks."""
    return parse_type(re.sub(r"(?<=[<,])([^<>,:`]+):", r"`\1`:", re.sub(r"(?<=zone)\('.*?'\)", "", text)))


def parse_columns(text: str) -> list[Field]:
    """Parse a list such as `word STRING, size INT`."""
    return _parse(text, declarations.read_columns)


def _parse(text: str, read: Callable[[QueryParser], T], quoted_identifiers: bool = True) -> T:
    parser = open_parser(text, quoted_identifiers)
    result = read(parser)
    parser.finish()
    return result


def _expression(parser: QueryParser) -> tree.Expression:
    return Lowering().expression(parser.parse_expression())


def _statement(parser: QueryParser) -> Statement:
    if parser.accept("EXPLAIN"):
        return _explain(parser)
    if parser.accept("PROFILE"):
        return inspections.Profile(_runnable(parser, "profile statement"))
    if parser.accept("TRACE"):
        on_result = parser.accept("RESULT", "WHERE")
        condition = _expression(parser) if on_result or parser.accept("WHERE") else None
        return inspections.Trace(_runnable(parser, "trace statement"), condition, on_result)
    if parser.accept("COMPARE"):
        return _compare(parser)
    return _runnable(parser, "")


def _compare(parser: QueryParser) -> Statement:
    def query(*before: str) -> tree.Query:
        for word in (*before, "("):
            if not parser.accept(word):
                parser.mismatch(
                    word, "compare statement", "Write COMPARE (query) WITH (query) [ON (column, …)]."
                )
        lowered = Lowering().query(parser.parse_query())
        parser.expect(")", context="compare statement")
        refuse_nested_with(lowered)
        return lowered

    queries = query(), query("WITH")
    return inspections.Compare(queries, parser.wrapped(parser.name) if parser.accept("ON") else [])


def _explain(parser: QueryParser) -> Statement:
    if form := parser.accept_any(_OWN_EXPLAINS):
        return _OWN_EXPLAINS[form](_runnable(parser, "explain statement"))
    if parser.word == "REWRITE":
        from hiveplay.syntax.ddl.clauses import unsupported

        unsupported(parser, "EXPLAIN REWRITE")
    options: set[ExplainOption | inspections.VectorizationOption] = set()
    while not parser.at("ANALYZE", "TABLE") and (word := parser.accept_any(ExplainOption.__members__)):
        options.add(ExplainOption[word])
        if word == "VECTORIZATION":
            words = [
                parser.accept_any(("ONLY",)),
                parser.accept_any(("SUMMARY", "OPERATOR", "EXPRESSION", "DETAIL")),
            ]
            options |= {inspections.VectorizationOption[word] for word in words if word}
    return inspections.Explain(_runnable(parser, "explain statement"), frozenset(options))


def _runnable(parser: QueryParser, context: str) -> Statement:
    if parser.word not in QUERY_STARTS:
        # A query starts sooner without the other statements' readers and classes.
        from hiveplay.syntax.ddl.dispatch import read_command

        return read_command(parser, context)
    query = parser.parse_query()
    # Hive finds every error of grammar before any of meaning, such as a number out of range.
    parser.finish()
    statement = Lowering().query(query)
    refuse_nested_with(statement)
    return statement
