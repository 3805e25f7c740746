"""The changes to files that a statement may make, all of which take effect or none.

Outside the warehouse only files that hiveplay wrote are ever removed. A hidden marker in their folder lists
them with a digest of their content, so a file that someone has since edited is no longer hiveplay's.
"""

from __future__ import annotations

import hashlib
import json
import os
import shutil
from collections.abc import Iterator, Mapping
from itertools import count
from pathlib import Path
from typing import BinaryIO

from hiveplay.catalog.journal import Journal
from hiveplay.catalog.names import is_hidden
from hiveplay.catalog.paths import Paths
from hiveplay.errors import ExecutionError

MARKER = ".hiveplay-files.json"
_SCRATCH_PREFIX = ".hiveplay-commit-"


class Commit:
    """Each change shows at once to the process that makes it, which holds the warehouse alone."""

    def __init__(self, journal: Journal, paths: Paths) -> None:
        self._journal = journal
        self._paths = paths
        self._numbers = count()
        self._scratches: dict[Path, Path] = {}

    def make_folder(self, folder: Path) -> None:
        self._journal.make_folder(folder)

    def move(self, source: Path, target: Path) -> None:
        """Rename a file or a folder within the warehouse, if it is there. The new name must be free."""
        if os.path.lexists(source) or os.path.lexists(target):
            self._journal.make_folder(target.parent)
            self._journal.rename(source, target)

    def hold(self, file: Path, *, copy: bool) -> Path:
        """Take a file of the warehouse, or a copy of any, to where no other step of the commit touches it."""
        held = self._aside(None)
        if copy:
            shutil.copyfile(file, held)
        else:
            self._journal.rename(file, held)
        return held

    def hold_stream(self, stream: BinaryIO) -> Path:
        """Like `hold`, for a file that is made of what the stream gives."""
        held = self._aside(None)
        with held.open("wb") as file:
            shutil.copyfileobj(stream, file)
        return held

    def add_files(self, folder: Path, files: Mapping[str, Path]) -> None:
        """Put staged or held files into a folder, under names that are free there."""
        self._journal.make_folder(folder)
        is_outside = not self._paths.owns(folder)
        for name, source in files.items():
            if is_outside:
                source = Path(shutil.copyfile(source, self._aside(folder)))
            self._journal.rename(source, folder / name)
        if is_outside and files:
            self._mark(folder, _marked(folder) | {name: _digest(folder / name) for name in files})

    def remove(self, path: Path) -> Path | None:
        """Remove a file or a folder. Return one of the files that are left because they are not ours."""
        if self._paths.is_root(path):
            return None
        if self._paths.owns(path):
            if os.path.lexists(path):
                self._journal.rename(path, self._aside(None))
        elif path.is_dir():
            for folder in reversed(list(self._folders(path))):
                self._remove_marked(folder)
        elif _is_unchanged(path, _marked(path.parent)):
            self._journal.rename(path, self._aside(path.parent))
        return self._foreign_file(path) if path.exists() else None

    def clear(self, folder: Path, *, task: str = "MoveTask") -> None:
        """Empty a folder that is to be overwritten, or refuse if it holds someone else's data."""
        if not folder.exists():
            return
        if self._paths.is_root(folder):
            raise ExecutionError(
                task, f"Refusing to overwrite {folder}: it holds the warehouse's other tables"
            )
        if not self._paths.owns(folder) and (foreign := self._foreign_file(folder)):
            raise ExecutionError(
                task,
                f"Refusing to overwrite {folder}: it holds {foreign}, which hiveplay did not write",
                hint="Outside its tables' folders hiveplay deletes only files that it wrote itself. "
                "Name a new folder, or empty this one yourself.",
            )
        self.remove(folder)
        self._journal.make_folder(folder)

    def _foreign_file(self, top: Path) -> Path | None:
        if not top.is_dir():
            return top
        for folder in self._folders(top):
            ours = _marked(folder)
            for path in sorted(folder.iterdir()):
                is_data = not is_hidden(path.name) and (path.is_symlink() or not path.is_dir())
                if is_data and not _is_unchanged(path, ours):
                    return path
        return None

    def _folders(self, top: Path) -> Iterator[Path]:
        """Yield a folder outside the warehouse and all below it, parents first."""
        for folder, children, _ in os.walk(top):
            children[:] = [name for name in children if not is_hidden(name)]
            yield Path(folder)

    def _remove_marked(self, folder: Path) -> None:
        ours = _marked(folder)
        for path in sorted(folder.iterdir()) if ours else ():
            if _is_unchanged(path, ours):
                self._journal.rename(path, self._aside(folder))
        if ours:
            self._mark(folder, {})
            self._journal.prune_afterwards(folder)

    def _mark(self, folder: Path, digests: dict[str, str]) -> None:
        if (folder / MARKER).exists():
            self._journal.rename(folder / MARKER, self._aside(folder))
        if digests:
            draft = self._aside(folder)
            draft.write_text(json.dumps(digests, indent=1), encoding="utf-8")
            self._journal.rename(draft, folder / MARKER)

    def _aside(self, outside: Path | None) -> Path:
        """Return a new name that lasts as long as the commit, in the warehouse or in a folder outside it."""
        name = str(next(self._numbers))
        if outside is None:
            self._journal.folder.mkdir(parents=True, exist_ok=True)
            return self._journal.folder / name
        if outside not in self._scratches:
            self._scratches[outside] = outside / f"{_SCRATCH_PREFIX}{os.urandom(6).hex()}"
            self._journal.make_scratch(self._scratches[outside])
        return self._scratches[outside] / name


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _marked(folder: Path) -> dict[str, str]:
    """Return the digests of the files that hiveplay wrote into a folder. A damaged marker lists none."""
    try:
        return dict(json.loads((folder / MARKER).read_bytes()))
    except (FileNotFoundError, NotADirectoryError, ValueError, TypeError):
        return {}


def _is_unchanged(path: Path, digests: Mapping[str, str]) -> bool:
    if path.name not in digests or path.is_symlink() or not path.is_file():
        return False
    return _digest(path) == digests[path.name]
