"""Follows result rows backwards through a recording."""

from __future__ import annotations

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.executor.evaluation import evaluate
from hiveplay.plan import operators as ops
from hiveplay.plan.expressions import Expression
from hiveplay.plan.flow import merges_partials
from hiveplay.plan.operators import Operator
from hiveplay.tracing import events
from hiveplay.tracing.events import BackwardTrace, Contribution, DeadEnd, Step
from hiveplay.tracing.forward_lineage import ForwardLineage, group_key
from hiveplay.tracing.recording import Links, Recording, ids_of
from hiveplay.tracing.sources import Sources
from hiveplay.vectors.batch import Batch
from hiveplay.vectors.indexes import INDEX, ONE, is_true, order_of

_MOST_SOURCES = 10
_CAN_RUN_DRY = (ops.TableScan, ops.Filter, ops.Join, ops.UDTF, ops.Limit, ops.Script)


class BackwardLineage:
    def __init__(self, recording: Recording, sources: Sources) -> None:
        self._recording = recording
        self._flow = recording.flow
        self._sources = sources
        self._forward = ForwardLineage(recording, sources)

    def find(self, sink: Operator, condition: Expression, names: Sequence[str]) -> pa.Array:
        """Return the places of a sink's rows that meet a condition, which calls their columns `names`."""
        feeder = sink
        while isinstance(feeder, ops.ListSink | ops.FileSink) and self._flow.feeders[feeder]:
            feeder = self._flow.feeders[feeder][0]
        found = []
        for made in self._recording.made_by[feeder]:
            rows = Batch(dict(zip(names, made.batch.arrays(feeder.schema), strict=False)), made.batch.length)
            found.append(pc.filter(made.batch.lineage, is_true(evaluate(condition, rows))))
        return pc.indices_nonzero(
            pc.is_in(ids_of(self._recording.received(sink).chunks), value_set=ids_of(found))
        )

    def of(self, sink: Operator, place: int) -> BackwardTrace:
        row = self._recording.row(self._recording.received(sink)[place].as_py())
        #: For each operator, its rows behind this one, each with the number of ways in which it is.
        uses = {sink: [pa.table({"id": pa.array([row.id], INDEX), "uses": pa.repeat(ONE, 1)})]}
        making: list[Step] = []
        sources: list[Contribution] = []
        for operator in reversed(self._flow.operators):
            if operator not in uses:
                continue
            ids, counts = _totals(uses[operator])
            if isinstance(operator, ops.TableScan):
                sources[:0] = [self._contribution(operator, ids, counts)] if operator.table else []
                continue
            links = self._recording.links(operator).ending_at(ids)
            making += self._making(operator, ids, links)
            above = pa.table({"id": links.parents, "uses": counts.take(pc.index_in(links.children, ids))})
            feeders = self._flow.feeders[operator]
            for feeder in feeders:
                own = above if len(feeders) == 1 else above.filter(self._is_from(feeder, above["id"]))
                if len(own):
                    uses.setdefault(feeder, []).append(own)
        dead_ends = [] if sources else self.dead_ends(sink)
        return BackwardTrace(sink, place + 1, list(row.cells().values()), making, sources, dead_ends)

    def dead_ends(self, sink: Operator) -> list[DeadEnd]:
        """Find the first operators above a sink that gave no row."""
        activities, feeders = self._recording.activities(), self._flow.feeders

        def is_dry(operator: Operator) -> bool:
            return not activities[operator].rows_out

        above = {sink}
        for operator in reversed(self._flow.operators):
            above.update(feeders[operator] if operator in above else ())
        return [
            DeadEnd(operator, activities[operator].rows_in)
            for operator in self._flow.operators
            if operator in above and isinstance(operator, _CAN_RUN_DRY) and is_dry(operator)
            if not any(map(is_dry, feeders[operator]))
        ]

    def _is_from(self, operator: Operator, ids: pa.ChunkedArray) -> pa.ChunkedArray:
        made = self._recording.out_of(operator)
        return pc.is_in(ids, value_set=ids_of(made.filter(pc.is_in(made, value_set=ids)).chunks))

    def _contribution(self, scan: ops.TableScan, ids: pa.Array, counts: pa.Array) -> Contribution:
        # The rows that count more than once come first, for they are what doubles a sum.
        first = order_of(pc.negate(counts))[:_MOST_SOURCES]
        pairs = sorted(zip(ids.take(first).to_pylist(), counts.take(first).to_pylist(), strict=True))
        places = [(self._sources.place_of(self._recording.row(id)), count) for id, count in pairs]
        return Contribution(
            scan, len(ids), [(self._sources.whole_row(place), count) for place, count in places]
        )

    def _making(self, operator: Operator, ids: pa.Array, links: Links) -> list[Step]:
        """Tell what an operator did, where it made new rows and only one of them is behind the result's."""
        if isinstance(operator, ops.Script):
            return [Step(operator, events.Scripted())]
        parents = pc.drop_null(links.parents)
        if not len(parents) or not isinstance(operator, ops.Join | ops.GroupBy | ops.UDTF):
            return []
        made, parent = self._recording.row(ids[0].as_py()), self._recording.row(parents[0].as_py())
        if isinstance(operator, ops.GroupBy):
            # Rows are counted where they come in, perhaps in several tasks, and not as partial results.
            keys = [group_key(operator, self._recording.row(id)) for id in ids[:_MOST_SOURCES].to_pylist()]
            is_told = not merges_partials(operator) and all(key == keys[0] for key in keys)
            return [Step(operator, events.Merged(keys[0], len(parents)))] if is_told else []
        if len(ids) > 1:
            return []
        count = len(self._recording.links(operator).starting_at(pa.array([parent.id], INDEX)).children)
        return [Step(operator, self._forward.event(operator, parent, made, count))]


def _totals(tables: list[pa.Table]) -> tuple[pa.Array, pa.Array]:
    totals = pa.concat_tables(tables).group_by("id").aggregate([("uses", "sum")]).sort_by("id")
    return ids_of(totals["id"].chunks), ids_of(totals["uses_sum"].chunks)
