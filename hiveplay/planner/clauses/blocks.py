"""One query block, clause by clause in Hive's order."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from hiveplay.errors import SemanticError
from hiveplay.plan.expressions import Origin
from hiveplay.planner.clauses.aggregation import (
    Aggregated,
    aggregate_calls,
    check_functions,
    group_by_keys,
    read_aggregation,
)
from hiveplay.planner.clauses.destinations import check_inserted_order, insert_in_subquery, plan_destination
from hiveplay.planner.clauses.group_by import plan_group_by
from hiveplay.planner.clauses.lateral_views import plan_lateral_view, table_function_of
from hiveplay.planner.clauses.multi_insert import plan_shared_shuffle, shuffle_groups
from hiveplay.planner.clauses.ordering import check_clauses, plan_limit, plan_ordering, read_ordering
from hiveplay.planner.clauses.projection import Output, plan_generator, plan_outputs, read_outputs
from hiveplay.planner.clauses.relations import select_all
from hiveplay.planner.clauses.set_operations import name_set_operations
from hiveplay.planner.clauses.sources import plan_source
from hiveplay.planner.clauses.subqueries import plan_condition, plan_selected_subqueries
from hiveplay.planner.clauses.subquery_checks import check_selected_subqueries
from hiveplay.planner.clauses.values import plan_values
from hiveplay.planner.clauses.windows import plan_windows, window_calls
from hiveplay.planner.messages import error_at, error_near
from hiveplay.planner.names.environment import Environment
from hiveplay.planner.names.nodes import and_parts, descendants, subqueries_in, window_expressions
from hiveplay.planner.names.scope import Attribute, Binding, Relation, Scope
from hiveplay.syntax import tree

_SHARED = Origin("aggregate of an earlier INSERT")


def plan_statement(query: tree.Query, environment: Environment) -> None:
    """Plan the outermost block, each of whose branches ends in a sink."""
    name_set_operations(query, environment.statement.set_aliases)
    environment, source = _plan_from(query, environment)
    # Hive names the branches insclause-0, insclause-1…, and takes them in the order of those names.
    numbers = sorted(range(len(query.branches)), key=str)
    branches = {query.branches[number]: f"insclause-{number}" for number in numbers}
    if len(branches) == 1:
        (branch,) = branches
        plan_destination(environment, _plan_branch(environment, source, branch), branch, branches[branch])
    else:
        _plan_multi_insert(environment, source, branches)


def _plan_multi_insert(environment: Environment, source: Relation, branches: dict[tree.Branch, str]) -> None:
    if selecting := next((branch for branch in branches if not branch.destination), None):
        hint = "Each branch of a multi-insert needs an INSERT before its SELECT."
        raise SemanticError(
            "Invalid Load Table Work or Load File Work", 10322, span=selecting.span, hint=hint
        )
    with environment.statement.without_optimiser():
        _plan_inserts(environment, source, branches)


def _plan_inserts(environment: Environment, source: Relation, branches: dict[tree.Branch, str]) -> None:
    shareable = {
        branch: aggregated
        for branch in branches
        if not branch.lateral_view and (aggregated := _read_grouping(environment, source.scope, branch))
    }
    for group in shuffle_groups(environment, list(branches), shareable):
        if len(group) == 1:
            grouped = [_plan_groups(environment, source, group[0])]
        else:
            shared = {
                branch: shareable.get(branch) or read_aggregation(environment, source.scope, [], [], _SHARED)
                for branch in group
            }
            grouped = plan_shared_shuffle(environment, source, shared)
        for branch, relation in zip(group, grouped, strict=True):
            plan_destination(
                environment, _plan_result(environment, relation, branch), branch, branches[branch]
            )


def plan_subquery(query: tree.Query, environment: Environment) -> Relation:
    branch = _only_branch(query)
    if environment.drops_order and branch.limit is None:
        branch = replace(branch, order_by=[], sort_by=[])
    environment, source = _plan_from(query, environment)
    if environment.decorrelate:
        source, branch = environment.decorrelate(source, branch, environment)
    return _plan_branch(environment, source, branch)


def _only_branch(query: tree.Query) -> tree.Branch:
    for branch in query.branches:
        if branch.destination:
            raise insert_in_subquery(branch.destination)
    if len(query.branches) > 1:
        raise SemanticError("A subquery can have only one SELECT", span=query.branches[1].span)
    return query.branches[0]


def _plan_from(query: tree.Query, environment: Environment) -> tuple[Environment, Relation]:
    for branch in query.branches:
        _check_branch(environment, query, branch)
    own: dict[str, tree.Query] = {}
    for table in query.common_tables:
        if own.setdefault(table.name.name, table.query) is not table.query:
            raise error_at(table.name, 10008, "Ambiguous table alias")
    if own:
        environment = replace(environment, common_tables={**environment.common_tables, **own})
    return environment, plan_source(environment, query)


def _check_branch(environment: Environment, query: tree.Query, branch: tree.Branch) -> None:
    """Raise the errors that Hive finds before it looks at any table."""
    check_clauses(environment, branch)
    check_selected_subqueries(environment, branch)
    selected = _selected(branch)
    is_viewed = isinstance(query.source, tree.LateralView) or branch.lateral_view
    if is_viewed and selected and not branch.transform and table_function_of(environment, selected[0]):
        message = "UDTF's cannot be in a select expression when there is a lateral view"
        raise SemanticError(message, 10082, span=selected[0].span)
    check_functions(environment, [*selected, *and_parts(branch.having), *_sorted_by(branch)])
    star = next((node for node in selected if isinstance(node, tree.Star)), None)
    if branch.distinct and star and len(selected) > 1 and not window_calls(selected):
        hint = "After DISTINCT, Hive takes * only by itself. Name the columns."
        raise SemanticError("TOK_ALLCOLREF is not supported in current context", span=star.span, hint=hint)
    if branch.distinct and branch.group_by:
        raise error_near(
            branch.group_by.keys[-1], "SELECT DISTINCT and GROUP BY can not be in the same query"
        )


def _selected(branch: tree.Branch) -> list[tree.Expression]:
    return [item.expression for item in branch.items]


def _sorted_by(branch: tree.Branch) -> list[tree.Expression]:
    """Return the keys of ORDER BY that may need more than the select list gives."""
    return [] if branch.distinct else [key.expression for key in branch.order_by]


def _after_grouping(branch: tree.Branch) -> list[tree.Expression]:
    """Return the expressions that are evaluated on groups, if the branch makes any."""
    named = [node for window in branch.windows.values() for node in window_expressions(window)]
    return [*_selected(branch), *and_parts(branch.having), *named, *_sorted_by(branch)]


def _plan_branch(environment: Environment, source: Relation, branch: tree.Branch) -> Relation:
    if branch.values:
        return plan_values(environment, source, branch)
    return _plan_result(environment, _plan_groups(environment, source, branch), branch)


def _read_grouping(environment: Environment, scope: Scope, branch: tree.Branch) -> Aggregated | None:
    if branch.distinct:
        return None if window_calls(_selected(branch)) else _read_distinct(environment, scope, branch)
    calls = aggregate_calls(environment, _after_grouping(branch))
    if not branch.group_by and not calls:
        return None
    origin = (
        Origin("GROUP BY", branch.group_by.span) if branch.group_by else Origin(calls[0].name, calls[0].span)
    )
    keys = group_by_keys(environment, branch)
    # Hive gives grouping() its meaning only in the select list and in HAVING.
    users = [*_selected(branch), *and_parts(branch.having)]
    return read_aggregation(environment, scope, keys, calls, origin, branch.group_by, users)


def _read_distinct(environment: Environment, scope: Scope, branch: tree.Branch) -> Aggregated:
    calls = aggregate_calls(environment, and_parts(branch.having))
    return read_aggregation(environment, scope, _selected(branch), calls, Origin("DISTINCT", branch.span))


def _plan_groups(environment: Environment, relation: Relation, branch: tree.Branch) -> Relation:
    """Plan WHERE, and GROUP BY or DISTINCT."""
    if branch.lateral_view:
        relation = plan_lateral_view(environment, relation, branch.lateral_view)
    if branch.where:
        relation = plan_condition(environment, relation, branch.where, "WHERE")
    if branch.distinct:
        relation = plan_selected_subqueries(environment, relation, _selected(branch))
        if [type(node) for node in _selected(branch)] == [tree.Star]:
            outputs = read_outputs(environment, relation, branch.items)
            relation = plan_outputs(environment, relation, outputs, branch)
    aggregated = _read_grouping(environment, relation.scope, branch)
    return _grouped(environment, relation, aggregated) if aggregated else relation


def _grouped(environment: Environment, relation: Relation, aggregated: Aggregated) -> Relation:
    narrowed = select_all(environment.graph, relation)
    return plan_group_by(environment, narrowed, aggregated.grouping).seen_as(aggregated.scope)


def _plan_result(environment: Environment, relation: Relation, branch: tree.Branch) -> Relation:
    """Plan HAVING, the windows, the select list, the order and the limit."""
    if branch.having:
        relation = _plan_having(environment, relation, branch, branch.having)
    if calls := window_calls([*_selected(branch), *_sorted_by(branch)]):
        relation = plan_windows(environment, relation, calls, branch.windows)
        if branch.distinct:
            relation = _grouped(environment, relation, _read_distinct(environment, relation.scope, branch))
    relation = plan_selected_subqueries(environment, relation, _selected(branch))

    if generated := plan_generator(environment, relation, branch):
        headers = [binding.name for binding in generated.scope.bindings]
        relation, ordering = generated, read_ordering(environment, branch, generated.scope)
    else:
        outputs = read_outputs(environment, relation, branch.items)
        headers = [output.header for output in outputs]
        selected = Scope(
            [*[output.binding for output in outputs], *_keys_by_old_names(relation.scope, outputs)]
        )
        ordering = read_ordering(environment, branch, selected, outputs, relation.scope)
        relation = plan_outputs(environment, relation, outputs + (ordering.extra if ordering else []), branch)
    environment.statement.headers = headers
    if ordering:
        check_inserted_order(environment, branch, relation, ordering)
        relation = plan_ordering(environment, relation, ordering)
    return plan_limit(environment, relation, branch, ordering)


def _keys_by_old_names(scope: Scope, outputs: Sequence[Output]) -> list[Binding]:
    """A selected key of GROUP BY can still be sorted by under its table's name for it, despite an alias."""
    results = {output.expression: output.binding.attribute for output in outputs} if scope.ungrouped else {}
    return [
        Binding(key.table, key.name, results[key.attribute], is_hidden=True, is_fallback=True)
        for key in scope.visible
        if key.attribute in results
    ]


