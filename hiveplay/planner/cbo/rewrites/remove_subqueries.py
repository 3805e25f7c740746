"""Turn each subquery in a Filter or a Project into joins (`HiveSubQueryRemoveRule`).

    WHERE x IN (s)       becomes   an inner join with DISTINCT s, or a semi join if s is correlated
    WHERE x NOT IN (s)   becomes   a join with the counts of s, an outer join with s, and a CASE on those
    (s)                  becomes   a join that fails on several rows, and an outer join with s

A join with a correlated subquery is a Correlate, which `decorrelate` then removes.
"""

from __future__ import annotations

from collections.abc import Sequence

from hiveplay.datatypes.coercion import comparison_type
from hiveplay.datatypes.types import BIGINT, BOOLEAN, INT
from hiveplay.errors import UnsupportedError
from hiveplay.plan.attributes import Attribute, attribute_for
from hiveplay.plan.expressions import Cast, Constant, Expression, conjuncts
from hiveplay.plan.logical import Aggregate, Correlate, Filter, Join, Node, Project, copied
from hiveplay.plan.logical_expressions import Subquery, subqueries_in
from hiveplay.plan.operators import JoinType
from hiveplay.plan.origins import Clause, Origin
from hiveplay.planner.calls import FALSE, TRUE, ZERO, builtin_aggregate, call, key_equality
from hiveplay.planner.cbo.builder import extended, grouped, selected
from hiveplay.planner.cbo.conditions import all_of, negations_last
from hiveplay.planner.cbo.driver import Rewrite, rewritten
from hiveplay.planner.cbo.predicates import keeps_values_apart
from hiveplay.planner.context import PlanningContext
from hiveplay.planner.guards import found_rows
from hiveplay.planner.whole_aggregation import WholeAggregation, whole_aggregation

_NULL, _NO_ROWS = Constant(None, BOOLEAN), Constant(0, BIGINT)


def remove_subqueries(node: Filter | Project, context: PlanningContext) -> Node | None:
    if not (found := subqueries_in(node.expressions)):
        return None
    subquery = next(each for each in found if not (each.left and each.left.is_opaque))
    uses = found.count(subquery)
    tests = conjuncts(node.condition) if isinstance(node, Filter) else []
    removal = _Removal(node.input, subquery, context)
    if subquery.is_scalar:
        value = removal.scalar()
    elif tests.count(subquery) == uses:
        value = removal.required()
    else:
        value = removal.tested(is_negated=tests.count(call("not", subquery)) == uses)

    def replaced(expression: Expression) -> Expression:
        return expression.rewrite(lambda part: value if part == subquery else part)

    if isinstance(node, Project):
        return node.but(input=removal.rows).with_expressions(replaced)
    # A test that was only a subquery is told by the subquery's own clause and text.
    negated = call("not", subquery) if not subquery.is_scalar else None
    tests = [test.with_origin(subquery.source) if test in (subquery, negated) else test for test in tests]
    remaining = all_of(negations_last([replaced(test) for test in tests]))
    return selected(removal.rows if remaining == TRUE else Filter(removal.rows, remaining), node.outputs)


