"""Hive's lexical rules, which give sqlglot's tokens.

They differ from sqlglot's in numbers (`1a` is a name, `.5` is two tokens), in strings (left as written, since
Hive's escapes are its own) and in the characters allowed outside quotes (ASCII only).
"""

from __future__ import annotations

import re
from functools import cache

from sqlglot import Token, TokenType
from sqlglot.dialects.hive import Hive

from hiveplay.conf import limits
from hiveplay.errors import Span
from hiveplay.syntax.keywords import RESERVED

# The `word` of the tokens that are neither keywords nor symbols.
STRING = "StringLiteral"
NUMBER = "Number"
TYPED_NUMBER = "NumberLiteral"
BYTE_LENGTH = "ByteLengthLiteral"
CHARSET = "CharSetName"
HEX = "CharSetLiteral"
QUOTED = "Identifier"
HINT = "QueryHint"
END = "<EOF>"

_SYNONYMS = {
    "!": "NOT",
    "==": "=",
    "!=": "<>",
    "INTEGER": "INT",
    "DEC": "DECIMAL",
    "NUMERIC": "DECIMAL",
    **{f"{unit}S": unit for unit in ("YEAR", "MONTH", "WEEK", "DAY", "HOUR", "MINUTE", "SECOND")},
}

# The longest token wins, so digits are a number only where no longer name starts with them. Hive takes an
# `e` after a fraction for an exponent, so `0.5else` is no number.
_TOKEN = r"""
    (?: [ \t\r\n]+ | --[^\r\n]* )*+
    (?: (?P<word> [a-z]\w* | \$(?:elem|key|value)\$ )
      | (?P<comment> /\* )
      | (?P<symbol> <=> | [<>=!]= | <> | \|\| | [-+*/%&|^~!<>=.,:;()\[\]{{}}?$] )
      | (?P<StringLiteral> (?: '(?:[^'\\]+|\\.)*+' | "(?:[^"\\]+|\\.)*+" )++ )
      | (?P<NumberLiteral> (?: \d++\.\d*+(?:e[-+]?\d+)?+ | \d++e[-+]\d++ ) b?d
                         | \d++ (?: [lsy] | (?:e\d++)?b?d ) \b )
      | (?P<Number> \d++\.\d*+(?:e[-+]?\d++|(?!e)) | \d++e[-+]\d+ | \d++(?:e\d++)?\b )
      | (?P<ByteLengthLiteral> \d++[bkmg]\b )
      | (?P<CharSetLiteral> 0x[0-9a-f]++\b )
      | (?P<name> \d\w* )
      | (?P<Identifier> {quoted} )
      | (?P<CharSetName> _[-\w.:]+ )
      | (?P<unclosed> ['"].* | `[^`]*+\Z )
      | (?P<stray> . )
      | \Z )
"""
_ANY_NAME = r"`(?:[^`]+|``)*+`"
_REGEX_NAME = r"`[-\w+*?.()\[\]{}^|$!]+`"
_FLAGS = re.VERBOSE | re.IGNORECASE | re.DOTALL | re.ASCII
_COMMENT_MARK = re.compile(r"/\*|\*/")

_TYPES = {
    STRING: TokenType.STRING,
    NUMBER: TokenType.NUMBER,
    TYPED_NUMBER: TokenType.NUMBER,
    BYTE_LENGTH: TokenType.NUMBER,
    CHARSET: TokenType.INTRODUCER,
    HEX: TokenType.HEX_STRING,
    QUOTED: TokenType.IDENTIFIER,
    HINT: TokenType.HINT,
    END: TokenType.SENTINEL,
}
#: The kinds of token whose `word` is their text.
_SPELT = {"word", "symbol", "name"}
_NAME_TYPES = (TokenType.VAR, TokenType.IDENTIFIER)
#: sqlglot's type for each word and symbol of the grammar. Those that Hive does not reserve are plain names,
#: which keeps sqlglot from seeing clauses in them.
_WORD_TYPES = {
    **{
        word: kind
        for word, kind in Hive.Tokenizer.KEYWORDS.items()
        if word in ("<=>", "<=", ">=", "<>", "||")
    },
    **Hive.Tokenizer.SINGLE_TOKENS,
    "$": TokenType.DOLLAR,
    **{word: Hive.Tokenizer.KEYWORDS.get(word, TokenType.COMMAND) for word in RESERVED},
}


class HiveToken(Token):
    """A token with its `word`: the usual spelling of a keyword or symbol, in upper case, or else its kind."""

    __slots__ = ("is_name", "word")

    def __init__(self, token_type: TokenType, word: str, text: str, start: int) -> None:
        super().__init__(token_type, text, 1, 1, start, start + len(text) - 1)
        self.word = word
        self.is_name = token_type in _NAME_TYPES

    @property
    def name(self) -> str:
        """The text without backticks."""
        return self.text[1:-1].replace("``", "`") if self.word == QUOTED else self.text


class HiveTokenizer(Hive.Tokenizer):
    def scan(self, sql: str, quoted_identifiers: bool) -> tuple[list[HiveToken], Span | None]:
        """Return the tokens, and the first text that is none: a stray character or an unclosed quote."""
        limits.STATEMENT_SIZE.check(len(sql))
        next_token = _pattern(quoted_identifiers).match
        tokens: list[HiveToken] = []
        stray = None
        position = 0
        while (match := next_token(sql, position)) and (kind := match.lastgroup):
            start, position = match.span(kind)
            if kind == "comment":
                kind, position = _comment(sql, start)
            text = sql[start:position]
            if kind in _SPELT:
                word = _SYNONYMS.get(upper := text.upper(), upper)
                tokens.append(HiveToken(_WORD_TYPES.get(word, TokenType.VAR), word, text, start))
            elif kind in _TYPES:
                tokens.append(HiveToken(_TYPES[kind], kind, text, start))
            elif kind != "comment":
                stray = stray or Span(sql, start, position)
            if len(tokens) > limits.TOKENS.maximum:
                raise limits.TOKENS.refusal()
        tokens.append(HiveToken(TokenType.SENTINEL, END, "", len(sql)))
        return tokens, stray


@cache
def _pattern(quoted_identifiers: bool) -> re.Pattern[str]:
    return re.compile(_TOKEN.format(quoted=_ANY_NAME if quoted_identifiers else _REGEX_NAME), _FLAGS)


def _comment(sql: str, start: int) -> tuple[str, int]:
    """Return the kind of token that opens with `/*` at `start`, and where it ends. Comments nest."""
    depth = 1
    for mark in _COMMENT_MARK.finditer(sql, start + 2):
        depth += 1 if mark[0] == "/*" else -1
        if not depth:
            return HINT if sql[start + 2] == "+" else "comment", mark.end()
    return "unclosed", len(sql)
