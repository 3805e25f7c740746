"""Notices, during an ordinary run, what really happened and is likely a mistake.

This observes every query, so each check costs a pass over an array of row numbers at most.
"""

from __future__ import annotations

import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import islice, permutations

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.types import HiveType
from hiveplay.executor.evaluation import evaluate
from hiveplay.executor.observer import Observer
from hiveplay.plan.expressions import Call, Constant, Expression
from hiveplay.plan.flow import Flow
from hiveplay.plan.operators import UDTF, Filter, Join
from hiveplay.plan.stages import Plan
from hiveplay.tracing.failed_conversions import failed_conversions
from hiveplay.tracing.warnings import slips, suppression
from hiveplay.tracing.warnings.cluster_values import ClusterValues
from hiveplay.tracing.warnings.conversions import Conversions
from hiveplay.tracing.warnings.findings import (
    ClusterBug,
    Finding,
    JoinNarrowed,
    NotInMetNull,
    NullConstant,
    PaddingRemoved,
    RowsMultiplied,
    ViewDroppedRows,
)
from hiveplay.vectors.batch import Batch
from hiveplay.vectors.columns import to_values
from hiveplay.vectors.indexes import is_true
from hiveplay.vectors.keys import comparable


class WarningDetector(Observer):
    def __init__(self, plan: Plan) -> None:
        self._lock = threading.Lock()
        #: `rows`: what the join on this thread is about to hand to its Filter.
        self._thread = threading.local()
        self._plan = plan
        self._conversions = Conversions(plan)
        self._cluster = ClusterValues(plan)
        self._barren: Counter[UDTF] = Counter()
        #: By a join's Filter and input: the padded rows that the Filter got, and that it kept.
        self._padded: Counter[tuple[Filter, int]] = Counter()
        self._spared: Counter[tuple[Filter, int]] = Counter()
        self._not_ins: dict[Filter, list[tuple[Expression, Expression]]] = {}
        self._found: dict[object, Finding] = {}
        #: The joins whose repeated keys need no further check.
        self._settled: set[Join] = set()

    def generated(self, operator: UDTF, batch: Batch, parents: pa.Array) -> None:
        fertile = len(parents) and 1 + pc.not_equal(parents[1:], parents[:-1]).true_count
        if fertile < batch.length and not operator.outer:
            with self._lock:
                self._barren[operator] += batch.length - fertile

    def filtered(self, operator: Filter, batch: Batch, kept: pa.Array) -> None:
        for tag, rows in enumerate(self._thread.rows if isinstance(operator.parent, Join) else ()):
            if rows.null_count:
                spared = pc.and_(kept, rows.is_null()).true_count
                with self._lock:
                    self._padded[operator, tag] += rows.null_count
                    self._spared[operator, tag] += spared
        if operator not in self._not_ins:
            self._not_ins[operator] = list(suppression.null_traps(operator))
        for test, has_null in self._not_ins[operator]:
            if test not in self._found and is_true(evaluate(has_null, batch)).true_count:
                self._found[test] = NotInMetNull(test)

    def joined(
        self, operator: Join, inputs: Sequence[Batch], rows: Sequence[pa.Array], *, may_multiply: bool
    ) -> None:
        self._thread.rows = rows
        if not may_multiply or operator in self._settled or (witness := _witness(rows)) is None:
            return
        self._settled.add(operator)
        if not suppression.means_to_pair_all(operator) and (found := _repeated(operator, inputs, *witness)):
            self._found[operator] = found

    def converted(
        self, where: Expression, operand: Expression, target: HiveType, before: pa.Array, after: pa.Array
    ) -> None:
        self._conversions.check(where, operand, target, before, after)

    def probe(self, call: Call) -> Callable[[Batch], None] | None:
        if slip := slips.in_call(call):
            self._found[slip] = slip
        return self._cluster.probe(call)

    def findings(self) -> Iterator[Finding]:
        for operator, count in self._barren.items():
            if suppression.outer_would_keep_rows(operator):
                yield ViewDroppedRows(operator, count)
        for (where, tag), count in self._padded.items():
            if not self._spared[where, tag] and (blamed := suppression.rejects_padding(where, tag)):
                yield PaddingRemoved(blamed[0], where, blamed[1], count)
        for join in Flow(self._plan).operators if self._plan.is_cost_based else ():
            for condition in join.conditions if isinstance(join, Join) else ():
                if test := suppression.narrowed_unawares(condition):
                    yield JoinNarrowed(condition, test)
        for scan in self._plan.scans:
            yield from slips.in_scan(scan)
        for written in self._plan.conditions:
            yield from slips.in_condition(written)
            for value, source, target in islice(failed_conversions(written, {}), 1):
                yield NullConstant(Constant(value, source), target)
        yield from self._found.values()
        yield from self._conversions.findings()
        yield from map(ClusterBug, self._cluster.bugs)


def _witness(rows: Sequence[pa.Array]) -> tuple[int, int] | None:
    """Find an input and a row of it whose key repeats both there and in another input."""
    if len(rows[0]) < 4:
        return None
    # A join runs through one input's rows for a key while it holds a row of another.
    stays = [is_true(pc.equal(indexes[1:], indexes[:-1])) for indexes in rows]
    for held, running in permutations(range(len(rows)), 2):
        moves = pc.and_not(stays[held], stays[running])
        if moves.true_count > 1:
            # Two such runs that end at the same row have gone through the same key.
            is_last = pa.concat_arrays([pc.and_not(moves[:-1], moves[1:]), moves[-1:]])
            for commonest in pc.mode(rows[running][1:].filter(is_last)):
                if commonest["count"].as_py() > 1:
                    return running, commonest["mode"].as_py()
    return None


def _repeated(join: Join, inputs: Sequence[Batch], tag: int, index: int) -> RowsMultiplied | None:
    keys = [[evaluate(key, batch) for key in keys] for keys, batch in zip(join.keys, inputs, strict=True)]
    counts = []
    for columns in keys:
        same = None
        for column, wanted, key in zip(columns, keys[tag], join.keys[tag], strict=True):
            equal = pc.is_in(
                comparable(column, key.type), value_set=comparable(wanted.slice(index, 1), key.type)
            )
            same = equal if same is None else pc.and_(same, equal)
        counts.append(same.true_count if same else 0)
    repeating = [side for side, count in enumerate(counts) if count > 1]
    if len(repeating) < 2:
        return None
    pairs = zip(keys[tag], join.keys[tag], strict=True)
    values = [to_values(column.slice(index, 1), key.type)[0] for column, key in pairs]
    first, second = repeating[:2]
    return RowsMultiplied(join, values, (first, second), (counts[first], counts[second]))
