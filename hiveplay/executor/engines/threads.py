"""The threads of the local engine."""

from __future__ import annotations

import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, wait
from functools import partial
from queue import SimpleQueue
from typing import Any, TypeVar

from hiveplay.executor import cancellation

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
#: How many seconds the tasks get to notice that they are cancelled.
_GRACE = 0.7


class Threads:
    """Unlike in a `ThreadPoolExecutor`, a thread stuck in one regex does not keep the process alive."""

    def __init__(self, count: int) -> None:
        self._work: SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None] = SimpleQueue()
        self._stop = threading.Event()
        self._threads = [
            threading.Thread(target=self._serve, name="hiveplay-task", daemon=True) for _ in range(count)
        ]
        for thread in self._threads:
            thread.start()

    def submit(self, function: Callable[[_Item], _Result], item: _Item) -> Callable[[], _Result]:
        """Start a call, and return what waits for its result."""
        future: Future[_Result] = Future()
        self._work.put((partial(function, item), future))
        return partial(_awaited, future)

    def map(self, function: Callable[[_Item], _Result], items: Iterable[_Item], /) -> Iterator[_Result]:
        """Yield the results in order. Only a few are computed before they are asked for."""
        running: deque[Callable[[], _Result]] = deque()
        for item in items:
            running.append(self.submit(function, item))
            if len(running) > len(self._threads):
                yield running.popleft()()
        while running:
            yield running.popleft()()

    def close(self) -> None:
        self._stop.set()
        deadline = time.monotonic() + _GRACE
        for _ in self._threads:
            self._work.put(None)
        for thread in self._threads:
            thread.join(max(0, deadline - time.monotonic()))

    def _serve(self) -> None:
        cancellation.obey(self._stop)
        while (work := self._work.get()) and not self._stop.is_set():
            task, future = work
            try:
                future.set_result(task())
            except BaseException as error:
                future.set_exception(error)
            del work, task, future


def _awaited(future: Future[_Result]) -> _Result:
    # On Windows, Ctrl-C does not interrupt a wait without a timeout.
    while wait([future], 0.2).not_done:
        cancellation.check()
    return future.result()
