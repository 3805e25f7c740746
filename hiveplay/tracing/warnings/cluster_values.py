"""Notices the values on which Hive's cost-based optimiser goes wrong, and hiveplay does not."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.executor.evaluation import evaluate
from hiveplay.plan.expressions import Call, Cast, Expression
from hiveplay.plan.flow import Flow
from hiveplay.plan.marks import stands_for
from hiveplay.plan.operators import Join
from hiveplay.plan.origins import Clause
from hiveplay.plan.stages import Plan
from hiveplay.planner.cbo.conditions import STRICT
from hiveplay.vectors.batch import Batch

#: Calcite takes these to be NULL only if an operand is.
_STRICT = (*STRICT, "year", "quarter", "month", "day")
_LARGEST_SUM = 2.0**63


class ClusterValues:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        #: What Hive does with the values that were met.
        self.bugs: dict[str, None] = {}

    def probe(self, call: Call) -> Callable[[Batch], None] | None:
        if not self._plan.is_cost_based or not (known := self._bug(call)):
            return None
        is_met, bug = known

        def look(batch: Batch) -> None:
            if bug not in self.bugs and is_met(call, batch).true_count:
                self.bugs[bug] = None

        return look

    def _bug(self, call: Call) -> tuple[Callable[[Call, Batch], pa.Array], str] | None:
        if stands_for(call) == "/":
            return _overflows, "for avg, Hive adds BIGINTs up, and their sum overflows."
        if stands_for(call) == "-":
            return (
                _cancels,
                "for variance and stddev, Hive subtracts sums, which cancels digits or gives NaN.",
            )
        is_own = call.origin and call.origin.clause is Clause.KEY_CHECK
        if call.name not in ("isnull", "isnotnull") or is_own or not call.is_deterministic:
            return None
        (value,) = call.operands
        if not value.type.is_primitive and not self._has_outer_join:
            return _is_null, f"Hive takes no {value.type.name} to be NULL, and here one is."
        if call.name == "isnotnull" and isinstance(value, Call) and value.name in _STRICT:
            return _becomes_null, f"IS NOT NULL tests only the operands of {value.name} in Hive."
        return None

    @cached_property
    def _has_outer_join(self) -> bool:
        """Hive does see the NULLs with which a join pads."""
        joins = [operator for operator in Flow(self._plan).operators if isinstance(operator, Join)]
        return any(condition.type.is_outer for join in joins for condition in join.conditions)


def _overflows(call: Call, batch: Batch) -> pa.Array:
    average, rows = [evaluate(operand, batch) for operand in call.operands[1:]]
    return pc.greater_equal(pc.abs(pc.multiply(average, rows.cast(pa.float64()))), _LARGEST_SUM)


def _cancels(call: Call, batch: Batch) -> pa.Array:
    """`squared_distances` tells by its sign."""
    return pc.less(evaluate(call.operands[1].operands[0], batch).view(pa.int64()), 0)


def _is_null(call: Call, batch: Batch) -> pa.Array:
    return evaluate(call.operands[0], batch).is_null()


def _becomes_null(call: Call, batch: Batch) -> pa.Array:
    is_new = _is_null(call, batch)
    for operand in _operands(call.operands[0]):
        is_new = pc.and_(is_new, evaluate(operand, batch).is_valid())
    return is_new


def _operands(value: Expression) -> list[Expression]:
    """Return what Hive tests in the place of the value."""
    if isinstance(value, Cast) or (isinstance(value, Call) and value.name in _STRICT):
        return [part for operand in value.operands for part in _operands(operand)]
    return [value]
