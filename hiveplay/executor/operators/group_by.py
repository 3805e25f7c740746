"""Group By, in every mode."""

from __future__ import annotations

from collections.abc import Sequence

import pyarrow as pa

from hiveplay.datatypes.types import HiveType
from hiveplay.executor.aggregation import aggregate, argument_types, result_type
from hiveplay.executor.evaluation import Evaluator
from hiveplay.executor.grouping import Groups, Pending
from hiveplay.executor.operators.base import Running
from hiveplay.plan.expressions import Expression
from hiveplay.plan.operators import Aggregation, GroupBy
from hiveplay.vectors.batch import Batch, Buffer
from hiveplay.vectors.columns import nulls, to_scalar
from hiveplay.vectors.keys import groupable

#: In hash mode, partial results are forwarded after this many rows.
_HASH_ROWS = 1 << 20


class RunningGroupBy(Running[GroupBy]):
    def open(self) -> None:
        self._is_hash = not self.plan.needs_whole_groups
        self._inputs: dict[str, Evaluator] = {}
        self._names: dict[tuple[Expression, HiveType], str] = {}
        self._keys = [self._input(key, key.type) for key in self.plan.keys]
        self._arguments = [
            [self._input(e, type) for e, type in zip(a.arguments, argument_types(a), strict=True)]
            for a in self.plan.aggregations
        ]
        self._buffer = Buffer(_HASH_ROWS if self._is_hash else None)
        self._has_rows = False

    def _input(self, expression: Expression, type: HiveType) -> str:
        """Return the name under which the buffer holds this value, which several aggregates may share."""
        if (expression, type) not in self._names or not expression.is_deterministic:
            name = self._names[expression, type] = str(len(self._inputs))
            self._inputs[name] = self.context.compiler.column(expression, type)
        return self._names[expression, type]

    def _computed(self, batch: Batch) -> Batch:
        return batch.with_columns({name: compute(batch) for name, compute in self._inputs.items()})

    def process(self, batch: Batch, tag: int) -> None:
        self._has_rows = True
        for rows in self._buffer.add(self._computed(batch)):
            self._group(rows)

    def flush(self) -> None:
        if not self._is_hash and self.plan.keys:
            self._group_rest()

    def close(self) -> None:
        if self._has_rows:
            self._group_rest()
        else:
            self._group_nothing()

    def _group_rest(self) -> None:
        for rows in self._buffer.drain():
            self._group(rows)

    def _group(self, rows: Batch) -> None:
        grouping_sets: Sequence[int | None] = self.plan.grouping_sets
        for grouping_set in grouping_sets or [None]:
            keys = self._keys_in(grouping_set, rows)
            columns = [groupable(column, key.type) for column, key in zip(keys, self.plan.keys, strict=True)]
            groups = Groups(columns, rows.length)
            if self.watcher:
                self.watcher.grouped(self.plan, rows, groups.numbered()[0])
            results = self._aggregated(rows, groups)
            self._emit([key.take(groups.first_rows()) for key in keys], results, groups.count)

    def _group_nothing(self) -> None:
        """Without rows there is still a total: that of no keys, or of the grouping set without any."""
        plan, rows = self.plan, self._computed(Batch({}, 0))
        total = (1 << (plan.grouping_id_position or 0)) - 1
        if not plan.keys or total in plan.grouping_sets:
            blank = Batch(
                {name: nulls(1, key.type) for name, key in zip(self._keys, plan.keys, strict=True)}, 1
            )
            self._emit(
                self._keys_in(total if plan.keys else None, blank), self._aggregated(rows, Groups([], 0)), 1
            )

    def _keys_in(self, grouping_set: int | None, rows: Batch) -> list[pa.Array]:
        keys, position = [rows.columns[name] for name in self._keys], self.plan.grouping_id_position
        if grouping_set is not None and position is not None:
            for index in range(position):
                if grouping_set >> (position - 1 - index) & 1:
                    keys[index] = nulls(rows.length, self.plan.keys[index].type)
            keys[position] = pa.repeat(to_scalar(grouping_set, self.plan.keys[position].type), rows.length)
        return keys

    def _emit(self, keys: list[pa.Array], results: list[pa.Array], count: int) -> None:
        plan = self.plan
        if plan.prunes_grouping_id and plan.grouping_id_position is not None:
            del keys[plan.grouping_id_position]
        self.forward_in_slices(Batch(dict(zip(plan.names, keys + results, strict=True)), count))

    def _aggregated(self, rows: Batch, groups: Groups) -> list[pa.Array]:
        pending = [
            self._aggregate(aggregation, [rows.columns[name] for name in names], groups)
            for aggregation, names in zip(self.plan.aggregations, self._arguments, strict=True)
        ]
        return [result() for result in pending]

    def _aggregate(self, aggregation: Aggregation, arguments: Sequence[pa.Array], groups: Groups) -> Pending:
        if self._is_hash and aggregation.distinct:
            # Its arguments cross the shuffle as keys, and are aggregated there.
            return lambda: nulls(groups.count, result_type(aggregation))
        return aggregate(aggregation, arguments, groups)
