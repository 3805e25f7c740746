"""Which branches of a multi-insert share one shuffle."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from hiveplay.plan.logical import Aggregate
from hiveplay.planner.binder.block_context import BlockContext
from hiveplay.planner.binder.syntax_walks import and_parts, subqueries_in
from hiveplay.syntax import tree


def shuffle_groups(
    block: BlockContext, branches: Sequence[tree.Branch], aggregates: Mapping[tree.Branch, Aggregate]
) -> list[list[tree.Branch]]:
    """Return the branches in Hive's order, which puts those with the same keys, or none, together.

    A branch that does not aggregate is thus grouped too, if it follows one that aggregates all its rows.
    """
    if not block.settings.flag("hive.multigroupby.singlereducer"):
        return [[branch] for branch in branches]
    alike: dict[object, list[tree.Branch]] = {}
    for branch in branches:
        aggregate = aggregates.get(branch)
        keys = (aggregate.keys, aggregate.distinct_arguments) if aggregate else ((), ())
        alike.setdefault(branch if branch.lateral_view else tuple(map(frozenset, keys)), []).append(branch)
    groups = []
    for group in alike.values():
        shares = group[0] in aggregates and not block.settings.flag("hive.groupby.skewindata")
        has_subquery = any(subqueries_in(and_parts(branch.where)) for branch in group)
        groups += [group] if shares and not has_subquery else [[branch] for branch in group]
    return groups