def _plan_having(
    environment: Environment, relation: Relation, branch: tree.Branch, having: tree.Expression
) -> Relation:
    if not branch.group_by and not branch.distinct:
        error = SemanticError("HAVING specified without GROUP BY", span=having.span, hint="Use WHERE.")
        if not relation.scope.ungrouped:
            raise error
        environment.statement.needs_optimiser(error)
    _check_distinct_in_having(environment, relation.scope, branch, having)
    names = {node.name for node in descendants([having]) if isinstance(node, tree.Name)}
    aliases = _aliases_of_results(environment, relation.scope, branch.items)
    environment.statement.optimiser.gives_up |= any(alias.name in names for alias in aliases)
    visible = relation.seen_as(relation.scope.plus(aliases))
    return plan_condition(environment, visible, having, "HAVING")


def _check_distinct_in_having(
    environment: Environment, scope: Scope, branch: tree.Branch, having: tree.Expression
) -> None:
    """Hive shuffles the arguments of the select list's DISTINCT aggregates, and forgets those of HAVING."""
    if not branch.group_by or not environment.settings.flag("hive.map.aggr"):
        return
    fingerprint = environment.statement.fingerprint
    selected = aggregate_calls(environment, _after_grouping(replace(branch, having=None)))
    shuffled = {fingerprint(argument) for call in selected if call.distinct for argument in call.arguments}
    for call in aggregate_calls(environment, [having]):
        for argument in call.arguments if call.distinct else ():
            if fingerprint(argument) in shuffled or fingerprint(argument) in scope.computed:
                continue
            hint = f"Hive needs {call.span.text} in the select list too."
            error = error_at(argument, 10002, "Invalid column reference", hint=hint)
            # Before a join or another aggregation, the cost-based optimiser selects the aggregate itself.
            if not (subqueries_in([having]) or environment.is_aggregated):
                raise error
            environment.statement.needs_optimiser(error)


def _aliases_of_results(
    environment: Environment, scope: Scope, items: Sequence[tree.SelectItem]
) -> list[Binding]:
    """From HAVING on, Hive knows the alias of a key or an aggregate, but not that of a calculation."""
    results = [
        (item, scope.computed.get(environment.statement.fingerprint(item.expression))) for item in items
    ]
    return [
        Binding(None, item.aliases[0].name, result, is_hidden=True, is_fallback=True)
        for item, result in results
        if item.aliases and isinstance(result, Attribute)
    ]
