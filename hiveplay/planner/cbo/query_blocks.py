"""Cuts the optimised plan into query blocks again (Hive's `PlanModifierForASTConv` and `ASTConverter`).

Hive writes Calcite's result out as a query, and analyses that like any other. One block holds, at most, a
FROM, WHERE, GROUP BY, HAVING, windows, a select list and ORDER BY. The rest become subqueries: `$hdt$_0`…
"""

from __future__ import annotations

from collections.abc import Sequence

from hiveplay.conf.settings import Settings
from hiveplay.datatypes.types import BIGINT
from hiveplay.errors import SemanticError
from hiveplay.plan.attributes import Attribute, attributes_in
from hiveplay.plan.expressions import Expression
from hiveplay.plan.logical import (
    Aggregate,
    Alias,
    Filter,
    Join,
    LateralView,
    Node,
    Project,
    Scan,
    Sort,
    TableFunctionScan,
    Union,
    Window,
    transformed,
)
from hiveplay.plan.logical_expressions import Over, windows_in
from hiveplay.plan.operators import JoinType
from hiveplay.planner.calls import builtin_aggregate
from hiveplay.planner.cbo.align_keys import align_keys
from hiveplay.planner.cbo.builder import result_of
from hiveplay.planner.cbo.rewrites.commute_joins import swapped
from hiveplay.planner.context import PlanningContext


def as_query_blocks(root: Node, context: PlanningContext) -> Node:
    root = transformed(root, _limit_in_sort)
    root = _with_derived_tables(
        root if isinstance(root, Project | Sort) else Project(root, root.outputs, root.outputs)
    )
    if context.settings.flag("hive.order.columnalignment"):
        root = align_keys(root)
    return _Block(0, context.settings).convert(root)


def _limit_in_sort(node: Node) -> Node:
    """LIMIT joins the block of the ORDER BY below it, unless something is computed between them."""
    match node:
        case Sort(keys=(), input=Project(input=Sort(limit=None) as sort) as select):
            if all(isinstance(value, Attribute) for value in select.values):
                return select.but(input=sort.but(limit=node.limit, offset=node.offset))
    return node


def _derived(node: Node) -> Project:
    outputs = node.outputs
    if isinstance(node, Aggregate):  # To Calcite, the grouping id is the last aggregate.
        outputs = (*node.columns[: len(node.keys)], *node.results, *node.key_columns[len(node.keys) :])
    return Project(node, outputs, outputs)


def _with_derived_tables(node: Node) -> Node:
    node = node.but(derived=frozenset()) if isinstance(node, Join) else node
    inputs = []
    for position, each in enumerate(node.inputs):
        if isinstance(each, Aggregate) and not each.columns:  # No block can aggregate to nothing.
            count = builtin_aggregate("count", each.input.outputs[0])
            each = _derived(each.but(calls=(count,), columns=(result_of(count),)))
        elif _needs_own_block(each, node, position):
            each = (
                Project(each, each.outputs, each.outputs)
                if isinstance(node, Union | Sort)
                else _derived(each)
            )
        inputs.append(_with_derived_tables(each))
    return node.with_inputs(inputs)


def _needs_own_block(node: Node, parent: Node, position: int) -> bool:
    if isinstance(parent, Union | Sort | LateralView):
        return not isinstance(node, Project)
    match node:
        case Union() | Sort():
            return not isinstance(parent, Project)
        case Join() if isinstance(parent, Join):
            return position == 1 and (isinstance(parent.left, Join) or parent.type is JoinType.SEMI)
        case LateralView():
            return isinstance(parent, Join)
        case Filter():
            is_having = isinstance(node.input, Aggregate)
            return isinstance(parent, Filter | Join) or (isinstance(parent, Aggregate) and is_having)
        case Aggregate() if isinstance(parent, Project):
            return any(isinstance(value, Over) for value in parent.values)
        case Aggregate():
            return isinstance(parent, Join | Aggregate) or (isinstance(parent, Filter) and not node.keys)
    return False


