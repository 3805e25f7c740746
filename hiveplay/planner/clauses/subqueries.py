"""Subqueries in expressions, each of which becomes a join.

A conjunct of WHERE or HAVING that is only IN or EXISTS becomes a semi join, and NOT EXISTS an outer join that
keeps the unmatched rows. Elsewhere a join adds the columns that the subquery's value is computed from.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

from hiveplay.datatypes.types import BOOLEAN, INT
from hiveplay.plan.evaluation import as_argument
from hiveplay.plan.expressions import Call, Constant, Expression, Origin
from hiveplay.plan.marks import SUBQUERY_MATCH, SUBQUERY_NULL
from hiveplay.plan.operators import JoinType
from hiveplay.planner.calls import EQUALS, FALSE, TRUE, call, cast, conjunction
from hiveplay.planner.clauses.aggregation import read_aggregation
from hiveplay.planner.clauses.correlation import Correlation
from hiveplay.planner.clauses.group_by import Aggregate, Grouping, builtin_aggregate, plan_group_by
from hiveplay.planner.clauses.join_chains import JoinChain, Key
from hiveplay.planner.clauses.relations import filtered
from hiveplay.planner.clauses.subquery_checks import (
    check_outer_names,
    check_subquery,
    invalid_subquery,
    needs_optimiser,
    selected_subquery,
)
from hiveplay.planner.guards import found_rows
from hiveplay.planner.names.aliasing import aliased
from hiveplay.planner.names.environment import Environment
from hiveplay.planner.names.nodes import all_of, and_parts, is_equality, subqueries_in
from hiveplay.planner.names.resolver import Resolver
from hiveplay.planner.names.scope import Attribute, Relation
from hiveplay.syntax import tree

_Kind = tree.SubqueryKind


def plan_condition(
    environment: Environment, relation: Relation, condition: tree.Expression, clause: str
) -> Relation:
    """Keep the rows for which WHERE or HAVING holds."""
    if not (found := subqueries_in([condition])):
        return filtered(
            environment.graph, relation, Resolver(environment, relation.scope).condition(condition, clause)
        )
    if len(found) > 1:
        needs_optimiser(environment, found[1], "Only 1 SubQuery expression is supported.")
    rest: list[tree.Expression] = []
    unmatched: list[Expression] = []
    for part in and_parts(condition):
        is_negated = isinstance(part, tree.Call) and part.name in ("not", "!")
        node = part.arguments[0] if isinstance(part, tree.Call) and is_negated else part
        if isinstance(node, tree.Subquery) and (
            node.kind is _Kind.EXISTS or (node.kind is _Kind.IN and not is_negated)
        ):
            subquery = _Subquery(environment, relation, node, is_negated, tests_existence=True)
            relation, test = subquery.anti_join() if is_negated else subquery.semi_join()
            unmatched.append(test)
        else:
            if isinstance(node, tree.Subquery) and node.kind is _Kind.IN:
                relation = _with_value(environment, relation, node, is_negated)
            joining = replace(environment, allows_products=is_equality(part))
            relation = _with_values(joining, relation, [part])
            rest.append(part)
    remaining = all_of(rest)
    tests = [Resolver(environment, relation.scope).condition(remaining, clause)] if remaining else []
    return filtered(
        environment.graph, relation, conjunction(test for test in (*tests, *unmatched) if test != TRUE)
    )


def plan_selected_subqueries(
    environment: Environment, relation: Relation, selected: Sequence[tree.Expression]
) -> Relation:
    if not (found := subqueries_in(selected)):
        return relation
    environment.statement.needs_optimiser(selected_subquery(found[0]))
    return _with_values(environment, relation, selected)


def _with_values(environment: Environment, relation: Relation, nodes: Iterable[tree.Expression]) -> Relation:
    """Put the value of each subquery among the nodes into the relation's scope."""
    for node in subqueries_in(nodes):
        if environment.statement.fingerprint(node) not in relation.scope.computed:
            reason = "Only SubQuery expressions that are top level conjuncts are allowed"
            needs_optimiser(environment, node, reason)
            relation = _with_value(environment, relation, node, is_negated=False)
    return relation


def _with_value(
    environment: Environment, relation: Relation, node: tree.Subquery, is_negated: bool
) -> Relation:
    relation, value = _Subquery(environment, relation, node, is_negated, tests_existence=False).value()
    return relation.seen_as(relation.scope.plus(computed={environment.statement.fingerprint(node): value}))


