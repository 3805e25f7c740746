"""Reading the id of a grouping set."""

from __future__ import annotations

from collections.abc import Sequence

from hiveplay.datatypes.types import BIGINT, INT
from hiveplay.errors import ArgumentCountError, ArgumentTypeError
from hiveplay.functions.checks import primitive_category
from hiveplay.functions.definitions import Argument
from hiveplay.functions.signatures import scalar


def _check(arguments: Sequence[Argument]) -> None:
    if len(arguments) < 2:
        raise ArgumentCountError(f"grouping() requires at least 2 argument, got {len(arguments)}")
    if arguments[0].type not in (INT, BIGINT):
        found = primitive_category(arguments[0].type)
        raise ArgumentTypeError(0, f"The first argument to grouping() must be an int/long. Got: {found}")
    for index, argument in enumerate(arguments[1:], 1):
        if not argument.is_constant:
            raise ArgumentTypeError(index, f"Must be a constant. Got: {argument.type}")


@scalar("grouping", takes=(BIGINT, INT), returns=BIGINT, check=_check)
def grouping(grouping_id: int, *bits: int) -> int:
    """Return a bit for each GROUP BY column named: 1 in a row that sums over it, 0 in one that groups by it.

    > SELECT n, grouping(n) FROM (SELECT explode(array(7)) AS n) t GROUP BY n WITH ROLLUP ORDER BY n;
    NULL	1
    7	0
    """
    # The planner has replaced the columns by GROUPING__ID and their bits in it.
    result = 0
    for bit in bits:
        result = result << 1 | grouping_id >> bit % 64 & 1
    return result
