"""ORDER, SORT, DISTRIBUTE and CLUSTER BY, and LIMIT."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from hiveplay.datatypes.types import INT
from hiveplay.errors import SemanticError
from hiveplay.plan.attributes import Attribute, label_of
from hiveplay.plan.expressions import Expression
from hiveplay.plan.logical import Project, Sort
from hiveplay.plan.operators import Order
from hiveplay.plan.origins import Clause, Origin
from hiveplay.planner.binder.block_context import BlockContext
from hiveplay.planner.binder.projection import Output
from hiveplay.planner.binder.resolver import Resolver
from hiveplay.planner.binder.scope import Binding, Relation, Scope
from hiveplay.planner.binder.syntax_walks import descendants
from hiveplay.planner.messages import error_near, strict_refusal
from hiveplay.syntax import tree


@dataclass(eq=False, repr=False)
class Ordering:
    origin: Origin
    sort: list[tuple[Expression, Order]] = field(default_factory=list)
    partition_by: list[Expression] = field(default_factory=list)
    is_total: bool = False
    is_by_position: bool = False
    has_unknown_position: bool = False
    #: Keys of ORDER BY that the select list lacks, and has to carry as far as the shuffle.
    extra: list[Output] = field(default_factory=list)
    #: As `Sort.unselected`.
    unselected: set[int] = field(default_factory=set)


def check_clauses(block: BlockContext, branch: tree.Branch) -> None:
    clauses = {
        "CLUSTER BY": branch.cluster_by,
        "DISTRIBUTE BY": branch.distribute_by,
        "ORDER BY": [key.expression for key in branch.order_by],
        "SORT BY": [key.expression for key in branch.sort_by],
    }
    for first, second in (
        ("CLUSTER BY", "DISTRIBUTE BY"),
        ("ORDER BY", "DISTRIBUTE BY"),
        ("CLUSTER BY", "SORT BY"),
        ("ORDER BY", "SORT BY"),
    ):
        if clauses[first] and clauses[second]:
            raise error_near(clauses[second][-1], f"Cannot have both {first} and {second} clauses")


def bind_ordering(
    block: BlockContext,
    branch: tree.Branch,
    selected: Scope,
    outputs: Sequence[Output] = (),
    before: Scope | None = None,
) -> Ordering | None:
    """`selected` is the scope of the select list's `outputs`, and `before` the one that they were read in.

    There is none after a table function, or DISTINCT with windows. There the optimiser keeps no select list.
    """
    resolver = Resolver(block, selected)
    if branch.order_by and not branch.cluster_by:
        first = branch.order_by[0].expression
        refusal = strict_refusal(block.settings, "orderby.no.limit", "Order by-s without limit")
        if refusal and branch.limit is None:
            raise error_near(first, refusal)
        ordering = Ordering(Origin(Clause.ORDER_BY, first.span), is_total=True)
        for key in branch.order_by:
            ordering.sort.append(
                (_order_key(resolver, key.expression, outputs, before, ordering), order_of(key))
            )
        return ordering
    nodes = branch.cluster_by or branch.distribute_by or [key.expression for key in branch.sort_by]
    if not nodes:
        return None
    clause = (
        Clause.CLUSTER_BY
        if branch.cluster_by
        else Clause.DISTRIBUTE_BY
        if branch.distribute_by
        else Clause.SORT_BY
    )
    partition_by = resolver.resolve_all(branch.cluster_by or branch.distribute_by)
    sort = [(resolver.resolve(key.expression), order_of(key)) for key in branch.sort_by]
    sort += [(key, Order()) for key in partition_by if branch.cluster_by]
    return Ordering(Origin(clause, nodes[0].span), sort, partition_by, is_total=bool(branch.order_by))


def _order_key(
    resolver: Resolver,
    node: tree.Expression,
    outputs: Sequence[Output],
    before: Scope | None,
    ordering: Ordering,
) -> Expression:
    block, columns = resolver.block, resolver.scope.visible
    settings = block.settings
    by_position = settings.flag("hive.orderby.position.alias") or settings.flag(
        "hive.groupby.orderby.position.alias"
    )
    if isinstance(node, tree.Literal) and node.type == INT and by_position:
        is_known = 1 <= node.value <= len(columns)
        ordering.is_by_position = True
        ordering.has_unknown_position |= not (is_known and before)
        if is_known:
            return columns[int(node.value) - 1].attribute
        if not settings.flag("hive.cbo.enable"):
            raise SemanticError(
                f"Invalid position alias in Order By\n Position alias: {node.value} does not exist\n"
                f"The Select List is indexed from 1 to {len(columns)}",
                10221,
            )
    try:
        key = resolver.resolve(node)
        if before and _is_found_behind(resolver.binding_of(node), node, outputs, before):
            ordering.unselected.add(len(ordering.sort))
        return key
    except SemanticError as error:
        if before is None:
            raise
        if any(isinstance(each, tree.Call) and each.name == "grouping" for each in descendants([node])):
            error.hint = "Hive has no grouping() in ORDER BY. Select it under an alias, and sort by that."
            raise
        try:
            key = Resolver(block, _behind_select_list(before, outputs)).resolve(node)
        except SemanticError:
            raise error from None
        error.hint = (
            "With LATERAL VIEW, TRANSFORM, TABLESAMPLE or SORT BY, Hive sorts only by selected columns."
        )
        block.statement.refuse_without_optimiser(error)
    ordering.unselected.add(len(ordering.sort))
    key = key.substitute({output.binding.attribute.name: output.expression for output in outputs})
    for output in (*outputs, *ordering.extra):
        if output.expression == key:
            return output.binding.attribute
    ordering.extra.append(Output(key, Binding(None, "", Attribute(key.type, label_of(key))), ""))
    return ordering.extra[-1].binding.attribute


def _is_found_behind(
    binding: Binding | None, node: tree.Expression, outputs: Sequence[Output], before: Scope
) -> bool:
    """Selecting `t.a` shows the optimiser all of t's columns, and a bare name then means the last shown."""
    if not binding or binding.is_fallback:
        return bool(binding)
    tables = list(dict.fromkeys(output.binding.table for output in outputs))
    if binding.table or not isinstance(node, tree.Name):
        return False
    value = next(output.expression for output in outputs if output.binding.attribute == binding.attribute)
    later = tables[tables.index(None) + 1 :]
    return any(each.table in later and each.attribute == value for each in before.named(node.name))


