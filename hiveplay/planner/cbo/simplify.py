"""Simplifies expressions as far as Calcite's `RexSimplify` does, wherever that keeps their values."""

from __future__ import annotations

from collections.abc import Sequence, Set
from operator import is_, is_not
from typing import NamedTuple

from hiveplay.datatypes.types import BOOLEAN
from hiveplay.plan.expressions import Call, Cast, Column, Constant, Expression, conjuncts
from hiveplay.plan.logical_expressions import Over
from hiveplay.plan.marks import is_subquery_machinery
from hiveplay.planner.calls import FALSE, TRUE, call, conjunction, is_call, retype
from hiveplay.planner.cbo.conditions import (
    NEGATED,
    STRICT,
    STRICT_COMPARISONS,
    all_of,
    any_of,
    is_key_check,
    is_null,
    negations_last,
    tests_of,
    without_repeats,
)
from hiveplay.planner.cbo.explicit_casts import DATE_PARTS
from hiveplay.planner.cbo.simplify_filter import Bound, simplified_filter
from hiveplay.planner.folding import evaluated

_NULL_TESTS = {"isnull": "isnotnull", "isnotnull": "isnull"}


class Simplifier(NamedTuple):
    #: The columns that are never NULL.
    never_null: Set[str] = frozenset()
    #: The bounds that hold for every row.
    bounds: Sequence[Bound] = ()

    def simplify(self, expression: Expression, is_filter: bool = False) -> Expression:
        """In a filter NULL counts as false, which allows more."""
        if not expression.operands:
            return evaluated(expression) if expression.is_constant else expression
        if isinstance(expression, Over):  # Calcite leaves a window's keys as they are.
            arguments = [self.simplify(each) for each in expression.arguments]
            keys = expression.operands[len(arguments) :]
            return (
                expression
                if tuple(arguments) == expression.arguments
                else expression.with_operands([*arguments, *keys])
            )
        is_and = is_call(expression, "and")
        passes_on = is_filter and (is_and or is_call(expression, "when"))
        # The operands of AND tell their clause only if they are taken apart this way.
        given = conjuncts(expression) if is_and else expression.operands
        operands = [each if isinstance(each, Column) else self.simplify(each, passes_on) for each in given]
        result = expression
        if is_and:
            result = self._and(expression, operands, is_filter)
        else:
            if any(map(is_not, operands, given)):
                result = expression.with_operands(operands).with_origin(expression.origin)
            result = self._step(evaluated(result), is_filter)
        if result is expression:
            return result
        return retype(result, expression.type).with_origin(expression.origin or result.origin)

    def _step(self, expression: Expression, is_filter: bool) -> Expression:
        match expression:
            case Cast(operand) if operand.type == expression.type:
                return operand
            case Call("or", operands):
                return expression if (flat := any_of(operands)) == expression else flat
            case Call("not", (operand,)):
                return self._not(operand) or expression
            case Call("when"):
                return self._case(expression, is_filter)
            case Call("isnull", (operand,)) if self._is_never_null(operand):
                return FALSE
            case Call("isnotnull", (Column() as column,)):
                return TRUE if self._is_never_null(column) else expression
            case Call("isnotnull", (operand,)):
                test = self._not_null(operand, may_weaken=is_key_check(expression))
                return expression if test == expression else test
            case Call() if self.bounds and (bound := Bound.of(expression)):
                if any(known.implies(bound) for known in self.bounds):
                    return TRUE
                if any(known.excludes(bound) for known in self.bounds):
                    return FALSE
        return expression

    def _and(self, whole: Expression, operands: Sequence[Expression], is_filter: bool) -> Expression:
        tests = negations_last(without_repeats(test for each in operands for test in tests_of(each)))
        if FALSE in tests:
            return tests[tests.index(FALSE)]
        if is_filter:
            tests = simplified_filter(tests)
        if all(map(is_, tests, whole.operands)) and len(tests) == len(whole.operands):
            return whole
        return evaluated(conjunction([retype(test, BOOLEAN) for test in tests]))

    def _not(self, operand: Expression) -> Expression | None:
        match operand:
            case Call("not", (inner,)):
                return inner
            case Call(name) if name in NEGATED or name in _NULL_TESTS:
                return self.simplify(call(NEGATED.get(name) or _NULL_TESTS[name], *operand.operands))
            case Call("and" | "or" as name):
                negated = [call("not", each) for each in operand.operands]
                return self.simplify(call("or" if name == "and" else "and", *negated))
        return None

    def _is_never_null(self, expression: Expression) -> bool:
        return isinstance(expression, Column) and expression.name in self.never_null

    def _not_null(self, operand: Expression, may_weaken: bool) -> Expression:
        """Calcite takes `f(x) IS NOT NULL` for `x IS NOT NULL` even where f makes NULLs, as a cast may.

        That is harmless only in a test that the optimiser added itself.
        """
        if isinstance(operand, Constant):
            return FALSE if operand.value is None else TRUE
        if self._is_never_null(operand):
            return TRUE
        if may_weaken and is_call(operand, *DATE_PARTS):
            (date,) = operand.operands
            return (
                TRUE
                if isinstance(date, Cast) and date.operand.type.is_text
                else self._not_null(date, may_weaken)
            )
        if (isinstance(operand, Cast) or is_call(operand, *STRICT)) and (
            may_weaken or not _makes_nulls(operand)
        ):
            return all_of([self._not_null(each, may_weaken) for each in operand.operands])
        return call("isnotnull", operand)

    def _case(self, whole: Expression, is_filter: bool) -> Expression:
        branches: list[tuple[Expression, Expression]] = []
        for test, value in zip(
            [*whole.operands[:-1:2], TRUE], [*whole.operands[1::2], whole.operands[-1]], strict=True
        ):
            if test != FALSE and not is_null(test):
                branches.append((test, value))
            if test == TRUE:
                break
        values = [FALSE if is_filter and is_null(value) else value for _, value in branches]
        if len(set(values)) == 1 and values[0].is_deterministic:
            return branches[-1][1]
        if whole.type == BOOLEAN and set(values) <= {TRUE, FALSE}:
            tests = [test for test, _ in branches]
            if is_filter and values == sorted(values, key=lambda value: value != TRUE):
                return any_of(tests[: values.count(TRUE)])
            if is_subquery_machinery(whole) and all(map(self._is_two_valued, tests)):
                return self.simplify(_as_disjunction(tests, values))
        operands = [*[part for branch in branches[:-1] for part in branch], branches[-1][1]]
        return whole if len(operands) == len(whole.operands) else call("when", *operands)

    def _is_two_valued(self, test: Expression) -> bool:
        if is_call(test, *STRICT_COMPARISONS):
            return all(isinstance(side, Constant) or self._is_never_null(side) for side in test.operands)
        return test == TRUE or is_call(test, *_NULL_TESTS)


def _as_disjunction(tests: Sequence[Expression], values: Sequence[Expression]) -> Expression:
    alternatives = []
    failed: list[Expression] = []
    for test, value in zip(tests, values, strict=True):
        if value == TRUE:
            alternatives.append(all_of([test, *failed]))
        else:
            failed.append(call("not", test))
    return any_of(alternatives)


def _makes_nulls(expression: Expression) -> bool:
    """Whether it can be NULL although none of its operands is."""
    types = [expression.type, *[operand.type for operand in expression.operands]]
    if isinstance(expression, Cast) and expression.type.is_text:
        return not expression.operand.type.is_primitive or expression.operand.type.name == "decimal"
    if is_call(expression, "not", *STRICT_COMPARISONS):
        return len({type.name for type in types[1:]}) > 1
    is_plain = all(type.is_integral or type.is_floating for type in types)
    return not is_plain or is_call(expression, "/")
