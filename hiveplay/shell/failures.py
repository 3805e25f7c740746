"""Show a failure: Hive's first line, the file and line, the SQL with a caret, and a hint."""

from __future__ import annotations

from dataclasses import dataclass

from rich.cells import cell_len

from hiveplay.errors import HiveError, Span
from hiveplay.shell.console import Style, make_harmless, say
from hiveplay.syntax.script import ScriptStatement

#: How many characters of a long line show on each side of the fault.
_CONTEXT = 34


@dataclass(frozen=True)
class Place:
    """Where in a script a failure lies. Lines and columns count from 1, as in editors."""

    origin: str
    line: int
    column: int

    def __str__(self) -> str:
        return f"{self.origin}:{self.line}:{self.column}"


def locate(error: HiveError, statement: ScriptStatement) -> Place:
    """Return the place of the error's span, or the statement's start if the span lies in other text."""
    line, column = statement.line, statement.column
    if error.span and _is_from(error.span, statement):
        line += min(error.span.line - 1, statement.text.count("\n"))
        column = error.span.column + (column if error.span.line == 1 else 0)
    return Place(statement.origin, line, column + 1)


def show_failure(error: HiveError, statement: ScriptStatement | None = None) -> None:
    say(str(error), Style.RED)
    if statement and statement.origin:
        say(f"  at {locate(error, statement)}", Style.DIM)
    if error.span:
        excerpt, caret = _excerpt(error.span)
        say(f"    {excerpt}")
        say(f"    {caret}", Style.RED)
    elif statement and statement.origin:
        first_line = statement.text.partition("\n")[0]
        say(f"    {_visible(first_line[: 2 * _CONTEXT])}{' …' * (len(first_line) > 2 * _CONTEXT)}")
    if error.hint:
        say("  Hint: " + error.hint.replace("\n", "\n  "), Style.CYAN)


def _is_from(span: Span, statement: ScriptStatement) -> bool:
    """Tell the statement's own text, in which variables may have been replaced, from a view's."""
    before, has_variables, _ = statement.text.partition("${")
    return span.source.startswith(before) if has_variables else span.source == statement.text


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
