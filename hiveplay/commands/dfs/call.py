"""One `dfs` command as it was called, and the files that its paths name."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from hiveplay.catalog.paths import CLUSTER_FOLDER, PRIVATE_FOLDER, scheme_of
from hiveplay.commands.context import Context
from hiveplay.errors import CommandError

#: The commands whose sources, and those whose destination, are on this machine.
UPLOADS = ("put", "copyFromLocal", "moveFromLocal")
DOWNLOADS = ("get", "copyToLocal", "getmerge")


@dataclass(frozen=True)
class Entry:
    """A file or a folder, and how the user would write it."""

    path: Path
    name: str

    def children(self) -> list[Entry]:
        names = set(os.listdir(self.path)) if self.path.is_dir() else set()
        return [self.child(name) for name in sorted(names - {PRIVATE_FOLDER, CLUSTER_FOLDER})]

    def child(self, name: str) -> Entry:
        return Entry(self.path / name, f"{self.name.rstrip('/')}/{name}")

    def tree(self) -> Iterator[Entry]:
        """Yield all that lies below, parents first."""
        for child in self.children():
            yield child
            if not child.path.is_symlink():
                yield from child.tree()

    def size(self) -> int:
        return sum(entry.path.stat().st_size for entry in (self, *self.tree()) if entry.path.is_file())


@dataclass
class Call:
    """One command with its flags and paths."""

    name: str
    flags: set[str]
    arguments: list[str]
    context: Context
    out: BinaryIO
    stdin: BinaryIO

    def error(self, subject: str, problem: str) -> CommandError:
        return CommandError(f"{self.name}: `{subject}': {problem}")

    def need(self, count: int) -> None:
        if len(self.arguments) < count:
            raise CommandError(
                f"-{self.name}: Not enough arguments: expected {count} but got {len(self.arguments)}"
            )

    def print(self, line: str) -> None:
        self.out.write(os.fsencode(line) + b"\n")

    def shown_size(self, size: int) -> str:
        """Under -h, return `3 K` for a whole number of units and `1.5 K` for any other."""
        power = (size.bit_length() - 1) // 10
        if "-h" not in self.flags or power < 1:
            return str(size)
        return f"{size / 1024**power:.{1 if size % 1024**power else 0}f} {' KMGTP'[power]}"

    def place(self, text: str, *, local: bool = False) -> Entry:
        paths = self.context.warehouse.paths
        if local or scheme_of(text) == "file":
            return Entry(paths.path(paths.on_machine(text)), text)
        return Entry(paths.path(paths.on_cluster(text, user=self.context.user)), text)

    def find(self, text: str, *, local: bool = False) -> list[Entry]:
        """Return what a path names, which may hold wildcards."""
        place, root = self.place(text, local=local), self.context.warehouse.root
        # The cluster's folder is made only when something is put there.
        if place.path.exists() or place.path == root / CLUSTER_FOLDER:
            return [place]
        found = []
        for path in self.context.warehouse.paths.matches(place.path):
            # Only the matched part is respelled, so a scheme and a host stay as they were written.
            common = len(os.path.commonpath([path, place.path]).split(os.sep))
            start = text.rstrip("/").rsplit("/", len(place.path.parts) - common)[:1] if "/" in text else []
            found.append(Entry(path, "/".join([*start, *path.parts[common:]])))
        return found

    def existing(self, texts: Sequence[str], *, local: bool = False) -> Iterator[Entry]:
        for text in texts:
            found = self.find(text, local=local)
            if not found:
                raise self.error(text, "No such file or directory")
            yield from found

    def check_changeable(self, entry: Entry) -> None:
        paths = self.context.warehouse.paths
        if self.name not in DOWNLOADS and (not paths.owns(entry.path) or paths.is_root(entry.path)):
            raise self.error(entry.name, "Permission denied: dfs changes only what lies inside the warehouse")
