"""One statement at work. The shell, the DB-API and the server all run theirs as an `Operation`."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import IntEnum
from typing import TYPE_CHECKING, NamedTuple

from hiveplay.commands.result import Result
from hiveplay.errors import CancelledError, HiveError
from hiveplay.executor import cancellation
from hiveplay.session import Session, as_hive_errors

if TYPE_CHECKING:
    from hiveplay.executor.run import Progress

#: The seconds between two looks at whether a wait should end. On Windows, Ctrl-C is heard only then.
_SPELL = 0.1
#: A wait for another session's lock is worth telling after this many seconds.
_LONG_WAIT = 2.0


class State(IntEnum):
    """The numbers are HiveServer2's `TOperationState`."""

    RUNNING = 1
    FINISHED = 2
    CANCELLED = 3
    FAILED = 5
    PENDING = 7


class Remark(NamedTuple):
    """A warning or a note."""

    text: str
    is_warning: bool = True

    def __str__(self) -> str:
        return f"{'Warning' if self.is_warning else 'Note'}: {self.text}"

    @property
    def log_line(self) -> str:
        """As a line of HiveServer2's operation log."""
        return f"{'WARN' if self.is_warning else 'INFO'}  : {self.text}"


class Operation:
    """Does `work` on a session, once. Any thread may watch it or cancel it.

    A cancel that comes too late to stop the commit changes nothing, so the state always tells what was done.
    """

    def __init__(
        self, session: Session, work: Callable[[], Result], on_wait: Callable[[], None] | None = None
    ) -> None:
        """`on_wait` is called once, if another session's lock keeps the work waiting for long."""
        self.state = State.PENDING
        #: It grows while the work goes on.
        self.remarks: list[Remark] = []
        self.progress: Progress | None = None
        self.error: HiveError | None = None
        self._session = session
        self._work = work
        self._on_wait = on_wait
        self._result = Result()
        self._stop = threading.Event()
        self._ended = threading.Event()
        self._has_begun = False

    def run(self) -> Result:
        """Do the work on this thread, and return its result or raise its error."""
        ending = State.CANCELLED
        try:
            self._has_begun = True
            with as_hive_errors(), self._turn(), self._listening():
                self.state = State.RUNNING
                self._result = self._work()
            ending = State.FINISHED
        except HiveError as error:
            self.error, ending = error, State.FAILED
        except cancellation.Cancelled:
            pass
        finally:
            if ending is State.CANCELLED:
                self.error = CancelledError()
            # A reference cycle through the caller would keep the rows until the garbage collector runs.
            self.state, self._work, self._on_wait = ending, Result, None
            self._ended.set()
        return self.result()

    def start(self) -> None:
        """Do the work on a thread of its own."""
        from traceback import clear_frames

        def run_quietly() -> None:
            try:
                self.run()
            except HiveError as error:
                # The error is kept for a later call, but the data in its frames need not be.
                for kept in filter(None, (error, error.__cause__)):
                    clear_frames(kept.__traceback__)

        threading.Thread(target=run_quietly, name="hiveplay-operation").start()
        self._has_begun = True

    def wait(self, seconds: float) -> bool:
        """Tell whether the work ends within so many seconds."""
        return self._ended.wait(seconds)

    def join(self) -> None:
        while self._has_begun and not self.wait(_SPELL):
            continue

    def result(self) -> Result:
        """Wait for the end, and return the result or raise the error."""
        self.join()
        if self.error:
            raise self.error
        return self._result

    def cancel(self) -> None:
        """Ask the work to stop. It does so at its next check, and undoes what it has begun."""
        self._stop.set()

    def close(self) -> None:
        """Cancel the work, wait for its end, and let go of its rows."""
        self.cancel()
        self.join()
        self._result = Result()

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """Wait until the session's other operations are done."""
        while not self._session.lock.acquire(timeout=_SPELL):
            self._check()
        try:
            self._check()
            yield
        finally:
            self._session.lock.release()

    @contextmanager
    def _listening(self) -> Iterator[None]:
        context = self._session.context
        before = context.warn, context.note, context.progress, context.warehouse.on_wait
        context.warn = lambda text: self.remarks.append(Remark(text))
        context.note = lambda text: self.remarks.append(Remark(text, is_warning=False))
        context.progress, context.warehouse.on_wait = self._advance, self._waiting
        outer = cancellation.obey(self._stop)
        try:
            yield
        finally:
            cancellation.obey(outer)
            context.warn, context.note, context.progress, context.warehouse.on_wait = before

    def _advance(self, progress: Progress) -> None:
        self.progress = progress
        self._check()

    def _waiting(self, seconds: float) -> None:
        self._check()
        if self._on_wait and seconds >= _LONG_WAIT:
            tell, self._on_wait = self._on_wait, None
            tell()

    def _check(self) -> None:
        if self._stop.is_set():
            raise cancellation.Cancelled