def _behind_select_list(before: Scope, outputs: Sequence[Output]) -> Scope:
    """The cost-based optimiser also sorts by what the select list was made from.

    If that list selects columns under the name of just one table, an ambiguous name means that table's.
    """
    tables = {output.binding.table for output in outputs} - {None}
    if len(tables) == 1 and not before.ungrouped:
        taken = {binding.name for binding in before.bindings if binding.table in tables}
        bindings = [
            binding._replace(is_fallback=True)
            if binding.name in taken and binding.table not in tables
            else binding
            for binding in before.bindings
        ]
        before = replace(before, bindings=bindings)
    return before.plus(
        [Binding(None, o.binding.name, o.binding.attribute, is_fallback=True) for o in outputs]
    )


def sorted_and_limited(relation: Relation, branch: tree.Branch, ordering: Ordering | None) -> Relation:
    if not ordering:
        limit = Sort(relation.node, Origin(Clause.LIMIT), (), branch.limit, branch.offset)
        return relation if branch.limit is None else Relation(limit, relation.scope)
    node = Sort(
        relation.node,
        ordering.origin,
        tuple(ordering.sort),
        branch.limit,
        branch.offset,
        tuple(ordering.partition_by),
        ordering.is_total,
        ordering.is_by_position,
        frozenset(ordering.unselected),
        ordering.has_unknown_position,
    )
    if not ordering.extra:
        return Relation(node, relation.scope)
    shown = relation.attributes[: -len(ordering.extra)]
    return Relation(Project(node, shown, shown), Scope(relation.scope.bindings[: len(shown)]))


def order_of(key: tree.SortKey) -> Order:
    """NULL is the smallest value, unless the key says otherwise."""
    return Order(key.descending, not key.descending if key.nulls_first is None else key.nulls_first)
