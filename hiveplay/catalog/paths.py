"""What a path in a statement means: a place on this machine, or in the folder that stands for the cluster."""

from __future__ import annotations

import glob
import os
import posixpath
import re
import unicodedata
from collections.abc import Collection
from pathlib import Path

from hiveplay.catalog.model import Location
from hiveplay.errors import HiveError

#: In the warehouse: the catalog and the commits under way. No statement may name it.
PRIVATE_FOLDER = ".hiveplay"
#: In the warehouse: the root of the cluster's file system. No table's folder has a dot but a database's.
CLUSTER_FOLDER = "cluster.fs"
#: Where a cluster keeps its tables. It stands for the warehouse itself.
CLUSTER_WAREHOUSE = "/user/hive/warehouse"

_URI = re.compile(r"([A-Za-z][A-Za-z0-9+.-]+):(?://([^/]*)|(?=/))(.*)", re.DOTALL)
#: These all name the cluster's one file system, whatever their host. Others have a folder for each bucket.
_HDFS_SCHEMES = ("hdfs", "viewfs", "webhdfs", "swebhdfs")


def scheme_of(text: str) -> str | None:
    uri = _URI.fullmatch(text)
    return uri[1].lower() if uri else None


def _matches(pattern: Path) -> list[Path]:
    """Return what a path names, which may hold Hadoop's wildcards: `*`, `?`, `[a-c]` and `{a,b}`."""
    if pattern.exists():
        return [pattern]
    found: set[str] = set()
    pending = [str(pattern)]
    while pending:
        text = pending.pop()
        if choice := re.search(r"\{([^{}]*)\}", text):
            pending += [text[: choice.start()] + word + text[choice.end() :] for word in choice[1].split(",")]
        else:
            found.update(glob.glob(text.replace("[^", "[!")))
    return [Path(text) for text in sorted(found)]


class Paths:
    def __init__(self, root: Path, foreign_names: Collection[str] = ()) -> None:
        self.root = root
        self._not_ours = {_folded(name) for name in (PRIVATE_FOLDER, *foreign_names)}

    def path(self, location: Location) -> Path:
        return self.root / location.path

    def display(self, location: Location) -> str:
        """Return the location as DESCRIBE prints it."""
        return location.written or f"file:/{self.path(location).as_posix().lstrip('/')}"

    def matches(self, pattern: Path) -> list[Path]:
        """Return what a path with wildcards names, but nothing of the warehouse's private folder."""
        private = self.root / PRIVATE_FOLDER
        return [
            path for path in _matches(pattern) if not Path(os.path.realpath(path)).is_relative_to(private)
        ]

    def owns(self, path: Path) -> bool:
        """Tell whether a file or folder is part of the warehouse, wherever links lead."""
        real = Path(os.path.realpath(path))
        if real == self.root or not real.is_relative_to(self.root):
            return False
        return _folded(real.parts[len(self.root.parts)]) not in self._not_ours

    def is_root(self, path: Path) -> bool:
        """Tell whether a folder holds the whole warehouse or the whole cluster, and so is never removed."""
        return Path(_folded(str(self.root / CLUSTER_FOLDER))).is_relative_to(_folded(os.path.realpath(path)))

    def locate(self, text: str, *, user: str, local: bool = False) -> Location:
        """Settle what a path means. One without a scheme is on this machine if it exists there."""
        _refuse_nul(text)
        if local or scheme_of(text) == "file":
            return self.on_machine(text)
        if scheme_of(text) is None and _matches(Path(os.path.expanduser(text))):
            return self.on_machine(text)
        return self.on_cluster(text, user=user)

    def on_machine(self, text: str) -> Location:
        uri = _URI.fullmatch(text)
        if uri and uri[1].lower() == "file":
            text = re.sub(r"^/(?=[A-Za-z]:)", "", uri[3]) if os.name == "nt" else uri[3]
        _refuse_nul(text)
        path = Path(os.path.abspath(os.path.expanduser(text)))
        real = Path(os.path.realpath(path))
        if not real.is_relative_to(self.root):
            return Location(path.as_posix())
        return _public(Location("/".join(real.relative_to(self.root).parts)), text)

    def on_cluster(self, text: str, *, user: str) -> Location:
        """A relative path starts in the user's home folder, as on HDFS."""
        _refuse_nul(text)
        uri = _URI.fullmatch(text)
        path = uri[3] if uri else posixpath.join("/user", user, text)
        # Above the root lies the root, so `..` cannot lead out.
        path = posixpath.normpath("/" + path.replace("\\", "%5C").lstrip("/"))
        written = text.rstrip("/") or "/"
        if uri and uri[1].lower() not in _HDFS_SCHEMES:
            store = re.sub(r"^s3[an]$", "s3", uri[1].lower())
            bucket = re.sub(r"[^\w.-]", "_", uri[2] or "")
            return Location(f"{CLUSTER_FOLDER}/{store}@{bucket}{path}".rstrip("/"), written)
        if f"{path}/".startswith(f"{CLUSTER_WAREHOUSE}/"):
            inside = path.removeprefix(CLUSTER_WAREHOUSE).lstrip("/").replace(":", "%3A")
            return _public(Location(inside, written), text)
        return Location(f"{CLUSTER_FOLDER}{path}".rstrip("/"), written)


def _folded(name: str) -> str:
    """Return what is the same for all spellings that macOS or Windows take for one name."""
    return unicodedata.normalize("NFC", name).casefold().rstrip(". ")


def _refuse_nul(text: str) -> None:
    if "\0" in text:
        raise HiveError(f"IllegalArgumentException A path cannot hold the character NUL: {text!r}")


def _public(location: Location, text: str) -> Location:
    if _folded(location.path.partition("/")[0]) == PRIVATE_FOLDER:
        raise HiveError(
            f"IllegalArgumentException {text} lies in the warehouse's own {PRIVATE_FOLDER} folder"
        )
    return location
