"""The FROM clause: tables, views, common tables and subqueries."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from hiveplay.catalog.model import Table, TableKind
from hiveplay.conf import limits
from hiveplay.errors import SemanticError, Span
from hiveplay.plan.expressions import Origin
from hiveplay.planner.clauses.aggregation import aggregate_calls
from hiveplay.planner.clauses.join_clauses import plan_join_clause
from hiveplay.planner.clauses.joins import plan_unique_join
from hiveplay.planner.clauses.lateral_views import plan_lateral_view
from hiveplay.planner.clauses.scans import DUMMY_TABLE, plan_sample, plan_scan
from hiveplay.planner.clauses.set_operations import plan_set_operation
from hiveplay.planner.messages import error_on, last_leaf, written, written_table
from hiveplay.planner.names.aliasing import aliased
from hiveplay.planner.names.environment import Environment, quoted
from hiveplay.planner.names.lookup import find_table
from hiveplay.planner.names.scope import Relation
from hiveplay.syntax import tree
from hiveplay.syntax.parser import parse_query

_Leaf = tree.TableSource | tree.DerivedTable


def plan_source(environment: Environment, query: tree.Query) -> Relation:
    source = query.source
    if source is None:
        return plan_scan(environment, None, DUMMY_TABLE, None)
    if isinstance(source, tree.SetOperation):
        branch = query.branches[0]
        is_outermost = not (
            environment.path or branch.destination or branch.order_by or branch.limit is not None
        )
        return plan_set_operation(replace(environment, is_aggregated=False), source, tolerant=is_outermost)
    planned = _plan_leaves(environment, query, _leaves(source))
    where = query.branches[0].where if len(query.branches) == 1 else None

    def combine(part: tree.Source) -> Relation:
        match part:
            case tree.LateralView() if part.source:
                return plan_lateral_view(environment, combine(part.source), part)
            case tree.Join():
                return plan_join_clause(environment, part, combine, where if part is source else None)
            case tree.UniqueJoin():
                return plan_unique_join(environment, part, [planned[each.source] for each in part.inputs])
            case tree.TableSource() | tree.DerivedTable():
                return planned[part]
        raise TypeError(part)

    return combine(source)


def _leaves(source: tree.Source | None) -> list[_Leaf]:
    match source:
        case tree.TableSource() | tree.DerivedTable():
            return [source]
        case tree.LateralView():
            return _leaves(source.source)
        case tree.UniqueJoin():
            return [each.source for each in source.inputs]
        case tree.Join():
            for side in (source.left, source.right):
                if isinstance(side, tree.LateralView):
                    raise _lateral_view_in_join(source, side)
            return _leaves(source.left) + _leaves(source.right)
    return []


def _lateral_view_in_join(join: tree.Join, view: tree.LateralView) -> SemanticError:
    first: tree.Source = join
    while isinstance(first, tree.Join):
        first = first.left
    if isinstance(first, tree.LateralView):
        place = first.call.token
    else:
        place = first.table.span if isinstance(first, tree.TableSource) else _place(_leaves(first)[0])
    leaf = last_leaf(join.condition) if join.condition else _alias(_leaves(join.right)[-1])
    hint = f"Put the table and its LATERAL VIEW {view.call.name}(…) into a subquery, and join that."
    return error_on(place, leaf, 10085, "JOIN with a LATERAL VIEW is not supported", hint=hint)


def _alias(leaf: _Leaf) -> str:
    if isinstance(leaf, tree.DerivedTable):
        return leaf.alias.name
    return leaf.alias.name if leaf.alias else leaf.table.name


def _place(leaf: _Leaf) -> Span:
    return leaf.alias.span if isinstance(leaf, tree.DerivedTable) else (leaf.alias or leaf.table).span


def _plan_leaves(
    environment: Environment, query: tree.Query, leaves: Sequence[_Leaf]
) -> dict[_Leaf, Relation]:
    """Hive plans the subqueries, then the views and common tables, then the tables. Stage numbers show it."""
    seen: set[str] = set()
    for leaf in leaves:
        if _alias(leaf) in seen:
            hint = "Give each table its own alias."
            raise error_on(_place(leaf), written(_place(leaf)), 10008, "Ambiguous table alias", hint=hint)
        seen.add(_alias(leaf))
        if leaf.alias:
            environment.statement.quote(leaf.alias)

    tolerant = not environment.path and not environment.statement.creates and _only_passes_on(query)
    is_aggregated = isinstance(query.source, _Leaf) and (
        environment.is_aggregated or _aggregates(environment, query.branches[0])
    )
    environment = replace(environment, is_aggregated=is_aggregated)
    planned: dict[_Leaf, Relation] = {}
    tables: dict[tree.TableSource, Table] = {}
    for leaf in leaves:
        if isinstance(leaf, tree.DerivedTable):
            alias = leaf.alias.name
            planned[leaf] = aliased(
                environment, environment.inside(alias).plan(leaf.query), alias, tolerant=tolerant
            )
    for leaf in leaves:
        if not isinstance(leaf, tree.TableSource):
            continue
        if not leaf.table.database and leaf.table.name in environment.common_tables:
            planned[leaf] = aliased(
                environment, _plan_common_table(environment, leaf), _alias(leaf), tolerant=tolerant
            )
        elif (table := _read_table(environment, leaf)).kind is TableKind.VIEW:
            planned[leaf] = _plan_view(environment, leaf, table)
        else:
            tables[leaf] = table
    for leaf, table in tables.items():
        scan = plan_scan(environment, table, _alias(leaf), Origin("FROM", leaf.table.span))
        planned[leaf] = plan_sample(environment, scan, leaf) if leaf.sample else scan
    return planned


def _aggregates(environment: Environment, branch: tree.Branch) -> bool:
    selected = [item.expression for item in branch.items]
    return bool(branch.group_by or branch.distinct or aggregate_calls(environment, selected))


def _only_passes_on(query: tree.Query) -> bool:
    """Whether it is `SELECT * FROM x`, with at most WHERE and LIMIT."""
    branch = query.branches[0]
    shuffles = (branch.group_by, branch.order_by, branch.sort_by, branch.distribute_by, branch.cluster_by)
    return (
        isinstance(query.source, _Leaf)
        and [type(item.expression) for item in branch.items] == [tree.Star]
        and not (branch.destination or any(shuffles))
    )


def _read_table(environment: Environment, leaf: tree.TableSource) -> Table:
    found = environment.statement.found
    table = found[leaf] = found.get(leaf) or find_table(environment.context, leaf.table)
    environment.statement.tables.append((table, tuple(name for name in environment.expanding if "." in name)))
    name = written_table(leaf.table).rpartition(".")[2]
    environment.statement.expand(leaf.table.span, quoted(table.database, name))
    return table


def _entering(environment: Environment, leaf: tree.TableSource, kind: str, name: str) -> Environment:
    if name in environment.expanding:
        cycle = " -> ".join([*environment.expanding[environment.expanding.index(name) :], name])
        raise SemanticError(f"Recursive {kind} {name} detected (cycle: {cycle}).", span=leaf.table.span)
    limits.VIEW_DEPTH.check(len(environment.expanding) + 1, leaf.table.span)
    if leaf.sample:
        environment.context.warn(f"Hive ignores TABLESAMPLE on a {kind}, and reads all of {name}.")
    return replace(environment.inside(_alias(leaf)), expanding=(*environment.expanding, name))


def _plan_common_table(environment: Environment, leaf: tree.TableSource) -> Relation:
    name = leaf.table.name
    return _entering(environment, leaf, "cte", name).plan(environment.common_tables[name])


def _plan_view(environment: Environment, leaf: tree.TableSource, view: Table) -> Relation:
    inner = replace(_entering(environment, leaf, "view", view.qualified_name), common_tables={})
    text = view.expanded_text or view.view_text or ""
    parsed = environment.statement.views
    try:
        if text not in parsed:
            parsed[text] = parse_query(text)
        relation = inner.plan(parsed[text])
    except SemanticError as error:
        _, is_placed, message = error.message.partition("Line ")
        if not is_placed or not error.code:
            raise
        used = f"used as {_alias(leaf)} at Line {leaf.table.span.position}"
        message = f"Line {message} in definition of VIEW {view.name} [\n{text}\n] {used}"
        raise SemanticError(message, span=leaf.table.span, hint=error.hint) from None
    names = [field.name for field in (*view.columns, *view.partition_columns)]
    return aliased(environment, relation, _alias(leaf), names)
