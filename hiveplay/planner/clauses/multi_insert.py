"""Branches of a multi-insert that group by the same keys share one shuffle."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from hiveplay.errors import SemanticError
from hiveplay.plan.expressions import Expression, Origin
from hiveplay.plan.operators import Filter, Forward, GroupByMode, ReduceSink
from hiveplay.planner.calls import call
from hiveplay.planner.clauses.aggregation import Aggregated
from hiveplay.planner.clauses.group_by import GroupByBuilder
from hiveplay.planner.clauses.relations import filtered, select_all
from hiveplay.planner.names.environment import Environment
from hiveplay.planner.names.nodes import and_parts, subqueries_in
from hiveplay.planner.names.resolver import Resolver
from hiveplay.planner.names.scope import Relation
from hiveplay.planner.provenance import in_terms_of
from hiveplay.syntax import tree


def shuffle_groups(
    environment: Environment, branches: Sequence[tree.Branch], aggregating: Mapping[tree.Branch, Aggregated]
) -> list[list[tree.Branch]]:
    """Return the branches in Hive's order, which puts those with the same keys, or none, together.

    A branch that does not aggregate is thus grouped too, if it follows one that aggregates all its rows.
    """
    if not environment.settings.flag("hive.multigroupby.singlereducer"):
        return [[branch] for branch in branches]
    alike: dict[object, list[tree.Branch]] = {}
    for branch in branches:
        grouping = aggregating[branch].grouping if branch in aggregating else None
        keys = (grouping.keys, grouping.distinct_arguments) if grouping else ([], [])
        key = tuple(map(frozenset, keys))
        alike.setdefault(branch if branch.lateral_view else key, []).append(branch)
    groups = []
    for group in alike.values():
        shares = group[0] in aggregating and not environment.settings.flag("hive.groupby.skewindata")
        has_subquery = any(subqueries_in(and_parts(branch.where)) for branch in group)
        groups += [group] if shares and not has_subquery else [[branch] for branch in group]
    return groups


def plan_shared_shuffle(
    environment: Environment, source: Relation, branches: Mapping[tree.Branch, Aggregated]
) -> list[Relation]:
    """Return the groups of each branch. Its WHERE waits until after the shuffle."""
    graph, groupings = environment.graph, [aggregated.grouping for aggregated in branches.values()]
    if any(grouping.sets for grouping in groupings):
        raise SemanticError(
            "Grouping sets aggregations (with rollups or cubes) are not allowed when "
            "HIVEMULTIGROUPBYSINGLEREDUCER is turned on. Set hive.multigroupby.singlereducer=false if you "
            "want to use grouping sets",
            10315,
        )
    resolver = Resolver(environment, source.scope)
    conditions = [resolver.condition(branch.where, "WHERE") if branch.where else None for branch in branches]
    if all(conditions):
        source = filtered(graph, source, _any_of([condition for condition in conditions if condition]))
    source = select_all(graph, source)

    tests = [source.place(condition) if condition else None for condition in conditions]
    builders = [GroupByBuilder(environment, grouping) for grouping in groupings]
    feeds = [builder.feed_of(source) for builder in builders]
    values: list[Expression] = []
    for feed, test in zip(feeds, tests, strict=True):
        values += [argument for arguments in feed.arguments for argument in arguments]
        values += _columns_outside(test, feeds[0].keys) if test else []
    first = builders[0].shuffle(feeds[0], further_values=values)
    sink = first.operator
    assert isinstance(sink, ReduceSink)
    forward = graph.add(Forward(schema=sink.schema), sink)
    sent = {output: slot.column for output, slot in zip(sink.outputs[::-1], sink.schema[::-1], strict=True)}

    relations = []
    for aggregated, builder, feed, test in zip(branches.values(), builders, feeds, tests, strict=True):
        keys: list[Expression] = [sent[key] for key in feed.keys]
        arguments = [[a if a.is_constant else sent[a] for a in each] for each in feed.arguments]
        for position, (own, shared) in enumerate(zip(feed.arguments, feeds[0].arguments, strict=False)):
            if own == shared and aggregated.grouping.aggregates[position].distinct:
                arguments[position] = first.arguments[position]
        feed = replace(feed, operator=forward, keys=keys, arguments=arguments)
        if test:
            predicate = in_terms_of(test, {old: new for old, new in sent.items() if not old.is_constant})
            assert predicate
            where = Filter(predicate=predicate, schema=sink.schema, origin=Origin("WHERE"))
            feed = replace(feed, operator=graph.add(where, forward))
        operator = builder.group(feed, GroupByMode.COMPLETE).operator
        relations.append(Relation(operator, aggregated.grouping.results, aggregated.scope))
    return relations


def _any_of(conditions: Sequence[Expression]) -> Expression:
    result, *others = dict.fromkeys(conditions)
    for condition in others:
        result = call("or", condition, result).with_origin(Origin("WHERE"))
    return result


def _columns_outside(expression: Expression, keys: Sequence[Expression]) -> list[Expression]:
    if expression in keys or expression.is_constant:
        return []
    if not expression.operands:
        return [expression] if expression.column_names else []
    return [column for operand in expression.operands for column in _columns_outside(operand, keys)]
