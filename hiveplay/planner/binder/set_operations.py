"""UNION, INTERSECT and EXCEPT."""

from __future__ import annotations

from hiveplay.datatypes.casts import converter
from hiveplay.datatypes.coercion import common_type, union_type
from hiveplay.datatypes.types import DecimalType, HiveType
from hiveplay.errors import SemanticError
from hiveplay.plan.attributes import Attribute
from hiveplay.plan.evaluation import as_argument
from hiveplay.plan.logical import Aggregate, Except, Intersect, Node, Project, Union
from hiveplay.plan.origins import Clause, Origin
from hiveplay.planner.binder.aliasing import aliased
from hiveplay.planner.binder.block_context import BlockContext
from hiveplay.planner.binder.column_sources import with_constants
from hiveplay.planner.binder.scope import Binding, Relation, Scope
from hiveplay.planner.messages import error_near
from hiveplay.syntax import tree


def name_set_operations(query: tree.Query, aliases: dict[tree.SetOperation, str]) -> None:
    """Give each operation Hive's alias for it: `_u1`, `_u2`… in the order in which they end in the text.

    A chain of UNION ALL has only one.
    """

    def visit(part: tree.Source | tree.Query | None, is_continued: bool = False) -> None:
        match part:
            case tree.Query():
                for table in part.common_tables:
                    visit(table.query)
                visit(part.source)
            case tree.DerivedTable(query=inner) | tree.LateralView(source=inner):
                visit(inner)
            case tree.Join() | tree.SetOperation():
                visit(part.left, is_continued=True)
                visit(part.right)
        if isinstance(part, tree.SetOperation) and (part.distinct or not is_continued):
            aliases[part] = f"_u{len(aliases) + 1}"

    visit(query)


def bind_set_operation(block: BlockContext, node: tree.SetOperation, *, tolerant: bool) -> Relation:
    """If `tolerant`, a side may have two columns of one name."""
    aliases = block.statement.set_aliases
    alias = aliases.setdefault(node, f"_u{len(aliases) + 1}")
    return _bind(block, node, alias, alias, tolerant)


def _bind(
    block: BlockContext, node: tree.SetOperation, side_alias: str, alias: str, tolerant: bool
) -> Relation:
    """Hive calls the sides of `u` `u-subquery1` and `u-subquery2`."""
    sides = []
    for number, side in enumerate((node.left, node.right), 1):
        inner_alias = f"{side_alias}-subquery{number}"
        if isinstance(side, tree.SetOperation) and not side.distinct:
            sides.append(_bind(block, side, inner_alias, alias, tolerant))
            continue
        inner = block.inside()
        rows = (
            inner.bind(side)
            if isinstance(side, tree.Query)
            else bind_set_operation(inner, side, tolerant=False)
        )
        sides.append(aliased(block, rows, inner_alias, tolerant=tolerant, by_position=True))
    left, right = sides
    branches, origin = (left.node, right.node), Origin(Clause(node.kind.value), node.span)
    names = [binding.name for binding in left.scope.bindings]
    columns = tuple(
        Attribute(type, name, alias, first.is_virtual)
        for name, type, first in zip(names, _common_types(node, left, right), left.attributes, strict=True)
    )
    result: Node
    if node.kind is tree.SetKind.UNION:
        result = Union(branches, columns, origin)
        if node.distinct:
            groups = Aggregate(
                result, columns, (), tuple([Attribute(c.type, c.label, "") for c in columns]), origin
            )
            result = Project(
                groups, groups.columns, tuple([Attribute(c.type, c.label, alias) for c in columns])
            )
    else:
        block.statement.refuse_without_optimiser(
            error_near(node.span, f"{node.kind.value} is not supported here")
        )
        result = (Intersect if node.kind is tree.SetKind.INTERSECT else Except)(
            branches, columns, origin, node.distinct
        )
    return Relation(
        result, Scope([Binding(alias, *pair) for pair in zip(names, result.outputs, strict=True)])
    )


def _common_types(node: tree.SetOperation, left: Relation, right: Relation) -> list[HiveType]:
    if len(left.attributes) != len(right.attributes):
        hint = (
            f"The left side has {len(left.attributes)} columns, and the right side {len(right.attributes)}."
        )
        raise SemanticError("Schema of both sides of union should match.", span=node.span, hint=hint)
    types = []
    for position, (ours, theirs) in enumerate(zip(left.scope.bindings, right.attributes, strict=True)):
        type = united_type(left.node, right.node, position)
        if type is None:
            raise _mismatch(
                node,
                f"Schema of both sides of union should match: Column {ours.name} is of type "
                f"{ours.attribute.type} on first table and type {theirs.type} on second table",
                hint=f"Cast {ours.name} to the same type on both sides.",
            )
        types.append(type)
    return types


def _mismatch(node: tree.SetOperation, message: str, hint: str) -> SemanticError:
    """Hive's message points at the first table of the right side. Ours is shown at the operator."""
    source = node.right.source
    while isinstance(source, tree.Join | tree.LateralView):
        source = source.left if isinstance(source, tree.Join) else source.source
    if isinstance(source, tree.TableSource):
        error = error_near(source.table.span, message, hint=hint, leaf=source.table.name)
        error.span = node.span
        return error
    return SemanticError(f"{message}. Cannot tell the position of null AST.", span=node.span, hint=hint)


def united_type(left: Node, right: Node, position: int) -> HiveType | None:
    ours, theirs = left.outputs[position].type, right.outputs[position].type
    type = union_type(ours, theirs)
    if isinstance(type, DecimalType) and not all(_fits(side, position, type) for side in (left, right)):
        return common_type(ours, theirs)
    return type


def _fits(side: Node, position: int, type: DecimalType) -> bool:
    """The rule-based planner makes NULL of the 100 in `100 UNION 0.5`, but a stock Hive keeps it."""
    if side.outputs[position].type == type:
        return True
    if isinstance(side, Union):
        return all(_fits(branch, position, type) for branch in side.branches)
    known = as_argument(with_constants(side.outputs[position], side))
    return (
        not known.is_constant or known.value is None or converter(known.type, type)(known.value) is not None
    )
