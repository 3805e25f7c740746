"""A chain of joins: where each part of a condition goes, and which joins share a shuffle."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from hiveplay.plan.attributes import Attribute
from hiveplay.plan.expressions import Expression
from hiveplay.plan.operators import JoinCondition, JoinType, Narrowing
from hiveplay.plan.origins import Clause, Origin
from hiveplay.planner.calls import TRUE, is_call
from hiveplay.planner.generator.context import GeneratorContext
from hiveplay.planner.generator.joins import JoinInput, generate_join
from hiveplay.planner.generator.streams import Stream, filtered

#: Hive keeps an outer join's filter results in 16 bits.
_MOST_OUTER_INPUTS = 16


class Key(NamedTuple):
    expression: Expression
    #: Stands for its SQL, if it has any. Joins share a shuffle only if their keys are written alike.
    text: Hashable = None


@dataclass(eq=False, repr=False)
class Step:
    """Joins the input at `right` to all those before it."""

    type: JoinType
    right: int
    origin: Origin
    narrowing: Narrowing | None = None
    left_keys: list[Key] = field(default_factory=list)
    right_keys: list[Key] = field(default_factory=list)
    null_safe: list[bool] = field(default_factory=list)
    #: Tests of one side that drop its rows before the join, and those that only keep them from matching.
    drops: tuple[list[Expression], list[Expression]] = field(default_factory=lambda: ([], []))
    filters: tuple[list[Expression], list[Expression]] = field(default_factory=lambda: ([], []))
    residual: list[Expression] = field(default_factory=list)
    #: As `JoinInput.used`.
    used: list[Attribute] = field(default_factory=list)


class JoinChain:
    def __init__(self, context: GeneratorContext, first: Stream) -> None:
        self.context = context
        self.inputs: list[Stream] = []
        self.steps: list[Step] = []
        self._owners: dict[str, int] = {}
        self._add_input(first)

    def join(
        self,
        type: JoinType,
        rows: Stream,
        origin: Origin,
        conditions: Sequence[Expression],
        narrowing: Narrowing | None = None,
    ) -> None:
        self.steps.append(Step(type, len(self.inputs), origin, narrowing))
        self._add_input(rows)
        for condition in conditions:
            self._note_uses(condition)
            if is_call(condition, "=", "<=>"):
                self._add_equality(condition)
            elif condition != TRUE or self._keeps_true(condition):
                self._place(self.steps[-1], condition)

    def _keeps_true(self, condition: Expression) -> bool:
        """The optimiser writes ON TRUE for a join without a condition, which a kept right side tests."""
        if self.context.statement.is_optimised:
            return self.steps[-1].type in (JoinType.RIGHT, JoinType.FULL)
        return bool(condition.origin)

    def take_keys_from(self, where: Sequence[Expression]) -> None:
        """Equalities between columns in WHERE become keys, and stay in WHERE too."""
        for test in where if self.steps[-1].type in (JoinType.INNER, JoinType.SEMI) else ():
            is_equality = is_call(test, "=", "<=>") and test.is_deterministic and not test.is_opaque
            if is_equality and all(side.column_names for side in test.operands):
                self._add_equality(test)

    def _add_input(self, rows: Stream) -> None:
        self._owners.update((attribute.name, len(self.inputs)) for attribute in rows.attributes)
        self.inputs.append(rows)

    def inputs_of(self, *expressions: Expression) -> set[int]:
        return {self._owners[name] for expression in expressions for name in expression.column_names}

    def _keys_of(self, equality: Expression) -> list[Key]:
        statement, origin = self.context.statement, equality.origin
        texts: Sequence[Hashable] = equality.operands
        if not statement.is_optimised:
            span = origin.span if origin and origin.clause in (Clause.ON, Clause.WHERE) else None
            texts = (statement.spellings.get(span) if span else None) or (None, None)
        return list(map(Key, equality.operands, texts))

    def _add_equality(self, condition: Expression) -> None:
        """Add it to the last join or an earlier one: as keys if it can be, or else as a test."""
        (left, right), null_safe = self._keys_of(condition), is_call(condition, "<=>")
        step, kind = self.steps[-1], self.steps[-1].type
        sides = self.inputs_of(left.expression), self.inputs_of(right.expression)
        if kind is JoinType.SEMI and not any(sides):  # Hive makes keys even of `ON 1 = 1` here.
            step.left_keys.append(left)
            step.right_keys.append(right)
            step.null_safe.append(null_safe)
        while all(sides):
            if sides.count({step.right}) == 1 and sum(step.right in side for side in sides) == 1:
                near, far = (left, right) if step.right in sides[0] else (right, left)
                step.left_keys.append(far)
                step.right_keys.append(near)
                step.null_safe.append(null_safe)
                return
            if kind in (JoinType.LEFT, JoinType.FULL) or not self._suits_step_before(step, sides):
                break
            step = self.steps[step.right - 2]
        self._place(step, condition)

    def _suits_step_before(self, step: Step, sides: tuple[set[int], set[int]]) -> bool:
        """An equality between earlier inputs can be a key of the inner join that brought them together."""
        if step.right < 2 or step.right in sides[0] | sides[1] or self.steps[step.right - 2].type.is_outer:
            return False
        touching = [side for side in sides if step.right - 1 in side]
        return not touching or touching == [{step.right - 1}]

    def _place(self, step: Step, condition: Expression) -> None:
        inputs = self.inputs_of(condition)
        if is_call(condition, "or") or (step.right in inputs and len(inputs) > 1):
            step.residual.append(condition)
            return
        side = 0 if inputs - {step.right} else 1
        is_preserved = step.type in (JoinType.FULL, (JoinType.LEFT, JoinType.RIGHT)[side])
        (step.filters if is_preserved else step.drops)[side].append(condition)

    def _note_uses(self, condition: Expression) -> None:
        step = self.steps[-1]
        if step.type is JoinType.SEMI:
            parts = condition.walk()
            step.used += [p for p in parts if isinstance(p, Attribute) and self._owners[p.name] == step.right]

    def generate(self) -> Stream:
        rows, pending = self.inputs[0], list(self.steps)
        while pending:
            shuffle = _SharedShuffle(self, pending.pop(0))
            passed: JoinType | None = None
            for step in list(pending):
                # A join may overtake only joins of its own kind, and only where their order does not matter.
                if passed not in (None, step.type) or passed in (JoinType.RIGHT, JoinType.FULL):
                    break
                if any(each.residual and each.type is not JoinType.INNER for each in (step, *shuffle.steps)):
                    break
                if shuffle.take(step):
                    pending.remove(step)
                elif self.context.statement.keeps_join_order:
                    break
                else:
                    passed = passed or step.type
                    shuffle.passed.add(step.right)
            rows = shuffle.generate(rows)
        return rows


class _SharedShuffle:
    """Joins on the same keys, which become one Join. Its input 0 is everything that was joined before."""

    def __init__(self, chain: JoinChain, first: Step) -> None:
        self.chain = chain
        self.steps = [first]
        #: The inputs of joins that come before some of `steps` in the query, but after them in the plan.
        self.passed: set[int] = set()
        self.keys = [first.left_keys, first.right_keys]
        self.null_safe = first.null_safe
        self.conditions = [JoinCondition(first.type, 0, 1, first.origin, first.narrowing)]
        self.drops = [list(first.drops[0]), first.drops[1]]
        self.filters = [[(0, condition) for condition in side] for side in first.filters]
        self.residual = list(first.residual)

    def _positions(self, *expressions: Expression) -> set[int]:
        own = {step.right: position for position, step in enumerate(self.steps, 1)}
        return {own.get(index, 0) for index in self.chain.inputs_of(*expressions)}

    def _matching(self, step: Step) -> tuple[int, list[int]] | None:
        """Return the input that has the step's left keys, and where each of its keys is among those."""
        texts = [key.text for key in step.left_keys]
        for position, keys in enumerate(self.keys):
            own = [key.text for key in keys]
            if Counter(own) == Counter(texts) and None not in own:
                unused = list(enumerate(texts))
                return position, [unused.pop([t for _, t in unused].index(text))[0] for text in own]
        return None

    def take(self, step: Step) -> bool:
        """Make `step` part of this Join, if it has the same keys and the rows stay the same."""
        types = {step.type, *[each.type for each in self.steps]}
        is_inner, has_outer = types == {JoinType.INNER}, any(each.is_outer for each in types)
        tests = [*step.drops[0], *step.filters[0], *step.residual]
        if not (matching := self._matching(step)) or self.chain.inputs_of(*tests) & self.passed:
            return False
        position, order = matching
        null_safe = [step.null_safe[index] for index in order]
        if has_outer and (
            len(self.chain.inputs_of(*[key.expression for key in step.left_keys])) != 1
            or len(self.keys) >= _MOST_OUTER_INPUTS
            or null_safe != self.null_safe
        ):
            return False
        early = [test for test in step.drops[0] if self._may_drop_early(test)]
        late = [test for test in step.drops[0] if test not in early]
        if (self.residual and not is_inner) or self._positions(*step.filters[0]) - {position}:
            return False

        index = len(self.conditions)
        for test in early:
            self.drops[self._positions(test).pop()].append(test)
        self.filters[position] += [(index, test) for test in step.filters[0]]
        self.residual += [*late, *step.residual]
        self.null_safe = [a and b for a, b in zip(self.null_safe, null_safe, strict=True)]
        self.conditions.append(
            JoinCondition(step.type, position, len(self.keys), step.origin, step.narrowing)
        )
        self.keys.append([step.right_keys[key] for key in order])
        self.drops.append(step.drops[1])
        self.filters.append([(index, test) for test in step.filters[1]])
        self.steps.append(step)
        return True

    def _may_drop_early(self, test: Expression) -> bool:
        """Whether the test is of one input, which no outer join here pads."""
        if len(self.chain.inputs_of(test)) != 1:
            return False
        (position,) = self._positions(test)
        if position == 0 and self.steps[0].right > 1:
            return False
        return not any(
            (c.type in (JoinType.LEFT, JoinType.FULL) and position == c.right)
            or (c.type in (JoinType.RIGHT, JoinType.FULL) and position < c.right)
            for c in self.conditions
        )

    def generate(self, left: Stream) -> Stream:
        graph = self.chain.context.graph
        streams = [left, *[self.chain.inputs[step.right] for step in self.steps]]
        uses: Sequence[list[Attribute]] = [[], *[step.used for step in self.steps]]
        inputs = []
        for position, rows in enumerate(streams):
            for test in self.drops[position]:
                rows = filtered(graph, rows, test)
            keys = [key.expression for key in self.keys[position]]
            inputs.append(JoinInput(rows, keys, self.filters[position], uses[position]))
        return generate_join(self.chain.context, inputs, self.conditions, self.null_safe, self.residual)
