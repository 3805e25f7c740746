"""Notices conversions that turn values into NULL, or long ids into doubles that cannot tell them apart."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.types import BIGINT, DOUBLE, HiveType, Value
from hiveplay.plan import operators as ops
from hiveplay.plan.expressions import Call, Cast, Constant, Expression
from hiveplay.plan.flow import Flow
from hiveplay.plan.operators import Operator
from hiveplay.plan.origins import Clause
from hiveplay.plan.stages import Plan
from hiveplay.tracing.warnings.findings import ClusterBug, LostDigits, MadeNulls, UnseenNull
from hiveplay.vectors.columns import to_values

#: From here on, a double no longer holds every integer.
_EXACT_DOUBLES = 2.0**53
_EQUALITIES = ("=", "==", "<>", "!=", "<=>", "in", "join key")
#: Whoever puts a conversion inside one of these expects NULLs.
_NULL_HANDLERS = ("isnull", "isnotnull", "nvl", "coalesce")


class _Use(NamedTuple):
    #: The operator whose columns the expression names.
    source: Operator
    #: The call that the expression is an argument of, or "join key".
    inside: str
    is_handled: bool


class Conversions:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._lock = threading.Lock()
        self._nulls: dict[tuple[Expression, Expression], MadeNulls] = {}
        self._unseen: dict[Expression, UnseenNull] = {}
        self._miscounted: ClusterBug | None = None
        self._digits: dict[Expression, LostDigits] = {}

    @cached_property
    def _uses(self) -> dict[Expression, _Use]:
        uses: dict[Expression, _Use] = {}
        for operator in Flow(self._plan).operators:
            for source, root, inside in _expressions(operator):
                pending = [(root, inside, False)]
                while pending:
                    part, inside, is_handled = pending.pop()
                    is_handled = is_handled or _compares_with_null(part)
                    if part not in uses or is_handled or inside == "join key":
                        uses[part] = _Use(source, inside, is_handled)
                    name = part.name if isinstance(part, Call) else inside
                    pending += [
                        (operand, name, is_handled or name in _NULL_HANDLERS) for operand in part.operands
                    ]
        return uses

    @cached_property
    def _tested_casts(self) -> dict[Expression, Operator]:
        """Return each cast that the user tests with IS NOT NULL, and the operator whose columns it names."""
        return {
            part.operands[0]: source
            for operator in Flow(self._plan).operators
            for source, root, _ in _expressions(operator)
            for part in root.walk()
            if isinstance(part, Call)
            and part.name == "isnotnull"
            and isinstance(part.operands[0], Cast)
            and not (part.origin and part.origin.clause is Clause.KEY_CHECK)
        }

    @cached_property
    def _counted_texts(self) -> set[Expression]:
        """Return the texts whose count, of those that are numbers, an average or a variance is divided by."""
        groups = [operator for operator in Flow(self._plan).operators if isinstance(operator, ops.GroupBy)]
        counts = [call for group in groups for call in group.aggregations if call.function.name == "count"]
        return {c.arguments[0] for c in counts if c.bound.takes == (DOUBLE,) and c.arguments[0].type.is_text}

    def check(
        self, where: Expression, operand: Expression, target: HiveType, before: pa.Array, after: pa.Array
    ) -> None:
        if after.null_count > before.null_count:
            self._look_at_nulls(where, operand, target, before, after)
        is_id = target == DOUBLE and (operand.type == BIGINT or operand.type.is_text)
        if is_id and (isinstance(where, Cast) or _is_equality(where)):
            self._look_at_ids(where, operand, before, after)

    def _look_at_nulls(
        self, where: Expression, operand: Expression, target: HiveType, before: pa.Array, after: pa.Array
    ) -> None:
        is_new = self._plan.is_cost_based and where not in self._unseen
        if is_new and (source := self._tested_casts.get(where)):
            example = _first(_lost(before, after), operand.type)
            self._unseen.setdefault(where, UnseenNull(source, where, example, operand.type))
        if where in self._counted_texts:
            self._miscounted = ClusterBug(
                "for avg, variance and stddev, Hive takes text that is no number for 0."
            )
            return
        if not (use := self._uses.get(where)) or use.is_handled:
            return
        lost = _lost(before, after)
        # Blank text is how files say that there is no value.
        lost = lost.filter(pc.match_substring_regex(lost, r"\S")) if operand.type.is_text else lost
        if len(lost):
            with self._lock:
                first = MadeNulls(use.source, operand, target, 0, _first(lost, operand.type))
                known = self._nulls.get((where, operand), first)
                self._nulls[where, operand] = known._replace(values=known.values + len(lost))

    def _look_at_ids(self, where: Expression, operand: Expression, before: pa.Array, after: pa.Array) -> None:
        if operand in self._digits or not (use := self._uses.get(where)):
            return
        if not (is_long := pc.greater_equal(pc.abs(after), _EXACT_DOUBLES)).true_count:
            return
        long = before.filter(is_long)
        long = long.filter(pc.match_substring_regex(long, r"^\s*-?\d+\s*$")) if operand.type.is_text else long
        if len(long) and (isinstance(where, Call) or use.inside in _EQUALITIES):
            self._digits[operand] = LostDigits(use.source, operand, _first(long, operand.type))

    def findings(self) -> Iterator[MadeNulls | UnseenNull | LostDigits | ClusterBug]:
        yield from filter(None, [self._miscounted])
        yield from self._unseen.values()
        yield from {(found.operand, found.target): found for found in self._nulls.values()}.values()
        # Both sides of a comparison tell of the same mistake.
        yield from list(self._digits.values())[:1]


def _is_equality(expression: Expression) -> bool:
    return isinstance(expression, Call) and expression.name in _EQUALITIES


def _compares_with_null(expression: Expression) -> bool:
    """That has a warning of its own, and Hive converts the other side to DOUBLE for it."""
    operands = expression.operands if _is_equality(expression) else ()
    return len(operands) == 2 and any(isinstance(each, Constant) and each.value is None for each in operands)


def _lost(before: pa.Array, after: pa.Array) -> pa.Array:
    """Return the values that a conversion made NULL."""
    return before.filter(pc.and_(before.is_valid(), after.is_null()))


def _first(values: pa.Array, type: HiveType) -> Value:
    return to_values(values.slice(0, 1), type)[0]


def _expressions(operator: Operator) -> list[tuple[Operator, Expression, str]]:
    """Return what an operator computes: the operator whose columns it names, the expression, and its role."""
    own: list[Expression] = []
    match operator:
        case ops.Filter():
            own = [operator.predicate]
        case ops.Select():
            own = operator.expressions
        case ops.GroupBy():
            own = [
                *operator.keys,
                *[argument for call in operator.aggregations for argument in call.arguments],
            ]
        case ops.PTF():
            own = [argument for call in (*operator.offsets, *operator.calls) for argument in call.arguments]
            made = {call.name for call in operator.offsets}
            own = [argument for argument in own if made.isdisjoint(argument.column_names)]
        case ops.ReduceSink():
            role = "join key" if isinstance(operator.children[0], ops.Join) else ""
            return [(operator.parent, e, role if e in operator.keys else "") for e in operator.outputs]
        case ops.Join():
            sides = list(zip(operator.parents, operator.keys, operator.filters, strict=True))
            return [
                *[(parent, key, "join key") for parent, keys, _ in sides for key in keys],
                *[(parent, test, "") for parent, _, tests in sides for _, test in tests],
                *[(operator, test, "") for test in operator.residual],
            ]
    return [(operator.parent, expression, "") for expression in own]
