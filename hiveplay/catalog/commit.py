"""The changes to files that a statement may make, all of which take effect or none.

Only files that hiveplay wrote are ever deleted (see `ownership`). Someone else's file that is in the way goes
to the trash if it lies inside the warehouse. Outside, it stays, and an overwrite is refused.

Each call waits for the disk a few times, however many files it is given. So give it all of them at once.
"""

from __future__ import annotations

import json
import os
import shutil
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import BinaryIO

from hiveplay.catalog.acid import is_layer
from hiveplay.catalog.disk import Reserve
from hiveplay.catalog.journal import PRIVATE_MODE, Journal
from hiveplay.catalog.names import is_hidden
from hiveplay.catalog.ownership import MARKER, Ledger, Mark, Owner, all_files, read_marker, stamp
from hiveplay.catalog.paths import PRIVATE_FOLDER, Paths
from hiveplay.catalog.permissions import copy_privately, narrow, statuses
from hiveplay.errors import ExecutionError

_SCRATCH_PREFIX = ".hiveplay-commit-"


class Commit:
    """Each change shows at once to the process that makes it, which holds the warehouse alone."""

    def __init__(
        self, journal: Journal, paths: Paths, ledger: Ledger, owner: Owner, reserve: Reserve
    ) -> None:
        self._journal = journal
        self._paths = paths
        self._ledger = ledger
        self._owner = owner
        self._reserve = reserve
        self._numbers = count()
        self._scratches: dict[Path, Path] = {}
        #: The held files that are someone else's, and stay so wherever they are put.
        self._foreign: set[Path] = set()
        #: The files that were removed from each folder, whose permissions its new files may not exceed.
        self._replaced: dict[Path, list[os.stat_result]] = {}
        self.trash = paths.root / PRIVATE_FOLDER / "trash" / journal.folder.name
        #: The files that went there, by their old paths.
        self.trashed: list[Path] = []

    def wrote(self, file: Path) -> bool:
        """Tell whether a file lies inside the warehouse, and is as hiveplay wrote it."""
        return self._paths.owns(file) and self._ledger.has(file)

    def make_folder(self, folder: Path, *, like: Path | None = None) -> None:
        """Make a folder, which is at least as private as the one that it is `like`."""
        self._journal.make_folder(folder, like.stat().st_mode & 0o777 | PRIVATE_MODE if like else 0o777)

    def move(self, source: Path, target: Path) -> None:
        """Rename a file or a folder within the warehouse, if it is there. The new name must be free."""
        if os.path.lexists(source) or os.path.lexists(target):
            self._journal.make_folder(target.parent)
            self._journal.rename({target: source})
            self._ledger.move(source, target)
            # A running query tells by their status that its files have moved, even if they are moved back.
            for file in all_files(target):
                with suppress(OSError):
                    os.utime(file, ns=((status := file.stat()).st_atime_ns, status.st_mtime_ns))

    def hold(self, files: Sequence[Path]) -> list[Path]:
        """Take staged files, or any of the warehouse, to where no other step of the commit touches them."""
        held = {self._aside(): file for file in files}
        self._foreign.update([place for place, file in held.items() if self._is_foreign(file)])
        self._ledger.forget(files)
        self._journal.rename(held)
        return list(held)

    def hold_copy(self, file: Path) -> Path:
        """Like `hold`, for a copy of any file."""
        return copy_privately(file, self._aside())

    def hold_stream(self, stream: BinaryIO) -> Path:
        """Like `hold`, for a file that is made of what the stream gives."""
        held = self._aside()
        with held.open("wb") as file:
            shutil.copyfileobj(stream, file)
        return held

    def add_files(self, folders: Mapping[Path, Mapping[str, Path]], *, export: bool = False) -> None:
        """Put staged or held files into folders, under names that are free there.

        An `export` is part of no table, so that outside the warehouse any later export may replace it.
        """
        inside: dict[Path, Path] = {}
        outside: dict[Path, Path] = {}
        markers: dict[Path, dict[str, Mark]] = {}
        for folder, files in folders.items():
            self._journal.make_folder(folder)
            # A table's files are alike, but an export has nothing to do with its neighbours.
            models = self._replaced.pop(folder, []) or ([] if export else statuses(folder.iterdir()))
            if not (models or export) and is_layer(folder.name):
                models = statuses(all_files(folder.parent))
            if self._paths.owns(folder):
                inside |= {folder / name: self._finished(file, models) for name, file in files.items()}
            elif files:
                markers[folder] = read_marker(folder)
                for name, file in files.items():
                    copy = outside[folder / name] = self._finished(
                        copy_privately(file, self._aside(folder)), models
                    )
                    markers[folder][name] = self._owner.mark(copy, export=export)
        placed = inside | outside
        self._journal.rename(placed, new_files=set(placed.values()) - self._foreign)
        self._ledger.add([target for target, file in inside.items() if file not in self._foreign])
        self._write_markers(markers)

    def remove(self, paths: Collection[Path], *, export: bool = False) -> list[Path]:
        """Remove files and folders. Return those that stay, because someone else's data is in them."""
        self._reserve.release_if_needed()
        found = [
            path for path in _outermost(paths) if os.path.lexists(path) and not self._paths.is_root(path)
        ]
        inside = {path for path in found if self._paths.owns(path)}
        outside = [path for path in found if path not in inside]
        self._remove_inside(sorted(inside))
        self._remove_outside(outside, export, keep=())
        return [path for path in outside if path.exists() and self._foreign_file(path, export)]

    def clear(self, folders: Collection[Path], *, task: str = "MoveTask", export: bool = False) -> None:
        """Empty folders that are to be overwritten, or refuse. They stay, and so do their permissions."""
        self._reserve.release_if_needed()
        inside, outside = [], []
        for folder in [folder for folder in _outermost(folders) if folder.exists()]:
            if self._paths.is_root(folder):
                problem = "it holds the warehouse's other tables"
                raise ExecutionError(task, f"Refusing to overwrite {folder}: {problem}")
            if self._paths.owns(folder):
                inside += sorted(folder.iterdir()) if folder.is_dir() else [folder]
            elif foreign := self._foreign_file(folder, export):
                raise _refusal(task, folder, foreign)
            else:
                outside.append(folder)
        self._remove_inside(inside)
        self._remove_outside(outside, export, keep=set(outside))

    def _is_foreign(self, file: Path) -> bool:
        return not (file.is_relative_to(self._paths.root / PRIVATE_FOLDER) or self._ledger.has(file))

    def _remove_inside(self, paths: Sequence[Path]) -> None:
        self._note_replaced(paths)
        foreign = [file for path in paths for file in all_files(path) if self._is_foreign(file)]
        in_trash = {self.trash / self._ledger.name(file): file for file in foreign}
        for place in in_trash:
            self._journal.make_folder(self.trash, PRIVATE_MODE)
            self._journal.make_folder(place.parent)
        self._ledger.forget(paths)
        self._journal.rename(in_trash)
        self._journal.rename({self._aside(): path for path in paths if os.path.lexists(path)})
        self.trashed += foreign

    def _remove_outside(self, paths: Sequence[Path], export: bool, keep: Collection[Path]) -> None:
        markers, removed = {}, []
        for path in paths:
            for folder in reversed(list(_folders(path))) if path.is_dir() else [path.parent]:
                marks = read_marker(folder)
                ours = [
                    file
                    for file in (sorted(folder.iterdir()) if path.is_dir() else [path])
                    if self._owner.may_delete(file, marks.get(file.name), export=export)
                ]
                if ours:
                    markers[folder] = marks
                    removed += ours
                if ours and path.is_dir() and folder not in keep:
                    self._journal.prune_afterwards(folder)
        self._note_replaced(removed)
        self._journal.rename({self._aside(file.parent): file for file in removed})
        self._write_markers(
            {
                folder: {name: mark for name, mark in marks.items() if (folder / name).exists()}
                for folder, marks in markers.items()
            }
        )

    def _foreign_file(self, top: Path, export: bool) -> Path | None:
        if not top.is_dir():
            return top
        for folder in _folders(top):
            marks = read_marker(folder)
            for path in sorted(folder.iterdir()):
                is_data = not is_hidden(path.name) and (path.is_symlink() or not path.is_dir())
                if is_data and not self._owner.may_delete(path, marks.get(path.name), export=export):
                    return path
        return None

    def _write_markers(self, markers: Mapping[Path, Mapping[str, Mark]]) -> None:
        old = [folder / MARKER for folder in markers if (folder / MARKER).exists()]
        self._journal.rename({self._aside(marker.parent): marker for marker in old})
        drafts = {folder / MARKER: self._aside(folder) for folder, marks in markers.items() if marks}
        for marker, draft in drafts.items():
            marks = markers[marker.parent]
            draft.write_text(json.dumps(marks), encoding="utf-8")
            # The digest of a short file gives its content away.
            narrow(draft, statuses(marker.parent / name for name in marks))
        self._journal.rename(drafts, new_files=set(drafts.values()))

    def _note_replaced(self, paths: Sequence[Path]) -> None:
        for path in paths:
            self._replaced.setdefault(path.parent, []).extend(statuses([path]))

    def _finished(self, file: Path, models: Sequence[os.stat_result]) -> Path:
        if file not in self._foreign:
            narrow(file, models)
            stamp(file)
        return file

    def _aside(self, outside: Path | None = None) -> Path:
        """Return a new name that lasts as long as the commit, in the warehouse or in a folder outside it."""
        name = str(next(self._numbers))
        if outside is None:
            self._journal.start()
            return self._journal.folder / name
        if outside not in self._scratches:
            self._scratches[outside] = outside / f"{_SCRATCH_PREFIX}{os.urandom(6).hex()}"
            self._journal.make_scratch(self._scratches[outside])
        return self._scratches[outside] / name


def _refusal(task: str, folder: Path, file: Path) -> ExecutionError:
    mark = read_marker(file.parent).get(file.name)
    whose = "hiveplay did not write"
    if mark and mark.fits(file):
        whose = f"belongs to the warehouse {mark.root}" if mark.root else "this warehouse did not write"
    return ExecutionError(
        task,
        f"Refusing to overwrite {folder}: it holds {file}, which {whose}",
        hint="Outside its own folder a warehouse deletes only files that it wrote itself. "
        "Name a new folder, or empty this one yourself.",
    )


def _outermost(paths: Collection[Path]) -> list[Path]:
    """Leave out the paths that lie within another."""
    given = set(paths)
    return sorted([path for path in given if given.isdisjoint(path.parents)])


def _folders(top: Path) -> Iterator[Path]:
    """Yield a folder outside the warehouse and all below it, parents first."""
    for folder, children, _ in os.walk(top):
        children[:] = [name for name in children if not is_hidden(name)]
        yield Path(folder)
