"""The folder of a transactional table or partition: which files count, and the ROW__ID of their rows.

hiveplay keeps plain files at the top of it, and rewrites those whose rows change. A cluster never rewrites:

    000000_0                            an original file, from before the table became transactional
    base_0000005/                       all rows up to write 5, which makes everything older obsolete
    delta_0000006_0000006_0000/         the rows that statement 0 of write 6 added
    delete_delta_0000006_0000006_0000/  the ROW__IDs that it deleted

Only the cluster's metastore knows which writes were aborted or are still open, so all count as committed.
The files tell two things: that a compaction made a base, which then holds only committed rows, and how much
of a file a streaming writer has completed.
"""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from hiveplay.catalog.model import DataFile, Table
from hiveplay.catalog.ownership import MARKER
from hiveplay.errors import DataError

#: CDP and Hive 4 end the name of a compacted folder with the transaction that made it.
_BASE = re.compile(r"base_(\d{7,18}|-9223372036854775808)(?:_v\d+)?")
_DELTA = re.compile(r"(delete_)?delta_(\d{7,18})_(\d{7,18})(?:_(\d{1,4}))?(?:_v\d+)?")
_BUCKET = re.compile(r"(?:bucket_)?(\d{5,6})(?:_|$)")
#: A bucketid has the version of its layout in its top 3 bits, 12 for the bucket and 12 for the statement.
_BUCKET_VERSION, _BUCKET_SHIFT, _MOST_BUCKETS = 1 << 29, 16, 1 << 12
#: Ends the name of the file in which a streaming writer notes each length at which its own is valid ORC.
_FLUSH_LENGTHS = "_flush_length"
#: A major compaction leaves this file in its base.
_COMPACTED = "_metadata_acid"


def is_transactional(table: Table) -> bool:
    # Release 0.1.0 kept the key in the letter case of the DDL.
    pairs = table.properties.items()
    return any(key.lower() == "transactional" and value.lower() == "true" for key, value in pairs)


def is_full_acid(table: Table) -> bool:
    """Tell whether its rows have a ROW__ID and can change, unlike those of an insert-only table."""
    kind = table.properties.get("transactional_properties", "")
    return is_transactional(table) and kind.lower() != "insert_only"


@dataclass(frozen=True)
class AcidFile(DataFile):
    """A file of a full ACID table. Unless it stores each row's ROW__ID, that follows from these fields."""

    write_id: int
    bucket_id: int
    #: The files whose rows are numbered before its own.
    preceding: tuple[Path, ...] = ()
    #: The files of its folder's delete deltas.
    deletes: tuple[Path, ...] = ()
    #: Whether its folder is laid out as a cluster's.
    is_layered: bool = False


class _Layer(NamedTuple):
    """A base or a delta, with the range of writes that it holds."""

    name: str
    first: int
    last: int
    #: None for a base, and for a delta that a compaction made.
    statement: int | None = None
    is_base: bool = False
    is_delete: bool = False


def is_layer(name: str) -> bool:
    return _layer(name) is not None


def live_files(table: Table, folder: Path, files: Sequence[DataFile]) -> list[DataFile]:
    """Choose, from all the files below a transactional table's folder, those that hold its present rows."""
    layers = _layers(folder) if files else []
    if not layers:
        return list(_numbered_by_file(files) if is_full_acid(table) else files)
    names, current = {layer.name for layer in layers}, _current(layers)
    grouped: dict[str | None, list[DataFile]] = defaultdict(list)
    for file in files:
        top = file.path.parts[len(folder.parts)]
        grouped[top if top in names else None].append(file)
    grouped = {name: _flushed(grouped[name]) for name in [None, *[layer.name for layer in current]]}
    deletes = tuple([file.path for layer in current if layer.is_delete for file in grouped[layer.name]])
    sources: list[_Layer | None] = [] if any(layer.is_base for layer in current) else [None]
    sources += [layer for layer in current if not layer.is_delete]
    live: list[DataFile] = []
    for layer in sources:
        found = grouped[layer.name if layer else None]
        live += _numbered_by_layer(found, layer, deletes) if is_full_acid(table) else found
    return live


def unconfirmed_writes(folder: Path) -> list[str]:
    """Return the names of the present layers that an aborted or open transaction may have written."""
    return [
        layer.name
        for layer in _current(_layers(folder))
        if not any((folder / layer.name / sign).exists() for sign in (_COMPACTED, MARKER))
    ]


