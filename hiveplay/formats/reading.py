"""Read a table's files, one split at a time. Splits may be read on several threads at once."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from hiveplay.catalog.model import DataFile
from hiveplay.formats.model import FileStatistics, FileWarning, Layout, Request, Rows, Split
from hiveplay.formats.registry import format_for

#: Fixed, so that answers never depend on the machine.
SPLIT_BYTES = 8 << 20


def splits(file: DataFile, layout: Layout) -> list[Split]:
    """Cut a file into splits, without opening it. An empty file has none."""
    if not file.size:
        return []
    step = SPLIT_BYTES if format_for(layout).is_splittable(file.path) else file.size
    return [
        Split(file.path, start, min(start + step, file.size), file.size)
        for start in range(0, file.size, step)
    ]


def read(
    split: Split,
    layout: Layout,
    wanted: Sequence[int],
    *,
    lines: bool = False,
    offsets: bool = False,
    warn: Callable[[FileWarning], None] | None = None,
) -> Iterator[Rows]:
    """Yield a split's rows in order, with the columns at the indexes `wanted`, typed as the layout says."""
    return format_for(layout).read(split, Request(wanted, lines, offsets, warn))


def measure(path: Path, layout: Layout) -> FileStatistics:
    """Count a file's rows and its rawDataSize, as ANALYZE does."""
    return format_for(layout).measure(path)
