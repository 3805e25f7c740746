"""Stepping through tokens, and failing in Hive's words where they do not fit."""

from __future__ import annotations

from collections.abc import Callable, Container
from typing import NoReturn, TypeVar

from sqlglot.parsers.hive import HiveParser

from hiveplay import limits
from hiveplay.errors import HiveError, ParseError, Span
from hiveplay.syntax import literals
from hiveplay.syntax.dialect.hints import find_hint
from hiveplay.syntax.dialect.tokenizer import END, NUMBER, STRING, HiveToken

T = TypeVar("T")


class Cursor(HiveParser):
    """Matches tokens by their `word`. A `context` names the clause being read, for an error's message."""

    _tokens: list[HiveToken]  # type: ignore[assignment]
    _curr: HiveToken
    _prev: HiveToken

    def start(self, sql: str, tokens: list[HiveToken], stray: Span | None) -> None:
        self.sql = sql
        self._stray = stray
        # Padded, so that looking ahead needs no check.
        self._tokens = tokens + [tokens[-1]] * 5
        self._tokens_size = len(self._tokens)
        self._advance(0)
        if len(tokens) > limits.NESTING.maximum:
            self._check_nesting()

    def _check_nesting(self) -> None:
        depth = 0
        for token in self._tokens:
            if token.word in ("(", "[", "CASE"):
                depth += 1
                limits.NESTING.check(depth, self.span_of(token))
            elif token.word in (")", "]", "END"):
                depth -= 1

    def finish(self) -> None:
        """Fail unless all the text has been read."""
        if self._stray:
            self._reject_stray(self._stray)
        if self.word != END:
            self.mismatch(END)

    @property
    def word(self) -> str:
        return self._curr.word

    @property
    def position(self) -> int:
        return self._index

    def peek(self, distance: int = 0) -> HiveToken:
        return self._tokens[self._index + distance]

    def take(self) -> HiveToken:
        self._advance()
        return self._prev

    def at(self, *words: str) -> bool:
        """Tell whether these words come next, in this order."""
        if self._curr.word != words[0]:
            return False
        return all(self.peek(distance).word == word for distance, word in enumerate(words))

    def accept(self, first: str, *rest: str) -> bool:
        """Pass `first` if it comes next. Then the rest must follow."""
        if self._curr.word != first:
            return False
        self._advance()
        self.expect(*rest)
        return True

    def accept_any(self, words: Container[str]) -> str | None:
        return self.take().word if self._curr.word in words else None

    def expect(self, *words: str) -> None:
        for word in words:
            if self._curr.word != word:
                self.mismatch(word)
            self._advance()

    def expect_any(self, words: Container[str], context: str) -> str:
        return self.accept_any(words) or self.unrecognized(context)

    def token(self, word: str) -> HiveToken:
        self.expect(word)
        return self._prev

    def name_token(self, context: str) -> HiveToken:
        return self.take() if self._curr.is_name else self.unrecognized(context)

    def name(self, context: str = "column name") -> str:
        return self.name_token(context).name.lower()

    def string(self) -> str:
        return literals.unescape(self.token(STRING).text)

    def string_after(self, *words: str) -> str | None:
        return self.string() if self.accept(*words) else None

    def integer(self) -> int:
        return literals.java_int(self.span_of(self.token(NUMBER)))

    def listed(self, read: Callable[[], T]) -> list[T]:
        """Read `a, b, c`."""
        return self._parse_csv(read)

    def wrapped(self, read: Callable[[], T]) -> list[T]:
        """Read `(a, b, c)`."""
        self.expect("(")
        items = self._parse_csv(read)
        self.expect(")")
        return items

    def span_of(self, token: HiveToken) -> Span:
        return Span(self.sql, token.start, token.end + 1)

    def span_from(self, position: int) -> Span:
        """Return the text from the token at `position` to the last one read."""
        return Span(self.sql, self._tokens[position].start, self._prev.end + 1)

    def unrecognized(self, context: str = "", ahead: int = 0) -> NoReturn:
        """Fail where no form fits. Hive looks up to three tokens `ahead` and points at the one that failed."""
        near = " ".join([_quote(self.peek(distance)) for distance in range(3)])
        self.fail(f"cannot recognize input near {near}" + (f" in {context}" if context else ""), ahead)

    def mismatch(self, expected: str) -> NoReturn:
        found = _quote(self._curr)
        name = "EOF" if expected == END else expected
        if self.word != END and self.peek(1).word == expected:
            self.fail(f"extraneous input {found} expecting {name} near '<EOF>'")
        near = _quote(self._prev) if self._index else "'<EOF>'"
        self.fail(f"missing {name} at {found} near {near}")

    def fail(self, message: str, ahead: int = 0) -> NoReturn:
        hint = find_hint(self._tokens, self._index, self._index + ahead, self._stray)
        raise ParseError(message, self.span_of(self.peek(ahead)), hint=hint)

    def _reject_stray(self, stray: Span) -> NoReturn:
        hint = find_hint(self._tokens, self._index, self._index, stray)
        if len(stray.text) > 1 or stray.text in "'\"`":
            error: HiveError = ParseError(
                "character '<EOF>' not supported here", Span(self.sql, stray.end, stray.end), hint=hint
            )
            error.span = Span(self.sql, stray.start, stray.start + 1)
            raise error
        raise ParseError(f"character '{stray.text}' not supported here", stray, hint=hint)


def _quote(token: HiveToken) -> str:
    text = END if token.word == END else token.name
    return "'" + text.replace("\n", "\\n").replace("\r", "\\r").replace("\t", "\\t") + "'"
