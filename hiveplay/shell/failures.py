"""Show a failure: Hive's first line, the file and line, the SQL with a caret, and a hint."""

from __future__ import annotations

from dataclasses import replace

from rich.cells import cell_len

from hiveplay.conf.secrets import masked, secret_reference
from hiveplay.conf.settings import Settings
from hiveplay.errors import HiveError, Span
from hiveplay.shell.console import Style, make_harmless, say, wrapped
from hiveplay.syntax.script import ScriptStatement

#: How many characters of a long line show on each side of the fault.
_CONTEXT = 34


def show_failure(
    error: HiveError,
    statement: ScriptStatement | None = None,
    settings: Settings | None = None,
    first_line: str = "",
) -> None:
    settings = settings or Settings()
    say(masked(first_line or str(error), settings), Style.RED)
    if statement and statement.origin:
        say(f"  at {statement.locate(error.span)}", Style.DIM)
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
