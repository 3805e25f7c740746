"""Hive's lexical rules, which give sqlglot's tokens.

They differ from sqlglot's in numbers (`1a` is a name, `.5` is two tokens), in strings (left as written, since
Hive's escapes are its own) and in the characters allowed outside quotes (ASCII only).
"""

from __future__ import annotations

import re

from sqlglot import Token, TokenType
from sqlglot.dialects.hive import Hive

from hiveplay import limits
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

# The longest token wins, so digits are a number only where no longer name starts with them.
_TOKEN = r"""
    (?: [ \t\r\n]+ | --[^\r\n]* )*+
    (?: (?P<word> [a-z]\w* | \$(?:elem|key|value)\$ )
      | (?P<comment> /\* )
      | (?P<symbol> <=> | [<>=!]= | <> | \|\| | [-+*/%&|^~!<>=.,:;()\[\]{{}}?$] )
      | (?P<StringLiteral> (?: '(?:[^'\\]+|\\.)*+' | "(?:[^"\\]+|\\.)*+" )++ )
      | (?P<NumberLiteral> (?: \d++\.\d*+(?:e[-+]?\d+)?+ | \d++e[-+]\d++ ) b?d
                         | \d++ (?: [lsy] | (?:e\d++)?b?d ) \b )
      | (?P<Number> \d++\.\d*(?:e[-+]?\d+)? | \d++e[-+]\d+ | \d++(?:e\d++)?\b )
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


class HiveToken(Token):
    """A token with its `word`: the usual spelling of a keyword or symbol, in upper case, or else its kind."""

    __slots__ = ("word",)

    def __init__(self, token_type: TokenType, word: str, text: str, start: int) -> None:
        super().__init__(token_type, text, 1, 1, start, start + len(text) - 1)
        self.word = word

    @property
    def is_name(self) -> bool:
        return self.token_type is TokenType.VAR or self.token_type is TokenType.IDENTIFIER

    @property
    def name(self) -> str:
        """The text without backticks."""
        return self.text[1:-1].replace("``", "`") if self.word == QUOTED else self.text


class HiveTokenizer(Hive.Tokenizer):
    #: Words that Hive does not reserve are plain names, which keeps sqlglot from seeing clauses in them.
    RESERVED_TYPES = {word: Hive.Tokenizer.KEYWORDS.get(word, TokenType.COMMAND) for word in RESERVED}  # noqa: RUF012

    def scan(self, sql: str, quoted_identifiers: bool) -> tuple[list[HiveToken], Span | None]:
        """Return the tokens, and the first text that is none: a stray character or an unclosed quote."""
        limits.STATEMENT_SIZE.check(len(sql))
        pattern = re.compile(_TOKEN.format(quoted=_ANY_NAME if quoted_identifiers else _REGEX_NAME), _FLAGS)
        tokens: list[HiveToken] = []
        stray = None
        position = 0
        while (match := pattern.match(sql, position)) and (kind := match.lastgroup):
            start, position = match.span(kind)
            if kind == "comment":
                position = _comment_end(sql, position)
                if position < 0:
                    kind, position = "unclosed", len(sql)
                elif sql[start + 2] == "+":
                    kind = HINT
                else:
                    continue
            if kind in ("stray", "unclosed"):
                stray = stray or Span(sql, start, position)
            else:
                tokens.append(self._token(kind, sql[start:position], start))
                if len(tokens) > limits.TOKENS.maximum:
                    limits.TOKENS.check(len(tokens))
        tokens.append(HiveToken(TokenType.SENTINEL, END, "", len(sql)))
        return tokens, stray

    def _token(self, kind: str, text: str, start: int) -> HiveToken:
        if kind in _TYPES:
            return HiveToken(_TYPES[kind], kind, text, start)
        word = text.upper()
        word = _SYNONYMS.get(word, word)
        if kind == "symbol":
            token_type = self.KEYWORDS.get(word) or self.SINGLE_TOKENS.get(word, TokenType.DOLLAR)
        else:
            token_type = self.RESERVED_TYPES.get(word, TokenType.VAR)
        return HiveToken(token_type, word, text, start)


def _comment_end(sql: str, position: int) -> int:
    """Return where the comment that is open at `position` ends, or -1. Comments nest."""
    depth = 1
    for mark in _COMMENT_MARK.finditer(sql, position):
        depth += 1 if mark[0] == "/*" else -1
        if not depth:
            return mark.end()
    return -1
