"""`--serve`: open a warehouse to HiveServer2's clients, say how to reach it, and run until Ctrl-C."""

from __future__ import annotations

import os
import secrets
import sys
from argparse import Namespace
from contextlib import ExitStack, suppress
from dataclasses import replace
from importlib.util import find_spec

from hiveplay.api.samples import add_samples, warm_up
from hiveplay.catalog.scratch import ScratchFolder
from hiveplay.conf.settings import login_name
from hiveplay.errors import CommandError
from hiveplay.session import Session
from hiveplay.shell.cli import run_init_files, run_scripts
from hiveplay.shell.console import say, write_lines
from hiveplay.shell.frontend import Preferences
from hiveplay.shell.runner import Shell
from hiveplay.shell.startup import open_session

#: Python's default of 5 ms would make a small query wait that long, many times, beside a busy one.
_SWITCH_INTERVAL = 0.0002


def serve(arguments: Namespace, preferences: Preferences) -> int:
    if not (find_spec("thrift") and find_spec("TCLIService")):
        hint = "In hiveplay's checkout, run: pip install '.[server]'"
        raise CommandError("--serve needs the packages thrift and PyHive", hint=hint)
    from hiveplay.server.listener import HOST, Server

    # Programs that a client starts do not inherit it.
    fixed = os.environ.pop("HIVEPLAY_PASSWORD", "")
    password = None if arguments.no_password else fixed or secrets.token_hex(12)
    where = f"the warehouse {arguments.warehouse}" if arguments.warehouse else "a temporary warehouse"
    with ExitStack() as stack:
        if arguments.warehouse is None:
            # A session's own temporary warehouse could not be shared.
            arguments.warehouse = stack.enter_context(ScratchFolder())
            with Session(arguments.warehouse) as session:
                add_samples(session.context.warehouse)
        try:
            server = stack.enter_context(
                Server(arguments.serve, password, lambda: _client_session(arguments, preferences))
            )
        except OSError as error:
            problem = f"Cannot listen on {HOST}:{arguments.serve}: {error.strerror}"
            raise CommandError(
                problem, hint="Name another port after --serve, or 0 for any free one."
            ) from None
        if status := _run_scripts(arguments, preferences):
            return status
        warm_up()
        sys.setswitchinterval(_SWITCH_INTERVAL)
        with suppress(KeyboardInterrupt):
            lines = _directions(
                HOST, server.port, arguments.database or "default", password, is_fixed=bool(fixed)
            )
            write_lines([f"Serving {where} on {HOST}:{server.port}. Ctrl-C ends it.", *lines], sys.stdout)
            if password is None:
                say("Warning: Without a password, every user of this machine can run programs as you.")
            server.serve_forever()
    return 0


def _run_scripts(arguments: Namespace, preferences: Preferences) -> int:
    """Also find what is wrong with the flags, before any client does."""
    with open_session(arguments) as session:
        shell = Shell(session, preferences, arguments.encoding)
        has_scripts = arguments.sql or arguments.files
        return run_init_files(shell, arguments.init) or (run_scripts(shell, arguments) if has_scripts else 0)


def _client_session(arguments: Namespace, preferences: Preferences) -> Session:
    with ExitStack() as stack:
        session = stack.enter_context(open_session(arguments))
        if run_init_files(Shell(session, replace(preferences), arguments.encoding), arguments.init):
            raise CommandError("The session's init file failed. The server's output says why.")
        stack.pop_all()
    return session


def _directions(host: str, port: int, database: str, password: str | None, *, is_fixed: bool) -> list[str]:
    """A fixed password outlives this run, so it is named and not printed."""
    user, url = login_name(), f"jdbc:hive2://{host}:{port}/{database}"
    options = f"{host!r}, {port}, database={database!r}, username={user!r}"
    if password is None:
        return [f"JDBC:      {url}", f"PyHive:    hive.connect({options})"]
    shown = "$HIVEPLAY_PASSWORD" if is_fixed else password
    in_python = "os.environ['HIVEPLAY_PASSWORD']" if is_fixed else repr(password)
    return [
        f"Password:  {shown}",
        f"JDBC:      {url};user={user};password={shown}",
        f"PyHive:    hive.connect({options}, password={in_python}, auth='CUSTOM')",
    ]
