"""Brings the rows of some Reduce Sinks to their reducer, in the cheapest way that it cannot tell from a sort.

A small shuffle is sorted as Hadoop would. In a large one, a join's longest input streams past the others if
those fit into memory. Otherwise it is cut into ranges of keys that do. Sorted, one after the other they give
the order of a single reducer, and where rows need only meet their own partition, each is a task.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

import pyarrow as pa

from hiveplay.executor.context import Environment, GroupOrder
from hiveplay.executor.exchange.ranges import Borders
from hiveplay.executor.exchange.shuffle_input import FAITHFUL_ROWS, ShuffleInput
from hiveplay.executor.exchange.spool import Chunk, in_parts, pack_rows
from hiveplay.executor.scheduling.fragments import Fragment
from hiveplay.executor.scheduling.ordering import OrderNeed, is_commutative
from hiveplay.plan.expressions import Expression
from hiveplay.plan.operators import PTF, GroupBy, GroupByMode, Join, ReduceSink
from hiveplay.vectors.batch import Batch
from hiveplay.vectors.indexes import sizes_of
from hiveplay.vectors.keys import ASCENDING, run_offsets, sort_order

#: Up to this many groups are sorted even if that only decides between later ties.
_FEW_GROUPS = 10_000
#: The inputs that another streams past may be as large as so many ranges.
_BROADCAST_RANGES = 6

#: Chunks with their tags, in the order of the tasks that made them.
Tagged: TypeAlias = list[tuple[int, Chunk]]


class Delivery(NamedTuple):
    """How one reducer's rows reach it."""

    is_sorted: bool
    #: Whether one task gets all the ranges.
    is_serial: bool
    #: Whether the rows of one partition may go on in the next range.
    splits_partitions: bool = False
    #: The tag of the input that streams, and all rows of the others.
    probe: int | None = None
    broadcast: Sequence[tuple[int, Chunk]] = ()


class Range(NamedTuple):
    """The rows between two keys, or some rows of the input that streams."""

    chunks: Tagged
    #: Whether it is the whole shuffle.
    is_all: bool = False


