"""The likely mistakes that an ordinary run can bring to light.

Every query loads this module, and a named tuple is defined ten times faster than a dataclass.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from hiveplay.datatypes.types import HiveType, Value
from hiveplay.plan.expressions import Constant, Expression
from hiveplay.plan.operators import UDTF, Filter, Join, JoinCondition, Operator


class ViewDroppedRows(NamedTuple):
    operator: UDTF
    rows: int


class NotInMetNull(NamedTuple):
    test: Expression


class PaddingRemoved(NamedTuple):
    """`test` dropped every one of the rows that `condition` had padded."""

    condition: JoinCondition
    filter: Filter
    test: Expression
    rows: int


class JoinNarrowed(NamedTuple):
    """No padded row could pass `test`, so the optimiser has made an inner join of `condition`."""

    condition: JoinCondition
    test: Expression


class NullConstant(NamedTuple):
    constant: Constant
    target: HiveType


class Slip(NamedTuple):
    """A constant that is valid, and hardly means what its writer thinks."""

    text: str


class RowsMultiplied(NamedTuple):
    """`key` repeats in the two inputs `tags`, which have so many `rows` with it."""

    join: Join
    key: Sequence[Value]
    tags: tuple[int, int]
    rows: tuple[int, int]


class MadeNulls(NamedTuple):
    #: The operator whose columns `operand` names.
    source: Operator
    operand: Expression
    target: HiveType
    values: int
    example: Value


class UnseenNull(NamedTuple):
    """IS NOT NULL tested a cast that made a NULL of `example`, which the cost-based optimiser overlooks."""

    source: Operator
    cast: Expression
    example: Value
    type: HiveType


class LostDigits(NamedTuple):
    """Integers were compared as doubles, which cannot tell `example` from its neighbours."""

    source: Operator
    operand: Expression
    example: Value


class ClusterBug(NamedTuple):
    """What Hive's cost-based optimiser does wrong with some of the values."""

    text: str


Finding: TypeAlias = (
    ViewDroppedRows
    | NotInMetNull
    | PaddingRemoved
    | JoinNarrowed
    | NullConstant
    | Slip
    | RowsMultiplied
    | MadeNulls
    | UnseenNull
    | LostDigits
    | ClusterBug
)
