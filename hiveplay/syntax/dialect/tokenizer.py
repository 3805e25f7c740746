"""sqlglot's scanner, with Hive's keywords and symbols, and Hive's rules for numbers, strings and `/*`.

Strings are left as written: `literals` reads their escapes.
"""

# ruff: noqa: RUF012

from __future__ import annotations

import re

from sqlglot import Token, Tokenizer, TokenType
from sqlglot.dialects.hive import Hive
from sqlglot.errors import TokenError
from sqlglot.tokenizer_core import TokenizerCore
from sqlglot.trie import new_trie

from hiveplay.conf import limits
from hiveplay.errors import HiveError, Span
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
_AFTER_DIGIT = re.compile(
    r"""(?P<NumberLiteral> (?: \d++\.\d*+(?:e[-+]?\d+)?+ | \d++e[-+]\d++ ) b?d
                         | \d++ (?: [lsy] | (?:e\d++)?b?d ) \b )
      | (?P<Number> \d++\.\d*+(?:e[-+]?\d++|(?!e)) | \d++e[-+]\d+ | \d++(?:e\d++)?\b )
      | (?P<ByteLengthLiteral> \d++[bkmg]\b )
      | (?P<CharSetLiteral> 0x[0-9a-f]++\b )
      | \w+""",
    re.VERBOSE | re.IGNORECASE,
)
_CHARSET_NAME = re.compile(r"_[-\w.:]+")
_REGEX_NAME = re.compile(r"`[-\w+*?.()\[\]{}^|$!]+`")
_COMMENT_MARK = re.compile(r"/\*|\*/")
_NOT_PLAIN_ASCII = re.compile(r"[^ -~\t\r\n]")
_STRINGS = re.compile(r"""(?: '(?:[^'\\]+|\\.)*+' | "(?:[^"\\]+|\\.)*+" )++""", re.VERBOSE | re.DOTALL)
# An enum's members are slow to look up.
_VAR, _UNKNOWN, _IDENTIFIER = TokenType.VAR, TokenType.UNKNOWN, TokenType.IDENTIFIER


class HiveToken(Token):
    """A token with its `word`: the usual spelling of a keyword or symbol, in upper case, or else its kind."""

    __slots__ = ("is_name", "word")
    # Spans stand for lines and columns, and no comment is kept.
    line = col = 1
    comments: list[str] = []

    def __init__(self, token_type: TokenType, word: str, text: str, start: int) -> None:
        self.token_type, self.word = token_type, word
        self.text = text[1:-1].replace("``", "`") if word == QUOTED else text
        self.start, self.end = start, start + len(text) - 1
        self.is_name = token_type is _VAR or word == QUOTED


class HiveTokenizer(Hive.Tokenizer):
    """Words that Hive does not reserve are plain names, which keeps sqlglot from seeing clauses in them."""

    KEYWORDS = {
        **{
            word: Hive.Tokenizer.KEYWORDS.get(word, TokenType.COMMAND)
            for word in (*RESERVED, "<=>", "<=", ">=", "<>", "!=", "==", "||")
        },
        **dict.fromkeys(("$ELEM$", "$KEY$", "$VALUE$"), TokenType.VAR),
    }
    SINGLE_TOKENS = {
        **Hive.Tokenizer.SINGLE_TOKENS,
        **dict.fromkeys("@#\\", TokenType.UNKNOWN),
        "$": TokenType.DOLLAR,
    }


class Scanner(TokenizerCore):
    """Leaves `tokens`, and the first `stray` text that is none: a character, or an unclosed quote."""

    tokens: list[HiveToken]  # type: ignore[assignment]

    @classmethod
    def configure(cls, tokenizer: Tokenizer) -> None:
        """Take the tables that sqlglot derives from a tokenizer's class."""
        settings = {name: getattr(tokenizer._core, name) for name in TokenizerCore.__slots__}
        # Without the words, which `_scan_var` looks up at once, and without N'…' and Jinja's comments.
        symbols = [word for word in tokenizer.KEYWORDS if not word[0].isalpha()]
        settings |= {"keyword_trie": new_trie([*symbols, "--", "/*", "'", '"']), "comments": {"--": None}}
        for name, value in settings.items():
            setattr(cls, name, value)

    def __init__(self, source: str, quoted_identifiers: bool) -> None:
        limits.STATEMENT_SIZE.check(len(source))
        self._source = source
        self._quoted_identifiers = quoted_identifiers
        self.stray: Span | None = None
        try:
            # Outside quotes Hive takes only ASCII, so sqlglot scans a copy with @ for every other character.
            self.tokenize(_NOT_PLAIN_ASCII.sub("@", source) + " ")
        except TokenError as error:
            if isinstance(error.__cause__, HiveError):
                raise error.__cause__ from None
            self.stray = self.stray or Span(source, self._start, len(source))
        self.tokens.append(HiveToken(TokenType.SENTINEL, END, "", len(source)))

    def _add(self, token_type: TokenType, text: str | None = None, kind: str | None = None) -> None:
        start = self._start
        if token_type is _UNKNOWN:
            self.stray = self.stray or Span(self._source, start, self._current)
            return
        text = self._source[start : self._current]
        word = kind or (QUOTED if token_type is _IDENTIFIER else _SYNONYMS.get(upper := text.upper(), upper))
        self.tokens.append(HiveToken(token_type, word, text, start))
        if len(self.tokens) > limits.TOKENS.maximum:
            raise limits.TOKENS.refusal()

    def _scan_string(self, start: str) -> bool:
        """Strings that touch are one token. sqlglot would take seconds over a long one with escapes."""
        if start not in self.quotes:
            return False
        if not (match := _STRINGS.match(self.sql, self._start)):
            raise TokenError("unclosed string")
        self._advance(match.end() - self._current)
        self._add(TokenType.STRING, kind=STRING)
        return True

    def _scan_number(self) -> None:
        match = _AFTER_DIGIT.match(self.sql, self._start)
        assert match
        self._advance(match.end() - self._current)
        self._add(TokenType.NUMBER if match.lastgroup else TokenType.VAR, kind=match.lastgroup)

    def _scan_var(self) -> None:
        if self._char != "_":
            super()._scan_var()
        elif match := _CHARSET_NAME.match(self.sql, self._start):
            self._advance(match.end() - self._current)
            self._add(TokenType.INTRODUCER, kind=CHARSET)
        else:
            self._add(TokenType.UNKNOWN)

    def _scan_identifier(self, identifier_end: str) -> None:
        is_unclosed = self.sql.find("`", self._current) < 0
        if self._quoted_identifiers or is_unclosed or _REGEX_NAME.match(self.sql, self._start):
            super()._scan_identifier(identifier_end)
        else:
            self._add(TokenType.UNKNOWN)

    def _scan_comment(self, comment_start: str) -> bool:
        if comment_start != "/*":
            return super()._scan_comment(comment_start)
        depth = 0
        for mark in _COMMENT_MARK.finditer(self.sql, self._start):
            depth += 1 if mark[0] == "/*" else -1
            if not depth:
                self._advance(mark.end() - self._current)
                if self.sql[self._start + 2] == "+":
                    self._add(TokenType.HINT, kind=HINT)
                return True
        raise TokenError("unclosed comment")
