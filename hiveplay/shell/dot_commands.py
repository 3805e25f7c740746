"""The commands that start with a dot. Each registers itself with its usage, and its docstring is its help."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from inspect import signature
from pathlib import Path
from textwrap import wrap
from typing import TypeVar

from hiveplay.api.scripts import Quit
from hiveplay.commands import dispatch
from hiveplay.commands.context import Context
from hiveplay.commands.result import Result
from hiveplay.conf.secrets import secret_reference
from hiveplay.errors import CommandError, HiveError, did_you_mean
from hiveplay.shell.frontend import Frontend
from hiveplay.shell.help import OVERVIEW, TOPICS
from hiveplay.shell.result_formats import FORMATS
from hiveplay.syntax.listings import DescribeFunction
from hiveplay.syntax.quoting import quoted

#: A backslash escapes nothing, since Windows has it in paths.
_WORD = re.compile(r""" *("[^"]*"|'[^']*'|\S+)\s*""")

_Run = TypeVar("_Run", bound=Callable[..., int | None])


@dataclass(frozen=True)
class DotCommand:
    usage: str
    run: Callable[..., int | None]

    @property
    def purpose(self) -> str:
        return self.run.__doc__ or ""


DOT_COMMANDS: dict[str, DotCommand] = {}
#: What Beeline and other shells call them.
_OTHER_NAMES = {
    **dict.fromkeys(("describe", "desc", "columns"), ".schema"),
    **dict.fromkeys(("q", "exit"), ".quit"),
    **{"table": ".tables", "run": ".read", "outputformat": ".mode", "record": ".output", "once": ".output"},
}
#: What sqlite3 and DuckDB have a dot command for, and Hive a statement.
_STATEMENTS = {
    ".databases": "SHOW DATABASES;",
    **dict.fromkeys((".header", ".headers"), "SET hive.cli.print.header=true;"),
    **dict.fromkeys((".shell", ".system"), "!program"),
}


def dot_command_for(word: str) -> str | None:
    return f".{word}" if f".{word}" in DOT_COMMANDS else _OTHER_NAMES.get(word)


def run_dot_command(shell: Frontend, text: str) -> int:
    if reference := secret_reference(text, shell.session.settings):
        # `.page` would save it with the query.
        raise CommandError(f"A dot command cannot take the secret {reference}")
    name, *rest = shell.session.expand(text).split(None, 1)
    command = DOT_COMMANDS.get(name.lower())
    if command is None:
        raise CommandError(f"Unknown command {name}", hint=_instead_of(name))
    arguments = _arguments("".join(rest), command.usage)
    try:
        signature(command.run).bind(shell, *arguments)
    except TypeError:
        cure = "Put a name with spaces in quotes." if arguments[1:] and "FILE" in command.usage else None
        raise CommandError(f"Usage: {command.usage}", hint=cure) from None
    return command.run(shell, *arguments) or 0


def _instead_of(name: str) -> str:
    if name in _STATEMENTS:
        return f"Write {_STATEMENTS[name]}"
    meant = dot_command_for(name[1:]) or name
    return did_you_mean(meant, DOT_COMMANDS, 0.7) or ".help lists the commands."


def _arguments(text: str, usage: str) -> list[str]:
    """Cut the text into words. A command whose usage ends in QUERY takes all after its first word as one."""
    words: list[str] = []
    while word := _WORD.match(text):
        if words and usage.endswith("QUERY"):
            return [*words, text]
        words.append(word[1][1:-1] if re.fullmatch(r"""(["']).*\1""", word[1]) else word[1])
        text = text[word.end() :]
    return words


def _dot(usage: str) -> Callable[[_Run], _Run]:
    def register(run: _Run) -> _Run:
        DOT_COMMANDS[usage.split()[0]] = DotCommand(usage, run)
        return run

    return register


def _path(file: str) -> Path:
    return Path(os.path.expanduser(file))


def _call(shell: Frontend, command: Callable[[Context], Result]) -> Result:
    return shell.operate(lambda: shell.session.call(command))


@_dot(".help [TOPIC]")
def _help(shell: Frontend, topic: str | None = None, *_: str) -> None:
    """this, or more on a topic: .help trace, .help split"""
    commands = {name: f"  {command.usage:<25}{command.purpose}" for name, command in DOT_COMMANDS.items()}
    word = (topic or "").lower().lstrip(".").removesuffix("()")
    functions = shell.session.functions
    if topic is None:
        shell.answer([*OVERVIEW.split("\n"), *commands.values()])
    elif word in TOPICS:
        shell.answer(TOPICS[word].split("\n"))
    elif f".{word}" in commands:
        shell.answer([commands[f".{word}"].strip()])
    elif word in shell.session.context.macros or functions.find_documented(word):
        described = DescribeFunction(word, extended=True)
        *lines, _kind = _call(shell, lambda context: dispatch.run(described, context)).rows
        shell.answer([part for (line,) in lines for part in wrap(line, 79, subsequent_indent="    ")])
    else:
        nearest = did_you_mean(word, [*TOPICS, *DOT_COMMANDS, *functions.names()], 0.8)
        others = f"There is help on {', '.join(TOPICS)}, each dot command, and each of SHOW FUNCTIONS."
        raise CommandError(f"No help on {topic}", hint=nearest or others)


