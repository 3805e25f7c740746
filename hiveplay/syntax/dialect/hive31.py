"""The dialect itself."""

from __future__ import annotations

from sqlglot.dialects.hive import Hive

from hiveplay.syntax.dialect.queries import QueryParser
from hiveplay.syntax.dialect.tokenizer import HiveTokenizer


class Hive31(Hive):
    Tokenizer = HiveTokenizer
    Parser = QueryParser


_DIALECT = Hive31()
_TOKENIZER = HiveTokenizer(_DIALECT)


def open_parser(text: str, quoted_identifiers: bool = True) -> QueryParser:
    """Return a parser that stands at the first token of `text`."""
    parser = QueryParser(dialect=_DIALECT)
    parser.start(text, *_TOKENIZER.scan(text, quoted_identifiers))
    return parser
