"""Show a failure: Hive's first line, the file and line, the SQL with a caret, and a hint."""

from __future__ import annotations

import re
import sys
from dataclasses import replace

from rich.cells import cell_len

from hiveplay.conf.secrets import masked, secret_reference
from hiveplay.conf.settings import Settings
from hiveplay.errors import HiveError, Span
from hiveplay.shell.console import Style, make_harmless, say, wrapped
from hiveplay.syntax.script import ScriptStatement

#: How many characters of a long line show on each side of the fault.
_CONTEXT = 34
_HIVES_POSITION = re.compile(r"(?:(?<=Exception )|(?<=\]: ))(?:[Ll]ine )?\d+:-?\d+ |\b[Ll]ine \d+:-?\d+ ")


def show_failure(
    error: HiveError,
    statement: ScriptStatement | None = None,
    settings: Settings | None = None,
    first_line: str = "",
) -> None:
    settings = settings or Settings()
    first_line, place = _with_one_position(first_line or str(error), error.span, statement)
    say(wrapped(masked(first_line, settings)), Style.RED)
    if place:
        say(f"  at {place}", Style.DIM)
    # A span's text has the variables replaced, and the statement's has not.
    if error.span and not (statement and secret_reference(statement.text, settings)):
        excerpt, caret = _excerpt(replace(error.span, source=masked(error.span.source, settings)))
        say(f"    {excerpt}")
        say(f"    {caret}", Style.RED)
    elif statement and statement.origin:
        first_line = masked(statement.text, settings).partition("\n")[0]
        say(f"    {_visible(first_line[: 2 * _CONTEXT])}{' …' * (len(first_line) > 2 * _CONTEXT)}")
    if error.hint:
        say(wrapped("  Hint: " + error.hint.replace("\n", "\n  ")), Style.CYAN)


def without_position(message: str) -> str:
    """Remove Hive's line and column, which count from the start of the statement and not of its file."""
    return _HIVES_POSITION.sub("", message)


def _with_one_position(message: str, span: Span | None, statement: ScriptStatement | None) -> tuple[str, str]:
    """Return the first line and the place. For a program that reads it, the first line stays Hive's."""
    if not statement or not statement.origin:
        return message, ""
    place = statement.locate(span)
    if without_position(message) == message:
        return message, place
    if statement.origin == "-e" and statement.line == 1:
        return message, ""
    return (without_position(message), place) if sys.stderr.isatty() else (message, place.rpartition(":")[0])


def _excerpt(span: Span) -> tuple[str, str]:
    """Return the span's line, cut short if it is long, and the marks that go under it."""
    before = span.source[span.start - span.column : span.start]
    rest = span.source[span.start :].partition("\n")[0]
    if len(before) + len(rest) > 2 * _CONTEXT + 6:
        before = "… " + before[-_CONTEXT:] if len(before) > _CONTEXT + 2 else before
        room = 2 * _CONTEXT + 4 - len(before)
        rest = rest[:room] + " …" if len(rest) > room + 2 else rest
    marked = rest[: span.end - span.start]
    return _visible(before + rest), " " * cell_len(_visible(before)) + "^" * max(
        cell_len(_visible(marked)), 1
    )


def _visible(text: str) -> str:
    return make_harmless(text).replace("\t", " ")
