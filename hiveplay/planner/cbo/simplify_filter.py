"""What a filter's tests say of each other: `a > 1 AND a > 5` is `a > 5`, and `a < 1` beside it false."""

from __future__ import annotations

from collections.abc import Sequence, Set
from typing import NamedTuple

from hiveplay.datatypes.types import BOOLEAN, CharType, Value
from hiveplay.plan.expressions import Call, Cast, Constant, Expression
from hiveplay.planner.calls import FALSE, TRUE, is_call
from hiveplay.planner.cbo.conditions import (
    MIRRORED,
    NEGATED,
    STRICT_COMPARISONS,
    is_key_check,
    is_null,
    is_reference,
)


class Bound(NamedTuple):
    """A comparison with a constant, as the range of values that pass it."""

    reference: Expression
    #: Each end is a value, and 0 if it belongs to the range or else the step into the range.
    low: tuple[Value, int] | None
    high: tuple[Value, int] | None

    @staticmethod
    def of(test: Expression) -> Bound | None:
        match test:
            case Call(name, (reference, Constant() as constant)) if name in MIRRORED:
                pass
            case Call(name, (Constant() as constant, reference)) if name in MIRRORED:
                name = MIRRORED[name]
            case _:
                return None
        value, is_alike = constant.value, constant.type.name == reference.type.name
        if name == "<>" or value is None or value != value or not is_alike or not is_reference(reference):
            return None
        value = value.rstrip(" ") if isinstance(constant.type, CharType) else value
        low = (value, int(name == ">")) if name in ("=", ">", ">=") else None
        return Bound(reference, low, (value, -int(name == "<")) if name in ("=", "<", "<=") else None)

    def implies(self, other: Bound) -> bool:
        return (
            self.reference == other.reference
            and (not other.low or bool(self.low and self.low >= other.low))
            and (not other.high or bool(self.high and self.high <= other.high))
        )

    def excludes(self, other: Bound) -> bool:
        ends = (self.low, other.high), (other.low, self.high)
        return self.reference == other.reference and any(low and high and low > high for low, high in ends)


def simplified_filter(tests: Sequence[Expression]) -> list[Expression]:
    """Return tests that pass the same rows, in Calcite's order, which has IS NOT NULL and then NOT last."""
    tests = [_without_true(test) for test in tests]
    compared = {side for test in tests if test.is_deterministic for side in _compared(test)}
    kept = _tightest(tests)
    if kept is None or _contradicts(tests, compared):
        return [FALSE.with_origin(next((test.origin for test in tests if not is_key_check(test)), None))]
    kept = [test for test in kept if not (is_call(test, "isnotnull") and test.operands[0] in compared)]
    return sorted(kept, key=lambda test: is_call(test, "isnotnull") + 2 * is_call(test, "not"))


def _without_true(test: Expression) -> Expression:
    if is_call(test, "=") and TRUE in test.operands and all(side.type == BOOLEAN for side in test.operands):
        return test.operands[test.operands[0] == TRUE].with_origin(test.origin)
    return test


def _compared(test: Expression) -> list[Expression]:
    """Return what cannot be NULL where the test holds."""
    if is_call(test, *STRICT_COMPARISONS):
        return [*test.operands, *[side.operand for side in test.operands if isinstance(side, Cast)]]
    return [test.operands[is_call(test, "between")]] if is_call(test, "in", "between") else []


def _tightest(tests: Sequence[Expression]) -> list[Expression] | None:
    """Leave out what other tests imply. Return None if no row can pass."""
    bounds: dict[Expression, dict[int, Bound]] = {}
    implied: set[int] = set()
    for position, test in enumerate(tests):
        if not (bound := Bound.of(test)):
            continue
        earlier = bounds.setdefault(bound.reference, {})
        if any(bound.excludes(each) for each in earlier.values()):
            return None
        if any(each.implies(bound) for each in earlier.values()):
            implied.add(position)
            continue
        for weaker in [place for place, each in earlier.items() if bound.implies(each)]:
            implied.add(weaker)
            del earlier[weaker]
        earlier[position] = bound
    values = {b.reference: b.low for each in bounds.values() for b in each.values() if b.low == b.high}
    for position, test in enumerate(tests if len(values) > 1 else ()):
        if is_call(test, "=") and all(side in values for side in test.operands):
            left, right = test.operands
            if left.type == right.type and values[left] != values[right]:
                return None
            implied.update([position] if left.type == right.type else [])
    return [test for position, test in enumerate(tests) if position not in implied]


def _contradicts(tests: Sequence[Expression], compared: Set[Expression]) -> bool:
    certain = {test for test in tests if test.is_deterministic}
    calls = {(test.name, test.operands) for test in certain if isinstance(test, Call)}
    for name, operands in calls:
        if name in NEGATED:
            opposite = NEGATED[name]
            if (opposite, operands) in calls or (MIRRORED[opposite], operands[::-1]) in calls:
                return True
            if any(map(is_null, operands)):
                return True
        if (name == "isnull" and operands[0] in compared) or (name == "not" and operands[0] in certain):
            return True
    return False
