"""Keeps every row that every operator made, and which rows it was made of.

Each row that an operator forwards gets a new id, which travels on as its lineage. Questions are asked of the
recording after the run, so one run answers them forwards and backwards, and `rand()` cannot mislead.
The batches are the run's own, not copies; the price is that none is freed before the end, so a run that
outgrows its memory is refused.
"""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from operator import attrgetter

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.catalog.model import DataFile
from hiveplay.plan.flow import Flow
from hiveplay.plan.operators import UDTF, GroupBy, Join, Operator, Script, TableScan
from hiveplay.plan.stages import Plan
from hiveplay.tracing.events import Cell
from hiveplay.tracing.profiler import SINKS, Profiler, cells_at
from hiveplay.tracing.used_parts import UsedParts
from hiveplay.vectors.batch import Batch
from hiveplay.vectors.indexes import INDEX, number


def ids_of(arrays: Iterable[pa.Array]) -> pa.Array:
    return pa.concat_arrays([pa.array([], INDEX), *arrays])


@dataclass(frozen=True)
class Made:
    """One batch that an operator forwarded. Its rows have the ids from `first` on."""

    operator: Operator
    first: int
    batch: Batch
    #: For each input, the id of the row that each row was made of. A scan, a Group By and a script have none.
    parents: Sequence[pa.Array]


@dataclass(frozen=True)
class Row:
    id: int
    made: Made
    #: If set, its cells hold no other parts of structs and maps.
    used: UsedParts | None = None

    @property
    def operator(self) -> Operator:
        return self.made.operator

    @property
    def parents(self) -> list[int | None]:
        return [ids[self.id - self.made.first].as_py() for ids in self.made.parents]

    def cells(self, names: Iterable[str] | None = None) -> dict[str, Cell]:
        """Return these columns, or all that it has."""
        columns = self.made.batch.columns
        known = {slot.name: slot for slot in self.operator.schema if slot.name in columns}
        slots = list(known.values()) if names is None else [known[name] for name in names]
        cells = cells_at(self.made.batch, self.id - self.made.first, slots)
        named = {slot.name: cell for slot, cell in zip(slots, cells, strict=True)}
        return self.used.of(self.operator, named) if self.used else named


@dataclass(frozen=True)
class Links:
    """Row `parents[i]` has a part in row `children[i]`. At a sink, they are the same row."""

    parents: pa.ChunkedArray
    children: pa.ChunkedArray

    def starting_at(self, ids: pa.Array) -> Links:
        return self._where(pc.is_in(self.parents, value_set=ids))

    def ending_at(self, ids: pa.Array) -> Links:
        return self._where(pc.is_in(self.children, value_set=ids))

    def _where(self, kept: pa.ChunkedArray) -> Links:
        return Links(self.parents.filter(kept), self.children.filter(kept))


@dataclass
class SplitRead:
    """The rows that a scan forwarded of one split."""

    file: DataFile
    #: The split's place among its file's.
    index: int
    batches: list[Made]


