"""The lineage of one statement, as plain data."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

from hiveplay.errors import Span


class Source(NamedTuple):
    """A table's column, or without `column` its rows as such, which is what `count(*)` reads."""

    #: With its database.
    table: str
    column: str | None = None

    def shown(self, database: str) -> str:
        """Return its name for someone who works in `database`."""
        table = self.table.removeprefix(f"{database}.")
        return f"{table}.{self.column}" if self.column else f"the rows of {table}"


class Use(Enum):
    """How a column decides which rows there are, or their order. The values are the keys in JSON."""

    JOIN = "join"
    FILTER = "filter"
    EXPAND = "expand"
    GROUP = "group"
    SORT = "sort"


@dataclass(frozen=True)
class Derivation:
    """How one column's values are computed."""

    #: On the sources, with subqueries written out.
    expression: str
    sources: tuple[Source, ...] = ()
    #: The outermost item of a select list that names it.
    span: Span | None = None


@dataclass(frozen=True)
class Target:
    """A place that a statement's rows go to."""

    #: How they get there: SELECT, INSERT INTO, UPDATE…
    action: str
    #: With its database. A result and a directory have none.
    table: str | None
    #: Of an UPDATE, only those that it sets.
    columns: Sequence[tuple[str, Derivation]]
    uses: Mapping[Use, Sequence[Source]] = field(default_factory=dict)
    span: Span | None = None
    #: Whether the table holds only these rows afterwards.
    replaces_all: bool = False

    def uses_besides(self, derivations: Iterable[Derivation]) -> dict[Use, list[Source]]:
        """Return the columns that only choose, multiply or order the rows, and give these no values."""
        given = {source for derivation in derivations for source in derivation.sources}
        return {use: [source for source in self.uses.get(use, ()) if source not in given] for use in Use}
