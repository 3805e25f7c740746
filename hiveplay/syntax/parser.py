"""From the text of one statement, without its semicolon, to data.

Each function raises `ParseError` for what is not HiveQL, and `UnsupportedError` for HiveQL that hiveplay does
not run. Deep nesting needs the recursion limit that a session sets, `limits.PYTHON_FRAMES`.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from hiveplay.datatypes.types import Field, HiveType
from hiveplay.syntax import tree
from hiveplay.syntax.ddl import clauses
from hiveplay.syntax.ddl.dispatch import read_statement
from hiveplay.syntax.dialect import declarations
from hiveplay.syntax.dialect.hive31 import open_parser
from hiveplay.syntax.dialect.queries import QueryParser
from hiveplay.syntax.lowering.queries import Lowering
from hiveplay.syntax.statements import Statement

T = TypeVar("T")


def parse_statement(text: str, *, quoted_identifiers: bool = True) -> Statement:
    """Without `quoted_identifiers`, backticks may hold only a name or a regex of column names."""
    return _parse(text, read_statement, quoted_identifiers)


def parse_query(text: str) -> tree.Query:
    return Lowering().query(_parse(text, QueryParser.parse_query))


def parse_expression(text: str) -> tree.Expression:
    return _parse(text, clauses.expression)


def parse_type(text: str) -> HiveType:
    return _parse(text, declarations.read_type)


def parse_columns(text: str) -> list[Field]:
    """Parse a list such as `word STRING, size INT`."""
    return _parse(text, declarations.read_columns)


def _parse(text: str, read: Callable[[QueryParser], T], quoted_identifiers: bool = True) -> T:
    parser = open_parser(text, quoted_identifiers)
    result = read(parser)
    parser.finish()
    return result
