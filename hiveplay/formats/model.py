"""What every format works with: a table's layout, a split of a file, rows, and the format's own interface."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Protocol, runtime_checkable

import pyarrow as pa

from hiveplay.catalog.model import Partition, Table
from hiveplay.catalog.storage import AVRO_LITERAL, AVRO_SERDE, OUTPUT_CODEC, PARQUET_SERDE, Storage
from hiveplay.datatypes.types import Field, HiveType
from hiveplay.vectors.conditions import Condition

#: Fixed, so that answers never depend on the machine.
SPLIT_BYTES = 8 << 20

#: However well it is compressed, a row is as much work as so many bytes of text.
_ROW_BYTES = 42
ORC_CASE_SENSITIVE = "orc.schema.evolution.case.sensitive"

#: The session's settings that change how files are read or written.
_SETTINGS = (
    "avro.output.codec",
    "hive.exec.compress.output",
    "hive.file.max.footer",
    "hive.lazysimple.extended_boolean_literal",
    OUTPUT_CODEC,
    "orc.force.positional.evolution",
    ORC_CASE_SENSITIVE,
    "parquet.column.index.access",
    "textinputformat.record.delimiter",
)


def format_settings(setting: Callable[[str], str | None] | None) -> dict[str, str]:
    return {key: value for key in _SETTINGS if setting and (value := setting(key))}


@dataclass(frozen=True, eq=False)
class Layout:
    """How rows lie in files. Partition columns are no part of it."""

    storage: Storage
    columns: tuple[Field, ...]
    #: TBLPROPERTIES.
    properties: Mapping[str, str] = field(default_factory=dict)
    #: The columns that a partition was made with, where its table has changed since.
    stored_columns: tuple[Field, ...] | None = None
    #: The table's name, for the cures that warnings suggest.
    name: str = "t"

    @staticmethod
    def of(
        table: Table, partition: Partition | None = None, setting: Callable[[str], str | None] | None = None
    ) -> Layout:
        """`setting` looks up one of the session's settings."""
        properties = {**format_settings(setting), **table.properties}
        if table.avro_schema:
            properties[AVRO_LITERAL] = table.avro_schema
        # Avro resolves each file's own schema to the table's.
        if partition is None or table.storage.serde == partition.storage.serde == AVRO_SERDE:
            return Layout(table.storage, table.columns, properties, name=table.name)
        stored = None if partition.columns == table.columns else partition.columns
        if stored and partition.storage.serde == PARQUET_SERDE:
            # Hive looks a file's columns up by the table's names, but only as many as the partition has.
            pairs = zip(stored, table.columns, strict=False)
            stored = tuple([Field(new.name, old.type) for old, new in pairs])
        return Layout(partition.storage, table.columns, properties, stored, table.name)

    @cached_property
    def options(self) -> dict[str, str]:
        """A SerDe sees the table's properties as well as its own, and the table's win."""
        return {**self.storage.serde_properties, **self.properties}

    def is_on(self, option: str, default: bool = False) -> bool:
        return self.options.get(option, str(default)).lower() == "true"

    @property
    def types(self) -> list[HiveType]:
        return [column.type for column in self.columns]


@dataclass(frozen=True)
class Split:
    """The rows of a file that start between two of its bytes."""

    path: Path
    start: int
    end: int
    file_size: int
    #: How many it has, if a footer tells.
    rows: int = 0
    #: What its format has read of the file in order to split it, and need not read again.
    footer: object = field(default=None, compare=False)

    @property
    def weight(self) -> int:
        """How much work it is, in bytes of text."""
        return max(self.end - self.start, _ROW_BYTES * self.rows)

    @staticmethod
    def whole(path: Path) -> Split:
        size = path.stat().st_size
        return Split(path, 0, size, size)

    def parts(self) -> list[Split]:
        starts = range(self.start, self.end, SPLIT_BYTES)
        return [replace(self, start=start, end=min(start + SPLIT_BYTES, self.end)) for start in starts]


@dataclass
class Rows:
    #: One array for each wanted column. There may be none.
    columns: list[pa.Array]
    length: int
    #: If asked for: each row's line in its file (in a binary format its number), from 1, as int64.
    lines: pa.Array | None = None
    #: If asked for: each row's BLOCK__OFFSET__INSIDE__FILE, as int64.
    offsets: pa.Array | None = None


class FileWarning(NamedTuple):
    """A file is read or written as in Hive, but surely not as its owner meant."""

    #: The same for each warning of one cause in one table, of which only the first is worth showing.
    key: str
    #: The cause and the cure, without the word "Warning".
    message: str


@dataclass(frozen=True)
class Request:
    """What a scan wants of a split."""

    #: Indexes into the layout's columns.
    wanted: Sequence[int]
    lines: bool = False
    offsets: bool = False
    warn: Callable[[FileWarning], None] | None = None
    #: Tests on wanted columns, by their indexes. A reader may leave out any of the rows that fail one.
    conditions: Sequence[tuple[int, Condition]] = ()
    #: Whether columns may come `Encoded`.
    encodes: bool = False
    #: Whether the first rows may be all that is needed, so that a reader had better not work ahead.
    may_stop: bool = True
    #: The fields that are read of structs that are not needed whole: `home.city`. Others may come as NULL.
    nested_paths: Sequence[str] = ()

    def report(self, key: str, message: str) -> None:
        if self.warn:
            self.warn(FileWarning(key, message))


class Total(NamedTuple):
    """A "count", "min" or "max" of all rows."""

    function: str
    #: An index into the layout's columns, or None for `count(*)`.
    column: int | None
    #: The indexes of the struct fields that lead to the value.
    fields: tuple[int, ...] = ()


class FileStatistics(NamedTuple):
    rows: int = 0
    #: Hive's rawDataSize, which each format counts in its own way.
    raw_data_size: int = 0
    #: What was written that will not read back as it was.
    warnings: tuple[FileWarning, ...] = ()


class Writer(Protocol):
    def write(self, columns: Sequence[pa.Array]) -> None:
        """Append rows, given as one array of the right type for each column of the layout."""

    def close(self) -> FileStatistics: ...


@runtime_checkable
class Grouped(Protocol):
    """A format that stores rows in groups, which a file's footer lists."""

    def splits(self, path: Path, size: int) -> list[Split]: ...


@runtime_checkable
class WithFooter(Protocol):
    """A format whose footers show a large scan some short cuts."""

    def totals(self, split: Split, totals: Sequence[Total], request: Request) -> list[pa.Array] | None:
        """Return partial results, of one value each. It may decline for all of a file's splits."""

    def splits_passing(self, split: Split, conditions: Sequence[tuple[int, Condition]]) -> list[Split]:
        """Cut the file of a split with a footer anew, by the rows that its statistics do not rule out."""

    def read_run(self, splits: Sequence[Split], request: Request) -> tuple[Rows, list[int]] | None:
        """Return the rows of small files, and how many each has. It may decline by returning None."""


class Format(Protocol):
    """One way to store rows, set up for one layout. `formats.registry` lists them."""

    #: Whether it fits a file to the table's columns by itself, so that a partition's own do not count.
    evolves_schema: bool

    def is_splittable(self, path: Path) -> bool: ...

    def read(self, split: Split, request: Request) -> Iterator[Rows]: ...

    def open_writer(self, path: Path) -> Writer: ...

    def measure(self, path: Path) -> FileStatistics:
        """Count a file as ANALYZE does."""
