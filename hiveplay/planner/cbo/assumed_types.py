"""Values whose type Calcite gets wrong, as it does for the quotient that it makes of a decimal `avg`.

Its rewrites go by the type that it assumes. Hive then analyses their result anew, and finds the real one.
"""

from __future__ import annotations

from hiveplay.datatypes.types import HiveType
from hiveplay.plan.expressions import Cast, Expression


class Assumed(Cast):
    """Stands in a plan only until `rebind` takes it out."""


def assume(value: Expression, type: HiveType) -> Expression:
    return value if value.type == type else Assumed(value, type)
