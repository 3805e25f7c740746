"""Stops the work on a thread when its statement has failed or was cancelled."""

from __future__ import annotations

import threading
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import TypeVar

_Item = TypeVar("_Item")
_thread = threading.local()


class Cancelled(BaseException):
    """Unwinds a task whose result is no longer wanted."""


def obey(stop: threading.Event | None) -> threading.Event | None:
    """Make `check` on this thread raise once `stop` is set. Return what it obeyed before."""
    before, _thread.stop = getattr(_thread, "stop", None), stop
    return before


def check() -> None:
    stop = getattr(_thread, "stop", None)
    if stop is not None and stop.is_set():
        raise Cancelled


def checked(items: Iterable[_Item]) -> Iterator[_Item]:
    """Pass the items on, and `check` now and then, so that even a loop written in C can be stopped."""

    def pieces(rest: Iterator[_Item]) -> Iterator[list[_Item]]:
        while piece := list(islice(rest, 1 << 14)):
            check()
            yield piece

    return chain.from_iterable(pieces(iter(items)))
