"""Opens the session that the flags describe."""

from __future__ import annotations

from argparse import Namespace

from hiveplay.api.samples import add_samples
from hiveplay.api.scripts import decode_argument
from hiveplay.commands.session.configuration import read_hive_site
from hiveplay.conf.settings import Settings
from hiveplay.session import Session


def open_session(arguments: Namespace) -> Session:
    """Return a session with the tables, the settings and the functions that the flags ask for."""
    session = Session(arguments.warehouse, check_only=arguments.check or bool(arguments.lineage))
    if arguments.warehouse is None:
        add_samples(session.context.warehouse)
    _configure(session.settings, arguments)
    if arguments.database:
        session.use(arguments.database)
    for path in arguments.functions:
        from hiveplay.api.user_functions import load_functions

        for function in load_functions(path):
            session.functions.add(function)
    return session


def _configure(settings: Settings, arguments: Namespace) -> None:
    read_hive_site(settings)
    engine = {
        "hiveplay.memory": arguments.memory,
        "hiveplay.engine": arguments.engine,
        "hiveplay.spark.master": arguments.master,
    }
    for key, value in [("hiveplay.cluster", arguments.cluster), *arguments.hiveconf, *engine.items()]:
        if value is not None:
            settings.set(key, decode_argument(value, f"--hiveconf {key}", arguments.encoding), initial=True)
    for name, value in arguments.hivevar:
        settings.variables[name] = decode_argument(value, f"--hivevar {name}", arguments.encoding)
