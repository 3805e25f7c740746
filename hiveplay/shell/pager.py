"""Show output that is long in the user's pager."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain, islice

from hiveplay.shell.console import write_lines

#: Up to this many screens, which hold most plans, scrolling back is less bother than a pager.
_UNPAGED_SCREENS = 3
#: Keep colours, leave the text on the screen, end at its end or on Ctrl-C, and say how to get out.
_LESS = ["less", "-RXEK", "-Psline %lb. Space for more, q to stop"]


def page(lines: Iterable[str]) -> None:
    """Use $PAGER, or else `less`. An empty $PAGER turns paging off."""
    remaining = iter(lines)
    limit = _UNPAGED_SCREENS * shutil.get_terminal_size().lines
    start = list(islice(remaining, limit))
    command = os.environ.get("PAGER", _LESS if shutil.which("less") else None)
    if len(start) < limit or not command:
        write_lines(chain(start, remaining), sys.stdout)
        return
    pager = subprocess.Popen(
        command,
        shell=isinstance(command, str),
        stdin=subprocess.PIPE,
        encoding=sys.stdout.encoding,
        errors="backslashreplace",
        # SQL typed into `less` by mistake must not reach its commands that write files.
        env={"LESS": "-RX", "LESSSECURE": "1"} | dict(os.environ),
    )
    assert pager.stdin
    try:
        with suppress(OSError), pager.stdin:  # The user may leave before the end.
            pager.stdin.writelines(f"{line}\n" for line in chain(start, remaining))
    finally:
        # The pager owns the terminal until it ends, whatever Ctrl-C means to it.
        while pager.returncode is None:
            with suppress(KeyboardInterrupt):
                pager.wait()
