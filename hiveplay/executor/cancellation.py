"""Stops the tasks on other threads when their statement has failed or the user has pressed Ctrl-C."""

from __future__ import annotations

import threading

_thread = threading.local()


class Cancelled(BaseException):
    """Unwinds a task whose result is no longer wanted."""


def obey(stop: threading.Event) -> None:
    """Make `check` on this thread raise once `stop` is set."""
    _thread.stop = stop


def check() -> None:
    stop = getattr(_thread, "stop", None)
    if stop is not None and stop.is_set():
        raise Cancelled
