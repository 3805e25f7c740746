"""DB-API 2.0 (PEP 249), with PyHive's parameter style."""

from __future__ import annotations

import datetime
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import TYPE_CHECKING, Any, Self, TypeAlias

from hiveplay import errors
from hiveplay.api.parameters import Parameters, bind
from hiveplay.api.python_values import row_converter
from hiveplay.api.samples import add_samples
from hiveplay.commands.result import Result, ResultKind
from hiveplay.datatypes.types import DecimalType, Field, Value
from hiveplay.session import Session, short_names
from hiveplay.syntax.script import split_script

if TYPE_CHECKING:
    import pyarrow

    from hiveplay.api.user_functions import UserFunction

apilevel = "2.0"
#: Threads may share a connection, on which their statements take turns, but not a cursor.
threadsafety = 2
paramstyle = "pyformat"

Row: TypeAlias = tuple[Any, ...]


class Warning(Exception):
    """PEP 249 asks for it. hiveplay's warnings are in `Cursor.messages`."""


class Error(Exception):
    """Every failure. Its text is Hive's first line, and its notes give the place and a hint."""


class InterfaceError(Error):
    """A connection or a cursor was used after `close`."""


class DatabaseError(Error):
    """A statement failed."""


class DataError(DatabaseError):
    """A value or a file stopped a running query."""


class OperationalError(DatabaseError):
    """One of Hive's tasks failed, as when the table to create exists."""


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
    (errors.UnsupportedError, NotSupportedError),
    (errors.InternalError, InternalError),
    (errors.HiveError, ProgrammingError),
]


class _TypeGroup:
    """Equals the type code, in `Cursor.description`, of each type in a group."""

    def __init__(self, *names: str) -> None:
        self._names = names

    def __eq__(self, other: object) -> bool:
        return other is self or str(other).partition("(")[0] in self._names

    def __hash__(self) -> int:
        return hash(self._names)


STRING = _TypeGroup("string", "varchar", "char")
BINARY = _TypeGroup("binary")
NUMBER = _TypeGroup("tinyint", "smallint", "int", "bigint", "float", "double", "decimal")
DATETIME = _TypeGroup("date", "timestamp")
ROWID = _TypeGroup()

Date = datetime.date
Time = datetime.time
Timestamp = datetime.datetime
Binary = bytes
DateFromTicks = datetime.date.fromtimestamp
TimestampFromTicks = datetime.datetime.fromtimestamp


def TimeFromTicks(ticks: float) -> datetime.time:
    return TimestampFromTicks(ticks).time()


def connect(
    warehouse: str | os.PathLike[str] | None = None,
    *,
    database: str | None = None,
    configuration: Mapping[str, object] | None = None,
) -> Connection:
    """Open the warehouse in a folder, or a temporary one that holds the sample tables.

    `configuration` gives settings, as --hiveconf does.
    """
    with translated_errors():
        session = Session(warehouse)
        if warehouse is None:
            add_samples(session.context.warehouse)
        for key, value in (configuration or {}).items():
            session.settings.set(key, str(value), initial=True)
        if database:
            session.use(database)
    return Connection(session)


class Connection:
    """Each statement takes effect as it ends, all or nothing. There are no longer transactions."""

    def __init__(self, session: Session) -> None:
        session.context.pads_descriptions = False
        self._session: Session | None = session

    def cursor(self) -> Cursor:
        self._open_session()
        return Cursor(self)

    def execute(self, operation: str, parameters: Parameters | None = None) -> Cursor:
        """Run a statement on a new cursor, and return the cursor."""
        return self.cursor().execute(operation, parameters)

    def register(self, function: UserFunction) -> None:
        """Let this connection's SQL call a function that `udf`, `udtf` or `udaf` decorates."""
        if not hasattr(function, "_adapter"):
            raise ProgrammingError(f"{function!r} needs @hiveplay.udf, @hiveplay.udtf or @hiveplay.udaf")
        self._open_session().functions.add(function._adapter)

    def commit(self) -> None:
        self._open_session()

    def rollback(self) -> None:
        raise NotSupportedError("Hive has no transactions to roll back")

    def close(self) -> None:
        if self._session:
            self._session.close()
        self._session = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _open_session(self) -> Session:
        if self._session is None:
            raise InterfaceError("The connection is closed")
        return self._session


