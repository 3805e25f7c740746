"""Works out from a recording why a row failed a test, found no match, or holds a NULL."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.ordering import holds_null
from hiveplay.executor.evaluation import evaluate as evaluate_column
from hiveplay.plan import operators as ops
from hiveplay.plan.evaluation import evaluate
from hiveplay.plan.expressions import Column, Expression, conjuncts
from hiveplay.plan.flow import view_join
from hiveplay.plan.marks import subquery_marks
from hiveplay.plan.operators import Join, JoinType, Operator
from hiveplay.tracing.events import Cell, Computed, Dropped, Generated, Unmatched
from hiveplay.tracing.recording import Recording, Row, ids_of
from hiveplay.vectors.columns import to_array
from hiveplay.vectors.indexes import is_true
from hiveplay.vectors.keys import comparable

Cause = Unmatched | Generated | Computed


def _on_cells(expression: Expression, cells: Mapping[str, Cell]) -> Computed:
    inputs = {name: cells[name] for name in expression.column_names}
    # Non-deterministic: a second evaluation could differ, so the caller fills in the outcome.
    value = (
        evaluate(expression, {n: c.value for n, c in inputs.items()}) if expression.is_deterministic else None
    )
    return Computed(expression, inputs, value)


def computed(expression: Expression, row: Row) -> Computed:
    return _on_cells(expression, row.cells(expression.column_names))


def _cell(slot: ops.Slot, value: Expression, row: Row | None) -> Cell:
    if row and isinstance(value, Column):
        # On a page, a row's cell has a type of its own, without the unused fields.
        return replace(row.cells([value.name])[value.name], label=slot.label)
    return Cell(slot.label, slot.type, computed(value, row).value if row else None)


def _first_failure(tests: Sequence[Expression], cells: Mapping[str, Cell]) -> Computed | None:
    for test in [part for whole in tests for part in conjuncts(whole)]:
        if test.is_deterministic and not (outcome := _on_cells(test, cells)).value:
            return outcome
    return None


def _blame_non_deterministic(tests: Sequence[Expression], cells: Mapping[str, Cell]) -> Computed | None:
    candidates = [part for test in tests for part in conjuncts(test) if not part.is_deterministic]
    return Computed(candidates[0], _on_cells(candidates[0], cells).inputs, False) if candidates else None


class WhyNot:
    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._key_columns = cache(self._compute_key_columns)

    def parent(self, row: Row) -> Row | None:
        """Return the row that this one was made of: for a group its first, for a join that of input 0."""
        parents = row.parents
        if isinstance(row.operator, ops.GroupBy):
            parents = self.members(row)[:1].to_pylist()
        return self._recording.row(parents[0]) if parents and parents[0] is not None else None

    def members(self, group: Row) -> pa.ChunkedArray:
        return self._recording.links(group.operator).ending_at(pa.array([group.id])).parents

    def dropped(self, operator: ops.Filter, row: Row) -> Dropped | None:
        cells, tests = row.cells(operator.predicate.column_names), [operator.predicate]
        if not (test := _first_failure(tests, cells) or _blame_non_deterministic(tests, cells)):
            return None
        if marked := subquery_marks(test.expression):
            return Dropped(test, marks={mark: _on_cells(part, cells).value for mark, part in marked.items()})
        for name, cell in test.inputs.items():
            if cell.value is None and (cause := self.null_cause(row, name)):
                return Dropped(test, (cell, cause))
        return Dropped(test)

    def generated(self, operator: ops.UDTF, row: Row, count: int) -> Generated:
        count = 0 if self._recording.gave_nothing(operator, row.id) else count
        return Generated(operator, list(row.cells().values()), count, view_join(operator) is not None)

    def sent_key(self, sent: Row, keys: Sequence[Expression]) -> list[Computed]:
        """Return keys of a row that a Reduce Output made, as expressions on the row that it got."""
        sink, got = sent.operator, self.parent(sent)
        assert isinstance(sink, ops.ReduceSink) and got
        names = dict(zip(sink.outputs, sink.names, strict=True))
        return [
            Computed(key, got.cells(key.column_names), sent.cells([names[key]])[names[key]].value)
            if key in names
            else computed(key, got)
            for key in keys
            if key in names or key.is_deterministic
        ]

    def join_key(self, join: Join, tag: int, row: Row) -> list[Computed]:
        if isinstance(row.operator, ops.ReduceSink):
            return self.sent_key(row, row.operator.keys[: len(join.keys[tag])])
        return [computed(key, row) for key in join.keys[tag]]

    def padding(self, joined: Row, missing: int | None = None) -> Unmatched | None:
        """Say why a joined row has no row of input `missing`, or of the first input that it lacks."""
        join, parents = joined.operator, joined.parents
        assert isinstance(join, Join)
        absent = [tag for tag, id in enumerate(parents) if id is None and missing in (None, tag)]
        if not absent:
            return None
        condition = _padding_condition(join, absent[0], parents)
        present = [
            tag for tag in (condition.left, condition.right, *range(len(parents))) if parents[tag] is not None
        ]
        row = self._recording.row(parents[present[0]] or 0)
        found = self._mismatch(join, condition, present[0], row, absent[0], is_padded=True)
        return found or Unmatched(join, condition, absent[0], self.join_key(join, present[0], row), True)

    def unmatched(self, join: Join, tag: int, row: Row) -> Unmatched | None:
        """Say why a join made nothing of a row, unless every input held a match for it."""
        own = [c for c in join.conditions if tag in (c.left, c.right)]
        others = [c for c in join.conditions if c not in own and c.type is not JoinType.LEFT]
        for condition in [*own, *others]:
            for other in (condition.left, condition.right):
                is_optional = condition.type is JoinType.LEFT and other == condition.right
                if other == tag or is_optional:
                    continue
                if found := self._mismatch(join, condition, tag, row, other, is_padded=False):
                    return found
        return None

    def _mismatch(
        self, join: Join, condition: ops.JoinCondition, tag: int, row: Row, other: int, *, is_padded: bool
    ) -> Unmatched | None:
        key, index = self.join_key(join, tag, row), join.conditions.index(condition)

        def event(candidates: int = 0, failed: Computed | None = None) -> Unmatched:
            return Unmatched(join, condition, other, key, is_padded, candidates, failed)

        def tests(side: int) -> list[Expression]:
            return [test for number, test in join.filters[side] if number == index]

        if failed := _first_failure(tests(tag), row.cells()):
            return event(0, failed)
        strict = [part.value for part, safe in zip(key, join.null_safe, strict=False) if not safe]
        if None in strict or (holds_null(strict) and not isinstance(join, ops.MapJoin)):
            return event()
        candidates = self._with_key(self._producer(join.parents[other]), tuple(join.keys[other]), key)
        if not len(candidates):
            return event(*self._filtered_earlier(join, other, key))
        first = self._recording.row(candidates[0].as_py())
        failed = _first_failure(tests(other), first.cells())
        if not failed and join.residual and condition is join.conditions[-1]:
            cells = self._paired(join, {tag: row, other: first}, key)
            failed = _first_failure(join.residual, cells) or _blame_non_deterministic(join.residual, cells)
        return event(len(candidates), failed) if failed else None

    def _paired(self, join: Join, rows: dict[int, Row], key: Sequence[Computed]) -> dict[str, Cell]:
        """Return the row that a join would make of these rows, and of the first with their key elsewhere."""
        for tag, parent in enumerate(join.parents):
            if tag not in rows and len(
                ids := self._with_key(self._producer(parent), tuple(join.keys[tag]), key)
            ):
                rows[tag] = self._recording.row(ids[0].as_py())
        return {
            slot.name: _cell(slot, value, rows.get(tag))
            for slot, (tag, value) in zip(join.schema, join.outputs, strict=True)
        }

    def _filtered_earlier(self, join: Join, tag: int, key: Sequence[Computed]) -> tuple[int, Computed | None]:
        """Look for the missing rows among those that a Filter in front of the join took away."""
        for operator, keys in _keys_upstream(join, tag):
            if isinstance(operator, ops.Filter) and len(ids := self._with_key(operator.parent, keys, key)):
                dropped = self.dropped(operator, self._recording.row(ids[0].as_py()))
                return (len(ids), dropped.test) if dropped else (0, None)
        return 0, None

    @staticmethod
    def _producer(operator: Operator) -> Operator:
        return operator.parent if isinstance(operator, ops.HashTableSink) else operator

    def _compute_key_columns(self, operator: Operator, keys: tuple[Expression, ...]) -> list[list[pa.Array]]:
        return [
            [comparable(evaluate_column(key, made.batch), key.type) for key in keys]
            for made in self._recording.made_by[operator]
        ]

    def _with_key(
        self, operator: Operator, keys: tuple[Expression, ...], key: Sequence[Computed]
    ) -> pa.Array:
        """Return the rows out of an operator on which `keys` have the values of `key`."""
        wanted = [
            comparable(to_array([part.value], e.type), e.type) for e, part in zip(keys, key, strict=True)
        ]
        found = []
        for made, columns in zip(
            self._recording.made_by[operator], self._key_columns(operator, keys), strict=True
        ):
            ids = made.batch.lineage
            for column, value in zip(columns, wanted, strict=True):
                is_equal = column.is_null() if value.null_count else is_true(pc.equal(column, value[0]))
                ids = pc.if_else(is_equal, ids, None)
            found.append(pc.drop_null(ids))
        return ids_of(found)

    def null_cause(self, row: Row, name: str) -> Cause | None:
        """Follow a NULL up to what made it, unless it was in a table already."""
        operator = row.operator
        if isinstance(operator, Join):
            tag, value = operator.outputs[operator.names.index(name)]
            id = row.parents[tag]
            return self.padding(row, tag) if id is None else self._null_in(value, self._recording.row(id))
        if not (parent := self.parent(row)):
            return None
        if isinstance(operator, ops.UDTF):
            return (
                self.generated(operator, parent, 0)
                if self._recording.gave_nothing(operator, parent.id)
                else None
            )
        if isinstance(operator, ops.LateralViewJoin):
            return self._null_in_view(operator, operator.names.index(name), parent)
        definition = _definition(operator, name, parent.operator)
        return self._null_in(definition, parent) if definition else None

    def _null_in_view(self, join: ops.LateralViewJoin, place: int, generated: Row) -> Cause | None:
        left, right = join.parents
        if place >= len(left.schema):
            return self.null_cause(generated, right.names[place - len(left.schema)])
        row: Row | None = generated
        while row and not isinstance(row.operator, ops.LateralViewForward):
            row = self.parent(row)
        return self._null_in(left.expressions[place], row) if row and isinstance(left, ops.Select) else None

    def _null_in(self, expression: Expression, row: Row) -> Cause | None:
        outcome = computed(expression, row)
        nulls = [name for name, cell in outcome.inputs.items() if cell.value is None]
        if not nulls:
            return outcome if outcome.inputs else None
        return next(filter(None, [self.null_cause(row, name) for name in nulls[:3]]), None)


def _definition(operator: Operator, name: str, above: Operator) -> Expression | None:
    """Return what a column is in terms of the row that it was made of, unless it is made of several."""
    place = operator.names.index(name)
    match operator:
        case ops.Select(expressions=expressions) | ops.ReduceSink(outputs=expressions):
            return expressions[place]
        case ops.Union() | ops.IntermediateScan():
            return above.schema[place].column
        case ops.GroupBy():
            is_key = (
                place < len(operator.keys) and not operator.grouping_sets and not operator.prunes_grouping_id
            )
            return operator.keys[place] if is_key else None
    return Column(name, operator.schema[place].type) if name in above.names else None


def _keys_upstream(join: Join, tag: int) -> Iterator[tuple[Operator, tuple[Expression, ...]]]:
    """Yield the operators in front of a join's input, each with the join's keys on the rows that it gets."""
    operator, keys = join.parents[tag], tuple(join.keys[tag])
    while isinstance(operator, ops.Filter | ops.Select | ops.ReduceSink | ops.HashTableSink | ops.GroupBy):
        names = {name for key in keys for name in key.column_names}
        known = {name: _definition(operator, name, operator.parent) for name in names}
        definitions = {name: value for name, value in known.items() if value and value.is_deterministic}
        if len(definitions) < len(names):
            return
        keys = tuple([key.substitute(definitions) for key in keys])
        yield operator, keys
        operator = operator.parent


def _padding_condition(join: Join, missing: int, parents: Sequence[int | None]) -> ops.JoinCondition:
    """Return the condition that left input `missing` without a row."""
    for condition in reversed(join.conditions):
        keeps_right = (
            condition.type in (JoinType.RIGHT, JoinType.FULL) and parents[condition.right] is not None
        )
        if condition.right == missing or (
            keeps_right and all(id is None for id in parents[: condition.right])
        ):
            return condition
    return join.conditions[0]
