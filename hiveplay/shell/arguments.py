"""The command line's flags."""

from __future__ import annotations

import argparse
import codecs
import os
import re
import sys
from collections.abc import Sequence
from itertools import pairwise
from typing import NoReturn

from hiveplay import __version__
from hiveplay.conf.secrets import masked
from hiveplay.conf.settings import Settings
from hiveplay.shell.result_formats import FORMATS

_DESCRIPTION = """\
Hive on a laptop, with the lid off. Runs, explains and traces HiveQL as
Hive 3.1 would. Without a script it opens a prompt, or reads standard input."""

#: Scripts for the Hive CLI write these with one dash as often as with two.
_ONE_DASH_FLAGS = ("-hiveconf", "-hivevar", "-define", "-database", "-silent", "-verbose")
_DATA_SUFFIXES = (".csv", ".tsv", ".jsonl", ".xlsx", ".parquet", ".orc", ".avro")


class FlagParser(argparse.ArgumentParser):
    #: The Hive CLI's exit status for a bad flag, where argparse would give 2.
    failure_status = 1

    def error(self, message: str) -> NoReturn:
        self.exit(
            self.failure_status, f"{self.prog}: {masked(message, Settings())}\nTry {self.prog} --help\n"
        )


def parse_arguments(words: Sequence[str]) -> argparse.Namespace:
    parser = _parser()
    arguments = parser.parse_intermixed_args(respelled(words))
    arguments.files += arguments.scripts
    for data in [name for name in arguments.scripts if name.lower().endswith(_DATA_SUFFIXES)]:
        parser.error(f"{data} is no script. To make a table of it, type at the prompt: .import FILE")
    if arguments.hive_help:
        parser.print_help()
        sys.exit(2)
    if arguments.sql and arguments.files:
        parser.exit(2, "The '-e' and '-f' options cannot be specified simultaneously\n")
    if arguments.warehouse == "":
        parser.error("--warehouse needs a folder, and its value is empty")
    _check_task(parser, arguments)
    if arguments.no_password and arguments.serve is None:
        parser.error("--no-password needs --serve")
    if arguments.master and arguments.engine != "spark":
        parser.error("--master needs --engine spark")
    return arguments


def _check_task(parser: FlagParser, arguments: argparse.Namespace) -> None:
    """Each of these flags chooses something else to do than running scripts."""
    flags = ("check", "lineage", "plan", "serve", "shims")
    tasks = [flag for flag in flags if getattr(arguments, flag) is not None]
    has_script = arguments.sql or arguments.files
    match tasks:
        case [first, second, *_]:
            parser.error(f"--{first} does not go with --{second}")
        case ["check"] if not has_script and sys.stdin.isatty():
            parser.error("--check needs scripts or folders of them, such as . for this one")
        case ["lineage"] if not (re.fullmatch(r"[^.]+(\.[^.]+){1,2}", arguments.lineage) and arguments.files):
            parser.error("--lineage takes [DATABASE.]TABLE.COLUMN, and then scripts or folders of them")
        case ["lineage"] if arguments.format not in (None, "json"):
            parser.error("--lineage prints a tree, or JSON with --format json")
        case ["plan"] if len(arguments.plan) > 2:
            parser.error("--plan takes one file, or two to compare")
        case ["plan"] if has_script:
            parser.error("--plan only reads plans, and runs no script")
        case ["plan"] if arguments.format:
            parser.error("--plan draws a picture, and takes no --format")
        case ["shims"] if not arguments.warehouse:
            parser.error("--shims needs --warehouse DIR, which the launchers will share")
        case ["shims"] if has_script or arguments.init:
            parser.error("--shims only writes launchers, and runs no script")


def respelled(words: Sequence[str]) -> list[str]:
    """Rewrite what the Hive CLI and Beeline accept, and argparse would misread."""
    rewritten: list[str] = []
    for previous, word in pairwise(["", *words]):
        if previous == "-e" and word.startswith("--"):
            # SQL that starts with a comment is no flag.
            rewritten[-1] += word
        else:
            rewritten.append(f"-{word}" if word.partition("=")[0] in _ONE_DASH_FLAGS else word)
    return rewritten


def assignment(text: str) -> tuple[str, str]:
    key, _, value = text.partition("=")
    return key, value


