"""Orders the keys of aggregations and joins like those of the next shuffle, so that the two can be one.

This is `HiveRelColumnsAlignment`.
"""

from __future__ import annotations

from collections.abc import Sequence

from hiveplay.java.hashes import hash_map_order
from hiveplay.plan.attributes import attributes_in
from hiveplay.plan.expressions import Column, Expression
from hiveplay.plan.logical import Aggregate, Filter, Join, Node, Project, Sort, Union
from hiveplay.plan.logical_expressions import Over
from hiveplay.planner.calls import conjunction
from hiveplay.planner.cbo.conditions import column_pair, tests_of


def align_keys(node: Node, wanted: Sequence[Expression] = ()) -> Node:
    """`wanted` are the node's outputs by which its consumer sorts."""
    match node:
        case Sort():
            return node.with_inputs([align_keys(node.input, [key for key, _ in node.keys])])
        case Filter():
            return node.with_inputs([align_keys(node.input, wanted)])
        case Project():
            values = (
                []
                if any(isinstance(each, Over) for each in node.values)
                else [key.substitute(node.definitions) for key in wanted]
            )
            return node.with_inputs(
                [align_keys(node.input, [value for value in values if isinstance(value, Column)])]
            )
        case Union():
            places = [node.columns.index(key) for key in wanted]
            return node.with_inputs(
                [align_keys(each, [each.outputs[n] for n in places]) for each in node.branches]
            )
        case Aggregate():
            keys = dict(zip(node.columns, node.keys, strict=False))
            columns = list(
                dict.fromkeys([*[c for c in attributes_in(wanted) if c in keys and not node.sets], *keys])
            )
            aligned = tuple([keys[column] for column in columns])
            outputs = (*columns, *node.columns[len(keys) :])
            return node.but(input=align_keys(node.input, aligned), keys=aligned, columns=outputs)
        case Join():
            return _join(node, wanted)
    return node.with_inputs([align_keys(each) for each in node.inputs])


def _join(join: Join, wanted: Sequence[Expression]) -> Node:
    tests = tests_of(join.condition)
    pairs = {test: pair for test in tests if (pair := column_pair(test, join))}
    by_column: dict[Expression, Expression] = {
        column: test for test, pair in pairs.items() for column in pair
    }
    # The other keys follow in the order of a hash map of their columns' positions.
    rest = hash_map_order(by_column, (join.left.outputs + join.right.outputs).index) if len(pairs) > 1 else []
    ordered = list(
        dict.fromkeys([*[by_column[each] for each in (*wanted, *rest) if each in by_column], *pairs])
    )
    inputs = [
        align_keys(each, [pairs[test][side] for test in ordered]) for side, each in enumerate(join.inputs)
    ]
    condition = conjunction([*ordered, *[test for test in tests if test not in pairs]])
    return join.but(left=inputs[0], right=inputs[1], condition=condition)
