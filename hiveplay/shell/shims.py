"""`--shims`: launchers named `hive`, `beeline`, `hdfs` and `hadoop`, for shell scripts that call those.

A launcher runs `python -m hiveplay.shell.shims TOOL FLAG... -- ARGUMENT...`: hiveplay's flags as they were
given with --shims, then the script's arguments for the tool. Launchers outlive releases, so this form stays.
"""

from __future__ import annotations

import os
import shlex
import sys
from argparse import Namespace
from collections.abc import Callable, Sequence
from pathlib import Path

from hiveplay import __version__
from hiveplay.__main__ import own_the_process
from hiveplay.errors import CommandError, UnsupportedError
from hiveplay.shell.arguments import FlagParser, parse_arguments
from hiveplay.shell.cli import open_session, run_as_command, run_command_line
from hiveplay.shell.console import say

#: By this line hiveplay knows the files that it may write again.
_MARK = "Written by hiveplay --shims"


def write_shims(arguments: Namespace) -> int:
    folder, flags = Path(arguments.shims), _lasting_flags(arguments)
    launchers = {}
    for tool in _TOOLS:
        # -P keeps the script's folder, and whatever modules lie there, off Python's path.
        command = [sys.executable, "-P", "-m", "hiveplay.shell.shims", tool, *flags, "--"]
        launchers[folder / tool] = f'#!/bin/sh\n# {_MARK}\nexec {shlex.join(command)} "$@"\n'
        if os.name == "nt":
            words = " ".join(f'"{word.replace("%", "%%")}"' for word in command)
            launchers[folder / f"{tool}.cmd"] = f"@rem {_MARK}\r\n@{words} %*\r\n"
    if taken := [path.name for path in launchers if os.path.lexists(path) and not _is_launcher(path)]:
        hint = "Choose an empty folder, and put it first on PATH."
        raise CommandError(f"{folder} already holds {', '.join(taken)}, so nothing was written", hint=hint)
    # A mistake in the flags shows now, not in the middle of a script.
    open_session(arguments).close()
    folder.mkdir(parents=True, exist_ok=True)
    for path, text in launchers.items():
        # cmd.exe reads a batch file in the console's code page.
        path.write_bytes(text.encode("oem") if path.suffix == ".cmd" else os.fsencode(text))
        path.chmod(0o755)
    if not arguments.silent:
        say(f"Wrote {', '.join(_TOOLS)}. To use them:")
        say(f'  export PATH={shlex.quote(str(folder.resolve()))}:"$PATH"')
    return 0


def _lasting_flags(arguments: Namespace) -> list[str]:
    values = {
        "warehouse": [os.path.abspath(os.path.expanduser(arguments.warehouse))],
        "functions": [os.path.abspath(path) for path in arguments.functions],
        "hiveconf": ["=".join(pair) for pair in arguments.hiveconf],
        "hivevar": ["=".join(pair) for pair in arguments.hivevar],
        **{
            name: [getattr(arguments, name)]
            for name in ("database", "encoding", "memory", "engine", "master")
        },
    }
    return [f"--{name}={value}" for name in values for value in values[name] if value]


def _is_launcher(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        return _MARK.encode() in file.read(100)


def _hive(flags: Sequence[str], words: Sequence[str]) -> int:
    parser = FlagParser(prog="hive", add_help=False, allow_abbrev=False)
    parser.add_argument("--service", default="cli")
    parser.add_argument("--version", action="version", version=f"Hive 3.1.3 (hiveplay {__version__})")
    for flag in ("--auxpath", "--config"):
        parser.add_argument(flag)
    launch, rest = parser.parse_known_args(words)
    if launch.service == "beeline":
        return _beeline(flags, rest)
    if launch.service != "cli":
        raise UnsupportedError(f"hive --service {launch.service}", hint="hiveplay needs no server.")
    arguments = parse_arguments([*flags, *rest])
    if arguments.sql or arguments.files:
        arguments.format = arguments.format or "tsv"
    return run_command_line(arguments)


def _beeline(flags: Sequence[str], words: Sequence[str]) -> int:
    from hiveplay.shell.beeline import run_beeline

    return run_beeline(parse_arguments(flags), words)


def _hadoop(flags: Sequence[str], words: Sequence[str]) -> int:
    """Both `hdfs` and `hadoop`."""
    from hiveplay.commands.dfs.running import run_dfs_words

    match words:
        case ["--config" | "--loglevel", _, *rest]:
            return _hadoop(flags, rest)
        case ["dfs" | "fs", *rest]:
            with open_session(parse_arguments(flags)) as session:
                try:
                    return run_dfs_words(rest, session.context, sys.stdout.buffer, sys.stdin.buffer)
                except CommandError as error:
                    say(error.message)
                    return 1
        case ["jar", _, java_class, *_] if java_class.endswith("LzoIndexer"):
            say("Note: LZO tables hold plain text here, so there is nothing to index.")
        case ["version"]:
            print(f"Hadoop 3.1.0 (hiveplay {__version__})")
        case _:
            hint = "These launchers know `hdfs dfs` and `hadoop fs`."
            raise UnsupportedError(f"the Hadoop command `{' '.join(words[:1])}`", hint=hint)
    return 0


_TOOLS: dict[str, Callable[[Sequence[str], Sequence[str]], int]] = {
    "hive": _hive,
    "beeline": _beeline,
    "hdfs": _hadoop,
    "hadoop": _hadoop,
}


def launch(words: Sequence[str]) -> int:
    tool, *rest = words
    divide = rest.index("--")
    return run_as_command(lambda: _TOOLS[tool](rest[:divide], rest[divide + 1 :]))


if __name__ == "__main__":
    own_the_process()
    sys.exit(launch(sys.argv[1:]))
