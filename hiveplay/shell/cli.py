"""The `hiveplay` command: set a session up, then run scripts or open the prompt."""

from __future__ import annotations

import os
import sys
from argparse import Namespace
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from hiveplay.api.operation import Remark
from hiveplay.api.scripts import Quit, decode_argument, decode_script
from hiveplay.conf import process
from hiveplay.errors import HiveError
from hiveplay.session import as_hive_errors
from hiveplay.shell.arguments import parse_arguments
from hiveplay.shell.console import discard, prepare_streams, say
from hiveplay.shell.frontend import Preferences
from hiveplay.shell.result_formats import FORMATS
from hiveplay.shell.runner import Shell
from hiveplay.shell.startup import open_session

#: What a shell reports for a program that SIGINT ended.
INTERRUPTED = 130


def main(words: Sequence[str] | None = None) -> int:
    """Run the command line `words`, or the process's own, and return the exit status."""
    return run_as_command(lambda: run_command_line(parse_arguments(sys.argv[1:] if words is None else words)))


def run_as_command(work: Callable[[], int]) -> int:
    """Give every way in which `work` can end its message and its exit status."""
    prepare_streams()
    try:
        try:
            with as_hive_errors(), suppress(Quit):
                return work()
            return 0
        except HiveError as error:
            from hiveplay.shell.failures import show_failure

            show_failure(error)
            return error.exit_code or 1
        except KeyboardInterrupt:
            say("Interrupted")
            return INTERRUPTED
    except BrokenPipeError:
        # The reader of `hdfs dfs -cat` has seen enough.
        with suppress(OSError):
            discard(sys.stdout)
        return 0


def run_scripts(shell: Shell, arguments: Namespace) -> int:
    """Run the scripts, the SQL or the standard input that the flags name."""
    process.is_brief = True
    if not sys.stdout.isatty():
        context = shell.session.context
        context.streams = True
        context.warn = lambda text: shell.remarks.append(Remark(text))
    if arguments.sql:
        return shell.run_script(decode_argument("\n;".join(arguments.sql), "-e", shell.encoding), "-e")
    if not arguments.files:
        return shell.run_piped(decode_script(sys.stdin.buffer.read(), "<stdin>", shell.encoding))
    status = 0
    for path in arguments.files:
        if (status := shell.run_file(shell.script_path(path))) and not shell.ignores_errors:
            break
    return status


def run_init_files(shell: Shell, paths: Sequence[str] | None) -> int:
    silent, shell.preferences.silent = shell.preferences.silent, True
    status = 0
    for path in _hiverc_files() if paths is None else paths:
        status = status or shell.run_file(shell.script_path(path))
    shell.preferences.silent = silent
    return status


def _hiverc_files() -> list[str]:
    hive_home = os.environ.get("HIVE_HOME")
    folders = [hive_home and Path(hive_home, "bin"), os.environ.get("HIVE_CONF_DIR"), os.path.expanduser("~")]
    return [str(path) for folder in folders if folder and os.path.exists(path := Path(folder, ".hiverc"))]


def run_command_line(arguments: Namespace) -> int:
    if arguments.shims:
        from hiveplay.shell.launchers import write_shims

        return write_shims(arguments)
    chosen_format = FORMATS.get(arguments.format)
    preferences = Preferences(chosen_format, arguments.silent, arguments.verbose, arguments.debug)
    if arguments.serve is not None:
        from hiveplay.shell.serving import serve

        return serve(arguments, preferences)
    with open_session(arguments) as session:
        if arguments.plan:
            from hiveplay.shell.plan_files import show_plans

            return show_plans(Shell(session, preferences, arguments.encoding), arguments.plan)
        if arguments.lineage:
            from hiveplay.shell.lineage import LineageFinder

            return LineageFinder(session, preferences, arguments.encoding).find(arguments)
        if arguments.check:
            from hiveplay.shell.checking import Checker

            return Checker(session, preferences, arguments.encoding).check(arguments)
        if arguments.sql or arguments.files or not sys.stdin.isatty():
            shell = Shell(session, preferences, arguments.encoding)
            return run_init_files(shell, arguments.init) or run_scripts(shell, arguments)
        from hiveplay.shell.repl import Repl

        repl = Repl(session, preferences, arguments.encoding)
        return run_init_files(repl, arguments.init) or repl.converse()
