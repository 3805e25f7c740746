"""Group By, in every mode."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import pyarrow as pa

from hiveplay.datatypes.types import HiveType
from hiveplay.executor.aggregation import aggregate, argument_types, result_type
from hiveplay.executor.grouping import Groups, Pending, Singletons, group_keys, guessed_count, hardly_repeat
from hiveplay.executor.operators.base import Running
from hiveplay.executor.projection import Projector, project, projector
from hiveplay.executor.scheduling.ordering import sees_order
from hiveplay.executor.signed_zeros import negative_zeros, with_first_zeros
from hiveplay.plan.expressions import Expression
from hiveplay.plan.operators import Aggregation, GroupBy, ReduceSink
from hiveplay.vectors.batch import Batch, Buffer
from hiveplay.vectors.columns import nulls, to_scalar
from hiveplay.vectors.dictionaries import Stored, null_like
from hiveplay.vectors.indexes import repeated
from hiveplay.vectors.keys import comparable, sort_order

#: In hash mode, partial results are forwarded after this many rows, or after the fewer while groups are few.
_HASH_ROWS, _CACHED_ROWS = 1 << 20, 1 << 17
#: From so many rows on, it pays to look for a quicker way to partial results.
_MANY_ROWS = 1 << 16
_FEW_GROUPS = _CACHED_ROWS // 16


class RunningGroupBy(Running[GroupBy]):
    def open(self) -> None:
        self._is_hash = not self.plan.needs_whole_groups
        self._inputs: dict[str, Projector] = {}
        self._names: dict[tuple[Expression, HiveType], str] = {}
        self._input_types: dict[str, HiveType] = {}
        self._keys = [self._input(key, key.type) for key in self.plan.keys]
        self._arguments = [
            [self._input(e, type) for e, type in zip(a.arguments, argument_types(a), strict=True)]
            for a in self.plan.aggregations
        ]
        self._has_rows = False
        #: Whether the rows that it grouped last made few groups.
        self._has_few_groups = False
        self._types = [key.type for key in self.plan.keys]
        # A partial result may be cut and merged in any way, as long as nobody sees its rows or their order.
        self._is_free = self._is_hash and not self.watcher and not sees_order(self.plan)
        self._buffer = Buffer(_CACHED_ROWS if self._is_free else _HASH_ROWS if self._is_hash else None)
        is_exact_total = not self.plan.keys and all(map(_is_exact, self.plan.aggregations))
        #: Whether nothing depends on where its rows are cut, so that long batches need no gathering.
        self._may_cut_anywhere = self._is_free and is_exact_total

    def _input(self, expression: Expression, type: HiveType) -> str:
        """Return the name under which the buffer holds this value, which several aggregates may share."""
        if (expression, type) not in self._names or not expression.is_deterministic:
            name = self._names[expression, type] = str(len(self._inputs))
            self._inputs[name] = projector(self.context.compiler, expression, type)
            self._input_types[name] = type
        return self._names[expression, type]

    def process(self, batch: Batch, tag: int) -> None:
        self._has_rows = True
        batch = project(batch, self._inputs)
        if self._may_cut_anywhere and batch.length >= _MANY_ROWS:
            self._group_rest()
            self._group(batch)
        else:
            self._gather(batch)

    def _gather(self, batch: Batch) -> None:
        for rows in self._buffer.add(batch):
            if self._buffer.capacity == _CACHED_ROWS == rows.length and self._has_many_groups(rows):
                self._buffer.capacity = 2 * _HASH_ROWS
                self._gather(rows)
            else:
                self._group(rows)

    def _has_many_groups(self, rows: Batch) -> bool:
        if self._has_few_groups or not self.plan.keys:
            return False
        return guessed_count(group_keys(self._keys_in(None, rows), self._types)) > _FEW_GROUPS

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
        is_large = self._is_free and rows.length >= _MANY_ROWS
        if is_large and self.plan.grouping_sets and not any(a.distinct for a in self.plan.aggregations):
            self._roll_up(rows)
            return
        grouping_sets: Sequence[int | None] = self.plan.grouping_sets
        for grouping_set in grouping_sets or [None]:
            keys = self._keys_in(grouping_set, rows)
            codes = self._codes(keys)
            is_futile = is_large and not self._has_few_groups and hardly_repeat(codes)
            groups = Singletons(rows.length) if is_futile else Groups(codes, rows.length)
            if self.watcher:
                self.watcher.grouped(self.plan, rows, groups.numbered()[0])
            results = self._aggregated(rows, groups)
            keys = keys if self._is_hash else with_first_zeros(keys, self._types, groups)
            self._emit(self._grouped(keys, results, groups))

    def _codes(self, keys: list[Stored]) -> list[pa.Array]:
        signs = negative_zeros(keys, self._types).values() if self._is_hash else ()
        return [*group_keys(keys, self._types), *[sign.cast(pa.int8()) for sign in signs]]

    def _roll_up(self, rows: Batch) -> None:
        """Aggregate the rows once by all keys, and each grouping set from the fewest groups that cover it."""
        merges = [replace(each, takes_partial=True) for each in self.plan.aggregations]
        keys = self._keys_in(0, rows)
        groups = Groups(self._codes(keys), rows.length)
        made = {0: self._grouped(keys, self._aggregated(rows, groups), groups)}
        for grouping_set in sorted(self.plan.grouping_sets):
            if grouping_set not in made:
                finer = min([made[s] for s in made if not s & ~grouping_set], key=lambda each: each.length)
                columns = list(finer.stored.values())
                keys = self._blanked(grouping_set, columns[: len(keys)], finer.length)
                groups = Groups(self._codes(keys), finer.length)
                pending = [
                    aggregate(m, [c], groups) for m, c in zip(merges, columns[len(keys) :], strict=True)
                ]
                made[grouping_set] = self._grouped(keys, [result() for result in pending], groups)
            self._emit(made[grouping_set])

    def _grouped(self, keys: list[Stored], results: list[pa.Array], groups: Groups) -> Batch:
        """Return the keys and then the results of each group, named by position."""
        firsts = Batch({str(place): key for place, key in enumerate(keys)}, groups.length)
        if keys and groups.count < groups.length:
            firsts = firsts.take(groups.first_rows())
        return Batch({str(i): c for i, c in enumerate([*firsts.stored.values(), *results])}, groups.count)

    def _group_nothing(self) -> None:
        """Without rows there is still a total: that of no keys, or of the grouping set without any."""
        plan, total = self.plan, (1 << (self.plan.grouping_id_position or 0)) - 1
        if not plan.keys or total in plan.grouping_sets:
            rows = Batch({name: nulls(0, type) for name, type in self._input_types.items()}, 0)
            keys = self._blanked(total if plan.keys else None, [nulls(1, type) for type in self._types], 1)
            columns = keys + self._aggregated(rows, Groups([], 0))
            self._emit(Batch({str(place): column for place, column in enumerate(columns)}, 1))

    def _keys_in(self, grouping_set: int | None, rows: Batch) -> list[Stored]:
        return self._blanked(grouping_set, [rows.stored[name] for name in self._keys], rows.length)

    def _blanked(self, grouping_set: int | None, keys: list[Stored], length: int) -> list[Stored]:
        """Put in the id of a grouping set, and NULL for the keys that it leaves out."""
        position = self.plan.grouping_id_position
        if grouping_set is not None and position is not None:
            for index in range(position):
                if grouping_set >> (position - 1 - index) & 1:
                    keys[index] = null_like(keys[index])
            keys[position] = repeated(to_scalar(grouping_set, self._types[position]), length)
        return keys

    def _emit(self, groups: Batch) -> None:
        plan, order = self.plan, self.context.group_order
        self._has_few_groups = groups.length <= _FEW_GROUPS
        is_reducer = isinstance(plan.parent, ReduceSink)
        if order and is_reducer and groups.length <= (order.most or groups.length):
            keys = [comparable(groups.columns[str(place)], self._types[place]) for place in order.keys]
            groups = groups.take(sort_order(keys, order.orders, groups.length))
        columns = list(groups.stored.values())
        if plan.prunes_grouping_id and plan.grouping_id_position is not None:
            del columns[plan.grouping_id_position]
        self.forward_in_slices(Batch(dict(zip(plan.names, columns, strict=True)), groups.length))

    def _aggregated(self, rows: Batch, groups: Groups) -> list[pa.Array]:
        pending = [
            self._aggregate(aggregation, [rows.stored[name] for name in names], groups)
            for aggregation, names in zip(self.plan.aggregations, self._arguments, strict=True)
        ]
        return [result() for result in pending]

    def _aggregate(self, aggregation: Aggregation, arguments: Sequence[Stored], groups: Groups) -> Pending:
        if self._is_hash and aggregation.distinct:
            # Its arguments cross the shuffle as keys, and are aggregated there.
            return lambda: nulls(groups.count, result_type(aggregation))
        return aggregate(aggregation, arguments, groups)


def _is_exact(aggregation: Aggregation) -> bool:
    name, is_rounded = aggregation.function.name, aggregation.bound.returns.is_floating
    return name in ("count", "min", "max") or (name in ("sum", "avg") and not is_rounded)
