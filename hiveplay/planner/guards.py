"""Calls that stop a query on a row at which Hive stops, although the user wrote no such test."""

from __future__ import annotations

from collections.abc import Callable

from hiveplay.datatypes.types import BIGINT, BOOLEAN, Value
from hiveplay.errors import DataError
from hiveplay.functions.definitions import BoundScalar, ScalarFunction
from hiveplay.plan.expressions import Expression
from hiveplay.planner.calls import TRUE, apply


def _guard(name: str, check: Callable[[Value], bool], operand: Expression) -> Expression:
    bound = BoundScalar((operand.type,), BOOLEAN, check)
    return apply(ScalarFunction(name, "", lambda arguments: bound, lambda shown: shown[0]), [operand])


def not_a_condition(value: Expression) -> Expression:
    """Hive plans `WHERE amount`, and fails on the first value that is not NULL."""

    def fail(_: Value) -> bool:
        raise DataError(
            f"A condition is of type {value.type}, not boolean", hint="Compare it with something: x <> 0."
        )

    return _guard("not a condition", fail, value)


def found_rows(rows: Expression) -> Expression:
    """Hive's IN cannot use what a correlated aggregate makes of no rows. Return `rows`, or fail on none."""

    def check(count: Value, _: Value) -> Value:
        if not count:
            raise DataError(
                "IN/NOT IN subquery with aggregate returning zero result. Currently this is not supported.",
                hint="Write = or <> instead.",
            )
        return count

    bound = BoundScalar((BIGINT, BOOLEAN), BIGINT, check, accepts_nulls=True)
    return apply(ScalarFunction("sq_count_check", "", lambda arguments: bound), [rows, TRUE])
