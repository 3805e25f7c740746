"""DB-API 2.0 (PEP 249), with PyHive's parameter style."""

from __future__ import annotations

import datetime
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeAlias
from weakref import WeakSet

from hiveplay.api.exceptions import (
    DataError,
    InterfaceError,
    NotSupportedError,
    ProgrammingError,
    Warning,
    translated_errors,
)
from hiveplay.api.operation import Operation, State
from hiveplay.api.parameters import Parameters, bind
from hiveplay.api.python_values import row_converter
from hiveplay.api.samples import add_samples
from hiveplay.api.sql_states import diagnose
from hiveplay.commands.result import Result, ResultKind, short_names
from hiveplay.datatypes.types import DecimalType, Field
from hiveplay.errors import HiveError
from hiveplay.executor import cancellation
from hiveplay.session import Session
from hiveplay.syntax.script import split_script

if TYPE_CHECKING:
    import pyarrow

    from hiveplay.api.user_functions import UserFunction

apilevel = "2.0"
#: Threads may share a connection, on which their statements take turns, but not a cursor.
threadsafety = 2
paramstyle = "pyformat"

Row: TypeAlias = tuple[Any, ...]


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
        self._in_background: WeakSet[Operation] = WeakSet()
        #: Told of each warning, where nobody would look at a cursor's messages.
        self._on_warning: Callable[[str], object] = lambda text: None

    def cursor(self) -> Cursor:
        self._open_session()
        return Cursor(self)

    def execute(self, operation: str, parameters: Parameters | None = None) -> Cursor:
        """Run a statement on a new cursor, and return the cursor."""
        return self.cursor().execute(operation, parameters)

    def create_table(self, name: str, frame: Any) -> None:
        """Make a Parquet table of a pandas, Polars or Arrow table."""
        from hiveplay.commands.dml.importing import import_frame

        self._operate(lambda session: session.call(lambda context: import_frame(frame, name, context)))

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
        """Cancel the asynchronous statements, and wait for those of other threads."""
        session, self._session = self._session, None
        for operation in list(self._in_background):
            operation.cancel()
        if session:
            session.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _open_session(self) -> Session:
        if self._session is None:
            raise InterfaceError("The connection is closed")
        return self._session

    def _operate(self, work: Callable[[Session], Result]) -> None:
        """Do work that has no cursor."""
        session = self._open_session()
        operation = Operation(session, lambda: work(session))
        with translated_errors():
            operation.run()
        self._pass_on_warnings(operation)

    def _pass_on_warnings(self, operation: Operation) -> None:
        for remark in operation.remarks:
            if remark.is_warning:
                self._on_warning(remark.text)


class Status(NamedTuple):
    """What `Cursor.poll` gives, named and numbered as in PyHive."""

    operationState: State
    errorMessage: str | None = None
    sqlState: str | None = None
    errorCode: int | None = None


