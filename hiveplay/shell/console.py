"""The two output streams: results go to stdout, and everything else to stderr."""

from __future__ import annotations

import errno
import io
import os
import re
import sys
from collections.abc import Iterable
from enum import Enum
from shutil import get_terminal_size
from typing import TextIO

# Control characters but tab and line feed, and the marks that turn the direction of text around.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class Style(Enum):
    """A terminal's code for a look."""

    PLAIN = ""
    BOLD = "1"
    DIM = "2"
    RED = "31"
    GREEN = "32"
    YELLOW = "33"
    MAGENTA = "35"
    CYAN = "36"

    def apply(self, text: str) -> str:
        return f"\x1b[{self.value}m{text}\x1b[0m" if self.value and text else text


def make_harmless(text: str) -> str:
    """Spell out the characters that a terminal would obey rather than show."""
    return _UNSAFE.sub(lambda character: ascii(character[0])[1:-1], text)


def has_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def prepare_streams() -> None:
    """Files and pipes get UTF-8 and LF, as from Hive, on any system. A terminal keeps its own ways."""
    for name in ("stdin", "stdout", "stderr"):
        # A scheduler may start a job with a stream closed.
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, "r+", encoding="utf-8"))  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            if not stream.isatty():
                stream.reconfigure(encoding="utf-8", newline="\n")
            stream.reconfigure(errors="backslashreplace")
    if os.name == "nt" and sys.stderr.isatty():
        os.system("")  # This makes the older Windows console understand colours.


def write_lines(lines: Iterable[str], stream: TextIO) -> None:
    try:
        stream.writelines(f"{line}\n" for line in lines)
        stream.flush()
    except OSError as error:
        # EINVAL is how Windows reports a pipe that its reader has closed.
        if not isinstance(error, BrokenPipeError) and (os.name, error.errno) != ("nt", errno.EINVAL):
            raise
        # The reader has seen enough, as `head` does. The script goes on: it may have tables to write.
        discard(stream)


def discard(stream: TextIO) -> None:
    """Send all that is still written to a stream nowhere, Python's own last flush included."""
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())


def say(text: str, style: Style = Style.PLAIN) -> None:
    """Tell the user something that is not a result."""
    sys.stdout.flush()
    if sys.stderr.isatty():
        text = make_harmless(text)
    write_lines([style.apply(text) if has_colour(sys.stderr) else text], sys.stderr)


def wrapped(prose: str) -> str:
    """Break sentences for `say` between words, where a terminal would break them anywhere."""
    if not sys.stderr.isatty():
        return prose
    width = get_terminal_size().columns - 1
    return "\n".join([part for line in prose.split("\n") for part in broken(line, width, "  ")])


def broken(line: str, width: int, indent: str = "") -> list[str]:
    """Break a line between words. Unlike `textwrap`, count two cells for a Chinese character."""
    from rich.cells import cell_len

    lines = [""]
    for word in re.findall(r" *[^ ]+", line):
        if lines[-1] and cell_len(lines[-1] + word) > width:
            lines.append(indent + word.lstrip(" "))
        else:
            lines[-1] += word
    return lines