class _Subquery:
    def __init__(
        self,
        environment: Environment,
        outer: Relation,
        node: tree.Subquery,
        is_negated: bool,
        tests_existence: bool,
    ) -> None:
        self.environment, self.node, self.is_negated = environment, node, is_negated
        check_subquery(Resolver(environment, outer.scope), node)
        self.outer = _with_values(environment, outer, [node.operand] if node.operand else [])
        kind = "subquery" if node.kind is _Kind.SCALAR else node.kind.value
        self.origin = Origin(f"NOT {kind}" if is_negated else kind, node.span)
        self.resolver = Resolver(environment, self.outer.scope)
        self.operand = self.resolver.resolve(node.operand) if node.operand else TRUE
        self.correlation = Correlation(node, self.outer, self.origin, tests_existence)
        alias = f"sq_{next(environment.subqueries)}"
        inner = replace(
            environment.inside(alias), drops_order=False, is_aggregated=False, decorrelate=self.correlation
        )
        self.rows = aliased(environment, inner.plan(node.query), alias, tolerant=True, by_position=True)
        self.links = self.correlation.links
        check_outer_names(self.resolver, node.operand, [link.outer for link in self.links])
        if is_negated:
            rivals = self.outer.scope.rivals | {binding.name for binding in self.rows.scope.bindings}
            self.outer = self.outer.seen_as(replace(self.outer.scope, rivals=rivals))
        selected = len(self.rows.attributes) - len(self.links)
        self.keys, self.column = self.rows.attributes[selected:], self.rows.attributes[0]
        if selected > 1 and node.kind is not _Kind.EXISTS:
            raise invalid_subquery(node, "SubQuery can contain only 1 item in Select List.")

    @property
    def _is_one_row(self) -> bool:
        """Whether it gives exactly one row for every outer row, even where nothing matches."""
        branch = self.node.query.branches[0]
        return bool(self.correlation.whole) and not branch.having and branch.limit != 0 and not branch.offset

    def semi_join(self) -> tuple[Relation, Expression]:
        """Return the joined rows, and what else they must fulfil."""
        if not (self.links or self.node.operand) or (
            self.links and self._is_one_row and self._matches_no_rows()
        ):
            relation, value = self.value()
            return relation, value.with_origin(self.origin)
        matched = self.column if self.node.operand else None
        return self._join(JoinType.SEMI, self.outer, self.rows, self.keys, matched), TRUE

    def _matches_no_rows(self) -> bool:
        """Whether the row that an aggregate makes of no rows can fulfil the test."""
        empty = as_argument(self._value_of_no_rows())
        return not empty.is_constant or empty.value is not None

    def anti_join(self) -> tuple[Relation, Expression]:
        if not self.links or any(link.node.name == "<=>" for link in self.links):
            relation, value = self.value()
            return relation, call("not", value).with_origin(self.origin)
        joined = self._join(JoinType.LEFT, self.outer, self.rows, self.keys)
        return joined, call("isnull", self.keys[-1]).with_origin(self.origin)

    def value(self) -> tuple[Relation, Expression]:
        if self._is_one_row and self.node.kind is _Kind.EXISTS:
            return self.outer, TRUE
        if self.node.kind is _Kind.SCALAR or (
            self.correlation.whole and self.node.kind is _Kind.IN and self._is_one_row
        ):
            relation, scalar = self._scalar()
            return relation, call("=", self.operand, scalar) if self.node.operand else scalar
        if any(link.node.name not in (*EQUALS, "<=>") for link in self.links):
            return _Subquery(self.environment, self.outer, self.node, False, tests_existence=False).value()
        count = builtin_aggregate("count")
        if self.node.kind is _Kind.EXISTS:
            return self._summarised(self.outer, self.rows, [count]), _is_positive(count.result)
        return self._membership(count)

    def _scalar(self) -> tuple[Relation, Expression]:
        if self._is_one_row and not self.links:
            return self._join(JoinType.INNER, self.outer, self.rows, []), self.column
        count, only = builtin_aggregate("count"), builtin_aggregate("max", self.column)
        relation = self._summarised(self.outer, self.rows, [count, only])
        if self._is_one_row:
            return relation, call("if", self._has_rows(count), only.result, self._value_of_no_rows())
        is_single = call("<=", call("sq_count_check", count.result), Constant(1, INT))
        return relation, call("if", is_single, only.result, Constant(None, only.result.type))

    def _has_rows(self, count: Aggregate) -> Expression:
        """Under NOT IN, or with a count under IN, Hive fails on an outer row for which there are none."""
        assert self.correlation.whole
        has_rows, (calls, _) = _is_positive(count.result), self.correlation.whole
        if self.node.kind is not _Kind.IN or not (self.is_negated or any(c.name == "count" for c in calls)):
            return has_rows
        # It never gets to a row whose NULL is not tested for equality.
        skipped = [
            call("isnull", self.resolver.resolve(link.outer))
            for link in self.links
            if link.node.name == "<=>"
        ]
        return call("and", found_rows(call("or", has_rows, *skipped) if skipped else has_rows), has_rows)

    def _value_of_no_rows(self) -> Expression:
        """Return what a subquery that aggregates everything gives where nothing matches: 0 for a count."""
        assert self.correlation.whole
        calls, scope = self.correlation.whole
        aggregated = read_aggregation(self.environment, scope, [], calls, self.origin)
        empty = {
            a.result.name: Constant(a.bound.start().result(), a.result.type)
            for a in aggregated.grouping.aggregates
        }
        item = self.node.query.branches[0].items[0].expression
        return cast(
            Resolver(self.environment, aggregated.scope).resolve(item).substitute(empty), self.column.type
        )

    def _membership(self, count: Aggregate) -> tuple[Relation, Expression]:
        """IN is true on a match, false if the subquery is empty, else unknown if either side has a NULL."""
        twin = self.rows.through(self.environment.graph.copy_upstream(self.rows.operator))
        known = builtin_aggregate("count", self.column)
        relation = self._summarised(self.outer, twin, [count, known])
        # Values that differ may be equal in the type that they are compared in, and must match only once.
        compared: Expression = self.column
        if compared.type.is_primitive:
            compared = cast(compared, call("=", self.operand, compared).bound.takes[1])
        grouping = Grouping([*self.keys, compared], [], self.origin)
        *keys, match = grouping.key_results
        relation = self._join(
            JoinType.LEFT, relation, plan_group_by(self.environment, self.rows, grouping), keys, match
        )
        is_unknown = call(
            "or",
            call("isnull", self.operand),
            call("<", known.result, count.result).with_origin(Origin(SUBQUERY_NULL, self.node.span)),
        )
        return relation, call(
            "when",
            call("isnotnull", match).with_origin(Origin(SUBQUERY_MATCH, self.node.span)),
            TRUE,
            call("and", _is_positive(count.result), is_unknown),
            Constant(None, BOOLEAN),
            FALSE,
        )

    def _summarised(self, outer: Relation, rows: Relation, aggregates: list[Aggregate]) -> Relation:
        """Give each outer row the aggregates over the subquery's rows for it."""
        compared = [
            cast(key, self._comparison(n, key).bound.takes[0]) if key.type.is_primitive else key
            for n, key in enumerate(self.keys)
        ]
        grouping = Grouping(compared, aggregates, self.origin)
        groups = plan_group_by(self.environment, rows, grouping)
        return self._join(
            JoinType.LEFT if self.links else JoinType.INNER, outer, groups, grouping.key_results
        )

    def _sides(self, position: int, key: Expression) -> list[Expression]:
        link = self.links[position]
        return [key if side is link.inner else self.resolver.resolve(side) for side in link.node.arguments]

    def _comparison(self, position: int, key: Expression) -> Call:
        node = self.links[position].node
        return call(node.name, *self._sides(position, key)).with_origin(replace(self.origin, span=node.span))

    def _equality(self, match: Expression) -> Call:
        return call("=", self.operand, match).with_origin(self.origin)

    def _join(
        self,
        type: JoinType,
        outer: Relation,
        rows: Relation,
        keys: Sequence[Attribute],
        match: Attribute | None = None,
    ) -> Relation:
        """Join where the links hold for `keys`, and where IN's left side equals `match`."""
        chain = JoinChain(self.environment, outer)
        chain.join(type, rows, self.origin)
        # Keys may be arrays, maps and structs, which a comparison may not.
        if match:
            chain.add_equality(Key(self.operand), Key(match), False, partial(self._equality, match))
        for position, key in enumerate(keys):
            name, condition = self.links[position].node.name, partial(self._comparison, position, key)
            if name in (*EQUALS, "<=>"):
                left, right = map(Key, self._sides(position, key))
                chain.add_equality(left, right, name == "<=>", condition)
            else:
                chain.add_condition(condition())
        return chain.plan().seen_as(outer.scope)


def _is_positive(count: Expression) -> Expression:
    """The count is NULL where an outer join found no group."""
    return call(">", call("nvl", count, Constant(0, count.type)), Constant(0, count.type))
