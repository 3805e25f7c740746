"""Stepping through tokens, and failing in Hive's words where they do not fit."""

from __future__ import annotations

from collections.abc import Callable, Container
from typing import Any, NoReturn, TypeVar

from sqlglot import TokenType, exp
from sqlglot.parsers.hive import HiveParser

from hiveplay.conf import limits
from hiveplay.errors import ParseError, Span
from hiveplay.syntax import literals
from hiveplay.syntax.dialect.tokenizer import END, NUMBER, STRING, HiveToken

T = TypeVar("T")

#: What sqlglot takes for a token of its own type. Here they are words, which may also be names.
_PHRASES = {TokenType[name]: name.split("_") for name in ("ORDER_BY", "GROUPING_SETS", "ASC", "DESC")}
#: Hive requires these wherever sqlglot looks for one, though sqlglot may go on without it.
_REQUIRED = {
    **{TokenType[word]: word for word in ("AND", "THEN", "END", "JOIN")},
    TokenType.R_PAREN: ")",
}


class Cursor(HiveParser):
    """Matches tokens by their `word`. A `context` names the clause being read, for an error's message."""

    _tokens: list[HiveToken]  # type: ignore[assignment]
    _curr: HiveToken
    _prev: HiveToken

    def start(self, sql: str, tokens: list[HiveToken], stray: Span | None) -> None:
        self.sql = sql
        self._stray = stray
        # Padded with ends, so that looking ahead, or back from the first token, needs no check.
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

    def _advance(self, times: int = 1) -> None:
        """Do as sqlglot does, without the checks that the padding saves and the comments that are gone."""
        self._index = index = self._index + times
        tokens = self._tokens
        self._prev, self._curr, self._next = tokens[index - 1], tokens[index], tokens[index + 1]

    def _match(self, token_type: TokenType, advance: bool = True, expression: exp.Expr | None = None) -> bool:
        if self._curr.token_type is token_type:
            self._advance(advance)
            return True
        if token_type in _REQUIRED:
            self.mismatch(_REQUIRED[token_type])
        return token_type in _PHRASES and self.accept(*_PHRASES[token_type])

    def raise_error(self, message: str, token: object = None) -> NoReturn:
        """Fail in Hive's words. The other faults that sqlglot knows have been found by then."""
        self.mismatch("(")

    def _match_text_seq(self, *words: str, advance: bool = True) -> bool:
        """All else that sqlglot's methods match by text, such as AT TIME ZONE, is from other dialects."""
        return words[0] == "NULLS" and self.at(*words) and self.accept(*words)

    def _match_texts(self, *_: Any, **__: Any) -> bool:
        return False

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
        if rest:
            self.expect(*rest)
        return True

    def accept_any(self, words: Container[str]) -> str | None:
        return self.take().word if self._curr.word in words else None

    def expect(self, *words: str, context: str = "") -> None:
        for word in words:
            self.require(word, context)
            self._advance()

    def expect_any(self, words: Container[str], context: str) -> str:
        return self.accept_any(words) or self.unrecognized(context)

    def token(self, word: str) -> HiveToken:
        self.expect(word)
        return self._prev

    def name_token(self, context: str) -> HiveToken:
        return self.take() if self._curr.is_name else self.unrecognized(context)

    def name(self, context: str = "column name") -> str:
        return self.name_token(context).text.lower()

    def string(self) -> str:
        return literals.unescape(self.token(STRING).text)

    def string_after(self, *words: str) -> str | None:
        return self.string() if self.accept(*words) else None

    def integer(self) -> int:
        return literals.java_int(self.span_of(self.token(NUMBER)))

    def listed(self, read: Callable[[], T]) -> list[T]:
        """Read `a, b, c`."""
        return self._parse_csv(read)

    def listed_while(self, read: Callable[[], T], starts_item: Callable[[HiveToken], bool]) -> list[T]:
        """Read a list that ends before a comma with no item after it. That is where Hive then fails."""
        items = [read()]
        while self._curr.word == "," and starts_item(self.peek(1)):
            self._advance()
            items.append(read())
        return items

    def require(self, word: str, context: str = "") -> None:
        """Fail unless `word` comes next, and leave it for one of sqlglot's methods to read."""
        if self._curr.word != word:
            self.mismatch(word, context)

    def wrapped(self, read: Callable[[], T], context: str = "") -> list[T]:
        """Read `(a, b, c)`."""
        self.expect("(")
        items = self._parse_csv(read)
        self.expect(")", context=context)
        return items

    def span_of(self, token: HiveToken) -> Span:
        return Span(self.sql, token.start, token.end + 1)

    def span_from(self, position: int) -> Span:
        """Return the text from the token at `position` to the last one read."""
        return Span(self.sql, self._tokens[position].start, self._prev.end + 1)

    def unrecognized(
        self, context: str = "", *, ahead: int = 0, behind: int = 0, hint: str | None = None
    ) -> NoReturn:
        """Fail where no form fits.

        Hive chooses a form by three tokens. It quotes all three, and points at the first that fits none. Here
        that one is `ahead` of the cursor, or else the three start `behind` it.
        """
        near = " ".join([_quote(self.peek(distance - behind)) for distance in range(3)])
        self.fail(f"cannot recognize input near {near}" + (f" in {context}" if context else ""), ahead, hint)

    def mismatch(self, expected: str, context: str = "", hint: str | None = None) -> NoReturn:
        found = _quote(self._curr)
        name = "EOF" if expected == END else expected
        near = _quote(self.peek(-1))
        if self.word != END and self.peek(1).word == expected:
            self.fail(f"extraneous input {found} expecting {name} near '<EOF>'", hint=hint)
        if context:
            self.fail(f"mismatched input {found} expecting {name} near {near} in {context}", hint=hint)
        self.fail(f"missing {name} at {found} near {near}", hint=hint)

    def fail_predicate(self, rule: str, context: str, hint: str) -> NoReturn:
        message = f"Failed to recognize predicate {_quote(self._curr)}. Failed rule: '{rule}' in {context}"
        self.fail(message, hint=hint)

    def fail(self, message: str, ahead: int = 0, hint: str | None = None) -> NoReturn:
        # Only statements that fail need the hints, and difflib with them.
        from hiveplay.syntax.dialect import hints

        if self._stray and self._stray.text[0] in "'\"" and self.peek(ahead).word == END:
            self._reject_stray(self._stray)
        if self._stray:
            hint, is_explained = hints.stray_hint(self._stray), True
        else:
            hint, is_explained = hints.find_hint(self._tokens, self._index + ahead, self.sql, hint)
        error = ParseError(message, self.span_of(self.peek(ahead)), hint=hint)
        error.is_explained = is_explained
        error.span = self._stray or error.span
        raise error

    def _reject_stray(self, stray: Span) -> NoReturn:
        from hiveplay.syntax.dialect import hints

        is_unclosed = stray.text[0] in "'\"`/"
        place = Span(self.sql, stray.end, stray.end) if is_unclosed else stray
        message = f"character '{END if is_unclosed else stray.text}' not supported here"
        error = ParseError(message, place, hint=hints.stray_hint(stray))
        error.span = stray
        raise error


def _quote(token: HiveToken) -> str:
    text = END if token.word == END else token.text
    return "'" + text.replace("\n", "\\n").replace("\r", "\\r").replace("\t", "\\t") + "'"
