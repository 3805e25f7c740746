"""The record of one commit's steps in the file system, from which they can be undone.

Renames come in batches, none of whose members depends on another. A batch is written down and flushed before
it is taken, once all earlier steps are on the disk, and struck out once it is undone. So whenever the process
or the power stops, only the last batch is in doubt, and a look at the files settles each of its renames.
"""

from __future__ import annotations

import errno
import json
import os
import shutil
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from io import FileIO
from pathlib import Path

from hiveplay.catalog import disk
from hiveplay.catalog.encoding import DamagedRecordError

#: Rows that pass through a commit's own folders may come from a private table.
PRIVATE_MODE = 0o700


class Journal:
    """`folder` holds the journal and whatever the commit has put aside. It exists from the first step on."""

    def __init__(self, folder: Path, root: Path, *, durable: bool) -> None:
        self.folder = folder
        self._root = root
        self._durable = durable
        self._path = folder / "journal"
        self._file: FileIO | None = None
        #: The folders whose names have changed since the last flush.
        self._unflushed: set[Path] = set()

    def start(self) -> FileIO:
        if self._file is None:
            self.folder.mkdir(PRIVATE_MODE, parents=True, exist_ok=True)
            self._file = FileIO(self._path, "a")
            self._unflushed |= {self.folder, self.folder.parent, self.folder.parent.parent}
        return self._file

    def make_folder(self, path: Path, mode: int = 0o777) -> None:
        """Make a folder and its missing parents. If a power cut loses this step, an empty folder stays."""
        if not path.is_dir():
            self.make_folder(path.parent)
            self._record("mkdir", [[path]])
            path.mkdir(mode)
            self._unflushed.add(path.parent)

    def make_scratch(self, path: Path) -> None:
        """Make a folder that goes away with the commit, whether that succeeds or not."""
        self._record("scratch", [[path]])
        path.mkdir(PRIVATE_MODE)
        self._unflushed.add(path.parent)

    def rename(self, sources: Mapping[Path, Path], *, new_files: Collection[Path] = ()) -> None:
        """Give each source its new name, the key. `new_files` are those that this statement has written."""
        if not sources:
            return
        for target in sources:
            if os.path.lexists(target):
                raise FileExistsError(f"{target} already exists")
        journal = self.start()
        self.flush(new_files)
        self._record("rename", [(source, target) for target, source in sources.items()])
        self._flush_journal(journal)
        for target, source in sources.items():
            os.rename(source, target)
            self._unflushed.add(target.parent)
            if source not in new_files:
                self._unflushed.add(source.parent)

    def prune_afterwards(self, path: Path) -> None:
        """Have a folder removed if the commit succeeds and leaves it empty."""
        self._record("prune", [[path]])

    def flush(self, files: Collection[Path] = ()) -> None:
        """Wait until these files, and all steps so far, are on the disk."""
        if self._durable:
            disk.flush([*files, *self._unflushed])
        self._unflushed.clear()

    def close(self) -> None:
        if self._file:
            self._file.close()

    def undo(self) -> None:
        """Take back the steps of a commit that the catalog does not count."""
        undone: set[Path] = set()
        above_undone: set[Path] = set()
        end = 0
        for offset, action, paths in reversed(self._steps()):
            # A step that concerns the same files as a later one would make that one look taken again.
            if any(path in above_undone or not undone.isdisjoint([path, *path.parents]) for path in paths):
                self._strike_out_from(end)
                undone, above_undone = set(), set()
            self._undo_step(action, paths)
            undone.update(paths)
            above_undone.update(*[path.parents for path in paths])
            end = offset
        if undone:
            self._strike_out_from(0)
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

    def _undo_step(self, action: str, paths: list[Path]) -> None:
        if action == "rename" and os.path.lexists(paths[1]) and not os.path.lexists(paths[0]):
            paths[0].parent.mkdir(parents=True, exist_ok=True)
            os.rename(paths[1], paths[0])
        elif action == "scratch":
            shutil.rmtree(paths[0], ignore_errors=True)
        elif action == "mkdir":
            _remove_if_empty(paths[0])
        self._unflushed.update([path.parent for path in paths])

    def _strike_out_from(self, offset: int) -> None:
        self.flush()
        with FileIO(self._path, "r+") as journal:
            journal.truncate(offset)
            self._flush_journal(journal)

    def _flush_journal(self, journal: FileIO) -> None:
        if self._durable:
            disk.flush_through(journal.fileno())

    def _record(self, action: str, steps: Iterable[Iterable[Path]]) -> None:
        # Relative paths let a warehouse be moved between a crash and its next start.
        root = f"{self._root}{os.sep}"
        lines = [[action, *[str(path).removeprefix(root) for path in paths]] for paths in steps]
        # A step that the system cannot even look at could not be undone.
        if any(b"\0" in os.fsencode(text) for line in lines for text in line):
            raise OSError(errno.EINVAL, "A path cannot hold the character NUL")
        rest = "".join([f"{json.dumps(line)}\n" for line in lines]).encode()
        while rest:
            rest = rest[self.start().write(rest) :]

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