def _encoding(name: str) -> str:
    try:
        "".encode(name)
        return codecs.lookup(name).name
    except LookupError:
        raise argparse.ArgumentTypeError(f"unknown encoding {name!r}") from None


def _port(text: str) -> int:
    if not (text.isdecimal() and int(text) < 2**16):
        raise argparse.ArgumentTypeError(f"{text!r} is not a port. To run a script first, put -f before it")
    return int(text)


def _parser() -> FlagParser:
    parser = FlagParser(
        prog="hiveplay",
        usage="hiveplay [FLAG ...] [FILE ...]",
        description=_DESCRIPTION,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"hiveplay {__version__}")
    parser.add_argument("-H", dest="hive_help", action="store_true", help=argparse.SUPPRESS)
    _add_script_flags(parser.add_argument_group("what to run"))
    _add_task_flags(parser.add_argument_group("other things to do"))
    _add_session_flags(parser.add_argument_group("tables, settings and functions"))
    _add_output_flags(parser.add_argument_group("output"))
    _add_engine_flags(parser.add_argument_group("large data"))
    return parser


def _add_script_flags(group: argparse._ArgumentGroup) -> None:
    flag = group.add_argument
    flag("scripts", nargs="*", metavar="FILE", help="run these scripts, in order")
    flag("-f", dest="files", action="append", default=[], metavar="FILE", help="run this script")
    flag("-e", dest="sql", action="append", default=[], metavar="SQL", help="run these statements")
    flag("-i", dest="init", action="append", metavar="FILE", help="run this first, in place of .hiverc")
    flag(
        "--encoding", type=_encoding, default="utf-8", metavar="NAME", help="of the scripts (default: utf-8)"
    )


def _add_task_flags(group: argparse._ArgumentGroup) -> None:
    flag = group.add_argument
    flag("--check", action="store_const", const=True, help="list the errors in scripts or folders of them")
    flag("--lineage", metavar="TABLE.COLUMN", help="follow a column back through scripts or folders of them")
    flag(
        "--serve",
        nargs="?",
        const=10000,
        type=_port,
        metavar="PORT",
        help="act as a HiveServer2 on this machine (default: 10000)",
    )
    flag("--no-password", action="store_true", help="let any user of this machine connect to --serve")
    flag(
        "--plan",
        nargs="+",
        action="extend",
        metavar="FILE",
        help="read a cluster's EXPLAIN (- for stdin), or compare two",
    )
    flag("--shims", metavar="BIN", help="write hive, beeline, hdfs and hadoop launchers into BIN")


def _add_session_flags(group: argparse._ArgumentGroup) -> None:
    flag = group.add_argument
    flag(
        "--warehouse",
        default=os.environ.get("HIVEPLAY_WAREHOUSE") or None,
        metavar="DIR",
        help="keep tables here (default: $HIVEPLAY_WAREHOUSE; without either they last until exit)",
    )
    flag("--cluster", choices=["tez", "mr"], help="plan as a stock Hive does, on Tez or MapReduce")
    flag("--database", metavar="NAME", help="start in this database")
    for names, purpose in [
        (["--hiveconf"], "change a setting"),
        (["--hivevar", "-d", "--define"], "give ${KEY} a value"),
    ]:
        flag(*names, action="append", default=[], type=assignment, metavar="KEY=VALUE", help=purpose)
    flag("--functions", action="append", default=[], metavar="FILE.py", help="load your own functions")


def _add_output_flags(group: argparse._ArgumentGroup) -> None:
    flag = group.add_argument
    choices = f"{', '.join(FORMATS)} (default: table on a terminal, else tsv)"
    flag("--format", choices=FORMATS, metavar="NAME", help=choices)
    flag("-S", "--silent", action="store_true", help="print only results and errors")
    flag("-v", "--verbose", action="store_true", help="print each statement before it runs")
    flag("--debug", action="store_true", help="print the traceback of an internal error")


def _add_engine_flags(group: argparse._ArgumentGroup) -> None:
    flag = group.add_argument
    flag("--memory", metavar="SIZE", help="spill larger shuffles to disk (default: 2G)")
    flag("--engine", choices=["local", "spark"], help="what runs the stages (default: local)")
    flag("--master", metavar="URL", help="Spark's master")
