"""`%hive` and `%%hive` for Jupyter and IPython, which `%load_ext hiveplay` adds."""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from html import escape
from itertools import islice
from typing import Any
from weakref import WeakKeyDictionary

from IPython.core.error import UsageError
from IPython.core.magic import no_var_expand
from IPython.display import display

from hiveplay.api.dbapi import Connection, connect
from hiveplay.api.exceptions import Error
from hiveplay.api.scripts import Quit
from hiveplay.commands.result import Result, ResultKind
from hiveplay.conf.secrets import masked
from hiveplay.errors import HiveError
from hiveplay.explain.wording import counted
from hiveplay.shell.console import make_harmless
from hiveplay.shell.embedded import EmbeddedShell
from hiveplay.shell.result_formats import Listing, table
from hiveplay.syntax.script import ScriptStatement

#: More rows would make the notebook's file large, and the browser slow.
_SHOWN_ROWS = 200
#: These classes keep Jupyter from typesetting what stands between two dollar signs.
_BOX = '<div class="tex2jax_ignore mathjax_ignore" style="max-height:40em;overflow:auto">{}</div>'
_CELL = '<{0} style="white-space:pre;text-align:{1}">{2}</{0}>'
#: The sandbox lets the page's player run, without a way to the notebook.
_FRAME = '<iframe sandbox="allow-scripts" style="width:100%;height:48em;border:0" srcdoc="{}"></iframe>'


class CellFailed(Error):
    """Stops "Run all". The shell has shown the failure already."""

    def _render_traceback_(self) -> list[str]:
        return []


class HiveMagic:
    def __init__(self, ipython: Any) -> None:
        ipython.register_magic_function(self.hive, "line_cell")
        self._variables = ipython.user_ns
        self._shells: WeakKeyDictionary[Connection, _NotebookShell] = WeakKeyDictionary()

    @cached_property
    def _connection(self) -> Connection:
        return connect(os.environ.get("HIVEPLAY_WAREHOUSE") or None)

    # IPython would put Python's variables in the place of `${name}`.
    @no_var_expand  # type: ignore[untyped-decorator]
    def hive(self, line: str, cell: str | None = None) -> Connection | None:
        """Run HiveQL and dot commands.

        %%hive             runs the cell
        %%hive NAME        runs it on the connection in the variable NAME
        %hive STATEMENT    runs one line
        %hive              gives the connection that the others use
        """
        line = line.strip()
        if cell is None and not line:
            return self._connection
        connection = self._variables.get(line) if line and cell is not None else self._connection
        if not isinstance(connection, Connection):
            raise UsageError(
                f"After %%hive comes nothing, or a variable from hiveplay.connect(), not {line!r}"
            )
        session = connection._open_session()
        shell = self._shells.setdefault(connection, _NotebookShell(session))
        with suppress(Quit):
            if shell.run_script(line if cell is None else cell):
                raise CellFailed(shell.failure)
        return None


class _NotebookShell(EmbeddedShell):
    failure = ""

    def show(self, result: Result) -> int:
        if self.export or self.workbook or self.preferences.format or result.kind is ResultKind.NONE:
            return super().show(result)
        if result.kind is ResultKind.ROWS:
            _display_rows(result)
        else:
            text = "\n".join([make_harmless(line) for (line,) in result.rows])
            _display(text, _BOX.format(f'<pre style="white-space:pre;line-height:1.2">{escape(text)}</pre>'))
        return 0

    def as_text(self, lines: Iterable[str]) -> Iterable[str]:
        return lines if self.export else map(make_harmless, lines)

    def show_page(self, file: str, html: str) -> None:
        _display(f"Wrote {file}", _FRAME.format(escape(html)))

    def fail(self, error: HiveError, statement: ScriptStatement) -> None:
        self.failure = masked(str(error), self.session.settings)
        super().fail(error, statement)


def _display_rows(result: Result) -> None:
    rows = iter(result.rows)
    listing = Listing(result.columns, shown := list(islice(rows, _SHOWN_ROWS)))
    count = len(shown) + sum(1 for _ in rows)
    summary = counted(count) + f", of which the first {len(shown)} are shown" * (count > len(shown))
    sides = ["right" if column.type.is_numeric else "left" for column in result.columns]

    def row(tag: str, texts: list[str]) -> str:
        cells = [
            _CELL.format(tag, side, escape(make_harmless(t))) for side, t in zip(sides, texts, strict=True)
        ]
        return f"<tr>{''.join(cells)}</tr>"

    body = "".join([row("td", texts) for texts in listing.texts()])
    grid = f"<table><thead>{row('th', listing.names)}</thead><tbody>{body}</tbody></table>"
    _display(
        "\n".join([*map(make_harmless, table(listing)), summary]), f"{_BOX.format(grid)}<p>{summary}</p>"
    )


def _display(text: str, html: str) -> None:
    display({"text/plain": text, "text/html": html}, raw=True)