class Cursor:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.arraysize = 1
        #: The rows that an UPDATE, a DELETE or a MERGE changed. Hive does not tell how many a query gives.
        self.rowcount = -1
        #: The last statement's warnings and notes, each as `(Warning, Warning(text))`.
        self.messages: list[tuple[type[Warning], Warning]] = []
        self._columns: Sequence[Field] | None = None
        self._result = Result()
        #: The rows that are left, and how many came before them.
        self._rows: Iterator[Row] = iter(())
        self._fetched = 0
        self._is_closed = False
        self._operation: Operation | None = None
        #: Whether the operation's outcome is still to be taken over.
        self._is_pending = False
        self._has_remarks = False
        self._remarks_fetched = 0

    @property
    def description(self) -> list[tuple[str, str, None, None, int | None, int | None, bool]] | None:
        """For each column: its name, its Hive type, and a decimal's precision and scale."""
        self._settle()
        if self._columns is None:
            return None
        return [
            (name, str(column.type), None, None, *_precision_and_scale(column), True)
            for name, column in zip(short_names(self._columns), self._columns, strict=True)
        ]

    def execute(self, operation: str, parameters: Parameters | None = None, *, async_: bool = False) -> Self:
        """Run a statement, or several: the rows to fetch are the last one's.

        With `async_` it returns at once. Fetching then waits for the end, and raises any error.
        """
        if not isinstance(operation, str):
            raise ProgrammingError(f"A statement must be a str, not {type(operation).__name__}")
        session = self._open_session()
        self._forget()
        self.messages, self.rowcount = [], -1
        script = operation if parameters is None else _bind(operation, parameters)
        self._operation = Operation(session, lambda: _run_all(session, script))
        self._is_pending, self._has_remarks, self._remarks_fetched = True, False, 0
        if async_:
            self.connection._in_background.add(self._operation)
            self._operation.start()
            return self
        with suppress(HiveError):
            self._operation.run()
        try:
            self._settle()
        finally:
            self._is_pending = False
        return self

    def poll(self, get_progress_update: bool = True) -> Status:
        """Tell how the last statement stands. The argument is PyHive's, and changes nothing."""
        operation = self._last_operation()
        # As on HiveServer2 this waits a little, so that a loop around it leaves the statement its time.
        if not operation.wait(0.05):
            return Status(State.PENDING if operation.state is State.PENDING else State.RUNNING)
        self._take_remarks(operation)
        return Status(operation.state, *diagnose(operation.error) if operation.error else ())

    def cancel(self) -> None:
        """Stop the last statement, unless it has ended. Another thread may call this."""
        operation = self._last_operation()
        operation.cancel()
        operation.join()

    def fetch_logs(self) -> list[str]:
        """Return the warnings and notes that have come since the last call."""
        remarks = self._last_operation().remarks[self._remarks_fetched :]
        self._remarks_fetched += len(remarks)
        return [remark.log_line for remark in remarks]

    def executemany(self, operation: str, seq_of_parameters: Iterable[Parameters]) -> Self:
        """`messages` and `rowcount` cover all the runs."""
        self._open_session()
        self._forget()
        messages, counts = [], []
        try:
            for parameters in seq_of_parameters:
                self.messages = []
                try:
                    counts.append(self.execute(operation, parameters).rowcount)
                finally:
                    messages += self.messages
        finally:
            self.messages, self.rowcount = messages, sum(counts) if counts and -1 not in counts else -1
        return self

    def fetchone(self) -> Row | None:
        return next(iter(self._fetch(1)), None)

    def fetchmany(self, size: int | None = None) -> list[Row]:
        return self._fetch(self.arraysize if size is None else size)

    def fetchall(self) -> list[Row]:
        return self._fetch(None)

    def fetch_arrow_table(self) -> pyarrow.Table:
        """Return the rows that are left as an Arrow table."""
        from hiveplay.api.arrow_results import arrow_table, batch_of

        self._fetch(0)
        result, start, self._rows = self._result, self._fetched, iter(())
        self._result = Result(result.kind, result.columns)
        types = [column.type for column in result.columns]
        try:
            with translated_errors():
                batches = list(result.batches()) if result.batches else [batch_of(result.rows, types)]
            return arrow_table(short_names(result.columns), types, batches, start)
        except (ValueError, TypeError) as error:
            raise DataError(f"Arrow cannot hold this result: {error}") from error

    def setinputsizes(self, sizes: object) -> None:
        """Do nothing, as PEP 249 allows."""

    def setoutputsize(self, size: int, column: int | None = None) -> None:
        """Do nothing, as PEP 249 allows."""

    def close(self) -> None:
        self._forget()
        self._is_closed = True

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Row:
        if (row := self.fetchone()) is None:
            raise StopIteration
        return row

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
        self._settle()
        if self._columns is None:
            raise ProgrammingError("The last statement gave no rows to fetch")
        with translated_errors():
            rows = list(islice(self._rows, count))
        self._fetched += len(rows)
        if count is None or len(rows) < count:
            self._result = Result(self._result.kind, self._result.columns)
        return rows

    def _last_operation(self) -> Operation:
        self._open_session()
        if self._operation is None:
            raise ProgrammingError("No query yet")
        return self._operation

    def _settle(self) -> None:
        """Wait for the operation, and take its remarks and its rows, or raise its error."""
        if not (self._is_pending and self._operation):
            return
        self._operation.join()
        self._take_remarks(self._operation)
        with translated_errors():
            result = self._operation.result()
        self._columns = None if result.kind is ResultKind.NONE else result.columns
        self._result, self._rows, self._is_pending = result, _python_rows(result), False
        self.rowcount = sum(result.changed.values()) if result.changed else -1
        self._operation.close()

    def _take_remarks(self, operation: Operation) -> None:
        if not self._has_remarks:
            self._has_remarks = True
            self.messages += [(Warning, Warning(remark.text)) for remark in operation.remarks]
            self.connection._pass_on_warnings(operation)

    def _forget(self) -> None:
        """As in PyHive, a statement that still runs is cancelled."""
        if self._operation:
            self._operation.close()
        self._operation, self._columns, self._rows = None, None, iter(())
        self._result, self._fetched = Result(), 0


def _run_all(session: Session, script: str) -> Result:
    result = Result()
    for statement in split_script(script):
        cancellation.check()
        result = session.execute(statement.text)
    return result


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


def _python_rows(result: Result) -> Iterator[Row]:
    if not result.batches:
        return map(row_converter(result.columns), result.rows)
    from hiveplay.api.arrow_results import python_rows

    return chain.from_iterable(python_rows(result.batches(), [column.type for column in result.columns]))
