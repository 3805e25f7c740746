"""One query block, clause by clause in Hive's order."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from hiveplay.conf import limits
from hiveplay.errors import SemanticError
from hiveplay.plan.attributes import Attribute
from hiveplay.plan.logical import Sort
from hiveplay.plan.origins import Clause, Origin
from hiveplay.planner.binder.aggregation import (
    aggregate_calls,
    bind_aggregation,
    check_functions,
    group_by_keys,
)
from hiveplay.planner.binder.block_context import BlockContext
from hiveplay.planner.binder.correlation import checked_correlation
from hiveplay.planner.binder.destinations import check_inserted_order, insert_in_subquery
from hiveplay.planner.binder.lateral_views import bind_lateral_view, table_function_of
from hiveplay.planner.binder.ordering import bind_ordering, check_clauses, sorted_and_limited
from hiveplay.planner.binder.projection import Output, bind_generator, bind_outputs, projected
from hiveplay.planner.binder.scope import Binding, Relation, Scope
from hiveplay.planner.binder.sources import bind_source
from hiveplay.planner.binder.subqueries import bind_condition, bind_selected_subqueries
from hiveplay.planner.binder.subquery_checks import check_selected_subqueries
from hiveplay.planner.binder.syntax_walks import and_parts, descendants, window_expressions
from hiveplay.planner.binder.values import bind_values
from hiveplay.planner.binder.windows import bind_windows, window_calls
from hiveplay.planner.messages import error_at, error_near
from hiveplay.syntax import tree


def bind_subquery(query: tree.Query, block: BlockContext) -> Relation:
    branch = _only_branch(query)
    drops_order = block.drops_order and branch.limit is None
    dropped = (
        Origin(Clause.SORT_BY, branch.sort_by[0].expression.span) if drops_order and branch.sort_by else None
    )
    if drops_order:
        branch = replace(branch, order_by=[], sort_by=[])
    block, source = bind_from(query, block)
    if block.enclosing:
        branch = checked_correlation(block, block.enclosing, source.scope, branch)
    relation = bind_branch(block, source, branch)
    # A SORT BY that is dropped still keeps the cost-based optimiser from planning the statement.
    return Relation(Sort(relation.node, dropped, is_total=False), relation.scope) if dropped else relation


def _only_branch(query: tree.Query) -> tree.Branch:
    for branch in query.branches:
        if branch.destination:
            raise insert_in_subquery(branch.destination)
    if len(query.branches) > 1:
        raise SemanticError("A subquery can have only one SELECT", span=query.branches[1].span)
    return query.branches[0]


def bind_from(query: tree.Query, block: BlockContext) -> tuple[BlockContext, Relation]:
    for branch in query.branches:
        _check_branch(block, query, branch)
    own: dict[str, tree.Query] = {}
    for table in query.common_tables:
        if own.setdefault(table.name.name, table.query) is not table.query:
            raise error_at(table.name, 10008, "Ambiguous table alias")
    if own:
        block = replace(block, common_tables={**block.common_tables, **own})
    source = bind_source(block, query)
    block.statement.columns += len(source.attributes)
    limits.OPERATORS.check(next(block.statement.blocks))
    limits.PLAN_COLUMNS.check(block.statement.columns)
    return block, source


def _check_branch(block: BlockContext, query: tree.Query, branch: tree.Branch) -> None:
    """Raise the errors that Hive finds before it looks at any table."""
    check_clauses(block, branch)
    check_selected_subqueries(block, branch)
    selected = _selected(branch)
    is_viewed = isinstance(query.source, tree.LateralView) or branch.lateral_view
    if is_viewed and selected and not branch.transform and table_function_of(block, selected[0]):
        message = "UDTF's cannot be in a select expression when there is a lateral view"
        raise SemanticError(message, 10082, span=selected[0].span)
    check_functions(block, [*selected, *and_parts(branch.having), *_sorted_by(branch)])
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


def bind_branch(block: BlockContext, source: Relation, branch: tree.Branch) -> Relation:
    if branch.values:
        return bind_values(block, source, branch)
    return bind_result(block, bind_groups(block, source, branch), branch)


def bind_grouping(block: BlockContext, relation: Relation, branch: tree.Branch) -> Relation:
    """Bind GROUP BY or DISTINCT, if the branch has one that comes before its windows."""
    if branch.distinct:
        return relation if window_calls(_selected(branch)) else _bind_distinct(block, relation, branch)
    calls = aggregate_calls(block, _after_grouping(branch))
    if branch.group_by:
        origin = Origin(Clause.GROUP_BY, branch.group_by.span)
    elif calls:
        origin = Origin(Clause.AGGREGATE, calls[0].span, calls[0].name)
    else:
        return relation
    # Hive gives grouping() its meaning only in the select list and in HAVING.
    users = [*_selected(branch), *and_parts(branch.having)]
    return bind_aggregation(
        block, relation, group_by_keys(block, branch), calls, origin, branch.group_by, users
    )


def _bind_distinct(block: BlockContext, relation: Relation, branch: tree.Branch) -> Relation:
    calls = aggregate_calls(block, and_parts(branch.having))
    return bind_aggregation(block, relation, _selected(branch), calls, Origin(Clause.DISTINCT, branch.span))


def bind_groups(block: BlockContext, relation: Relation, branch: tree.Branch) -> Relation:
    """Bind WHERE, and GROUP BY or DISTINCT."""
    if branch.lateral_view:
        relation = bind_lateral_view(block, relation, branch.lateral_view)
    if branch.where:
        outer = block.enclosing.scope if block.enclosing else None
        relation = bind_condition(block, relation, branch.where, Clause.WHERE, outer)
    if branch.distinct:
        relation = bind_selected_subqueries(block, relation, _selected(branch))
        if [type(node) for node in _selected(branch)] == [tree.Star]:
            relation = projected(relation, bind_outputs(block, relation, branch.items), branch)
    return bind_grouping(block, relation, branch)


def bind_result(block: BlockContext, relation: Relation, branch: tree.Branch) -> Relation:
    """Bind HAVING, the windows, the select list, the order and the limit."""
    if branch.having:
        relation = _bind_having(block, relation, branch, branch.having)
    if calls := window_calls([*_selected(branch), *_sorted_by(branch)]):
        relation = bind_windows(block, relation, calls, branch.windows)
        if branch.distinct:
            relation = _bind_distinct(block, relation, branch)
    relation = bind_selected_subqueries(block, relation, _selected(branch))

    if generated := bind_generator(block, relation, branch):
        headers = [binding.name for binding in generated.scope.bindings]
        relation, ordering = generated, bind_ordering(block, branch, generated.scope)
    else:
        outputs = bind_outputs(block, relation, branch.items)
        headers = [output.header for output in outputs]
        before = None if branch.distinct and calls else relation.scope
        selected = Scope(
            [*[output.binding for output in outputs], *_keys_by_old_names(relation.scope, outputs)]
        )
        ordering = bind_ordering(block, branch, selected, outputs, before)
        relation = projected(relation, outputs + (ordering.extra if ordering else []), branch)
    block.statement.headers = headers
    if ordering:
        check_inserted_order(block, branch, relation, ordering)
    return sorted_and_limited(relation, branch, ordering)


def _keys_by_old_names(scope: Scope, outputs: Sequence[Output]) -> list[Binding]:
    """A selected key of GROUP BY can still be sorted by under its table's name for it, despite an alias."""
    results = {output.expression: output.binding.attribute for output in outputs} if scope.ungrouped else {}
    return [
        Binding(key.table, key.name, results[key.attribute], is_hidden=True, is_fallback=True)
        for key in scope.visible
        if key.attribute in results
    ]


