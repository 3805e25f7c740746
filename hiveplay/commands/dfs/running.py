"""Finds a `dfs` command by its name, and runs it under the lock that it needs."""

from __future__ import annotations

import io
import shlex
from collections.abc import Sequence
from typing import BinaryIO

from hiveplay.commands.context import Context
from hiveplay.commands.dfs.call import UPLOADS, Call
from hiveplay.commands.dfs.changing import CHANGING
from hiveplay.commands.dfs.reading import READING, TESTS
from hiveplay.commands.result import Result
from hiveplay.errors import CommandError, UnsupportedError

#: The flags that each command follows, or that make no difference here.
_FLAGS = {
    **dict.fromkeys(("ls", "lsr"), "-C -d -h -R"),
    **dict.fromkeys(("chmod", "chown", "chgrp", "setrep"), "-R -w"),
    **dict.fromkeys(("rm", "rmr"), "-f -r -R -skipTrash -safely"),
    **dict.fromkeys((*UPLOADS, "get", "copyToLocal", "cp"), "-f -p -d -l -ignoreCrc"),
    "getmerge": "-nl -skip-empty-file",
    "du": "-s -h",
    "count": "-h",
    "mkdir": "-p",
    "test": " ".join(TESTS),
}


def run_dfs_words(words: Sequence[str], context: Context, out: BinaryIO, stdin: BinaryIO) -> int:
    """Run a command such as `-ls /tmp`, and return its exit status.

    If it fails on some paths, it still does the others, and then raises an error with a line for each.
    """
    words = list(words)
    # Hadoop's generic options come first, and change nothing here.
    while words and words[0].startswith("-D"):
        del words[: 2 if words[0] == "-D" else 1]
    name = words[0].removeprefix("-") if words else ""
    flags = {word for word in words[1:] if word.startswith("-") and word != "-"}
    call = Call(name, flags, [word for word in words[1:] if word not in flags], context, out, stdin)
    if name not in READING | CHANGING:
        known = ", ".join([f"-{known}" for known in sorted(READING | CHANGING)])
        raise UnsupportedError(f"dfs -{name}", hint=f"hiveplay has {known}.")
    if unknown := flags.difference(_FLAGS.get(name, "").split()):
        raise UnsupportedError(f"dfs -{name} {min(unknown)}")
    context.warehouse.require_data()
    status = 0
    if name in READING:
        with context.warehouse.reading():
            status = int(READING[name](call) is False)
    else:
        # Nothing is called deleted before it is.
        call.out = report = io.BytesIO()
        with context.warehouse.commit() as commit:
            CHANGING[name](call, commit)
        out.write(report.getvalue())
    if call.problems:
        raise CommandError("\n".join(call.problems))
    return status


def run_dfs(arguments: str, context: Context) -> Result:
    """Run the rest of a `dfs` line."""
    lexer = shlex.shlex(arguments, posix=True)
    lexer.whitespace_split, lexer.commenters, lexer.escape = True, "", ""
    try:
        words = list(lexer)
    except ValueError as error:
        raise CommandError(f"dfs: {error}") from None
    out = io.BytesIO()
    try:
        if status := run_dfs_words(words, context, out, io.BytesIO()):
            raise CommandError(f"Command {arguments} failed with exit code = {status}")
    except CommandError:
        # A statement that fails has no result in which to show what it did with its other paths.
        if out.getvalue():
            context.note(out.getvalue().decode(errors="replace").removesuffix("\n"))
        raise
    lines = [line.decode(errors="replace") for line in out.getvalue().splitlines()]
    return Result.of_lines(lines, name="DFS Output") if lines else Result()