class Recording(Profiler):
    def __init__(self, plan: Plan, memory: int, *, only_used_parts: bool = False) -> None:
        super().__init__(memory)
        self.plan = plan
        self.flow = Flow(plan)
        self.used = UsedParts(self.flow) if only_used_parts else None
        self.made_by: defaultdict[Operator, list[Made]] = defaultdict(list)
        self.splits: defaultdict[TableScan, list[SplitRead]] = defaultdict(list)
        self._made: list[Made] = []
        self._next_id = 0
        self._received: defaultdict[Operator, list[pa.Array]] = defaultdict(list)
        self._links: defaultdict[Operator, list[tuple[pa.Array, pa.Array]]] = defaultdict(list)
        self._joined: Sequence[pa.Array] = ()
        #: For each Group By, its input rows with their places among the rows that it made.
        self._groups: defaultdict[Operator, list[tuple[pa.Array, pa.Array]]] = defaultdict(list)
        self._productive: defaultdict[Operator, list[pa.Array]] = defaultdict(list)

    def entering(self, operator: Operator, batch: Batch | None = None, tag: int = 0) -> None:
        super().entering(operator, batch, tag)
        if batch is not None and batch.lineage is not None:
            self._received[operator].append(batch.lineage)
            if isinstance(operator, SINKS):
                self._links[operator].append((batch.lineage, batch.lineage))

    def reading(self, scan: TableScan, file: DataFile) -> None:
        splits = self.splits[scan]
        splits.append(SplitRead(file, splits[-1].index + 1 if splits and splits[-1].file is file else 0, []))

    def joined(
        self, operator: Join, inputs: Sequence[Batch], rows: Sequence[pa.Array], *, may_multiply: bool
    ) -> None:
        self._joined = [
            indexes if batch.lineage is None else batch.lineage.take(indexes)
            for batch, indexes in zip(inputs, rows, strict=True)
        ]

    def grouped(self, operator: GroupBy, batch: Batch, groups: pa.Array) -> None:
        places = pc.add(groups, number(self._activities[operator].rows_out))
        self.keep([places])
        self._groups[operator].append((batch.lineage, places))

    def generated(self, operator: UDTF, batch: Batch, parents: pa.Array) -> None:
        if batch.lineage is not None:
            self._productive[operator].append(batch.lineage.take(pc.unique(parents)))

    def forwarding(self, operator: Operator, batch: Batch) -> Batch:
        super().forwarding(operator, batch)
        ids = pa.arange(self._next_id, self._next_id + batch.length)
        is_new = isinstance(operator, TableScan | GroupBy | Script)
        parents = self._joined if isinstance(operator, Join) else [] if is_new else [batch.lineage]
        made = Made(operator, self._next_id, batch.with_lineage(ids), parents)
        self.keep([ids, *parents, *batch.columns.values()])
        self._next_id += batch.length
        self._made.append(made)
        self.made_by[operator].append(made)
        self._links[operator] += [(ids_above, ids) for ids_above in parents]
        if isinstance(operator, TableScan) and operator.table:
            self.splits[operator][-1].batches.append(made)
        return made.batch

    def row(self, id: int) -> Row:
        return Row(id, self._made[bisect_right(self._made, id, key=attrgetter("first")) - 1], self.used)

    def links(self, operator: Operator) -> Links:
        if groups := self._groups.pop(operator, None):
            made = ids_of(self.out_of(operator).chunks)
            for members, places in groups:
                # A full Limit below may have stopped it before the last groups.
                is_out = pc.less(places, number(len(made)))
                self._links[operator].append((members.filter(is_out), made.take(places.filter(is_out))))
        pairs = self._links[operator]
        return Links(*[pa.chunked_array([pair[side] for pair in pairs], INDEX) for side in (0, 1)])

    def received(self, operator: Operator) -> pa.ChunkedArray:
        """Return the rows that an operator got, in that order."""
        return pa.chunked_array(self._received[operator], INDEX)

    def gave_nothing(self, operator: UDTF, id: int) -> bool:
        """Return whether the function gave nothing for the input row `id`."""
        return bool(pc.index(pa.chunked_array(self._productive[operator], INDEX), number(id)).as_py() < 0)

    def out_of(self, operator: Operator) -> pa.ChunkedArray:
        """Return the rows that an operator forwarded or kept, in that order."""
        if isinstance(operator, SINKS):
            return self.received(operator)
        return pa.chunked_array([made.batch.lineage for made in self.made_by[operator]], INDEX)

    def samples(self, count: int) -> dict[Operator, list[list[Cell]]]:
        """Return the first rows out of each operator."""
        return {
            operator: [
                list(self.row(id).cells().values()) for id in self.out_of(operator)[:count].to_pylist()
            ]
            for operator in self.flow.operators
        }
