"""Show output that is long in the user's pager."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain, islice

from hiveplay.shell.console import write_lines

#: Up to this many screens, which hold most plans, scrolling back is less bother than a pager.
_UNPAGED_SCREENS = 3
#: Keep colours, leave the text on the screen, end on Ctrl-C, and say how to get out.
_LESS = ["less", "-RXK", "-Psline %lb. Space for more, q to stop"]


def unpaged_lines() -> int:
    return _UNPAGED_SCREENS * shutil.get_terminal_size().lines


def scrolls_sideways() -> bool:
    command = _command()
    return command is not None and command not in ("cat", "more")


def page(lines: Iterable[str]) -> None:
    remaining = iter(lines)
    start = list(islice(remaining, unpaged_lines()))
    if len(start) < unpaged_lines() or not (command := _command()):
        write_lines(chain(start, remaining), sys.stdout)
    else:
        _run([*_LESS, "-E"] if command is _LESS else command, chain(start, remaining), "")


def page_wide(lines: Iterable[str]) -> None:
    """Show a grid that may be wider than the terminal. `scrolls_sideways` must hold."""
    remaining, command = iter(lines), _command()
    top = list(islice(remaining, 1))
    if not command or max(map(len, top), default=0) <= shutil.get_terminal_size().columns:
        page(chain(top, remaining))
        return
    sideways = [*_LESS, "-Psline %lb. Arrow keys and Space scroll, q to stop"]
    _run(sideways if command is _LESS else command, chain(top, remaining), "-S ")


def _command() -> str | list[str] | None:
    """$PAGER, or else `less`. An empty $PAGER turns paging off, and so does one that names no program."""
    command = os.environ.get("PAGER", _LESS)
    program, *_ = command if isinstance(command, list) else command.split() or [""]
    # Quotes and variables are for the shell to read.
    return command if re.search(r"""["'=$~]""", program) or shutil.which(program) else None


def _run(command: str | list[str], lines: Iterable[str], less_options: str) -> None:
    pager = subprocess.Popen(
        command,
        shell=isinstance(command, str),
        stdin=subprocess.PIPE,
        encoding=sys.stdout.encoding,
        errors="backslashreplace",
        # SQL typed into `less` by mistake must not reach its commands that write files.
        env={"LESSSECURE": "1", **os.environ, "LESS": less_options + os.environ.get("LESS", "-RX")},
    )
    assert pager.stdin
    try:
        with suppress(OSError), pager.stdin:  # The user may leave before the end.
            pager.stdin.writelines(f"{line}\n" for line in lines)
    finally:
        # The pager owns the terminal until it ends, whatever Ctrl-C means to it.
        while pager.returncode is None:
            with suppress(KeyboardInterrupt):
                pager.wait()
