"""Table functions, and the two operators around them that make a lateral view."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.types import Value
from hiveplay.executor import cancellation
from hiveplay.executor.operators.base import Running
from hiveplay.plan.operators import UDTF, LateralViewForward, LateralViewJoin, Operator
from hiveplay.vectors.batch import Batch, rows_that_fit
from hiveplay.vectors.columns import put, to_array, to_values
from hiveplay.vectors.indexes import INDEX, count_up, gather, where


class RunningLateralViewForward(Running[LateralViewForward]):
    def process(self, batch: Batch, tag: int) -> None:
        # The join must hold the rows before it gets what the function made of them.
        self.children.sort(key=lambda child: _leads_to_function(child[0].plan))
        self.forward(batch)


def _leads_to_function(operator: Operator) -> bool:
    while not isinstance(operator, UDTF | LateralViewJoin):
        operator = operator.children[0]
    return isinstance(operator, UDTF)


class RunningUDTF(Running[UDTF]):
    def open(self) -> None:
        from hiveplay.executor.kernels.table_functions import choose_table_kernel

        plan = self.plan
        self._arguments = self.context.compiler.columns(
            [s.column for s in plan.parent.schema], plan.bound.takes
        )
        self._kernel = choose_table_kernel(plan.function, plan.bound.takes)

    def process(self, batch: Batch, tag: int) -> None:
        arguments = [compute(batch) for compute in self._arguments]
        made = self._kernel(*arguments) if self._kernel and arguments else None
        parents, columns = made or self._by_definition(arguments, batch.length)
        parents = parents.cast(INDEX)
        if self.observer:
            self.observer.generated(self.plan, batch, parents)
        rows = Batch(dict(zip(self.plan.names, columns, strict=True)), len(parents))
        if self.plan.outer:
            rows, parents = _padded(rows, parents, batch.length)
        lineage = None if batch.lineage is None else batch.lineage.take(parents)
        self.forward_in_slices(Batch(rows.stored, rows.length, lineage, parents))

    def _by_definition(self, arguments: Sequence[pa.Array], length: int) -> tuple[pa.Array, list[pa.Array]]:
        bound = self.plan.bound
        parents: list[int] = []
        rows: list[tuple[Value, ...]] = []
        for index, values in enumerate(self._rows(arguments, length)):
            rows.extend(bound.generate(*values))
            parents.extend([index] * (len(rows) - len(parents)))
        columns = [to_array([row[i] for row in rows], field.type) for i, field in enumerate(bound.columns)]
        return pa.array(parents, INDEX), columns

    def _rows(self, arguments: Sequence[pa.Array], length: int) -> Iterator[tuple[Value, ...]]:
        stride = 2048
        for start in range(0, length, stride):
            cancellation.check()
            pairs = zip(arguments, self.plan.bound.takes, strict=True)
            columns = [to_values(argument.slice(start, stride), type) for argument, type in pairs]
            yield from zip(*columns, strict=True) if columns else [()] * min(stride, length - start)


def _padded(rows: Batch, parents: pa.Array, length: int) -> tuple[Batch, pa.Array]:
    """Add a row of NULLs for each of the `length` input rows that gave none."""
    is_barren = pc.inverse_permutation(parents, max_index=length - 1).is_null()
    if not is_barren.true_count:
        return rows, parents
    added = pc.cumulative_sum(is_barren.cast(INDEX))
    places = pc.add(count_up(len(parents)), gather(added, parents))
    sources = pc.inverse_permutation(places, max_index=len(parents) + is_barren.true_count - 1)
    return rows.take(sources), put(gather(parents, sources), sources.is_null(), where(is_barren))


class RunningLateralViewJoin(Running[LateralViewJoin]):
    def process(self, batch: Batch, tag: int) -> None:
        if tag == 0:
            self._left = batch.only(self.plan.parents[0].names)
            return
        left, right = self.plan.parents
        for part in batch.slices(rows_that_fit([self._left])):
            columns = self._left.take(part.parents).arrays(left.schema) + part.arrays(right.schema)
            self.forward(Batch(dict(zip(self.plan.names, columns, strict=True)), part.length, part.lineage))
