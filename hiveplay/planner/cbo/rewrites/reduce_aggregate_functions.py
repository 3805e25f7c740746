"""Compute averages and variances from sums and counts (`HiveAggregateReduceFunctionsRule`).

    avg(x)        becomes   sum(x) / count(x)
    var_pop(x)    becomes   (sum(x * x) - sum(x) * sum(x) / count(x)) / count(x)

Three things go wrong with that in Hive. The subtraction can cancel every digit, a sum of BIGINTs can
overflow, and `count` takes in text that `sum` finds to be no number. The plan keeps Hive's shape, but at
those places prints one thing and computes another that is safe.
"""

from __future__ import annotations

from dataclasses import replace
from decimal import Decimal

from hiveplay.datatypes.casts import cast_detour
from hiveplay.datatypes.coercion import MAX_PRECISION
from hiveplay.datatypes.types import BIGINT, DOUBLE, INT, DecimalType, HiveType, StructType
from hiveplay.functions.builtin.arithmetic import LEAST_SCALE
from hiveplay.functions.builtin.variances import SQUARED_DISTANCES, VARIANCES
from hiveplay.plan.attributes import Attribute
from hiveplay.plan.expressions import Cast, Constant, Expression
from hiveplay.plan.logical import Aggregate, AggregateCall, Node
from hiveplay.plan.marks import StandIn
from hiveplay.plan.operators import PartialSum
from hiveplay.planner.calls import TRUE, apply, builtin_aggregate, call, cast, scalar_function
from hiveplay.planner.cbo.assumed_types import assume
from hiveplay.planner.cbo.builder import extended, projected, result_of
from hiveplay.planner.context import PlanningContext


def reduce_aggregate_functions(node: Aggregate, context: PlanningContext) -> Node | None:
    if not any(map(_is_reducible, node.calls)):
        return None
    reduction = _Reduction(node.input)
    values = [reduction.value(each, result) for each, result in zip(node.calls, node.results, strict=True)]
    aggregate = node.but(
        input=reduction.rows,
        calls=tuple(reduction.calls.values()),
        columns=(*node.key_columns, *reduction.results.values()),
    )
    return projected(aggregate, [*node.key_columns, *values], node.columns)


def _is_reducible(each: AggregateCall) -> bool:
    if each.function.name in VARIANCES:  # A cast makes NULL of a long decimal.
        return cast_detour(each.arguments[0].type, DOUBLE) == each.arguments[0].type
    return each.function.name == "avg" and not each.function.shown_as


class _Reduction:
    def __init__(self, rows: Node) -> None:
        self.rows = rows
        self.calls: dict[object, AggregateCall] = {}
        self.results: dict[object, Attribute] = {}
        #: The sums that an average asked for first, with the type that Calcite then gives them.
        self._averaged: dict[object, HiveType] = {}
        self._computed: dict[Expression, Attribute] = {}

    def _column(self, value: Expression) -> Attribute:
        if value not in self._computed:
            self.rows, (self._computed[value],) = extended(self.rows, [value])
        return self._computed[value]

    def _result(self, aggregate: AggregateCall, column: Attribute | None = None) -> Attribute:
        self.calls.setdefault(aggregate.identity, aggregate)
        return self.results.setdefault(aggregate.identity, column or result_of(aggregate))

    def value(self, original: AggregateCall, column: Attribute) -> Expression:
        name = original.function.name
        if not _is_reducible(original):
            plain = self._result(original, column)
            return cast(assume(plain, self._averaged.get(original.identity, plain.type)), plain.type)
        (argument,) = original.arguments

        def result(aggregate: AggregateCall) -> Attribute:
            return self._result(aggregate._replace(distinct=original.distinct))

        counting = builtin_aggregate("count", argument)
        if argument.type.is_text:  # Hive's count takes in the text that its sum finds to be no number.
            counting = counting._replace(bound=replace(counting.bound, takes=(DOUBLE,)))
        if name == "avg" and argument.type == BIGINT:
            return _first("/", result(_shown_as_sum(original, BIGINT)), result(counting))
        if name == "avg":
            total = builtin_aggregate("sum", argument)._replace(distinct=original.distinct)
            is_shared = total.identity in self.calls and total.identity not in self._averaged
            self._averaged.update({} if is_shared else {total.identity: column.type})
            dividend = cast(result(total), DOUBLE) if is_shared and column.type == DOUBLE else result(total)
            return _average(dividend, result(counting), column.type)
        number = cast(argument, DOUBLE)
        total = builtin_aggregate("sum", self._column(number))
        squared = self._column(_first("*", number, number))
        squares = _shown_as_sum(
            AggregateCall(SQUARED_DISTANCES, SQUARED_DISTANCES.bind([]), (squared,)), DOUBLE
        )
        return _spread(result(squares), result(total), result(counting), *VARIANCES[name])


def _average(total: Expression, rows: Attribute, type: HiveType) -> Expression:
    """Calcite casts the quotient to the type of `avg` only where it expects the quotient to be longer."""
    quotient = call("/", total, rows)
    is_cast = isinstance(type, DecimalType) and type.scale < LEAST_SCALE and type.precision < MAX_PRECISION
    return Cast(quotient, type) if is_cast else assume(quotient, type)


def _spread(
    squares: Attribute, total: Attribute, rows: Attribute, of_sample: bool, is_root: bool
) -> Expression:
    divisor: Expression = rows
    if of_sample:
        one = Constant(1, INT)
        divisor = call("when", call("=", rows, one), Constant(None, BIGINT), call("-", rows, one))
    unsigned = apply(replace(scalar_function("abs"), display=lambda shown: shown[0]), [squares])
    variance = call("/", _first("-", unsigned, call("/", call("*", total, total), rows)), divisor)
    return call("power", variance, Constant(Decimal("0.5"), DecimalType(1, 1))) if is_root else variance


def _shown_as_sum(aggregate: AggregateCall, type: HiveType) -> AggregateCall:
    state = aggregate.bound.partial_type
    assert isinstance(state, StructType)
    bound = replace(aggregate.bound, partial_type=PartialSum(state.fields, type))
    return aggregate._replace(function=replace(aggregate.function, shown_as="sum"), bound=bound)


def _first(operator: str, value: Expression, other: Expression) -> Expression:
    """Return an expression that has the first operand's value, and that a plan prints with the operator."""
    function = replace(scalar_function("if"), display=StandIn(operator))
    return apply(function, [TRUE, value, other])
