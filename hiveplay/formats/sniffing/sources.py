"""The files that a path names, with the partitions that their folders name."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote

from hiveplay.catalog.acid import is_layer
from hiveplay.catalog.model import DEFAULT_PARTITION
from hiveplay.catalog.names import is_hidden
from hiveplay.catalog.warehouse import data_files
from hiveplay.errors import did_you_mean
from hiveplay.formats.reading import reading_errors
from hiveplay.formats.sniffing.model import Unreadable, Warn, column_names

_WILDCARD = re.compile(r"[*?\[{]")


@dataclass(frozen=True)
class Source:
    path: Path
    #: Its path below the folder that was named, or nothing if the file itself was.
    label: str = ""

    def partition(self, *, whole_path: bool = False) -> dict[str, str | None]:
        """Return the values in folders such as `dt=2024-01-31`. pandas and DuckDB escape them as in a URL."""
        folders = (self.path if whole_path else Path(self.label)).parent.parts
        pairs = [
            (unquote(key), unquote(value)) for key, sign, value in (f.partition("=") for f in folders) if sign
        ]
        return {
            column_names([key])[0]: None if value in (DEFAULT_PARTITION, "") else value
            for key, value in pairs
        }

    def prefixed(self, text: str) -> str:
        return f"{self.label}: {text}" if self.label else text

    @contextmanager
    def blamed(self) -> Iterator[None]:
        try:
            with reading_errors(self.path):
                yield
        except Unreadable as error:
            raise Unreadable(self.prefixed(str(error)), error.cure) from None


class Remarks:
    """Says of several files only once what differs in no more than its numbers."""

    def __init__(self, warn: Warn) -> None:
        self._warn = warn
        self._said: set[str] = set()

    def about(self, source: Source) -> Warn:
        def warn(text: str) -> None:
            if (gist := re.sub(r"(line|row) \d+", "", text)) not in self._said:
                self._said.add(gist)
                self._warn(source.prefixed(text))

        return warn


def find_sources(pattern: Path, matches: Sequence[Path], warn: Warn) -> list[Source]:
    """Like Hive, pass over hidden files in a folder, such as `_SUCCESS`, and over empty ones."""
    if pattern.is_file():
        return [Source(pattern)]
    if not (matches or _WILDCARD.search(str(pattern))):
        if pattern.exists():
            return [Source(pattern)]
        raise Unreadable("No such file or directory", _neighbour(pattern))
    fixed = takewhile(lambda part: not _WILDCARD.search(part), pattern.parts)
    root = pattern if pattern.exists() else Path(*fixed)
    shown = [path for path in matches if path == pattern or not is_hidden(path.name)]
    files = [file.path for path in shown for file in data_files(path) if file.size]
    # Excel keeps such a file beside a workbook that is open.
    files = [file for file in files if not file.name.startswith("~$")]
    if not files:
        raise Unreadable("it names no file with anything in it")
    if any(is_layer(folder) for file in files for folder in file.relative_to(root).parent.parts):
        cause = "it is a transactional table's folder, whose files also hold deleted and replaced rows"
        raise Unreadable(cause, "Declare that table, with this folder as its LOCATION.")
    if any((pattern / log).is_dir() for log in ("_delta_log", ".hoodie")):
        cause = "it is a Delta or Hudi table, whose files also hold deleted and replaced rows"
        raise Unreadable(cause, "Have its own engine write its rows as plain Parquet.")
    if len(kinds := {file.suffix.lower(): file.name for file in files if file.suffix[1:2].isalpha()}) > 1:
        warn(f"all its files are read, although their names end differently: {', '.join(kinds.values())}")
    return [Source(file, file.relative_to(root).as_posix()) for file in files]


def _neighbour(missing: Path) -> str | None:
    names = [path.name for path in missing.parent.glob("*")]
    if any(name.startswith(f"{missing.name} ") for name in names):
        return "Put a name with spaces in quotes."
    return did_you_mean(missing.name, names, 0.8)
