"""Temporary folders that do not outlive their process for long, even if it is killed.

The process holds a lock in each. Whoever finds a folder whose lock is free removes it.
"""

from __future__ import annotations

import os
import shutil
import sys
import tempfile
import weakref
from contextlib import suppress
from io import FileIO
from pathlib import Path

_PREFIX = "hiveplay-run-"
_LOCK = ".lock"


class ScratchFolder:
    """A new folder that only its user can read. It goes with `remove`, or with this object."""

    def __init__(self, parent: Path | None = None) -> None:
        """Without a `parent` it lies in the system's temporary folder."""
        sweep(parent)
        if parent:
            parent.mkdir(parents=True, exist_ok=True)
        top = Path(os.path.realpath(tempfile.mkdtemp(prefix=_PREFIX, dir=parent)))
        lock = FileIO(top / _LOCK, "x")
        self.remove = weakref.finalize(self, _remove, top, lock)
        # Where there are no locks, no sweep can take this one either.
        with suppress(OSError):
            _take(lock, wait=True)
        # While the lock's file is empty, a sweep takes the folder for one that is just being made.
        lock.truncate(1)
        self.path = top / "files"
        self.path.mkdir()

    def __enter__(self) -> Path:
        return self.path

    def __exit__(self, *exception: object) -> None:
        self.remove()


def sweep(parent: Path | None = None) -> None:
    """Remove the scratch folders of processes that have ended."""
    with suppress(OSError):
        parent = parent or Path(tempfile.gettempdir())
        for name in os.listdir(parent):
            if name.startswith(_PREFIX):
                with suppress(OSError):
                    _remove_if_abandoned(parent / name)


def _remove_if_abandoned(top: Path) -> None:
    if top.is_symlink() or not (top / _LOCK).stat().st_size:
        return
    if sys.platform == "win32":
        # Windows renames no folder in which a file is open.
        shutil.rmtree(top.rename(top.with_name(f"{top.name}-")))
    elif top.stat().st_uid == os.getuid():
        with FileIO(top / _LOCK, "r+") as lock:
            _take(lock, wait=False)
            _remove(top, lock)


def _take(lock: FileIO, *, wait: bool) -> None:
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(lock, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))


def _remove(top: Path, lock: FileIO) -> None:
    # The lock goes last, so that a later sweep finishes a removal that was cut short.
    shutil.rmtree(top / "files", ignore_errors=True)
    lock.close()
    shutil.rmtree(top, ignore_errors=True)