@_dot(".tables [DATABASE]")
def _tables(shell: Frontend, database: str | None = None) -> None:
    """list the tables and views"""
    shell.show(shell.execute("SHOW TABLES" + (f" IN {quoted(database)}" if database else "")))


@_dot(".schema [TABLE]")
def _schema(shell: Frontend, table: str | None = None) -> None:
    """show the CREATE statement of one table, or of all"""
    context = shell.session.context
    names = [table] if table else map(quoted, context.warehouse.table_names(context.database))
    lines = []
    for name in names:
        *start, last = [line for (line,) in shell.execute(f"SHOW CREATE TABLE {name}").rows]
        lines += [*start, f"{last};", ""]
    shell.show(Result.of_lines(lines[:-1]))


@_dot(".import FILE [TABLE]")
def _import(shell: Frontend, *words: str) -> None:
    """make a table of files, or add their rows to one"""
    from hiveplay.commands.dml.importing import import_file
    from hiveplay.formats.sniffing.model import Options

    flags, names, rest = {}, [], iter(words)
    for word in rest:
        if word.startswith("--"):
            flag, _, value = word[2:].partition("=")
            flags[flag] = value or next(rest, "")
        else:
            names.append(word)
    if len(names) not in (1, 2) or flags.keys() - {"encoding", "sheet"} or not all([*names, *flags.values()]):
        usage = "Usage: .import [--encoding NAME] [--sheet NAME] FILE [TABLE]"
        raise CommandError(usage, hint="Put a name with spaces in quotes.")
    table, options = names[1] if names[1:] else None, Options(flags.get("encoding"), flags.get("sheet"))
    shell.show(_call(shell, lambda context: import_file(names[0], table, context, options)))


@_dot(".read FILE")
def _read(shell: Frontend, file: str) -> int:
    """run a script"""
    return shell.run_file(file)


@_dot(".plan FILE [FILE]")
def _plan(shell: Frontend, file: str, other: str | None = None) -> int:
    """read your cluster's EXPLAIN, or compare two"""
    from hiveplay.shell.plan_files import show_plans

    return show_plans(shell, [file] if other is None else [file, other])


@_dot(".page FILE.html QUERY")
def _page(shell: Frontend, file: str, query: str) -> None:
    """write a page that plays the query, row by row"""
    from hiveplay.catalog.exports import Export
    from hiveplay.commands.explain.inspection import page

    if not file.lower().endswith((".html", ".htm")):
        raise HiveError(f"The page's name must end in .html: {file}", hint="Write .page plan.html SELECT …")
    export = Export(_path(file))
    ((html,),) = _call(shell, lambda context: page(query, context)).rows
    export.write([html])
    shell.show_page(file, html)


@_dot(".cluster [tez|mr|off]")
def _cluster(shell: Frontend, name: str | None = None) -> None:
    """plan as a stock Hive does, on that engine"""
    if name is None:
        shell.answer([shell.session.settings.planning_style])
    elif name.lower() in ("tez", "mr", "off"):
        shell.session.settings.set("hiveplay.cluster", name.lower(), initial=True)
    else:
        raise CommandError("Usage: .cluster [tez|mr|off]")


@_dot(".mode [FORMAT]")
def _mode(shell: Frontend, name: str | None = None) -> None:
    """table, tsv, csv, json, markdown or vertical"""
    if name is None:
        shell.answer([shell.row_format.__name__])
    elif name.lower() in FORMATS:
        shell.preferences.format = FORMATS[name.lower()]
    else:
        raise CommandError(f"Unknown format {name}", hint=f"The formats are {', '.join(FORMATS)}.")


@_dot(".last")
def _last(shell: Frontend) -> None:
    """show the last rows again, with nothing left out"""
    if shell.last_rows is None:
        raise CommandError("No statement has given rows yet")
    shell.show_whole(shell.last_rows)


@_dot(".output [FILE]")
def _output(shell: Frontend, file: str | None = None) -> None:
    """send results to a file, or back to the screen"""
    if file and (kind := Path(file).suffix[1:].upper()) in ("PARQUET", "ORC", "AVRO"):
        cure = f"Write INSERT OVERWRITE LOCAL DIRECTORY 'folder' STORED AS {kind} before the query."
        raise CommandError(f".output writes text or .xlsx, and not {kind}", hint=cure)
    shell.redirect(None if file in (None, "stdout") else _path(str(file)))


@_dot(".timer on|off")
def _timer(shell: Frontend, switch: str) -> None:
    """show how long each statement took"""
    if switch.lower() not in ("on", "off"):
        raise CommandError("Usage: .timer on|off")
    shell.preferences.timer = switch.lower() == "on"


@_dot(".quit")
def _quit(shell: Frontend) -> None:
    """leave, as do quit and exit"""
    raise Quit
