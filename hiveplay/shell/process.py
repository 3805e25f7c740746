"""Process-wide settings for the commands that hiveplay starts as."""

from __future__ import annotations

import atexit
import gc
import os
import signal
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType

from hiveplay.conf.process import unused_modules


class _NarrowFinder(PathFinder):
    """Finds modules as if the unused ones were not installed."""

    @classmethod
    def find_spec(
        cls, fullname: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        return None if fullname in unused_modules else super().find_spec(fullname, path, target)


def own_the_process() -> None:
    """Do what would be rude in a program that merely imports hiveplay."""
    # Most of what a start allocates lives until the end, so searching it for garbage is wasted.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    # Ending by an exception removes the temporary files.
    for name in {"SIGTERM", "SIGHUP"}.intersection(dir(signal)):
        if signal.getsignal(getattr(signal, name)) is signal.SIG_DFL:
            signal.signal(getattr(signal, name), lambda number, frame: sys.exit(128 + number))
    if not _loads_functions():
        sys.meta_path[:] = [_NarrowFinder if finder is PathFinder else finder for finder in sys.meta_path]


def run_as_process(command: Callable[[], int]) -> int:
    """Run the one command of this process, and return the status with which that then ends."""
    own_the_process()
    status = None

    @atexit.register
    def skip_teardown() -> None:
        """Runs after the exit handlers of the command. Freeing every module would add a twentieth to it."""
        if status is not None and not _loads_functions():
            with suppress(OSError, ValueError):
                for stream in filter(None, (sys.stdout, sys.stderr)):
                    stream.flush()
                os._exit(status)

    status = command()
    return status


def _loads_functions() -> bool:
    """A user's functions may import anything, and leave files open."""
    return any(word.startswith("--functions") for word in sys.argv)
