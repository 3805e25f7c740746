"""What Hive's cost-based optimiser changes in a statement's values, though not in its operators.

    avg(x), variance(x)…      are computed from sums, which gives other digits and decimal types
    long_decimal * a_double   becomes   CAST(long_decimal AS DOUBLE) * a_double

A stock Hive runs a statement with the optimiser, so these apply. They do not apply to EXPLAIN, which shows
the rule-based plan, nor to a statement on which the optimiser gives up.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from hiveplay.datatypes.casts import cast_detour
from hiveplay.datatypes.types import BOOLEAN
from hiveplay.functions.definitions import AggregateFunction, Argument, BoundAggregate
from hiveplay.plan.expressions import Call, Cast, Expression
from hiveplay.planner.calls import COMPARISONS, apply
from hiveplay.planner.context import PlanningContext

_SWITCH = "hive.cbo.enable"
_CAST_OPERANDS = {"+", "-", "*", "/", "%", "pmod", "in", "between", *COMPARISONS}


def is_turned_off(context: PlanningContext) -> bool:
    """The setting's default speaks of plans. Only a script that sets it speaks of the cluster."""
    return _SWITCH in context.settings.changed and not context.settings.flag(_SWITCH)


@dataclass
class Optimiser:
    is_on: bool = False
    has_rewritten: bool = False
    #: Set by an expression that it cannot plan. For clauses there is `Statement.is_rule_based`.
    gives_up: bool = False

    @classmethod
    def of(cls, context: PlanningContext) -> Optimiser:
        return cls(is_on=not (context.is_explained or is_turned_off(context)))

    def aggregate(self, function: AggregateFunction, arguments: Sequence[Argument]) -> BoundAggregate:
        bound = function.bind(arguments)
        if not (self.is_on and function.from_sums):
            return bound
        self.has_rewritten = True
        return function.from_sums(arguments)

    def call(self, call: Expression) -> Expression:
        """Spell out the conversions that lose digits when they are casts."""
        if not (self.is_on and isinstance(call, Call) and call.name in _CAST_OPERANDS):
            return call
        self.gives_up |= call.name == "<=>"
        floating = next((type for type in call.bound.takes if type.is_floating), None)
        # A boolean has no type in common with a number, so that nothing is cast beside it.
        if not floating or (call.name in COMPARISONS and any(each.type == BOOLEAN for each in call.operands)):
            return call
        operands = [
            each
            if each.is_constant or cast_detour(each.type, floating) == each.type
            else Cast(each, floating)
            for each in call.operands
        ]
        if all(new is old for new, old in zip(operands, call.operands, strict=True)):
            return call
        self.has_rewritten = True
        return apply(call.function, operands)