class Shuffle:
    def __init__(self, fragment: Fragment, need: OrderNeed, environment: Environment) -> None:
        self.reducer = reducer = fragment.roots[0]
        self.inputs = {
            tag: ShuffleInput(parent)
            for tag, parent in enumerate(reducer.parents)
            if isinstance(parent, ReduceSink)
        }
        self._need, self._is_watched = need, environment.is_watched
        self._range_size = range_size = environment.limits.range
        #: About as many rows as make a task worthwhile.
        self._task_rows = max(range_size >> 8, 1)
        self._sink = sink = next(iter(self.inputs.values())).sink
        partition_by = set() if sink.reducers == 1 else set(sink.partition_by)
        #: How many leading keys are equal among rows that must meet. With none, one reducer gets all.
        self.partition_keys = next(
            (index for index, key in enumerate(sink.keys) if key not in partition_by), len(sink.keys)
        )
        if isinstance(reducer, Join):
            self.partition_keys = len(sink.keys)
        #: The input that has begun to stream in the tasks of an earlier job. The rest of it does so too.
        self.probe: int | None = None
        self._needs_one_task = fragment.needs_one_task
        self._feeds_whole_groups = any(
            isinstance(each, PTF) or (isinstance(each, GroupBy) and each.needs_whole_groups)
            for each in fragment.operators[1:]
        )

    def divide(
        self, chunks: Tagged, samples: Sequence[list[pa.Array]]
    ) -> tuple[Delivery, list[Range] | Borders]:
        """Decide how one reducer gets its rows. Return its ranges, or the borders at which to `cut` them."""
        lengths = {tag: sum([chunk.length for own, chunk in chunks if own == tag]) for tag in self.inputs}
        size = sum([chunk.size for _, chunk in chunks])
        is_sorted = self._sorts(max(lengths.values()))
        if not is_sorted and (streamed := self._streamed(chunks, lengths)):
            return streamed
        delivery = Delivery(is_sorted, is_serial=self._needs_one_task or not self.partition_keys)
        # A shuffle of middling size gets several smaller ranges, so that several cores can share it.
        count = max(size // self._range_size + 1, min(8 * size // self._range_size, 8))
        if count > 1 and self._sink.keys and (is_sorted or self.partition_keys):
            return self._bordered(
                delivery, [pa.concat_arrays(key) for key in zip(*samples, strict=True)], count
            )
        if size < self._range_size or isinstance(self.reducer, Join) or self._sink.keys:
            return delivery, [Range(list(chunks), is_all=True)]
        return delivery, [Range([chunk]) for chunk in chunks]

    def _sorts(self, longest: int) -> bool:
        """Return whether the reducer gets its rows sorted. A Group By can sort its groups instead."""
        if isinstance(self.reducer, Join):
            return self._need is OrderNeed.STRICT or (
                self._need > OrderNeed.NONE and longest <= self._task_rows
            )
        # An observer is told of the groups in the order in which they are made.
        is_few = longest <= FAITHFUL_ROWS or self._is_watched
        return self._group_keys() is None or (self._need > OrderNeed.NONE and is_few)

    def _group_keys(self) -> list[int] | None:
        """If the reducer is a Group By that needs no sorted rows, return its keys in their sort order."""
        group, sink = self.reducer, self._sink
        if not isinstance(group, GroupBy) or not group.needs_whole_groups or group.grouping_sets:
            return None
        sent: dict[Expression, Expression] = {
            slot.column: output for slot, output in zip(sink.schema, sink.outputs, strict=True)
        }
        own = [sent.get(key) for key in group.keys]
        leading = sink.keys[: len(own)]
        if set(leading) != set(own):
            return None
        # Further keys, such as the arguments of DISTINCT, decide the order within a group.
        is_blind = all(
            is_commutative(a) and not (a.distinct and a.bound.returns.is_floating) for a in group.aggregations
        )
        return [own.index(key) for key in leading] if len(leading) == len(sink.keys) or is_blind else None

    def group_order(self, delivery: Delivery) -> GroupOrder | None:
        if delivery.is_sorted or self._need is OrderNeed.NONE or not (keys := self._group_keys()):
            return None
        return GroupOrder(
            keys, self._sink.orders[: len(keys)], _FEW_GROUPS if self._need is OrderNeed.TIES else None
        )

    def can_bypass(self, probe: int, others: Tagged) -> bool:
        """Return whether the input `probe`, however long, had better stream past `others`."""
        is_short = sum([chunk.length for _, chunk in others]) <= 8 * self._task_rows
        return is_short and self._can_broadcast(others) and self._can_stream(probe)

    def _can_stream(self, probe: int) -> bool:
        if not isinstance(self.reducer, Join) or self._feeds_whole_groups:
            return False
        from hiveplay.executor.hash_join import can_stream

        return can_stream(self.reducer, probe)

    def _can_broadcast(self, chunks: Tagged) -> bool:
        return sum([chunk.size for _, chunk in chunks]) <= _BROADCAST_RANGES * self._range_size

    def _streamed(self, chunks: Tagged, lengths: dict[int, int]) -> tuple[Delivery, list[Range]] | None:
        probe = max(lengths, key=lengths.__getitem__) if self.probe is None else self.probe
        if not self._can_stream(probe):
            return None
        others = [(tag, chunk) for tag, chunk in chunks if tag != probe]
        built = sum(lengths.values()) - lengths[probe]
        # Ranges let every core build, which pays once that is much of the work.
        is_balanced = built > 4 * self._task_rows and 4 * built > lengths[probe]
        if self.probe is None and self._sink.keys and (is_balanced or not self._can_broadcast(others)):
            return None
        rows = min(
            max(lengths[probe] // 8, self._task_rows // 2, built // 4),
            16 * self._task_rows,
        )
        packs = pack_rows([chunk for tag, chunk in chunks if tag == probe], rows)
        ranges = [Range([(probe, chunk) for chunk in each]) for each in packs]
        return Delivery(False, self._needs_one_task, probe=probe, broadcast=others), ranges or [Range([])]

    def _bordered(self, delivery: Delivery, sample: list[pa.Array], count: int) -> tuple[Delivery, Borders]:
        partitioning, orders = sample[: self.partition_keys or None], self._sink.orders
        if (
            isinstance(self.reducer, Join | GroupBy)
            and not delivery.is_sorted
            and self._need < OrderNeed.SHOWN
        ):
            return delivery, Borders.in_any_order(partitioning, count)
        if self._is_windowed() and _largest_share(partitioning) * count > 4:
            # One partition would make too large a range.
            delivery = delivery._replace(is_serial=True, splits_partitions=True)
            return delivery, Borders.in_order(sample, orders, count)
        return delivery, Borders.in_order(partitioning, orders[: len(partitioning)], count)

    def _is_windowed(self) -> bool:
        return self._feeds_whole_groups and not isinstance(self.reducer, Join | GroupBy)

    def cut(self, tag: int, batch: Batch, borders: Borders) -> dict[int, Chunk]:
        """Return the rows that fall into each range, by its number."""
        parts = borders.rows_by_range(self.inputs[tag].range_keys(batch, borders.keys))
        if len(parts) > 1:
            batch = batch.take(pa.concat_arrays(list(parts.values())))
        return dict(zip(parts, in_parts(batch, [len(rows) for rows in parts.values()]), strict=True))

    def gathered(self, tag: int, chunks: Sequence[tuple[int, Chunk]]) -> Batch:
        """Return all rows of one input, in the order of their arrival."""
        source, batches = self.inputs[tag], [chunk.load() for own, chunk in chunks if own == tag]
        return source.outputs(Batch.concat(batches)) if batches else Batch.empty(source.sink.schema)

    def arrange(self, part: Range, delivery: Delivery, *, drops_nothing: bool) -> Iterator[tuple[int, Batch]]:
        """Yield the range's rows as the reducer gets them, each batch with its tag."""
        if delivery.probe is not None:
            for chunks in pack_rows([chunk for _, chunk in part.chunks], self._task_rows // 2):
                yield delivery.probe, self.gathered(delivery.probe, [(delivery.probe, c) for c in chunks])
            return
        for tag, source in self.inputs.items():
            if batches := [chunk.load() for chunk_tag, chunk in part.chunks if chunk_tag == tag]:
                if delivery.is_sorted:
                    batches = [self._sorted(tag, batches, part.is_all, drops_nothing)]
                yield tag, source.outputs(Batch.concat(batches))

    def _sorted(self, tag: int, batches: list[Batch], is_all: bool, drops_nothing: bool) -> Batch:
        source = self.inputs[tag]
        if source.limit is not None and source.limit <= FAITHFUL_ROWS:
            batch = Batch.concat(batches)
            top = source.sorted_as_by_hadoop(source.top(batch))
            return Batch.concat([top, source.sorted(batch).slice(top.length)]) if drops_nothing else top
        # Partial results keep their order, or a collect_list would depend on where its Group By flushed.
        is_partial = isinstance(parent := source.sink.parent, GroupBy) and parent.mode is GroupByMode.HASH
        is_faithful = is_all and not is_partial and self._need > OrderNeed.NONE
        if is_faithful and sum([batch.length for batch in batches]) <= FAITHFUL_ROWS:
            batches = [source.sorted_as_by_hadoop(batch) for batch in batches]
            if len(batches) == 1:
                return batches[0]
        # A join's rows come in the order of its first input.
        batch = Batch.concat(batches)
        batch = batch if drops_nothing else source.without_low_ranks(batch)
        return batch if isinstance(self.reducer, Join) and tag else source.sorted(batch)


def _largest_share(keys: Sequence[pa.Array]) -> float:
    """Return the share of the rows that have the commonest key."""
    length = len(keys[0])
    order = sort_order(keys, [ASCENDING] * len(keys), length)
    return max(sizes_of(run_offsets([key.take(order) for key in keys], length)).to_pylist()) / length  # type: ignore[no-any-return]
