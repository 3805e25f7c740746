"""Cut a script into its statements, remembering where each one stands."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from hiveplay.errors import Span

# A quote or a comment that is never closed runs to the end of the script.
QUOTED = r"""'(?:[^'\\]++|\\.?)*+'?|"(?:[^"\\]++|\\.?)*+"?|`[^`]*+`?"""
_LINE_COMMENT = r"--[^\n]*+"
COMMENT = rf"{_LINE_COMMENT}|/\*.*?(?:\*/|\Z)"
QUOTED_OR_COMMENT = re.compile(f"{QUOTED}|{COMMENT}", re.DOTALL)
_SQL_TOKEN = re.compile(rf"{QUOTED}|{COMMENT}|\\.|;", re.DOTALL)
# In `dfs -ls /logs/*` a slash and a star open no comment, and in `!ls --all` two dashes open none either.
_COMMAND_TOKEN = re.compile(rf"{QUOTED}|{_LINE_COMMENT}|\\.|;", re.DOTALL)
_SHELL_TOKEN = re.compile(rf"{QUOTED}|\\.|;", re.DOTALL)

#: To Hive a full-width or a no-break space is no space, but a character that it refuses.
BLANKS = " \t\r\n\f"
_GAP = re.compile(rf"(?:[{BLANKS};]++|{_LINE_COMMENT})*+")
_DOT_COMMAND = re.compile(r"\.[A-Za-z][^\n]*")
# With only its file on the line, `.page` goes on to the semicolon after its query.
_OPEN_PAGE_COMMAND = re.compile(r"""\.page[ \t]+("[^"\n]*"|'[^'\n]*'|[^\s;]+)[ \t]*$""", re.MULTILINE)
_COMMAND = re.compile(
    r"(?:set(?!\s+(?:role|autocommit)(?!\S))|delete(?!\s+from\b)|reload(?!\s+function\b)"
    r"|reset|add|list|dfs|compile|source|quit|exit)(?![^\s;])",
    re.IGNORECASE,
)

_HIVE_CLI_MARK = re.compile(r"""^--[^\n]*|\\.|['";]""", re.MULTILINE | re.DOTALL)
_END_OF_LINE = re.compile(r"[ \t]*(?:[;\n]|--|\Z)")


class ScriptStatement(NamedTuple):
    """One statement, without the comments before it and the semicolon after it."""

    text: str
    #: What to call the script in a message: a file's name, "<stdin>"…
    origin: str = ""
    #: Where the text starts in the script: lines count from 1, columns from 0.
    line: int = 1
    column: int = 0
    is_terminated: bool = True
    #: Set where the Hive CLI would cut the script at another place.
    warning: str | None = None

    @property
    def is_dot_command(self) -> bool:
        return _DOT_COMMAND.match(self.text) is not None

    def locate(self, span: Span | None = None) -> str:
        """Return `file:line:column` of a span of this statement, or of its start."""
        line, column = self.position(span)
        return f"{self.origin}:{line}:{column}"

    def position(self, span: Span | None) -> tuple[int, int]:
        """Return the line and the column in the script, counted as editors do."""
        line, column = self.line, self.column
        if span and self._holds(span):
            line += min(span.line - 1, self.text.count("\n"))
            column = span.column + (column if span.line == 1 else 0)
        return line, column + 1

    def _holds(self, span: Span) -> bool:
        """Tell the statement's own text, in which variables may have been replaced, from a view's."""
        before, has_variables, _ = self.text.partition("${")
        return span.source.startswith(before) if has_variables else span.source == self.text


def command_name(text: str) -> str | None:
    """Return the first word of a command that is not SQL ("set", "dfs", "!"…), or None for SQL."""
    if text.startswith("!"):
        return "!"
    match = _COMMAND.match(text)
    return match[0].lower() if match else None


def split_script(script: str, origin: str = "") -> Iterator[ScriptStatement]:
    """Yield the statements of `script`. A dot command ends with its line, all else with a semicolon."""
    position, line, line_start, counted = 0, 1, 0, 0
    while (start := _skip_gap(script, position)) < len(script):
        if breaks := script.count("\n", counted, start):
            line, line_start = line + breaks, script.rfind("\n", counted, start) + 1
        counted = start
        dot_command = None if _OPEN_PAGE_COMMAND.match(script, start) else _DOT_COMMAND.match(script, start)
        if dot_command:
            end, text, warning = dot_command.end(), dot_command[0].rstrip("; \t\r"), None
        else:
            end, text = _read_statement(script, start)
            warning = _hive_cli_disagreement(script, position, start, end)
        is_terminated = dot_command is not None or end < len(script)
        yield ScriptStatement(text, origin, line, start - line_start, is_terminated, warning)
        position = min(end + 1, len(script))


def _skip_gap(script: str, position: int) -> int:
    gap = _GAP.match(script, position)
    return gap.end() if gap else position


def _read_statement(script: str, start: int) -> tuple[int, str]:
    """Return where the statement at `start` ends, and its text.

    SQL keeps its comments, so that a position in it is a position in the script.
    """
    if script.startswith("!", start):
        tokens = _SHELL_TOKEN
    else:
        tokens = _COMMAND_TOKEN if _COMMAND.match(script, start) else _SQL_TOKEN
    pieces, copied, end = [], start, len(script)
    for token in tokens.finditer(script, start):
        if token[0] == ";":
            end = token.start()
            break
        if token[0] == "\\;":
            pieces += [script[copied : token.start()], ";"]
            copied = token.end()
        elif tokens is _COMMAND_TOKEN and token[0].startswith("--"):
            pieces.append(script[copied : token.start()])
            copied = token.end()
    return end, "".join([*pieces, script[copied:end]]).rstrip(BLANKS)


def _hive_cli_disagreement(script: str, gap: int, start: int, end: int) -> str | None:
    """Say why the Hive CLI would not find the statement `script[start:end]`, which follows `gap`.

    It drops the comments that start a line, knows of no others, and counts each kind of quote by itself.
    """
    is_open = {"'": False, '"': False}
    for mark in _HIVE_CLI_MARK.finditer(script, gap, end):
        if mark[0] in is_open:
            is_open[mark[0]] = not is_open[mark[0]]
        elif mark[0] == ";" and not any(is_open.values()):
            cuts_off_nothing = mark.start() < start and _END_OF_LINE.match(script, mark.end(), start)
            if not cuts_off_nothing:
                return (
                    "The Hive CLI would cut this at a semicolon in a comment or in quotes. Write \\; there."
                )
    if any(is_open.values()) and end < len(script):
        return (
            "The Hive CLI would miss the end of this statement: it counts ' and \" separately, "
            "in strings and comments too. Put a backslash before the odd one."
        )
    return None
