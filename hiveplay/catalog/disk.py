"""What a commit needs of the disk: that writes survive a power cut, and room to delete when it is full."""

from __future__ import annotations

import errno
import os
import shutil
import sys
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

#: Flushes that wait together share one write of the file system's own journal.
_FLUSHING_THREADS = 16
#: The errors of a file system that cannot flush a folder, and of a folder that is gone or not ours to open.
_NOT_FLUSHABLE = (errno.EINVAL, errno.ENOTSUP, errno.ENOENT, errno.EACCES)


def flush(paths: Collection[Path]) -> None:
    """Wait until the content of these files, and the names in these folders, are on the disk."""
    if len(paths) < _FLUSHING_THREADS:
        _flush_each(paths)
        return

    from concurrent.futures import ThreadPoolExecutor

    listed = list(paths)
    with ThreadPoolExecutor(_FLUSHING_THREADS) as pool:
        list(pool.map(_flush_each, [listed[n::_FLUSHING_THREADS] for n in range(_FLUSHING_THREADS)]))


def _flush_each(paths: Collection[Path]) -> None:
    for path in paths:
        try:
            descriptor = os.open(path, os.O_RDWR if os.name == "nt" else os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)
        except OSError as error:
            if error.errno not in _NOT_FLUSHABLE or path.is_file():
                raise


def flush_through(descriptor: int) -> None:
    """Flush an open file, and on macOS also the drive's cache, where `fsync` leaves all that it flushed."""
    os.fsync(descriptor)
    if sys.platform == "darwin":
        import fcntl

        with suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)


class Reserve:
    """A file that holds back the space which DROP needs for its own journal and the catalog's."""

    def __init__(self, file: Path, catalog: Path) -> None:
        self._file = file
        self._catalog = catalog

    def fill(self) -> None:
        """Take the space, or as much of it as there is."""
        with suppress(OSError):
            if (missing := self._size() - _size_of(self._file)) > 0:
                with self._file.open("ab") as file:
                    file.write(bytes(missing))

    def release_if_needed(self) -> None:
        if self._file.exists() and shutil.disk_usage(self._file.parent).free < self._size():
            self._file.unlink()

    def _size(self) -> int:
        # Both journals grow with the number of partitions and files, as the catalog does.
        return (128 << 10) + 2 * _size_of(self._catalog)


def _size_of(file: Path) -> int:
    return file.stat().st_size if file.exists() else 0
