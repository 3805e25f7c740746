"""Java's regular expressions: matching, `replaceAll` and `split`.

The `regex` library does the matching. It looks for signals as it backtracks, so Ctrl-C stops it.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from itertools import islice
from typing import Any, TypeAlias

from hiveplay.conf.limits import MATCH_TIME
from hiveplay.java.exceptions import JavaError
from hiveplay.java.utf16 import from_units, to_units

#: The library's matches have the interface of the standard library's.
Match: TypeAlias = re.Match[str]

#: One character that stands for itself: bare, escaped, or alone in brackets.
_LITERAL = re.compile(r"([^\\.$|()\[{^?*+])|\\([^a-zA-Z0-9])|\[([^\\\[\]^&])\]|\[\\([^a-zA-Z0-9])\]")
_PLAIN = re.compile(f"(?:{_LITERAL.pattern})+")
_REPLACEMENT_PART = re.compile(r"\\(.?)|\$(\{[a-zA-Z0-9]*\}?|[0-9]*)|[^\\$]+", re.DOTALL)


class JavaRegex:
    """A compiled pattern. `search` is Java's `find`, `fullmatch` its `matches`, and `groups` their number."""

    def __init__(self, pattern: str) -> None:
        import regex

        from hiveplay.java.regex_syntax import syntax_error, translate

        self.pattern = pattern
        self._translation = translate(pattern)
        try:
            compiled = regex.compile(self._translation.source, regex.V1)
        except regex.error as error:
            raise syntax_error(error.msg.capitalize(), pattern, -1) from None
        self.search: Callable[..., Match | None] = _in_time(compiled.search)
        self.fullmatch: Callable[[str], Match | None] = _in_time(compiled.fullmatch)
        self.groups: int = compiled.groups
        self._sub: Callable[[str, str], str] = _in_time(compiled.sub)
        self._split: Callable[[str, int], list[str]] = _in_time(compiled.split)

    def matches(self, text: str) -> Iterator[Match]:
        """Yield the matches that Java finds. Unlike Python, it moves on by a character after an empty one."""
        at = 0
        while at <= len(text) and (match := self.search(text, at)):
            yield match
            at = match.end() + (match.end() == match.start())

    def replace_all(self, text: str, replacement: str, most: int | None = None) -> str:
        """Replace the matches. In `replacement`, `$1` and `${name}` are groups and a backslash escapes."""
        is_plain = "$" not in replacement and "\\" not in replacement
        if is_plain and not most and not self._translation.can_match_nothing:
            return self._sub(replacement, text)
        pieces, at = [], 0
        for match in islice(self.matches(text), most):
            pieces.append(text[at : match.start()])
            # Java reads the replacement only once something matches, so a bad one may pass.
            parts = replacement_parts(self, replacement)
            pieces += [part if isinstance(part, str) else match[part] or "" for part in parts]
            at = match.end()
        return "".join(pieces) + text[at:]

    def split(self, text: str, most_cuts: int = -1) -> list[str]:
        """Cut `text` at the matches, but for an empty match at its start. Empty pieces are kept."""
        if not self.groups and not self._translation.can_match_nothing:
            return self._split(text, max(most_cuts, 0))
        pieces: list[str] = []
        at = 0
        for match in self.matches(text):
            if len(pieces) == most_cuts:
                break
            if match.end():
                pieces.append(text[at : match.start()])
                at = match.end()
        return [*pieces, text[at:]]

    def group_reference(self, reference: str) -> list[str | int]:
        """Read what follows a `$`: a group's number, and the digits too many to belong to it."""
        if reference.startswith("{"):
            name = reference.strip("{}")
            if not name:
                raise _bad_replacement("named capturing group has 0 length name")
            if not reference.endswith("}"):
                raise _bad_replacement("named capturing group is missing trailing '}'")
            if name not in self._translation.group_numbers:
                raise _bad_replacement(f"No group with name {{{name}}}")
            return [self._translation.group_numbers[name]]
        self.check_group(int(reference[0]))
        length = 1
        while length < len(reference) and int(reference[: length + 1]) <= self.groups:
            length += 1
        return [int(reference[:length]), reference[length:]]

    def check_group(self, number: int) -> None:
        if not 0 <= number <= self.groups:
            hint = f"The pattern {self.pattern} has {self.groups} group(s). Group 0 is the whole match."
            raise JavaError("IndexOutOfBoundsException", f"No group {number}", hint=hint)


def _in_time(method: Callable[..., Any]) -> Callable[..., Any]:
    def call(*arguments: object) -> Any:
        try:
            return method(*arguments, timeout=MATCH_TIME.maximum)
        except TimeoutError:
            raise MATCH_TIME.refusal() from None

    return call


@lru_cache(maxsize=1024)
def compile_regex(pattern: str) -> JavaRegex:
    """Compile `pattern`, or raise the `JavaError` that names its fault."""
    return JavaRegex(pattern)


@lru_cache(maxsize=1024)
def literal_text(pattern: str) -> str | None:
    """Return the one text that a pattern matches, if it is as plain as that."""
    return _LITERAL.sub(r"\1\2\3\4", pattern) if _PLAIN.fullmatch(pattern) else None


@lru_cache(maxsize=1024)
def splitter(pattern: str, most_cuts: int = -1) -> Callable[[str], list[str]]:
    """Return a function that cuts text at `pattern` and keeps empty pieces, as `split(pattern, -1)` does."""
    if separator := literal_text(pattern):
        return lambda text: text.split(separator, most_cuts)
    split = partial(compile_regex(pattern).split, most_cuts=most_cuts)
    if pattern:
        return split
    return lambda text: [from_units(piece) for piece in split(to_units(text))]


def _bad_replacement(problem: str) -> JavaError:
    hint = "In a replacement, $1 is a group. Write '\\\\$' for a dollar sign and '\\\\\\\\' for a backslash."
    return JavaError("IllegalArgumentException", problem, hint=hint)


@lru_cache(maxsize=1024)
def replacement_parts(regex: JavaRegex, replacement: str) -> list[str | int]:
    """Cut a replacement into texts and the numbers of groups."""
    parts: list[str | int] = []
    for part in _REPLACEMENT_PART.finditer(replacement):
        escaped, reference = part.groups()
        if escaped == "":
            raise _bad_replacement("character to be escaped is missing")
        if reference == "":
            is_last = part.end() == len(replacement)
            raise _bad_replacement("Illegal group reference" + ": group index is missing" * is_last)
        parts += regex.group_reference(reference) if reference else [escaped or part[0]]
    return parts
