"""Hive on a laptop, with the lid off.

The names here and `hiveplay.testing.Hive` are the whole Python API (docs/stability.md).
Each loads on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hiveplay.api.dbapi import (
        BINARY,
        DATETIME,
        NUMBER,
        ROWID,
        STRING,
        Binary,
        Connection,
        Cursor,
        Date,
        DateFromTicks,
        Time,
        TimeFromTicks,
        Timestamp,
        TimestampFromTicks,
        apilevel,
        connect,
        paramstyle,
        threadsafety,
    )
    from hiveplay.api.exceptions import (
        DatabaseError,
        DataError,
        Error,
        IntegrityError,
        InterfaceError,
        InternalError,
        NotSupportedError,
        OperationalError,
        ProgrammingError,
        Warning,
    )
    from hiveplay.api.user_functions import udaf, udf, udtf

__version__ = "0.2.0"

__all__ = [
    "BINARY",
    "DATETIME",
    "NUMBER",
    "ROWID",
    "STRING",
    "Binary",
    "Connection",
    "Cursor",
    "DataError",
    "DatabaseError",
    "Date",
    "DateFromTicks",
    "Error",
    "IntegrityError",
    "InterfaceError",
    "InternalError",
    "NotSupportedError",
    "OperationalError",
    "ProgrammingError",
    "Time",
    "TimeFromTicks",
    "Timestamp",
    "TimestampFromTicks",
    "Warning",
    "apilevel",
    "connect",
    "paramstyle",
    "threadsafety",
    "udaf",
    "udf",
    "udtf",
]


def load_ipython_extension(ipython: object) -> None:
    """What `%load_ext hiveplay` calls."""
    import_module("hiveplay.shell.notebook").HiveMagic(ipython)


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'hiveplay' has no attribute {name!r}")
    is_exception = name.endswith(("Error", "Warning"))
    home = "user_functions" if name in ("udaf", "udf", "udtf") else "exceptions" if is_exception else "dbapi"
    return getattr(import_module(f"hiveplay.api.{home}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