def flushed_length(file: Path) -> int | None:
    """Return how much of a file is complete, if its streaming writer has not closed it."""
    notes = file.with_name(file.name + _FLUSH_LENGTHS)
    if not notes.is_file():
        return None
    lengths = notes.read_bytes()
    end = len(lengths) // 8 * 8
    if not end or (length := int.from_bytes(lengths[end - 8 : end])) > file.stat().st_size:
        hint = "It was copied while a streaming writer had it open. Copy its folder again."
        raise DataError(f"Cannot read {file}: it does not fit {notes.name}", hint=hint)
    return length


def insertion_folder(folder: Path) -> Path:
    """Return where new files go. Beside a base, those at the top would not count."""
    layers = _layers(folder)
    return folder / "delta_{0:07}_{0:07}_0000".format(_next_write(layers)) if layers else folder


def next_base(folder: Path) -> Path:
    return folder / f"base_{_next_write(_layers(folder)):07}"


def bucket_of(file: Path) -> int:
    match = _BUCKET.match(file.name)
    return int(match[1]) % _MOST_BUCKETS if match else 0


def _flushed(files: Sequence[DataFile]) -> list[DataFile]:
    """Return the data files, each with the size of its complete part."""
    data = [file for file in files if not file.path.name.endswith(_FLUSH_LENGTHS)]
    if len(data) == len(files):
        return data
    sizes = [flushed_length(file.path) for file in data]
    return [f if size is None else DataFile(f.path, size) for f, size in zip(data, sizes, strict=True)]


def _layer(name: str) -> _Layer | None:
    if base := _BASE.fullmatch(name):
        return _Layer(name, 0, int(base[1]), is_base=True)
    if delta := _DELTA.fullmatch(name):
        statement = int(delta[4]) if delta[4] else None
        return _Layer(name, int(delta[2]), int(delta[3]), statement, is_delete=bool(delta[1]))
    return None


def _layers(folder: Path) -> list[_Layer]:
    # An empty base counts too: INSERT OVERWRITE without rows leaves one.
    names = sorted(os.listdir(folder)) if folder.is_dir() else []
    return [layer for name in names if (layer := _layer(name)) and (folder / name).is_dir()]


def _next_write(layers: Sequence[_Layer]) -> int:
    return max([0, *[layer.last for layer in layers]]) + 1


def _current(layers: Sequence[_Layer]) -> list[_Layer]:
    """Return the newest base, and the deltas that neither it nor a compacted delta covers."""
    bases = sorted([layer for layer in layers if layer.is_base], key=lambda base: (base.last, base.name))[-1:]
    # One delta for each range, statement and kind: of a compaction that was run twice, the later result.
    deltas = {layer[1:]: layer for layer in layers if not layer.is_base}.values()
    compacted = [*bases, *[delta for delta in deltas if delta.statement is None]]

    def is_covered(delta: _Layer) -> bool:
        return any(
            wider.first <= delta.first
            and delta.last <= wider.last
            and (wider.is_base or wider[1:4] != delta[1:4])
            for wider in compacted
        )

    kept = [delta for delta in deltas if not is_covered(delta)]
    return bases + sorted(kept, key=lambda delta: (delta.first, delta.statement or 0))


def _bucket_id(file: DataFile, statement: int = 0) -> int:
    return _BUCKET_VERSION | bucket_of(file.path) << _BUCKET_SHIFT | statement


def _numbered_by_file(files: Sequence[DataFile]) -> Iterator[AcidFile]:
    """Each of a bucket's files counts as a write of its own, so that no other file need be opened."""
    writes: dict[int, int] = defaultdict(int)
    for file in files:
        writes[bucket := _bucket_id(file)] += 1
        yield AcidFile(file.path, file.size, writes[bucket], bucket)


def _numbered_by_layer(
    files: Sequence[DataFile], layer: _Layer | None, deletes: tuple[Path, ...]
) -> Iterator[AcidFile]:
    """Hive numbers the rows of original and loaded files through all the files of one bucket."""
    write = 0 if layer is None else layer.last if layer.is_base else layer.first
    earlier: dict[int, tuple[Path, ...]] = defaultdict(tuple)
    for file in files:
        bucket = _bucket_id(file, (layer and layer.statement) or 0)
        yield AcidFile(file.path, file.size, write, bucket, earlier[bucket], deletes, is_layered=True)
        earlier[bucket] += (file.path,) if file.size else ()
