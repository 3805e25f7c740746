"""Restates one of hiveplay's own plans as the reader's graph, so that the same findings apply to it."""

from __future__ import annotations

from hiveplay.explain.captions import join_keys, title
from hiveplay.explain.graph import boxes_of_plan
from hiveplay.explain.reader.model import Condition, Estimate, Node, PrintedPlan
from hiveplay.explain.wording import labels, sql
from hiveplay.plan import operators as ops
from hiveplay.plan.stages import EdgeType, Plan

_LAST_MODES = (ops.GroupByMode.MERGE_PARTIAL, ops.GroupByMode.FINAL, ops.GroupByMode.COMPLETE)


def as_printed(plan: Plan) -> PrintedPlan:
    """It has only what the findings look at, in the user's own names."""
    edges = [edge for _, vertex in plan.vertices() for edge in vertex.inputs]
    broadcast = {edge.sender for edge in edges if edge.type is EdgeType.BROADCAST}
    boxes = boxes_of_plan(plan)
    nodes = {box: _node(box.operator, box.side) for box in boxes if box.operator}
    for box, node in nodes.items():
        node.inputs = [nodes[parent] for parent in box.parents if parent in nodes]
        node.is_broadcast = box.operator in broadcast or isinstance(box.operator, ops.HashTableSink)
    return PrintedPlan(nodes=list(nodes.values()))


def _node(operator: ops.Operator, side: str) -> Node:
    node = Node(title(operator), side)
    if figures := operator.statistics:
        node.estimate = Estimate(figures.rows, figures.size)
        node.basic_state, node.column_state = figures.basic_state, figures.column_state
    match operator:
        case ops.TableScan(table=table):
            node.table = f"{table.database}.{table.name}" if table else "_dummy_table"
            node.alias = operator.alias or "_dummy_table"
        case ops.Join():
            node.join_keys = [join_keys(operator, tag) for tag in range(len(operator.keys))]
            node.conditions = [Condition("", each.left, each.right) for each in operator.conditions]
        case ops.GroupBy():
            node.keys = [
                sql(key, labels(operator.parent)) if key.column_names else "0" for key in operator.keys
            ]
            node.is_partial = operator.mode not in _LAST_MODES
        case ops.ReduceSink(partition_by=spread):
            is_constant = all(key.is_constant for key in spread) and bool(spread or not operator.keys)
            node.is_gathered = operator.reducers == 1 or is_constant
            node.sort_order, node.is_top_n = "+" * len(operator.keys), operator.top_n is not None
        case ops.Limit():
            node.limit = operator.count
    return node
