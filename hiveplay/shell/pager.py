"""Show output that is longer than the screen in the user's pager."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain, islice

from hiveplay.shell.console import write_lines

#: Keep colours, leave the text on the screen afterwards, and say how to get out.
_LESS = ["less", "-RFXK", "-Psline %lb. Space for more, q to stop"]


def page(lines: Iterable[str]) -> None:
    """Use $PAGER, or else `less`. An empty $PAGER turns paging off."""
    remaining = iter(lines)
    height = shutil.get_terminal_size().lines
    first_screen = list(islice(remaining, height))
    command = os.environ.get("PAGER", _LESS if shutil.which("less") else None)
    if len(first_screen) < height or not command:
        write_lines(chain(first_screen, remaining), sys.stdout)
        return
    pager = subprocess.Popen(
        command,
        shell=isinstance(command, str),
        stdin=subprocess.PIPE,
        encoding=sys.stdout.encoding,
        errors="backslashreplace",
        env={"LESS": "-RFX"} | dict(os.environ),
    )
    assert pager.stdin
    try:
        with suppress(BrokenPipeError), pager.stdin:
            pager.stdin.writelines(f"{line}\n" for line in chain(first_screen, remaining))
    finally:
        # The pager owns the terminal until it ends, whatever Ctrl-C means to it.
        while pager.returncode is None:
            with suppress(KeyboardInterrupt):
                pager.wait()
