"""PEP 249's exceptions, and which of hiveplay's errors each stands for."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from hiveplay import errors


class Warning(UserWarning):
    """A likely mistake. A cursor keeps it in `messages`, and the pytest fixture issues it."""


class Error(Exception):
    """Every failure. Its text is Hive's first line, and its notes give the place and a hint."""


class InterfaceError(Error):
    """A connection or a cursor was used after `close`."""


class DatabaseError(Error):
    """A statement failed."""


class DataError(DatabaseError):
    """A value or a file stopped a running query."""


class OperationalError(DatabaseError):
    """One of Hive's tasks failed, as when the table to create exists, or the statement was cancelled."""


class IntegrityError(DatabaseError):
    """PEP 249 asks for it. A broken constraint is a `DataError`."""


class InternalError(DatabaseError):
    """A fault of hiveplay's own."""


class ProgrammingError(DatabaseError):
    """Hive refuses the statement, or its parameters do not fit."""


class NotSupportedError(DatabaseError):
    """Valid HiveQL that hiveplay cannot run."""


_ERRORS: list[tuple[type[errors.HiveError], type[Error]]] = [
    (errors.DataError, DataError),
    (errors.ExecutionError, OperationalError),
    (errors.CancelledError, OperationalError),
    (errors.UnsupportedError, NotSupportedError),
    (errors.InternalError, InternalError),
    (errors.HiveError, ProgrammingError),
]


@contextmanager
def translated_errors() -> Iterator[None]:
    """Raise PEP 249's errors in place of hiveplay's own."""
    try:
        yield
    except errors.HiveError as error:
        translated = next(theirs for ours, theirs in _ERRORS if isinstance(error, ours))(str(error))
        for note in getattr(error, "__notes__", ()):
            translated.add_note(note)
        if error.hint:
            translated.add_note(f"Hint: {error.hint}")
        raise translated from error.__cause__
