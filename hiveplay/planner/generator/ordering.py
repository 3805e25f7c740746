"""The shuffle of ORDER, SORT, DISTRIBUTE or CLUSTER BY, and the Limits after it."""

from __future__ import annotations

from hiveplay.plan import logical
from hiveplay.plan.operators import Limit
from hiveplay.plan.origins import Clause, Origin
from hiveplay.planner.generator.streams import Stream, shuffled
from hiveplay.planner.graph import OperatorGraph


def generate_sort(graph: OperatorGraph, rows: Stream, node: logical.Sort, *, is_fetched: bool) -> Stream:
    """If `is_fetched`, the rows are the statement's result, and the fetch stage applies the limit again."""

    def shuffle(rows: Stream, origin: Origin, reducers: int | None) -> Stream:
        return shuffled(graph, rows, origin, node.keys, node.distribute_by, reducers, constants_travel=False)

    if node.keys or node.distribute_by:
        rows = shuffle(rows, node.origin, 1 if node.is_total else None)
    if node.limit is None:
        return rows
    if node.is_total if node.keys else is_fetched:
        return _limited(graph, rows, node.limit, node.offset)
    # Each task stops at the limit, and one reducer then limits what they all sent.
    # Hive skips the offset in both places, and so loses rows.
    each = _limited(graph, rows, node.limit + node.offset)
    return _limited(graph, shuffle(each, Origin(Clause.LIMIT), 1), node.limit, node.offset)


def _limited(graph: OperatorGraph, rows: Stream, count: int, offset: int = 0) -> Stream:
    limit = Limit(count=count, offset=offset, schema=rows.operator.schema, origin=Origin(Clause.LIMIT))
    return rows.through(graph.add(limit, rows.operator))
