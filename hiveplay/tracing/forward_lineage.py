"""Follows source rows forwards through a recording."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.plan import operators as ops
from hiveplay.plan.evaluation import evaluate
from hiveplay.plan.expressions import conjuncts
from hiveplay.plan.operators import Operator
from hiveplay.tracing import events
from hiveplay.tracing.events import Arrival, Cell, Computed, Event, ForwardTrace, Output, SourceRow, Step
from hiveplay.tracing.profiler import SINKS
from hiveplay.tracing.recording import Links, Recording, Row, ids_of
from hiveplay.tracing.sources import Place, Sources
from hiveplay.tracing.why_not import WhyNot, computed
from hiveplay.vectors.indexes import INDEX, number, where

#: How many of the rows that one step makes are followed, and how many such forks one trace may take in all.
_WIDTH, _FORKS = 3, 8


class ForwardLineage:
    def __init__(self, recording: Recording, sources: Sources) -> None:
        self._recording = recording
        self._flow = recording.flow
        self._sources = sources
        self._why_not = WhyNot(recording)
        #: Of the row being traced: its links, its rows that lead to a sink, and the forks that it has left.
        self._links: Mapping[Operator, Links] = {}
        self._arriving = pa.array([], INDEX)
        self._forks = 0
        self._groups: dict[int, Output] = {}

    def traces(self, places: Sequence[Place]) -> list[ForwardTrace]:
        ids = [self._sources.id_at(place) for place in places]
        every = {operator: self._recording.links(operator) for operator in self._flow.operators}
        # One pass over the whole run leaves little for each row to search.
        wanted = self._descendants([id for id in ids if id is not None], every)
        traces = []
        for place, id in zip(places, ids, strict=True):
            source = self._sources.whole_row(place)
            if id is None:
                traces.append(ForwardTrace(source, Step(place.scan, self._unread(place, source)), []))
            else:
                traces.append(self._trace(source, self._recording.row(id), wanted))
        return traces

    def _descendants(self, ids: Sequence[int], links: Mapping[Operator, Links]) -> dict[Operator, Links]:
        found: dict[Operator, Links] = {}
        start = pa.array(ids, INDEX)
        for operator in self._flow.operators:
            above = [
                chunk for feeder in self._flow.feeders[operator] for chunk in found[feeder].children.chunks
            ]
            found[operator] = links[operator].starting_at(ids_of([start, *above]))
        return found

    def _trace(self, source: SourceRow, row: Row, links: Mapping[Operator, Links]) -> ForwardTrace:
        self._links, self._forks = self._descendants([row.id], links), _FORKS
        arrivals = []
        for sink in self._flow.sinks:
            if len(ids := ids_of(self._links[sink].children.chunks)):
                places = where(pc.is_in(ids_of(self._recording.received(sink).chunks), value_set=ids))
                arrivals.append(Arrival(sink, pc.add(places, number(1)).to_pylist()))
        self._arriving = ids_of(
            [chunk for sink in self._flow.sinks for chunk in self._links[sink].children.chunks]
        )
        for operator in reversed(self._flow.operators):
            leading = self._links[operator].ending_at(self._arriving).parents
            self._arriving = pc.unique(ids_of([self._arriving, *leading.chunks]))
        return ForwardTrace(
            source, Step(source.scan, events.Passed(), [self._output(source.scan, row)]), arrivals
        )

    def _unread(self, place: Place, source: SourceRow) -> Event:
        scan = place.scan
        if source.partition in scan.pruned:
            cells = {cell.label: cell for cell in source.cells}
            for test in conjuncts(scan.pruned_by) if scan.pruned_by else []:
                inputs = {name: cells[name] for name in test.column_names if name in cells}
                values = {name: cell.value for name, cell in inputs.items()}
                if len(inputs) == len(test.column_names) and not (outcome := evaluate(test, values)):
                    return events.Pruned(Computed(test, inputs, outcome))
            return events.Pruned(None)
        is_offered = any(file.path == source.file for given in scan.inputs for file in given.files)
        if not is_offered or (scan.row_limit is not None and place.number > scan.row_limit):
            return events.NotSampled()
        return self._cut(scan)

    def _cut(self, operator: Operator) -> events.Cut:
        """Blame the first limit at or below an operator that never got to a row."""
        pending = [operator]
        while pending:
            if isinstance(limit := pending.pop(), ops.Limit):
                return events.Cut(limit.count, limit.offset)
            pending += self._flow.consumers[limit]
        fetch = self._recording.plan.fetch
        return events.Cut(fetch.limit or 0 if fetch else 0)

    def _output(self, operator: Operator, row: Row, came_from: int | None = None) -> Output:
        output = Output(list(row.cells().values()))
        if isinstance(operator, ops.GroupBy) and self._groups.setdefault(row.id, output) is not output:
            return self._groups[row.id]
        if isinstance(operator, ops.Join):
            others = [id for id in row.parents if id not in (None, came_from)]
            output.partners = [self.identify(self._recording.row(id or 0)) for id in others]
            output.padding = self._why_not.padding(row)
        output.next = [self._step(consumer, operator, row) for consumer in self._flow.consumers[operator]]
        return output

    def identify(self, row: Row) -> SourceRow | list[Cell]:
        """Name a row after the one source row that it stands for, or else by its values."""
        above: Row | None = row
        while above and not isinstance(above.operator, ops.TableScan | ops.Join | ops.GroupBy | ops.UDTF):
            row, above = above, self._why_not.parent(above)
        if above and isinstance(above.operator, ops.TableScan) and above.operator.table:
            return self._sources.named(self._sources.place_of(above))
        return list(row.cells().values())

    def _step(self, operator: Operator, feeder: Operator, row: Row) -> Step:
        made = self._links[operator].starting_at(pa.array([row.id], INDEX)).children
        if isinstance(operator, ops.Join) and (lookup := _lookup(operator, operator.parents.index(feeder))):
            return Step(operator, events.Consulted(lookup, len(made)))
        if not len(made):
            return Step(operator, self._ending(operator, feeder, row))
        if operator in self._flow.sinks:
            return Step(operator, events.Delivered(self._position(operator, row)))
        if isinstance(operator, SINKS):
            return Step(operator, events.Passed(), [self._output(operator, row)])
        followed = [self._recording.row(id) for id in self._choose(made)]
        event = self.event(operator, row, followed[0], len(made))
        return Step(
            operator, event, [self._output(operator, r, row.id) for r in followed], len(made) - len(followed)
        )

    def _choose(self, ids: pa.ChunkedArray) -> list[int]:
        """Take the first few rows, but not only dead ends if another one arrives."""
        width = 1 if self._forks <= 0 else _WIDTH + (len(ids) == _WIDTH + 1)
        self._forks -= len(ids) > 1
        chosen: list[int] = ids[:width].to_pylist()
        arriving = ids.filter(pc.is_in(ids, value_set=self._arriving))[:1].to_pylist()
        return chosen if set(arriving) <= set(chosen) else chosen[:-1] + arriving

    def _position(self, operator: Operator, row: Row) -> int:
        """Return as which number a row came to an operator, or 0 if it never did."""
        return int(pc.index(self._recording.received(operator), number(row.id)).as_py()) + 1

    def event(self, operator: Operator, row: Row, made: Row, count: int) -> Event:
        """Say what an operator did, that made `count` rows of `row`, of which `made` is one."""
        match operator:
            case ops.Filter():
                tests = [computed(test, row) for test in conjuncts(operator.predicate)]
                return events.Kept([Computed(test.expression, test.inputs, True) for test in tests])
            case ops.ReduceSink():
                return events.Sent(
                    self._why_not.sent_key(made, operator.partition_by or operator.keys),
                    not operator.partition_by,
                )
            case ops.Join():
                tag = made.parents.index(row.id)
                is_alone = sum(id is not None for id in made.parents) == 1
                padding = self._why_not.padding(made) if is_alone and count == 1 else None
                return padding or events.Matched(
                    operator, tag, self._why_not.join_key(operator, tag, row), count
                )
            case ops.GroupBy():
                return events.Merged(group_key(operator, made), len(self._why_not.members(made)), count)
            case ops.UDTF():
                return self._why_not.generated(operator, row, count)
            case ops.PTF():
                results = list(made.cells(operator.names[: len(operator.calls)]).values())
                return events.Windowed([computed(key, row) for key in operator.partition_by], results)
        return events.Passed()

    def _ending(self, operator: Operator, feeder: Operator, row: Row) -> Event:
        """Say why an operator made nothing of a row."""
        if isinstance(operator, ops.LateralViewJoin) and feeder is operator.parent:
            return events.Passed()
        position = self._position(operator, row)
        reason: Event | None = None
        match operator:
            case ops.Filter():
                reason = self._why_not.dropped(operator, row)
            case ops.Limit() if position:
                reason = events.Cut(operator.count, operator.offset, position)
            case ops.Join():
                reason = self._why_not.unmatched(operator, operator.parents.index(feeder), row)
            case ops.UDTF() if (
                position and not operator.outer and self._recording.gave_nothing(operator, row.id)
            ):
                reason = self._why_not.generated(operator, row, 0)
            case ops.Script():
                reason = events.Scripted()
        return reason or self._cut(operator)


def _lookup(join: ops.Join, tag: int) -> ops.JoinCondition | None:
    """Return the condition for which input `tag` only says whether a match exists."""
    for condition in join.conditions:
        is_subquery = condition.origin is not None and condition.origin.clause.tests_subquery
        if condition.right == tag and (is_subquery or condition.type is ops.JoinType.SEMI):
            return condition
    return None


def group_key(operator: ops.GroupBy, group: Row) -> list[Cell]:
    names = operator.names[: len(operator.schema) - len(operator.aggregations)]
    if operator.grouping_id_position is not None and not operator.prunes_grouping_id:
        del names[operator.grouping_id_position]
    return list(group.cells(names).values())
