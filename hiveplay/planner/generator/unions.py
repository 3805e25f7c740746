"""UNION ALL, with a Select where a branch has other types."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from hiveplay.plan import logical
from hiveplay.plan.attributes import Attribute, numbered_slots
from hiveplay.plan.expressions import Cast
from hiveplay.plan.operators import Select, Union
from hiveplay.planner.calls import cast
from hiveplay.planner.generator.streams import Stream, projected
from hiveplay.planner.graph import OperatorGraph, link


def generate_union(graph: OperatorGraph, node: logical.Union, branches: Sequence[Stream]) -> Stream:
    """A branch that is itself a union takes the others in, so that a chain is one operator."""
    operators = [_converted(graph, branch, node.columns).operator for branch in branches]
    for position, operator in enumerate(operators):
        if isinstance(operator, Select) and isinstance(operator.parent, Union) and _is_identity(operator):
            operators[position] = operator.parent
            graph.remove(operator)
            break
    earlier = next((each for each in operators if isinstance(each, Union)), None)
    union = earlier or graph.add(Union(origin=node.origin))
    for operator in operators:
        if operator is not union:
            link(operator, union)
    union.schema = numbered_slots(node.columns)
    return Stream(union, node.columns)


def _is_identity(select: Select) -> bool:
    parent = select.parent
    return select.expressions == [slot.column for slot in parent.schema] and len(parent.children) == 1


def _converted(graph: OperatorGraph, branch: Stream, columns: Sequence[Attribute]) -> Stream:
    casts = [cast(own, common.type) for own, common in zip(branch.attributes, columns, strict=True)]
    changed = [each for each in casts if isinstance(each, Cast)]
    widens_numbers = all(each.type.is_numeric and each.operand.type.is_numeric for each in changed)
    if not changed or (isinstance(branch.operator, Union) and widens_numbers):
        return branch  # The Union itself widens the numbers of its earlier branches.
    return projected(graph, replace(branch, constants={}), casts, columns)
