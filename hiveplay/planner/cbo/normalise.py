"""Gives a bound plan the shape in which Hive hands it to Calcite.

Aliases go. Only a Project computes values: keys, arguments and window functions all move into one.
"""

from __future__ import annotations

from collections.abc import Sequence

from hiveplay.datatypes.types import BIGINT
from hiveplay.plan.attributes import Attribute, attribute_for
from hiveplay.plan.expressions import Constant, Expression, columns_in
from hiveplay.plan.logical import (
    Aggregate,
    AggregateCall,
    Alias,
    Join,
    LateralView,
    Node,
    Project,
    SetOperation,
    Sort,
    TableFunctionScan,
    Window,
)
from hiveplay.plan.logical_expressions import Subquery, windows_in
from hiveplay.plan.operators import JoinType
from hiveplay.planner.calls import TRUE, builtin_aggregate, call, cast, conjunction
from hiveplay.planner.cbo.builder import extended, projected, selected
from hiveplay.planner.cbo.conditions import column_pair, key_pair, tests_of
from hiveplay.planner.cbo.explicit_casts import made_explicit


def normalise(root: Node) -> Node:
    return _Normaliser().node(root)


class _Normaliser:
    def __init__(self) -> None:
        #: For each column of an alias, the attribute that it stood for.
        self.sources: dict[str, Expression] = {}

    def expression(self, expression: Expression) -> Expression:
        def change(part: Expression) -> Expression:
            if isinstance(part, Attribute):
                return self.sources.get(part.name, part)
            if isinstance(part, Subquery):
                return Subquery(self.node(part.plan), part.source, part.alias, part.left)
            return made_explicit(part)

        return change(expression) if not expression.operands else expression.rewrite(change)

    def node(self, node: Node) -> Node:
        node = node.with_inputs([self.node(each) for each in node.inputs])
        if isinstance(node, Alias):
            self.sources.update(
                zip([column.name for column in node.columns], node.input.outputs, strict=True)
            )
            return node.input
        match node := node.with_expressions(self.expression):
            case Project(is_star=True):
                return node.but(is_star=False)
            case Aggregate():
                return _aggregate(node)
            case Window():
                return _window(node)
            case Sort(keys=(_, *_)):
                return _sort(node)
            case SetOperation():
                return node.with_inputs([_converted(branch, node.columns) for branch in node.branches])
            case TableFunctionScan() if not isinstance(node, LateralView):
                columns = tuple(map(attribute_for, node.arguments))
                return node.but(
                    input=Project(node.input, node.arguments, columns, node.origin), arguments=columns
                )
            case Join(type=JoinType.SEMI):
                return _semi_join(node)
        return node


def _aggregate(node: Aggregate) -> Node:
    values = list(node.keys)
    columns = [attribute_for(key) for key in values]
    known = dict(zip(values, columns, strict=True))

    def column_of(argument: Expression) -> Attribute:
        if argument not in known or not argument.is_deterministic:
            values.append(argument)
            columns.append(attribute_for(argument))
            known[argument] = columns[-1]
        return known[argument]

    def on_columns(each: AggregateCall) -> AggregateCall:
        match each.arguments:
            case (Constant(value),) if (
                each.function.name == "count" and value is not None and not each.distinct
            ):
                return builtin_aggregate("count")
        return each._replace(arguments=tuple(map(column_of, each.arguments)))

    keys, calls = tuple(columns), tuple(map(on_columns, node.calls))
    if not values:
        column_of(node.input.outputs[0])
    node = node.but(input=Project(node.input, tuple(values), tuple(columns)), keys=keys, calls=calls)
    if node.sets != (0,):
        return node
    plain = node.but(sets=(), columns=(*node.key_columns[:-1], *node.results))  # One set, of all the keys.
    return Project(plain, (*plain.key_columns, Constant(0, BIGINT), *plain.results), node.columns)


def _sort(node: Sort) -> Node:
    select, keys = node.input, [key for key, _ in node.keys]
    if isinstance(select, Project):
        behind = {n: keys[n].substitute(select.definitions) for n in sorted(node.unselected)}
        behind = {n: value for n, value in behind.items() if value.is_deterministic}
        sources: list[Expression] = [each for each in select.input.outputs if each in behind.values()]
        copies = {value: attribute_for(value) for value in dict.fromkeys([*sources, *behind.values()])}
        select = select.but(values=(*select.values, *copies), columns=(*select.columns, *copies.values()))
        keys = [copies[behind[n]] if n in behind else key for n, key in enumerate(keys)]
    wider, columns = extended(select, keys)
    ordered = node.but(input=wider, keys=tuple(zip(columns, [order for _, order in node.keys], strict=True)))
    if node.limit is None or len(wider.outputs) == len(node.outputs):
        return Project(ordered, node.outputs, node.outputs)
    # LIMIT is a node of its own, above the Project that drops the sort's extra columns.
    return node.but(input=Project(ordered.but(limit=None, offset=0), node.outputs, node.outputs), keys=())


def _window(node: Window) -> Node:
    """All the windows of a block share one Project, unless one reads another's result."""
    below, values = node.input, node.input.outputs
    is_window = isinstance(below, Project) and windows_in(below.values) and below.origin is None
    if isinstance(below, Project) and is_window and below.input.names.issuperset(columns_in(node.calls)):
        return below.but(values=below.values + node.calls, columns=node.outputs)
    return Project(below, values + node.calls, node.outputs)


def _converted(branch: Node, columns: Sequence[Attribute]) -> Node:
    values = [cast(own, column.type) for own, column in zip(branch.outputs, columns, strict=True)]
    return projected(
        branch, values, [own.fresh(c.type) for own, c in zip(branch.outputs, columns, strict=True)]
    )


def _semi_join(join: Join) -> Node:
    """A semi join's keys are columns, and come first. Calcite makes `test = true` of a one-sided test."""

    def as_keys(test: Expression) -> tuple[Expression, Expression] | None:
        if not test.column_names or not test.is_deterministic:
            return None
        if join.left.names.issuperset(test.column_names):
            return test, TRUE
        return (TRUE, test) if join.right.names.issuperset(test.column_names) else key_pair(test, join)

    tests = tests_of(join.condition)
    pairs = {test: pair for test in tests if (pair := as_keys(test))}
    equalities = sorted(pairs, key=lambda test: not column_pair(test, join))
    left, left_keys = extended(join.left, [pairs[test][0] for test in equalities])
    right, right_keys = extended(join.right, [pairs[test][1] for test in equalities])
    keys = [
        call("=", ours, theirs).with_origin(test.origin)
        for test, ours, theirs in zip(equalities, left_keys, right_keys, strict=True)
    ]
    condition = conjunction([*keys, *[test for test in tests if test not in pairs]])
    return selected(join.but(left=left, right=right, condition=condition), join.outputs)