class Cursor:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.arraysize = 1
        #: Hive does not tell how many rows a statement gave or changed.
        self.rowcount = -1
        #: The last statement's warnings and notes, each as `(Warning, Warning(text))`.
        self.messages: list[tuple[type[Warning], Warning]] = []
        self._columns: Sequence[Field] | None = None
        self._rows: Iterator[tuple[Value, ...]] = iter(())
        self._is_closed = False

    @property
    def description(self) -> list[tuple[str, str, None, None, int | None, int | None, bool]] | None:
        """For each column: its name, its Hive type, and a decimal's precision and scale."""
        if self._columns is None:
            return None
        return [
            (name, str(column.type), None, None, *_precision_and_scale(column), True)
            for name, column in zip(short_names(self._columns), self._columns, strict=True)
        ]

    def execute(self, operation: str, parameters: Parameters | None = None) -> Self:
        """Run a statement, or several: the rows to fetch are the last one's."""
        session = self._open_session()
        self._columns, self.messages, result = None, [], Result()
        for statement in split_script(operation if parameters is None else _bind(operation, parameters)):
            with session.lock, translated_errors():
                session.context.warn = session.context.note = self._add_message
                result = session.execute(statement.text)
        self._columns = None if result.kind is ResultKind.NONE else result.columns
        self._rows = iter(result.rows)
        return self

    def executemany(self, operation: str, seq_of_parameters: Iterable[Parameters]) -> Self:
        for parameters in seq_of_parameters:
            self.execute(operation, parameters)
        return self

    def fetchone(self) -> Row | None:
        return next(iter(self._fetch(1)), None)

    def fetchmany(self, size: int | None = None) -> list[Row]:
        return self._fetch(self.arraysize if size is None else size)

    def fetchall(self) -> list[Row]:
        return self._fetch(None)

    def fetch_arrow_table(self) -> pyarrow.Table:
        """Return the rows that are left as an Arrow table."""
        from hiveplay.api.arrow_results import arrow_table

        rows, columns = self.fetchall(), self._columns or ()
        try:
            return arrow_table(short_names(columns), [column.type for column in columns], rows)
        except (ValueError, TypeError) as error:
            raise DataError(f"Arrow cannot hold this result: {error}") from error

    def setinputsizes(self, sizes: object) -> None:
        """Do nothing, as PEP 249 allows."""

    def setoutputsize(self, size: int, column: int | None = None) -> None:
        """Do nothing, as PEP 249 allows."""

    def close(self) -> None:
        self._rows, self._is_closed = iter(()), True

    def __iter__(self) -> Iterator[Row]:
        return iter(self.fetchone, None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _open_session(self) -> Session:
        if self._is_closed:
            raise InterfaceError("The cursor is closed")
        return self.connection._open_session()

    def _fetch(self, count: int | None) -> list[Row]:
        self._open_session()
        if self._columns is None:
            raise ProgrammingError("The last statement gave no rows to fetch")
        with translated_errors():
            return list(map(row_converter(self._columns), islice(self._rows, count)))

    def _add_message(self, text: str) -> None:
        self.messages.append((Warning, Warning(text)))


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


def _bind(operation: str, parameters: Parameters) -> str:
    try:
        return bind(operation, parameters)
    except (KeyError, OverflowError, TypeError, ValueError) as error:
        advice = "Mark each with %s or %(name)s, and write a percent sign as %%."
        raise ProgrammingError(f"The parameters do not fit the statement: {error!r}. {advice}") from None


def _precision_and_scale(column: Field) -> tuple[int | None, int | None]:
    return (
        (column.type.precision, column.type.scale) if isinstance(column.type, DecimalType) else (None, None)
    )
