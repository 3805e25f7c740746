"""The FROM clause: tables, views, common tables and subqueries."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from hiveplay.catalog.model import Table, TableKind
from hiveplay.conf import limits
from hiveplay.errors import SemanticError, Span
from hiveplay.planner.binder.aliasing import aliased
from hiveplay.planner.binder.block_context import BlockContext, quoted
from hiveplay.planner.binder.joins import bind_joins, bind_unique_join
from hiveplay.planner.binder.lateral_views import bind_lateral_view
from hiveplay.planner.binder.lookup import find_table
from hiveplay.planner.binder.scans import DUMMY_TABLE, bind_scan
from hiveplay.planner.binder.scope import Relation
from hiveplay.planner.binder.set_operations import bind_set_operation
from hiveplay.planner.messages import error_on, last_leaf, written, written_table
from hiveplay.syntax import tree
from hiveplay.syntax.parser import parse_query

_Leaf = tree.TableSource | tree.DerivedTable


def bind_source(block: BlockContext, query: tree.Query) -> Relation:
    source = query.source
    if source is None:
        return bind_scan(block, None, DUMMY_TABLE, None)
    if isinstance(source, tree.SetOperation):
        branch = query.branches[0]
        is_outermost = not (
            block.is_nested or branch.destination or branch.order_by or branch.limit is not None
        )
        return bind_set_operation(block, source, tolerant=is_outermost)
    bound = _bind_leaves(block, query, _leaves(source))

    def combine(part: tree.Source) -> Relation:
        match part:
            case tree.LateralView() if part.source:
                return bind_lateral_view(block, combine(part.source), part)
            case tree.Join():
                return bind_joins(block, part, combine)
            case tree.UniqueJoin():
                return bind_unique_join(block, part, [bound[each.source] for each in part.inputs])
            case tree.TableSource() | tree.DerivedTable():
                return bound[part]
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


def _bind_leaves(block: BlockContext, query: tree.Query, leaves: Sequence[_Leaf]) -> dict[_Leaf, Relation]:
    """Hive takes the subqueries first, and so finds their errors first."""
    seen: set[str] = set()
    for leaf in leaves:
        if _alias(leaf) in seen:
            hint = "Give each table its own alias."
            raise error_on(_place(leaf), written(_place(leaf)), 10008, "Ambiguous table alias", hint=hint)
        seen.add(_alias(leaf))
        if leaf.alias:
            block.statement.quote(leaf.alias)

    tolerant = not block.is_nested and not block.statement.creates and _only_passes_on(query)
    bound: dict[_Leaf, Relation] = {}
    tables: dict[tree.TableSource, Table] = {}
    for leaf in leaves:
        if isinstance(leaf, tree.DerivedTable):
            alias = leaf.alias.name
            bound[leaf] = aliased(block, block.inside().bind(leaf.query), alias, tolerant=tolerant)
    for leaf in leaves:
        if not isinstance(leaf, tree.TableSource):
            continue
        if not leaf.table.database and leaf.table.name in block.common_tables:
            bound[leaf] = aliased(
                block, _bind_common_table(block, leaf), _alias(leaf), is_named=True, tolerant=tolerant
            )
        elif (table := _read_table(block, leaf)).kind is TableKind.VIEW:
            bound[leaf] = _bind_view(block, leaf, table)
        else:
            tables[leaf] = table
    for leaf, table in tables.items():
        bound[leaf] = bind_scan(block, table, _alias(leaf), leaf)
    return bound


def _only_passes_on(query: tree.Query) -> bool:
    """Whether it is `SELECT * FROM x`, with at most WHERE and LIMIT."""
    branch = query.branches[0]
    shuffles = (branch.group_by, branch.order_by, branch.sort_by, branch.distribute_by, branch.cluster_by)
    return (
        isinstance(query.source, _Leaf)
        and [type(item.expression) for item in branch.items] == [tree.Star]
        and not (branch.destination or any(shuffles))
    )


def _read_table(block: BlockContext, leaf: tree.TableSource) -> Table:
    found = block.statement.found
    table = found[leaf] = found.get(leaf) or find_table(block.context, leaf.table)
    block.statement.tables.append((table, tuple(name for name in block.expanding if "." in name)))
    name = written_table(leaf.table).rpartition(".")[2]
    block.statement.expand(leaf.table.span, quoted(table.database, name))
    return table


def _entering(block: BlockContext, leaf: tree.TableSource, kind: str, name: str) -> BlockContext:
    if name in block.expanding:
        cycle = " -> ".join([*block.expanding[block.expanding.index(name) :], name])
        raise SemanticError(f"Recursive {kind} {name} detected (cycle: {cycle}).", span=leaf.table.span)
    limits.VIEW_DEPTH.check(len(block.expanding) + 1, leaf.table.span)
    if leaf.sample:
        block.context.warn(f"Hive ignores TABLESAMPLE on a {kind}, and reads all of {name}.")
    return replace(block.inside(), expanding=(*block.expanding, name))


def _bind_common_table(block: BlockContext, leaf: tree.TableSource) -> Relation:
    name = leaf.table.name
    return _entering(block, leaf, "cte", name).bind(block.common_tables[name])


def _bind_view(block: BlockContext, leaf: tree.TableSource, view: Table) -> Relation:
    inner = replace(_entering(block, leaf, "view", view.qualified_name), common_tables={})
    text = view.expanded_text or view.view_text or ""
    parsed = block.statement.views
    try:
        if text not in parsed:
            parsed[text] = parse_query(text)
        relation = inner.bind(parsed[text])
    except SemanticError as error:
        _, is_placed, message = error.message.partition("Line ")
        if not is_placed or not error.code:
            raise
        used = f"used as {_alias(leaf)} at Line {leaf.table.span.position}"
        message = f"Line {message} in definition of VIEW {view.name} [\n{text}\n] {used}"
        raise SemanticError(message, span=leaf.table.span, hint=error.hint) from None
    names = [field.name for field in (*view.columns, *view.partition_columns)]
    named = aliased(block, relation, _alias(leaf), names, is_named=True)
    return Relation(named.node.but(view=view), named.scope)
