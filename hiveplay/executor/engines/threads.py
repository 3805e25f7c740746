"""The threads of the local engine."""

from __future__ import annotations

import os
import threading
import time
from collections import defaultdict, deque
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
#: The inboxes of idle threads, by their process: a fork inherits no threads.
_spare: defaultdict[int, list[SimpleQueue[Callable[[], None]]]] = defaultdict(list)


class Threads:
    """Unlike in a `ThreadPoolExecutor`, a thread stuck in one regex does not keep the process alive."""

    def __init__(self, count: int) -> None:
        self._work: SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None] = SimpleQueue()
        self._stop = threading.Event()
        self._count, self._served = count, threading.Semaphore(0)
        for _ in range(count):
            _on_spare_thread(self._serve)

    def submit(self, function: Callable[[_Item], _Result], item: _Item) -> Callable[[], _Result]:
        """Start a call, and return what waits for its result."""
        future: Future[_Result] = Future()
        self._work.put((partial(function, item), future))
        return partial(_awaited, future)

    def map(
        self, function: Callable[[_Item], _Result], items: Iterable[_Item], /, ahead: int = 1
    ) -> Iterator[_Result]:
        """Yield the results in order. Each thread computes only so many before they are asked for."""
        running: deque[Callable[[], _Result]] = deque()
        for item in items:
            running.append(self.submit(function, item))
            if len(running) > ahead * self._count:
                yield running.popleft()()
        while running:
            yield running.popleft()()

    def close(self) -> None:
        self._stop.set()
        deadline = time.monotonic() + _GRACE
        for _ in range(self._count):
            self._work.put(None)
        for _ in range(self._count):
            self._served.acquire(timeout=max(0, deadline - time.monotonic()))

    def _serve(self) -> None:
        cancellation.obey(self._stop)
        while (work := self._work.get()) and not self._stop.is_set():
            task, future = work
            try:
                future.set_result(task())
            except BaseException as error:
                future.set_exception(error)
            del work, task, future
        self._served.release()


def _on_spare_thread(work: Callable[[], None]) -> None:
    """Use a thread of an earlier run if there is one, since the allocators keep memory ready for each."""
    try:
        _spare[os.getpid()].pop().put(work)
    except IndexError:
        inbox: SimpleQueue[Callable[[], None]] = SimpleQueue()
        inbox.put(work)
        threading.Thread(target=_live, args=[inbox], name="hiveplay-task", daemon=True).start()


def _live(inbox: SimpleQueue[Callable[[], None]]) -> None:
    while True:
        inbox.get()()
        _spare[os.getpid()].append(inbox)


def _awaited(future: Future[_Result]) -> _Result:
    # On Windows, Ctrl-C does not interrupt a wait without a timeout.
    while wait([future], 0.2).not_done:
        cancellation.check()
    return future.result()
