"""The record of one commit's steps in the file system, from which they can be undone.

Each step is written down before it is taken, and struck out after it is undone. So whenever the process
stops, only the last line is in doubt, and a look at the files settles it.
"""

from __future__ import annotations

import errno
import json
import os
import shutil
from contextlib import suppress
from io import FileIO
from pathlib import Path

from hiveplay.catalog.encoding import DamagedRecordError


class Journal:
    """`folder` holds the journal and whatever the commit has put aside. It exists from the first step on."""

    def __init__(self, folder: Path, root: Path) -> None:
        self.folder = folder
        self._root = root
        self._path = folder / "journal"
        self._file: FileIO | None = None

    def make_folder(self, path: Path) -> None:
        """Make a folder and its missing parents."""
        if not path.is_dir():
            self.make_folder(path.parent)
            self._record("mkdir", path)
            path.mkdir()

    def make_scratch(self, path: Path) -> None:
        """Make a folder that goes away with the commit, whether that succeeds or not."""
        self._record("scratch", path)
        path.mkdir()

    def rename(self, source: Path, target: Path) -> None:
        if os.path.lexists(target):
            raise FileExistsError(f"{target} already exists")
        self._record("rename", source, target)
        os.rename(source, target)

    def prune_afterwards(self, path: Path) -> None:
        """Have a folder removed if the commit succeeds and leaves it empty."""
        self._record("prune", path)

    def close(self) -> None:
        if self._file:
            self._file.close()

    def undo(self) -> None:
        """Take back the steps of a commit that the catalog does not count."""
        for offset, action, paths in reversed(self._steps()):
            if action == "rename" and os.path.lexists(paths[1]) and not os.path.lexists(paths[0]):
                paths[0].parent.mkdir(parents=True, exist_ok=True)
                os.rename(paths[1], paths[0])
            elif action == "scratch":
                shutil.rmtree(paths[0], ignore_errors=True)
            elif action == "mkdir":
                _remove_if_empty(paths[0])
            os.truncate(self._path, offset)
        shutil.rmtree(self.folder)

    def finish(self) -> None:
        """Throw away what a commit that the catalog counts has put aside, or leave it for the next writer."""
        with suppress(OSError, DamagedRecordError):
            steps = self._steps()
            for _, action, paths in steps:
                if action == "scratch" and paths[0].exists():
                    shutil.rmtree(paths[0])
            for _, action, paths in steps:
                if action == "prune":
                    _remove_if_empty(paths[0])
            shutil.rmtree(self.folder)

    def _record(self, action: str, *paths: Path) -> None:
        # A step that the system cannot even look at could not be undone.
        if any(b"\0" in os.fsencode(path) for path in paths):
            raise OSError(errno.EINVAL, "A path cannot hold the character NUL")
        if self._file is None:
            self.folder.mkdir(parents=True, exist_ok=True)
            self._file = FileIO(self._path, "a")
        # Relative paths let a warehouse be moved between a crash and its next start.
        root = f"{self._root}{os.sep}"
        line = json.dumps([action, *[str(path).removeprefix(root) for path in paths]]).encode() + b"\n"
        while line:
            line = line[self._file.write(line) :]

    def _steps(self) -> list[tuple[int, str, list[Path]]]:
        """Return each step with its offset in the journal. An unfinished line announced no step."""
        steps, offset = [], 0
        content = self._path.read_bytes() if self._path.exists() else b""
        for line in content.split(b"\n")[:-1]:
            try:
                action, *paths = json.loads(line)
                steps.append((offset, action, [self._root / path for path in paths]))
            except (ValueError, TypeError) as error:
                raise DamagedRecordError(line) from error
            offset += len(line) + 1
        return steps


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
