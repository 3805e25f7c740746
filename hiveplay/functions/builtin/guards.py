"""Functions that stop a query when a condition does not hold."""

from __future__ import annotations

from collections.abc import Sequence

from hiveplay.datatypes.types import BIGINT, BOOLEAN, INT, VOID, Value
from hiveplay.errors import ArgumentCountError, ArgumentTypeError, DataError
from hiveplay.functions.builtin.logic import check_conditions
from hiveplay.functions.definitions import Argument, BoundScalar, types_of
from hiveplay.functions.notation import compact
from hiveplay.functions.registry import generic
from hiveplay.functions.signatures import scalar
from hiveplay.java.to_string import java_list


def _check_assertion(arguments: Sequence[Argument]) -> None:
    if len(arguments) != 1:
        raise ArgumentCountError("ASSERT_TRUE() expects one argument.")
    if not arguments[0].type.is_primitive:
        raise ArgumentTypeError(0, "Argument to ASSERT_TRUE() should be primitive.")


@scalar(
    "assert_true",
    takes=(BOOLEAN,),
    returns=VOID,
    check=_check_assertion,
    accepts_nulls=True,
    is_deterministic=False,
)
def assert_true(condition: bool | None) -> None:
    """Fail the query unless the condition is true. Its own value is NULL.

    > SELECT assert_true(1 < 2);
    NULL
    """
    if not condition:
        raise DataError("ASSERT_TRUE(): assertion failed.")


@scalar(
    "enforce_constraint",
    takes=(BOOLEAN,),
    returns=BOOLEAN,
    check=lambda arguments: check_conditions("enforce_constraint", arguments),
    accepts_nulls=True,
)
def enforce_constraint(holds: bool | None) -> bool:
    """Fail the query unless a row keeps its table's NOT NULL and CHECK constraints.

    > SELECT enforce_constraint(1 IS NOT NULL);
    true
    """
    if not holds:
        raise DataError(
            "Either CHECK or NOT NULL constraint violated!",
            hint="Hive may check rows that a condition drops later. SET hive.optimize.ppd=false stops that.",
        )
    return True


@scalar("sq_count_check", takes=(BIGINT,), returns=BIGINT)
def sq_count_check(rows: int) -> int:
    """Fail the query if a scalar subquery has more than one row, and else return the count.

    > SELECT sq_count_check(1);
    1
    """
    if rows > 1:
        raise DataError("Scalar subquery expression returns more than one row.")
    return rows


@generic("cardinality_violation", is_deterministic=False, display=compact("cardinality_violation"))
def cardinality_violation(arguments: Sequence[Argument]) -> BoundScalar:
    """Fail the query. A MERGE calls it with the ROW__ID of a row that several source rows match.

    > SELECT count(cardinality_violation(n)) FROM (SELECT 1 AS n) t WHERE n > 1;
    0
    """

    def fail(*values: Value) -> None:
        shown = [java_list(map(str, value)) if isinstance(value, tuple) else str(value) for value in values]
        raise DataError(
            f"Cardinality Violation in Merge statement: {','.join(shown)}",
            hint="Several source rows match one row of the target. Put TRACE before the MERGE to see them.",
        )

    return BoundScalar(types_of(arguments), INT, fail, accepts_nulls=True)
