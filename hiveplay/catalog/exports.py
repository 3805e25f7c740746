"""The files of `.output` and `.page`, which replace only an earlier export, and only with a whole result."""

from __future__ import annotations

import hashlib
import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TextIO

from hiveplay.catalog.ownership import MARKER, Mark, fingerprint, read_marker, stamp
from hiveplay.catalog.permissions import narrow, statuses
from hiveplay.errors import CommandError

_STREAMS = [("/", "dev", name) for name in ("stdout", "stderr", "fd")]


class Export:
    """The first `write` replaces the file, and later ones append. Each takes effect whole or not at all."""

    def __init__(self, path: Path) -> None:
        self._name = path
        self._has_begun = False
        self._digest = hashlib.sha256()
        with _explained(self._name):
            self._path = Path(os.path.realpath(path))
            self._check_replaceable()
            with self._draft(self._path):
                pass

    def write(self, pieces: Iterable[str]) -> None:
        with _explained(self._name):
            self._check_replaceable()
            if self._has_begun and self._path.exists():
                self._append(pieces)
            else:
                self.rewrite(partial(_write, pieces))

    def rewrite(self, save: Callable[[Path], None]) -> None:
        """Replace the file with what `save` writes to an empty one."""
        with _explained(self._name):
            self._check_replaceable()
            self._replace(self._path, save, like=[self._path])
            self._digest, self._has_begun = hashlib.sha256(), True
            self._mark(0)

    def _append(self, pieces: Iterable[str]) -> None:
        size = self._path.stat().st_size
        try:
            _write(pieces, self._path)
        except BaseException:
            os.truncate(self._path, size)
            raise
        finally:
            self._mark(size)

    def _replace(self, path: Path, save: Callable[[Path], None], *, like: list[Path]) -> None:
        """The new file is no more open to others than those that it is `like`."""
        with self._draft(path) as draft:
            narrow(draft, statuses(like))
            save(draft)
            with _open(draft) as file:
                os.fsync(file.fileno())
            draft.replace(path)

    def _mark(self, start: int) -> None:
        """Record the file in its folder's marker. The digest has seen all before `start`."""
        stamp(self._path)
        with self._path.open("rb") as file:
            file.seek(start)
            digest = hashlib.file_digest(file, lambda: self._digest).hexdigest()
        folder = self._path.parent
        with _locked(folder):
            marks = {name: mark for name, mark in read_marker(folder).items() if (folder / name).exists()}
            marks[self._path.name] = Mark(digest, fingerprint(self._path))
            # The digest of a short file gives its content away.
            self._replace(
                folder / MARKER, partial(_write, [json.dumps(marks)]), like=[folder / name for name in marks]
            )

    def _check_replaceable(self) -> None:
        if not self._path.exists() or (self._path.is_file() and not self._path.stat().st_size):
            return
        with _locked(self._path.parent):
            mark = read_marker(self._path.parent).get(self._path.name)
        if mark is None or mark.root or not mark.fits(self._path):
            why = (
                "it was changed after hiveplay wrote it"
                if mark and not mark.root
                else "it is no earlier export"
            )
            hint = "Choose another name, or remove the file yourself."
            raise CommandError(f"Refusing to overwrite {self._name}: {why}", hint=hint)

    @contextmanager
    def _draft(self, beside: Path) -> Iterator[Path]:
        draft = beside.with_name(f".hiveplay-export-{os.urandom(6).hex()}")
        draft.touch(exist_ok=False)
        try:
            yield draft
        finally:
            draft.unlink(missing_ok=True)


def open_output(path: Path) -> Export | TextIO:
    """A device or a pipe is written as it is. `/dev/stdout` counts as one even where it leads to a file."""
    with _explained(path):
        is_stream = path.parts[:3] in _STREAMS or (path.exists() and not path.is_file())
        return _open(path) if is_stream else Export(path)


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        raise CommandError(f"Cannot write {path}: {getattr(error, 'strerror', error)}") from None


def _write(pieces: Iterable[str], path: Path) -> None:
    with _open(path) as file:
        file.writelines(pieces)


def _open(path: Path) -> TextIO:
    return path.open("a", encoding="utf-8", newline="")


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Keep exports that run side by side from dropping each other's marks, where folders can be locked."""
    if sys.platform == "win32":
        yield
    else:
        import fcntl

        descriptor = os.open(folder, os.O_RDONLY)
        try:
            with suppress(OSError):
                fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield
        finally:
            os.close(descriptor)