class _Removal:
    """Joins one subquery to `rows`. Each public method returns the subquery's value on the joined rows."""

    def __init__(self, rows: Node, subquery: Subquery, context: PlanningContext) -> None:
        self.subquery, self.origin, self.left = subquery, subquery.source, subquery.left
        self.is_correlated = bool(subquery.correlated)
        self.whole = whole_aggregation(subquery.plan)
        self.rows, self.context = rows, context
        self.plan = self._without_subqueries(subquery.plan)
        if self.left and not rows.names.issuperset(self.left.column_names):  # It reads the query around both.
            self.rows, (self.left,) = extended(rows, [self.left])

    def _without_subqueries(self, plan: Node) -> Node:
        return rewritten(plan, [Rewrite(remove_subqueries, Filter | Project)], self.context, None)

    def _join(
        self, right: Node, type: JoinType, condition: Expression = TRUE, *, ignores_duplicates: bool = False
    ) -> None:
        if not self.is_correlated:
            self.rows = Join(self.rows, right, type, condition, self.origin)
            return
        if type is not JoinType.SEMI and condition != TRUE:
            right, condition = Filter(right, condition), TRUE
        type = JoinType.LEFT if type is JoinType.INNER else type
        self.rows = Correlate(self.rows, right, type, condition, self.origin, ignores_duplicates)

    def _counts(self, *, of_values: bool = False) -> Aggregate:
        plan = copied(self.plan)
        calls = [
            builtin_aggregate("count"),
            *([builtin_aggregate("count", plan.outputs[0])] if of_values else []),
        ]
        return grouped(plan, [], [each._replace(is_never_null=True) for each in calls], self.origin)

    def _marked(self, column: Attribute, clause: Clause) -> Expression:
        return column.with_origin(Origin(clause, self.origin.span))

    def scalar(self) -> Expression:
        whole, value = self.whole, self.plan.outputs[0]
        if not whole:
            counts = self._counts()
            check = call("<=", call("sq_count_check", counts.results[0]), Constant(1, INT))
            self._join(Filter(counts, check.with_origin(self.origin)), JoinType.INNER)
        if not (whole and self.is_correlated):
            self._join(self.plan, JoinType.LEFT, ignores_duplicates=True)
            return value
        if whole.having != TRUE and not whole.is_null_on_no_rows:
            return self._on_one_row(
                whole, call("when", whole.having, whole.value, Constant(None, value.type))
            )
        plan, (found,) = extended(self.plan, [TRUE])
        self._join(plan, JoinType.LEFT)
        otherwise = Constant(None, value.type) if whole.is_null_on_no_rows else whole.on_no_rows(whole.value)
        return call("when", call("isnull", found), ZERO if otherwise == _NO_ROWS else otherwise, value)

    def _on_one_row(self, whole: WholeAggregation, value: Expression) -> Expression:
        """Where Hive's plan would lose the row that an aggregation makes of no rows, put that row back."""
        if whole.value.is_opaque or whole.having.is_opaque:
            raise UnsupportedError(
                "a subquery beside the aggregates of a correlated subquery", span=self.origin.span
            )
        plan, (found,) = extended(self._without_subqueries(whole.aggregate), [TRUE])
        self._join(plan, JoinType.LEFT)
        is_lost = call("isnull", found)
        return value.substitute(
            {r.name: call("when", is_lost, whole.on_no_rows(r), r) for r in whole.aggregate.results}
        )

    def _is_checked(self) -> bool:
        """Whether Hive fails on an outer row for which IN's correlated aggregation gets no rows."""
        if not (self.whole and self.is_correlated and self.left):
            return False
        has_count = any(each.function.name == "count" for each in self.whole.aggregate.calls)
        if not has_count and self.origin.clause is not Clause.NOT_IN:
            return False
        counts = self._counts()
        self._join(counts, JoinType.INNER)
        rows = call("when", call("isnull", counts.results[0]), ZERO, counts.results[0])
        self.rows = Filter(self.rows, call(">", found_rows(rows), ZERO).with_origin(self.origin))
        return True

    def _in_one_row(self, whole: WholeAggregation) -> Expression:
        assert self.left
        return self._on_one_row(whole, call("when", whole.having, call("=", self.left, whole.value), FALSE))

    def _compared(self) -> tuple[Node, list[Attribute]]:
        """Return the subquery, and for IN its column. Values that are equal once converted count as one."""
        if not self.left:
            return self.plan, []
        column = self.plan.outputs[0]
        common = comparison_type(self.left.type, column.type) or column.type
        if common.name == column.type.name or keeps_values_apart(column.type, common):
            return self.plan, [column]
        return extended(self.plan, [Cast(column, common)])

    def _matches(self, columns: Sequence[Attribute]) -> Expression:
        return key_equality("=", self.left, columns[0]).with_origin(self.origin) if self.left else TRUE

    def required(self) -> Expression:
        """IN or EXISTS as a conjunct of a Filter: the join itself drops the other rows."""
        if not self._is_checked() and self.whole and self.is_correlated and not self.whole.is_null_on_no_rows:
            return self._in_one_row(self.whole)
        plan, columns = (self.plan, [self.plan.outputs[0]]) if self.is_correlated else self._compared()
        if not self.left:
            columns = [attribute_for(TRUE)]
            plan = Project(self.plan, (TRUE,), tuple(columns))
        if self.is_correlated:
            self._join(plan, JoinType.SEMI, self._matches(columns), ignores_duplicates=True)
        else:
            distinct = grouped(plan, columns, [], self.origin)
            self._join(distinct, JoinType.INNER, self._matches(distinct.columns))
        return TRUE

    def tested(self, is_negated: bool) -> Expression:
        """IN is true on a match, false if the subquery is empty, and else unknown if either side has a NULL.

        Where NOT makes it a conjunct, unknown may count as true.
        """
        if not self._is_checked() and self.whole and self.is_correlated:
            return self._in_one_row(self.whole)
        if self.left:
            counts = self._counts(of_values=True)
            self._join(counts, JoinType.INNER)
        plan, columns = self._compared()
        flagged = Project(plan, (*columns, TRUE), (*[each.fresh() for each in columns], attribute_for(TRUE)))
        distinct = grouped(flagged, flagged.columns, [], self.origin)
        self._join(distinct, JoinType.LEFT, self._matches(distinct.columns), ignores_duplicates=is_negated)
        is_match = call("isnotnull", self._marked(distinct.columns[-1], Clause.SUBQUERY_MATCH))
        if not self.left:
            return call("when", is_match, TRUE, FALSE)
        rows, values = map(self._marked, counts.results, (Clause.SUBQUERY_ROWS, Clause.SUBQUERY_VALUES))
        branches = (
            (call("=", rows, _NO_ROWS), FALSE),
            (call("isnull", rows), FALSE),
            (is_match, TRUE),
            (call("isnull", self.left), _NULL),
            (call("<", values, rows), TRUE if is_negated else _NULL),
        )
        return call("when", *[part for branch in branches for part in branch], FALSE)
