"""What a statement gives back."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import TYPE_CHECKING

from hiveplay.datatypes.types import STRING, Field, Value

if TYPE_CHECKING:
    import pyarrow


class ResultKind(Enum):
    #: Nothing to show, as after DDL.
    NONE = "none"
    ROWS = "rows"
    #: Lines to print as they are, each a row with one string.
    TEXT = "text"
    #: Such lines that a terminal may colour as a plan or a trace.
    PLAN = "plan"


@dataclass(eq=False, repr=False)
class LazyRows:
    """Rows that are made as they are read."""

    read: Callable[[], Iterator[tuple[Value, ...]]]

    def __iter__(self) -> Iterator[tuple[Value, ...]]:
        return self.read()


@dataclass(eq=False, repr=False)
class Result:
    kind: ResultKind = ResultKind.NONE
    #: A query's columns are named as Hive's header names them: `t.c` for those of a `*`.
    columns: Sequence[Field] = ()
    #: Each `iter` starts at the first row. Values are as `datatypes.types` describes them.
    rows: Iterable[tuple[Value, ...]] = ()
    #: Whether the rows are lines of text that Hive has cut at their tabs, as for DESCRIBE.
    is_description: bool = False
    #: After UPDATE, DELETE or MERGE: how many rows were "updated", "deleted" or "inserted".
    changed: Mapping[str, int] = field(default_factory=dict)
    #: After a query that wrote: how many rows, and how many partitions if it wrote to nothing else.
    written: tuple[int, int] | None = None
    #: A query's rows again, as batches of Arrow arrays in the types of `vectors.columns`.
    batches: Callable[[], Iterator[list[pyarrow.Array]]] | None = None
    #: The exit status of a script that ends here. It is 1 where COMPARE found a difference.
    status: int = 0

    def count(self) -> int:
        """Count the rows, without making Python values of a query's."""
        return sum([len(arrays[0]) for arrays in self.batches()]) if self.batches else len(list(self.rows))

    @staticmethod
    def of_lines(lines: Iterable[str], kind: ResultKind = ResultKind.TEXT, name: str = "Explain") -> Result:
        return Result(kind, [Field(name, STRING)], [(line,) for line in lines])


def short_names(columns: Sequence[Field]) -> list[str]:
    """Drop the table from Hive's `t.c` in a result's column names, unless it tells two columns apart."""
    short = [column.name.rpartition(".")[2] for column in columns]
    seen = Counter(short)
    return [name if seen[name] == 1 else column.name for name, column in zip(short, columns, strict=True)]
