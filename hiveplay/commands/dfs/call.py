"""One `dfs` command as it was called, and the files that its paths name."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from hiveplay.catalog.paths import CLUSTER_FOLDER, PRIVATE_FOLDER, scheme_of
from hiveplay.commands.context import Context
from hiveplay.errors import CommandError

#: The commands whose sources, and those whose destination, are on this machine.
UPLOADS = ("put", "copyFromLocal", "moveFromLocal")
DOWNLOADS = ("get", "copyToLocal", "getmerge")
MISSING = "No such file or directory"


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
    #: What went wrong with single paths.
    problems: list[str] = field(default_factory=list)

    @contextmanager
    def one_path(self) -> Iterator[None]:
        """Note a failure and go on to the next path, as Hadoop does."""
        try:
            yield
        except CommandError as error:
            self.problems.append(error.message)
        except PermissionError as error:
            self.problems.append(self.error(str(error.filename), "Permission denied").message)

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

    def existing(self, texts: Iterable[str], *, local: bool = False) -> Iterator[Entry]:
        for text in texts:
            found = self.find(text, local=local)
            if not found:
                self.problems.append(self.error(text, MISSING).message)
            yield from found

    def is_folder(self, path: Path) -> bool:
        """Those that every cluster has count too, though here they are made only when first used."""
        cluster = self.context.warehouse.root / CLUSTER_FOLDER
        usual = [self.place(text).path for text in ("/", "/tmp", "/user", "/user/hive", ".")]
        is_bucket = path.parent == cluster and "@" in path.name
        return path.is_dir() or (not path.exists() and (is_bucket or path in usual))

    def check_parent(self, entry: Entry) -> None:
        if not self.is_folder(entry.path.parent):
            raise self.missing(entry)

    def missing(self, entry: Entry) -> CommandError:
        """Return the error for a destination whose folder is not there. It repeats the path in full."""
        uri = entry.name
        if scheme_of(uri) is None:
            on_cluster = f"hdfs://{posixpath.normpath(posixpath.join('/user', self.context.user, uri))}"
            uri = f"file:{entry.path.as_posix()}" if self.name in DOWNLOADS else on_cluster
        return self.error(entry.name, f"{MISSING}: `{uri}'")

    def check_changeable(self, entry: Entry) -> None:
        paths = self.context.warehouse.paths
        if self.name not in DOWNLOADS and (not paths.owns(entry.path) or paths.is_root(entry.path)):
            raise self.error(entry.name, "Permission denied: dfs changes only what lies inside the warehouse")
