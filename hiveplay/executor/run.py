"""Runs a plan."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyarrow as pa

from hiveplay.datatypes.types import Value
from hiveplay.plan.operators import FileSink
from hiveplay.plan.stages import Plan
from hiveplay.settings import Settings


@dataclass(frozen=True)
class Options:
    settings: Settings = field(default_factory=Settings)
    #: An existing folder, under which the plan's writes are staged. The caller removes it.
    staging: Path | None = None
    observers: Sequence[Any] = ()
    #: Folders and files that ADD FILE named, which the child process of a TRANSFORM finds beside it.
    resources: Sequence[Path] = ()


@dataclass(frozen=True)
class StagedPartition:
    """The files that a sink wrote for one partition, or for a destination that has none."""

    #: One for each partition column, static ones too, as text and not escaped.
    values: tuple[str, ...]
    #: Holds only data files, named as Hive names them: `000000_0`.
    folder: Path
    rows: int
    raw_size: int


@dataclass(frozen=True)
class Outcome:
    #: For each sink in `plan.writes`. One without dynamic partitions has exactly one entry, even of no rows.
    staged: dict[FileSink, list[StagedPartition]]

    def rows(self) -> Iterator[tuple[Value, ...]]:
        """Yield the result's rows. The warehouse is no longer read."""
        raise NotImplementedError

    def to_arrow(self) -> pa.Table:
        raise NotImplementedError


def execute(plan: Plan, options: Options) -> Outcome:
    raise NotImplementedError
