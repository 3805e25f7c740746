"""Stand-ins for `hive`, `beeline`, `hdfs` and `hadoop`, for shell scripts that call those.

A launcher runs `python -m hiveplay.shell.shims TOOL FLAG... -- ARGUMENT...`: hiveplay's flags as they were
given with --shims, then the script's arguments for the tool. Launchers outlive releases, so this form stays.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence

from hiveplay import __version__
from hiveplay.errors import CommandError, UnsupportedError
from hiveplay.shell.arguments import FlagParser, parse_arguments
from hiveplay.shell.cli import run_as_command, run_command_line
from hiveplay.shell.console import say
from hiveplay.shell.process import run_as_process
from hiveplay.shell.startup import open_session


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
    sys.exit(run_as_process(lambda: launch(sys.argv[1:])))
