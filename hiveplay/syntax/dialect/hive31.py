"""The dialect itself."""

from __future__ import annotations

from sqlglot.dialects.hive import Hive

from hiveplay.syntax.dialect.queries import QueryParser
from hiveplay.syntax.dialect.tokenizer import HiveTokenizer, Scanner


class Hive31(Hive):
    SAFE_DIVISION = False
    SUPPORTS_VALUES_DEFAULT = False
    Tokenizer = HiveTokenizer
    Parser = QueryParser


_DIALECT = Hive31()
Scanner.configure(HiveTokenizer(_DIALECT))


def open_parser(text: str, quoted_identifiers: bool = True) -> QueryParser:
    """Return a parser that stands at the first token of `text`."""
    parser = QueryParser(dialect=_DIALECT)
    scanner = Scanner(text, quoted_identifiers)
    parser.start(text, scanner.tokens, scanner.stray)
    return parser
