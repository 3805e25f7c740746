"""Clauses that several statements share."""

from __future__ import annotations

from typing import NoReturn

from hiveplay.errors import SemanticError, UnsupportedError
from hiveplay.syntax import tree
from hiveplay.syntax.dialect.queries import QUERY_STARTS, QueryParser
from hiveplay.syntax.dialect.tokenizer import STRING
from hiveplay.syntax.lowering.arguments import lower_table_name
from hiveplay.syntax.lowering.queries import Lowering
from hiveplay.syntax.statements import BucketClause, Owner, PartitionSpec, SkewClause

DATABASE_WORDS = ("DATABASE", "SCHEMA")


def table_name(parser: QueryParser) -> tree.TableName:
    return lower_table_name(parser.parse_table_name())


def constant(parser: QueryParser) -> tree.Expression:
    return Lowering().expression(parser.parse_constant())


def expression(parser: QueryParser) -> tree.Expression:
    return Lowering().expression(parser.parse_expression())


def final_select(parser: QueryParser, context: str) -> tree.Query:
    """Read the query that ends a statement."""
    if parser.word not in QUERY_STARTS - {"FROM", "INSERT"}:
        parser.unrecognized(context)
    query = parser.parse_select_with_ctes()
    parser.finish()
    return Lowering().query(query)


def optional_partition(parser: QueryParser) -> PartitionSpec:
    return Lowering().partition(parser.parse_partition())


def partition(parser: QueryParser) -> PartitionSpec:
    return optional_partition(parser) or parser.mismatch("PARTITION")


def if_exists(parser: QueryParser) -> bool:
    return parser.accept("IF", "EXISTS")


def if_not_exists(parser: QueryParser) -> bool:
    return parser.accept("IF", "NOT", "EXISTS")


def cascade(parser: QueryParser) -> bool:
    return parser.accept_any(("CASCADE", "RESTRICT")) == "CASCADE"


def column_names(parser: QueryParser) -> list[str]:
    return parser.wrapped(parser.name)


def owner(parser: QueryParser) -> Owner:
    kind = parser.expect_any(("USER", "GROUP", "ROLE"), "user|group|role name")
    return Owner(kind, parser.name_token("identifier for principal spec").text)


def buckets(parser: QueryParser) -> BucketClause | None:
    if not parser.accept("CLUSTERED", "BY"):
        return None
    columns = column_names(parser)
    sorted_by = parser.wrapped(lambda: _sorted_column(parser)) if parser.accept("SORTED", "BY") else []
    return BucketClause(bucket_count(parser), columns, sorted_by)


def bucket_count(parser: QueryParser) -> int:
    parser.expect("INTO")
    count = parser.integer()
    parser.expect("BUCKETS")
    return count


def _sorted_column(parser: QueryParser) -> tuple[str, bool]:
    name = parser.name("column name order")
    ascending = parser.accept_any(("ASC", "DESC")) != "DESC"
    if parser.accept("NULLS"):
        nulls = parser.expect_any(("FIRST", "LAST"), "nulls ordering")
        if ascending != (nulls == "FIRST"):
            order = "ASC" if ascending else "DESC"
            raise SemanticError(
                f"create/alter table: not supported NULLS {nulls} for ORDER BY in {order} order"
            )
    return name, ascending


def skew(parser: QueryParser) -> SkewClause | None:
    if not parser.accept("SKEWED", "BY"):
        return None
    columns = column_names(parser)
    parser.expect("ON")
    if parser.at("(", "("):
        values = parser.wrapped(lambda: parser.wrapped(lambda: _skewed_value(parser)))
    else:
        values = [[value] for value in parser.wrapped(lambda: _skewed_value(parser))]
    as_directories = parser.at("STORED", "AS", "DIRECTORIES") and parser.accept("STORED", "AS", "DIRECTORIES")
    return SkewClause(columns, values, as_directories)


def _skewed_value(parser: QueryParser) -> str:
    is_string = parser.word == STRING
    text = constant(parser).span.text
    return (text[1:-1] if is_string else text).lower()


def unsupported(parser: QueryParser, feature: str) -> NoReturn:
    raise UnsupportedError(feature, span=parser.span_of(parser.peek()))


def refuse_replication(parser: QueryParser) -> None:
    if parser.word == "FOR" and parser.peek(1).word in ("METADATA", "REPLICATION"):
        unsupported(parser, "replication")
