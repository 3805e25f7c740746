"""Functions that tell of the session and the system, not of a row."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NoReturn

from hiveplay.datatypes.types import DATE, STRING, TIMESTAMP, HiveType
from hiveplay.errors import ArgumentCountError, UnsupportedError
from hiveplay.functions.definitions import Argument, BoundScalar
from hiveplay.functions.notation import compact
from hiveplay.functions.registry import generic
from hiveplay.functions.signatures import scalar


@scalar("version", takes=(), returns=STRING, java="UDFVersion")
def version() -> str:
    """Return the release of Hive that hiveplay follows, and its revision.

    > SELECT split(version(), ' ')[0];
    3.1.3
    """
    return "3.1.3 r4df4d75bf1e16fe0af75aad0b4179c34c07fc975"


@scalar("uuid", takes=(), returns=STRING, java="UDFUUID", is_deterministic=False)
def uuid() -> str:
    """Return a new random UUID for each row.

    > SELECT length(uuid());
    36
    """
    from uuid import uuid4

    return str(uuid4())


def _bind_session_value(name: str, type: HiveType, arguments: Sequence[Argument]) -> BoundScalar:
    """Give the type of a call that the planner, which knows the session, replaces by its value."""
    if arguments:
        raise ArgumentCountError(
            f"The function {name} does not take any arguments, but found {len(arguments)}"
        )

    def evaluate() -> NoReturn:
        raise UnsupportedError(f"{name}() outside a query")

    return BoundScalar((), type, evaluate)


@generic("current_date", display=compact("CURRENT_DATE"))
def current_date(arguments: Sequence[Argument]) -> BoundScalar:
    """Return the date on which the statement began. `hive.test.currenttimestamp` overrides the clock.

    > SELECT current_date = to_date(current_timestamp);
    true
    """
    return _bind_session_value("CURRENT_DATE", DATE, arguments)


@generic("current_timestamp", display=compact("CURRENT_TIMESTAMP"))
def current_timestamp(arguments: Sequence[Argument]) -> BoundScalar:
    """Return the moment at which the statement began, which is the same for all its rows.

    > SELECT current_timestamp = current_timestamp();
    true
    """
    return _bind_session_value("CURRENT_TIMESTAMP", TIMESTAMP, arguments)


@generic("current_database")
def current_database(arguments: Sequence[Argument]) -> BoundScalar:
    """Return the name of the database in use.

    > SELECT current_database();
    default
    """
    return _bind_session_value("CURRENT_DATABASE", STRING, arguments)


@generic("current_user", display=compact("CURRENT_USER"))
def current_user(arguments: Sequence[Argument]) -> BoundScalar:
    """Return the name of the user who runs the statement.

    > SELECT current_user() IS NOT NULL;
    true
    """
    return _bind_session_value("CURRENT_USER", STRING, arguments)


@generic("logged_in_user", display=compact("LOGGED_IN_USER"))
def logged_in_user(arguments: Sequence[Argument]) -> BoundScalar:
    """Return the name given when connecting to a server. Without a server it is NULL.

    > SELECT logged_in_user();
    NULL
    """
    return _bind_session_value("LOGGED_IN_USER", STRING, arguments)
