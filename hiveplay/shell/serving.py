"""`--serve`: open a warehouse to HiveServer2's clients, say how to reach it, and run until Ctrl-C."""

from __future__ import annotations

import gc
import logging
import os
import secrets
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from hiveplay.api.samples import add_samples, warm_up
from hiveplay.api.scripts import Quit
from hiveplay.api.user_functions import load_functions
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
_COLLECT_EVERY = 20_000


def serve(arguments: Namespace, preferences: Preferences) -> int:
    if not (find_spec("thrift") and find_spec("TCLIService")):
        hint = "In hiveplay's checkout, run: pip install '.[server]'"
        raise CommandError("--serve needs the packages thrift and PyHive", hint=hint)
    from hiveplay.server.listener import HOST, Server

    # Programs that a client starts do not inherit it.
    fixed = os.environ.pop("HIVEPLAY_PASSWORD", "")
    password = None if arguments.no_password else fixed or secrets.token_hex(12)
    where = f"the warehouse {arguments.warehouse}" if arguments.warehouse else "a temporary warehouse"
    with _shared_warehouse(arguments.warehouse) as warehouse:
        sessions = _SessionFactory(arguments, warehouse, preferences)
        try:
            server = Server(arguments.serve, password, sessions.open)
        except OSError as error:
            problem = f"Cannot listen on {HOST}:{arguments.serve}: {error.strerror}"
            raise CommandError(
                problem, hint="Name another port after --serve, or 0 for any free one."
            ) from None
        with server:
            if status := sessions.run_scripts():
                return status
            _prepare_process(preferences)
            lines = _directions(
                HOST, server.port, arguments.database or "default", password, is_fixed=bool(fixed)
            )
            if password is None:
                say("Warning: Without a password, every user of this machine can run programs as you.")
            with suppress(KeyboardInterrupt):
                write_lines([f"Serving {where} on {HOST}:{server.port}. Ctrl-C ends it.", *lines], sys.stdout)
                server.serve_forever()
    return 0


class _SessionFactory:
    """Opens the sessions that the flags describe. The files of `--functions` run only once."""

    def __init__(self, arguments: Namespace, warehouse: str | Path, preferences: Preferences) -> None:
        self._functions = [function for path in arguments.functions for function in load_functions(path)]
        self._arguments = Namespace(**vars(arguments) | {"warehouse": warehouse, "functions": []})
        self._preferences = preferences

    def run_scripts(self) -> int:
        """Also find what is wrong with the flags, before any client does."""
        arguments, shell = self._arguments, self._shell()
        with shell.session, suppress(Quit):
            status = run_init_files(shell, arguments.init)
            return (
                run_scripts(shell, arguments) if not status and (arguments.sql or arguments.files) else status
            )
        return 0

    def open(self) -> Session:
        shell = self._shell()
        with suppress(Quit):
            if run_init_files(shell, self._arguments.init):
                shell.session.close()
                raise CommandError("The session's init file failed. The server's output says why.")
        return shell.session

    def _shell(self) -> Shell:
        session = open_session(self._arguments)
        for function in self._functions:
            session.functions.add(function)
        return Shell(session, replace(self._preferences), self._arguments.encoding)


@contextmanager
def _shared_warehouse(folder: str | None) -> Iterator[str | Path]:
    """A session's own temporary warehouse could not be shared with others."""
    if folder:
        yield folder
        return
    with ScratchFolder() as temporary:
        with Session(temporary) as session:
            add_samples(session.context.warehouse)
        yield temporary


def _prepare_process(preferences: Preferences) -> None:
    warm_up()
    # All that is loaded stays. What comes later should not wait long for the garbage collector.
    gc.freeze()
    gc.set_threshold(_COLLECT_EVERY)
    sys.setswitchinterval(_SWITCH_INTERVAL)
    if preferences.debug:
        logging.basicConfig()
        logging.getLogger("hiveplay").setLevel(logging.DEBUG)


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