class _Block:
    def __init__(self, number: int, settings: Settings) -> None:
        #: That of the next subquery's alias. A subquery starts counting where its block stands.
        self.number, self.settings = number, settings

    def convert(self, node: Node) -> Node:
        if isinstance(node, Sort):
            return node.but(input=self.convert(node.input))
        assert isinstance(node, Project | TableFunctionScan)
        node = node.with_inputs([self._clauses(node.input, node.expressions, ())])
        return _with_windows(node) if isinstance(node, Project) else node

    def _clauses(self, node: Node, selected: Sequence[Expression], having: Sequence[Expression]) -> Node:
        if isinstance(node, Filter):
            return node.but(input=self._clauses(node.input, selected, [node.condition]))
        if isinstance(node, Aggregate):
            return self._aggregate(node, selected, having).but(input=self._clauses(node.input, (), ()))
        return self._source(node)

    def _aggregate(
        self, node: Aggregate, selected: Sequence[Expression], having: Sequence[Expression]
    ) -> Aggregate:
        """The aggregates come in the order in which the select list and then HAVING name them."""
        calls = dict(zip(node.results, node.calls, strict=True))
        shown = [each for each in attributes_in(selected) if each in calls]
        results = [each for each in attributes_in([*selected, *having]) if each in calls] or list(calls)
        shuffled = {*node.keys, *[a for each in shown if calls[each].distinct for a in calls[each].arguments]}
        hidden = {a for each in results if calls[each].distinct for a in calls[each].arguments} - shuffled
        if hidden and self.settings.flag("hive.map.aggr"):
            raise SemanticError("HAVING has a DISTINCT aggregate that the select list lacks")
        keys = node.key_columns
        if node.sets and len(keys) == len(node.keys):
            keys += (Attribute(BIGINT, "grouping__id", is_virtual=True),)
        return node.but(calls=tuple([calls[each] for each in results]), columns=(*keys, *results))

    def _source(self, node: Node) -> Node:
        match node:
            case Scan():
                return node
            case Join():
                join = node.with_inputs([self._source(each) for each in node.inputs])
                return swapped(join) if isinstance(join.right, Join) else join
            case LateralView():
                return node.but(input=self._source(node.input))
            case Union():
                return self._union(node)
        block = _Block(self.number, self.settings).convert(node)
        return Alias(block, self._next_alias(), block.outputs)

    def _next_alias(self) -> str:
        self.number += 1
        return f"$hdt$_{self.number - 1}"

    def _union(self, node: Union) -> Node:
        blocks = [_Block(self.number, self.settings).convert(node.branches[0])]
        for branch in node.branches[1:]:
            blocks.append(_Block(self.number, self.settings).convert(branch))
            alias = self._next_alias()
        # Hive nests the branches to the left, and calls the sides of `u` `u-subquery1` and `u-subquery2`.
        names = [
            f"{alias}{'-subquery1' * (len(blocks) - max(n, 1) - 1)}-subquery{min(n, 1) + 1}"
            for n in range(len(blocks))
        ]
        return node.with_inputs(
            [Alias(block, name, block.outputs) for block, name in zip(blocks, names, strict=True)]
        )


def _with_windows(project: Project) -> Node:
    groups: dict[object, list[tuple[Over, str]]] = {}
    for number, over in enumerate(dict.fromkeys(windows_in(project.values))):
        name = over.spec.function.name if over.spec.name.lower() in _KNOWN_TO_CALCITE else over.spec.name
        groups.setdefault((over.partition_by, *over.order_by), []).append((over, f"{name}_window_{number}"))
    if not groups:
        return project
    rows = project.input
    results: dict[Expression, Expression] = {}
    for group in groups.values():
        columns = [Attribute(over.type, f"{over.spec.function.name}()", "") for over, _ in group]
        rows = Window(
            rows, tuple([over for over, _ in group]), tuple(columns), tuple([name for _, name in group])
        )
        results |= dict(zip(rows.calls, columns, strict=True))
    return project.but(input=rows).with_expressions(
        lambda value: value.rewrite(lambda part: results.get(part, part))
    )


#: Calcite has its own names for these, in lower case.
_KNOWN_TO_CALCITE = ("sum", "count", "min", "max", "avg")
