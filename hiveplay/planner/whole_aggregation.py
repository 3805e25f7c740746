"""A subquery that aggregates without GROUP BY, and so gives a row even where its WHERE leaves none.

Decorrelation groups such a subquery by the correlated columns, which loses that row: the "count bug".
"""

from __future__ import annotations

from typing import NamedTuple

from hiveplay.plan.evaluation import as_argument
from hiveplay.plan.expressions import Constant, Expression
from hiveplay.plan.logical import Aggregate, Alias, Filter, Node, Project, Sort
from hiveplay.plan.logical_expressions import windows_in
from hiveplay.planner.calls import TRUE


class WholeAggregation(NamedTuple):
    aggregate: Aggregate
    #: These two read the results of `aggregate`.
    value: Expression
    having: Expression = TRUE

    def on_no_rows(self, expression: Expression) -> Expression:
        pairs = zip(self.aggregate.results, self.aggregate.calls, strict=True)
        empty = {result.name: Constant(each.bound.start().result(), result.type) for result, each in pairs}
        known = as_argument(expression := expression.substitute(empty))
        return Constant(known.value, known.type) if known.is_constant else expression

    @property
    def is_null_on_no_rows(self) -> bool:
        """Whether the lost row has only a NULL, or would not pass HAVING anyway."""
        value, having = self.on_no_rows(self.value), self.on_no_rows(self.having)
        is_dropped = isinstance(having, Constant) and not having.value
        return is_dropped or (isinstance(value, Constant) and value.value is None)


def whole_aggregation(subquery: Node) -> WholeAggregation | None:
    match subquery:
        case Alias() | Sort() | Project(input=Sort(keys=(_, *_))):
            return whole_aggregation(subquery.input)
        case Project(input=Aggregate(keys=()) as aggregate) if not windows_in(subquery.values):
            return WholeAggregation(aggregate, subquery.values[0])
        case Project(input=Filter(input=Aggregate(keys=()) as aggregate) as having):
            return WholeAggregation(aggregate, subquery.values[0], having.condition)
    return None
