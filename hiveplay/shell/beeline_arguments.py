"""Beeline's command line, its options, and what a JDBC URL says about the session."""

from __future__ import annotations

import re
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import dataclass, fields
from urllib.parse import unquote

from hiveplay.errors import CommandError, UnsupportedError
from hiveplay.shell.arguments import FlagParser, assignment, respelled
from hiveplay.shell.beeline_formats import BEELINE_FORMATS, BeelineOptions
from hiveplay.shell.console import Style, say

#: The options that concern a connection or a terminal, which change nothing here.
_WITHOUT_EFFECT = re.compile(
    "allowmultilinecommand|authtype|autocommit|autosave|color|fastconnect|historyfile|incremental"
    "|incrementalbufferrows|isolation|maxheight|maxhistoryrows|maxwidth|showdbinprompt|shownestederrs"
    "|showwarnings|timeout|trimscripts|truncatetable|verbose"
)
#: The options that would change the statements or the rows, each with the one value that hiveplay follows.
_FIXED = {"delimiter": ";", "entirelineascommand": "false", "numberformat": "default"}
_URL = re.compile(r"(?i:jdbc:hive2)://[^/;?#]*(?:/([^;?#]*))?[^?#]*(?:\?([^#]*))?(?:#(.*))?")


@dataclass(frozen=True)
class JdbcUrl:
    """`jdbc:hive2://host/database;login?setting=value;…#variable=value;…`"""

    database: str | None
    settings: list[tuple[str, str]]
    variables: list[tuple[str, str]]


def parse_url(url: str) -> JdbcUrl:
    match = _URL.match(url.strip("\"'"))
    database, *lists = match.groups("") if match else ("", "", "")
    settings, variables = (
        [assignment(pair) for pair in unquote(text).split(";") if "=" in pair] for text in lists
    )
    return JdbcUrl(database or None, settings, variables)


class _BeelineParser(FlagParser):
    failure_status = 255


def parse_beeline_arguments(words: Sequence[str]) -> tuple[Namespace, BeelineOptions]:
    parser = _BeelineParser(prog="beeline", allow_abbrev=False)
    parser.add_argument("-u", metavar="URL", default="", help="its database, settings and variables count")
    for flag in ("-e", "-f", "-i"):
        parser.add_argument(flag, action="append", default=[])
    for flag in ("--hiveconf", "--hivevar"):
        parser.add_argument(flag, action="append", default=[], type=assignment, metavar="KEY=VALUE")
    for flag in ("-n", "-p", "-w", "-d", "-a", "-c", "-r", "--password-file", "--property-file"):
        parser.add_argument(flag, nargs="?", help="ignored")
    flags, rest = parser.parse_known_args(respelled(words))
    options = BeelineOptions()
    ignored = [f"-f {path}, as it runs only the first" for path in flags.f[1:]]
    del flags.f[1:]
    for word in rest:
        name, _, value = word.partition("=")
        if not word.startswith("-"):
            ignored.append("a word that follows no flag")
        elif not word.startswith("--"):
            parser.error(f"Unrecognized option: {name}")
        else:
            try:
                set_option(options, name[2:], value or "true")
            except CommandError as error:
                ignored.append(f"{name}: {error.message}")
    for text in [] if options.silent else ignored:
        say(f"Warning: Beeline ignores {text}", Style.YELLOW)
    return flags, options


def set_option(options: BeelineOptions, name: str, value: str) -> None:
    key = name.lower()
    if _WITHOUT_EFFECT.fullmatch(key) or _FIXED.get(key) == value:
        return
    if key in _FIXED:
        raise UnsupportedError(f"Beeline's option {name}={value}")
    if key not in [option.name for option in fields(options)]:
        raise CommandError(f"there is no option {name}")
    match getattr(options, key):
        case bool():
            setattr(options, key, value in ("true", "yes", "on", "1"))
        case int() if re.fullmatch(r"-?\d{1,9}", value):
            setattr(options, key, int(value))
        case str() if key != "outputformat" or value in BEELINE_FORMATS:
            setattr(options, key, value)
        case _:
            raise CommandError(f"{name} cannot be {value}")
