"""Calls that stop a query on a row at which Hive stops, although its plan shows no test there."""

from __future__ import annotations

from collections.abc import Callable

from hiveplay.datatypes.types import BOOLEAN, Value
from hiveplay.errors import DataError
from hiveplay.functions.definitions import BoundScalar, ScalarFunction
from hiveplay.plan.expressions import Expression
from hiveplay.planner.calls import apply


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


def found_rows(is_found: Expression) -> Expression:
    """Hive's IN cannot use what a correlated aggregate makes of no rows."""

    def check(holds: Value) -> bool:
        if not holds:
            raise DataError(
                "IN/NOT IN subquery with aggregate returning zero result. Currently this is not supported.",
                hint="Write = or <> instead.",
            )
        return True

    return _guard("found rows", check, is_found)
