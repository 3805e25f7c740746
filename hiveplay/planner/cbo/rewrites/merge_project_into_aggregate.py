"""Let an aggregation read its input directly, past a Project that only selects columns.

The keys then come in the order of that input's columns (`HiveAggregateProjectMergeRule`).
"""

from __future__ import annotations

from hiveplay.plan.attributes import Attribute
from hiveplay.plan.logical import Aggregate, Node, Project
from hiveplay.planner.cbo.builder import projected
from hiveplay.planner.context import PlanningContext


def merge_project_into_aggregate(node: Aggregate, context: PlanningContext) -> Node | None:
    project = node.input
    has_grouping_id = len(node.key_columns) > len(node.keys)
    if not isinstance(project, Project) or has_grouping_id:
        return None
    merged = node.but(input=project.input).with_expressions(lambda each: each.substitute(project.definitions))
    if not all(isinstance(each, Attribute) for each in merged.expressions):
        return None
    places = {key: position for position, key in reversed(list(enumerate(merged.keys)))}
    keys = [column for column in project.input.outputs if column in places]
    if node.sets and len(keys) < len(node.keys):
        return None
    last = len(keys) - 1
    sets = [
        sum((each >> (last - places[key]) & 1) << (last - n) for n, key in enumerate(keys))
        for each in node.sets
    ]
    columns = (*[node.columns[places[key]] for key in keys], *node.results)
    aggregate = merged.but(keys=tuple(keys), columns=columns, sets=tuple(sets))
    return projected(
        aggregate, [*[node.columns[places[key]] for key in merged.keys], *node.results], node.columns
    )