def _bind_having(
    block: BlockContext, relation: Relation, branch: tree.Branch, having: tree.Expression
) -> Relation:
    if not branch.group_by and not branch.distinct:
        error = SemanticError("HAVING specified without GROUP BY", span=having.span, hint="Use WHERE.")
        if not relation.scope.ungrouped:
            raise error
        block.statement.refuse_without_optimiser(error)
    _check_distinct_in_having(block, relation.scope, branch, having)
    names = {node.name for node in descendants([having]) if isinstance(node, tree.Name)}
    aliases = _aliases_of_results(block, relation.scope, branch.items)
    scope = relation.scope.plus(aliases)
    filtered = bind_condition(block, relation.seen_as(scope), having, Clause.HAVING)
    # The alias of a key counts only where no column has the name, and that of an aggregate always.
    keys = {binding.attribute for binding in relation.scope.bindings}
    names_alias = any(
        alias.name in names and (alias.attribute not in keys or not relation.scope.named(alias.name))
        for alias in aliases
    )
    return Relation(filtered.node.but(names_alias=names_alias), filtered.scope)


def _check_distinct_in_having(
    block: BlockContext, scope: Scope, branch: tree.Branch, having: tree.Expression
) -> None:
    """Hive shuffles the arguments of the select list's DISTINCT aggregates, and forgets those of HAVING."""
    if not branch.group_by or not block.settings.flag("hive.map.aggr"):
        return
    fingerprint = block.statement.fingerprint
    selected = aggregate_calls(block, _after_grouping(replace(branch, having=None)))
    shuffled = {fingerprint(argument) for call in selected if call.distinct for argument in call.arguments}
    for call in aggregate_calls(block, [having]):
        for argument in call.arguments if call.distinct else ():
            if fingerprint(argument) in shuffled or fingerprint(argument) in scope.computed:
                continue
            hint = f"Hive needs {call.span.text} in the select list too."
            block.statement.refuse_without_optimiser(
                error_at(argument, 10002, "Invalid column reference", hint=hint)
            )


def _aliases_of_results(block: BlockContext, scope: Scope, items: Sequence[tree.SelectItem]) -> list[Binding]:
    """From HAVING on, Hive knows the alias of a key or an aggregate, but not that of a calculation."""
    results = [(item, scope.computed.get(block.statement.fingerprint(item.expression))) for item in items]
    return [
        Binding(None, item.aliases[0].name, result, is_hidden=True, is_fallback=True)
        for item, result in results
        if item.aliases and isinstance(result, Attribute)
    ]
