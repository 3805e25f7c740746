"""Turn each Correlate into a join, by freeing its right side of the left's columns (`HiveRelDecorrelator`).

WHERE inner = outer    the right side also gives `inner`, grouping by it if it groups, and the join compares
any other use          the right side is joined to the different values of `outer`, and gives those
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from hiveplay.datatypes.coercion import comparison_type
from hiveplay.errors import UnsupportedError
from hiveplay.plan.attributes import Attribute, attributes_in
from hiveplay.plan.expressions import Call, Column, Constant, Expression, conjuncts
from hiveplay.plan.logical import (
    Aggregate,
    Alias,
    Binary,
    Correlate,
    Filter,
    Join,
    Node,
    Project,
    Scan,
    copied,
    substituted,
)
from hiveplay.plan.logical_expressions import windows_in
from hiveplay.plan.operators import JoinType
from hiveplay.plan.origins import Clause, Origin
from hiveplay.planner.calls import TRUE, call, conjunction, key_equality
from hiveplay.planner.cbo.builder import grouped, projected, selected
from hiveplay.planner.cbo.conditions import STRICT_COMPARISONS, all_of, rejects_nulls, tests_of
from hiveplay.planner.cbo.predicates import keeps_values_apart
from hiveplay.planner.context import PlanningContext


class _Link(NamedTuple):
    """A test that has left the right side for the join. It reads `column` there, and `outer`."""

    outer: Attribute
    column: Attribute
    test: Expression

    def through(self, column: Attribute) -> _Link:
        return _Link(self.outer, column, self.test.substitute({self.column.name: column}))


def decorrelate(node: Node, context: PlanningContext) -> Node:
    """The join also gives the columns that it compares, up to the Project that stands over every subquery."""
    node = node.with_inputs([decorrelate(each, context) for each in node.inputs])
    if not isinstance(node, Correlate):
        return node
    right, links = _Decorrelator(node).free(node.right)
    links.sort(key=lambda link: node.left.outputs.index(link.outer))
    condition = conjunction([*[link.test for link in links], *tests_of(node.condition)])
    return Join(node.left, right, node.type, condition, node.origin)


class _Decorrelator:
    def __init__(self, correlate: Correlate) -> None:
        self.left, self.origin = correlate.left, correlate.origin
        #: Whether a comparison other than equality may move to the join.
        self.takes_any_comparison = correlate.ignores_duplicates and _only_filters(correlate.right)

    def free(self, node: Node) -> tuple[Node, list[_Link]]:
        """Return a node with the same outputs and the links', which reads nothing of the left side."""
        freed = [self.free(each) for each in node.inputs]
        links = [link for _, own in freed for link in own]
        node = node.with_inputs([each for each, _ in freed])
        outer = [each for each in attributes_in(node.expressions) if each.name in self.left.names]
        if outer:
            node, own = self._linked(node, outer, links)
            links += own
        if not links:
            return node, links
        links.sort(key=lambda link: self.left.outputs.index(link.outer))
        columns = [link.column for link in links]
        added = [column.fresh() for column in columns]
        match node:
            case Project():
                node = node.but(values=(*node.values, *columns), columns=(*node.columns, *added))
            case Alias():
                node = node.but(columns=(*node.columns, *added))
            case Aggregate():
                node = _also_grouped_by(node, columns, added)
            case Filter() | Binary():
                return node, links
            case _:
                raise UnsupportedError(
                    "a table function or TRANSFORM in a correlated subquery", span=self.origin.span
                )
        return node, [link.through(column) for link, column in zip(links, added, strict=True)]

    def _linked(
        self, node: Node, outer: Sequence[Attribute], earlier: Sequence[_Link]
    ) -> tuple[Node, list[_Link]]:
        tests = conjuncts(node.condition) if isinstance(node, Filter) else []
        links = [self._comparison(tests, each) for each in outer]
        if all(links) and not any(link.outer in outer for link in earlier):
            moved = {link.test: link for link in links if link}
            check = Origin(Clause.KEY_CHECK, self.origin.span)
            kept = [call("isnotnull", moved[t].column).with_origin(check) if t in moved else t for t in tests]
            return node.but(condition=all_of(kept)), [self._as_key(link) for link in moved.values()]
        twin = copied(self.left)
        twins = [twin.outputs[self.left.outputs.index(each)] for each in outer]
        values = grouped(selected(twin, twins), twins, [], self.origin)
        paired = Join(node.inputs[0], values, JoinType.INNER, TRUE, self.origin)
        node = substituted(node, {old.name: new for old, new in zip(outer, values.columns, strict=True)})
        generated = []
        for each, column in zip(outer, values.columns, strict=True):
            # Hive compares with `=`, and so loses the rows that the subquery has for an outer NULL.
            name = "=" if any(rejects_nulls(test, {each.name}) for test in tests) else "<=>"
            generated.append(_Link(each, column, key_equality(name, column, each).with_origin(self.origin)))
        return node.with_inputs([paired, *node.inputs[1:]]), generated

    def _comparison(self, tests: Sequence[Expression], outer: Attribute) -> _Link | None:
        """Find the only test that reads `outer`, if that compares it with a column of the subquery's."""
        match [test for test in tests if outer.name in test.column_names]:
            case [Call(name, (Attribute() as first, Attribute() as second)) as test]:
                column = second if first == outer else first
                is_movable = name == "=" or (
                    self.takes_any_comparison and name in (*STRICT_COMPARISONS, "like")
                )
                is_alike = first.type.name == second.type.name or keeps_values_apart(
                    column.type, comparison_type(first.type, second.type) or column.type
                )
                if is_movable and is_alike and column.name not in self.left.names:
                    return _Link(outer, column, test)
        return None

    def _as_key(self, link: _Link) -> _Link:
        origin = (link.test.origin or self.origin)._replace(clause=self.origin.clause)
        return link._replace(test=link.test.with_origin(origin))


def _only_filters(node: Node) -> bool:
    """Whether nothing in the plan depends on which other rows there are, apart from DISTINCT."""
    match node:
        case Aggregate():
            return not node.calls and _only_filters(node.input)
        case Filter() | Project() | Alias():
            return not windows_in(node.expressions) and _only_filters(node.input)
        case Join() if node.origin.clause.tests_subquery or node.origin.clause is Clause.SUBQUERY:
            return _only_filters(node.left)
    return isinstance(node, Scan)


def _also_grouped_by(node: Aggregate, keys: Sequence[Attribute], columns: Sequence[Attribute]) -> Node:
    if node.sets:  # In front, they change no bit of the grouping id.
        return node.but(keys=(*keys, *node.keys), columns=(*columns, *node.columns))
    values = node.input.definitions if isinstance(node.input, Project) else {}
    constants: dict[str, Expression] = {
        column.name: value
        for key, column in zip(node.keys, node.columns, strict=False)
        if isinstance(key, Column) and isinstance(value := values.get(key.name), Constant)
    }
    own = [pair for pair in zip(node.keys, node.columns, strict=False) if pair[1].name not in constants]
    all_keys = [*[key for key, _ in own], *keys]
    below, ordered = node.input, list(dict.fromkeys([*attributes_in(all_keys), *node.input.outputs]))
    regrouped = node.but(
        input=selected(below, ordered),
        keys=tuple(all_keys),
        columns=(*[column for _, column in own], *columns, *node.results),
    )
    if not constants:
        return regrouped
    outputs = [*regrouped.outputs, *[column for column in node.columns if column.name in constants]]
    return projected(regrouped, [constants.get(column.name, column) for column in outputs], outputs)
