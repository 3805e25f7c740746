"""A line on the terminal that shows how far a slow statement has come."""

from __future__ import annotations

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from hiveplay.api.operation import Operation

#: A statement that ends sooner than this shows nothing.
_PATIENCE = 1.0
_REDRAW_EVERY = 0.2
_BAR_WIDTH = 20


@contextmanager
def showing_progress(operation: Operation, activity: Callable[[], str]) -> Iterator[None]:
    """`activity` says what goes on before the first stage starts."""
    line = _ProgressLine(operation, activity)
    # One task can take long, so a thread of its own keeps the clock going.
    drawing = threading.Thread(target=line.draw_until_finished, daemon=True)
    drawing.start()
    try:
        yield
    finally:
        line.finished.set()
        drawing.join()


class _ProgressLine:
    def __init__(self, operation: Operation, activity: Callable[[], str]) -> None:
        self.finished = threading.Event()
        self._started = time.monotonic()
        self._operation, self._activity = operation, activity

    def _state(self) -> str:
        if (progress := self._operation.progress) is None:
            return self._activity()
        bar = ("#" * (_BAR_WIDTH * progress.done // max(progress.total, 1))).ljust(_BAR_WIDTH, "-")
        return f"Stage-{progress.stage} {progress.phase:<6} [{bar}] {progress.done}/{progress.total}"

    def draw_until_finished(self) -> None:
        width = 0
        while not self.finished.wait(_REDRAW_EVERY if width else _PATIENCE):
            text = f"{self._state()}  {time.monotonic() - self._started:.0f} s  (Ctrl-C cancels)"
            width = max(width, len(text))
            print(f"\r{text:<{width}}", end="", file=sys.stderr, flush=True)
        if width:
            # Two more for the ^C that the terminal may have echoed.
            print(f"\r{' ' * (width + 2)}\r", end="", file=sys.stderr, flush=True)
