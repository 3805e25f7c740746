"""Hive's rules on operators, in Hive's order, one to a file."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from hiveplay.conf.settings import Settings
from hiveplay.planner.context import PlanningContext
from hiveplay.planner.graph import OperatorGraph
from hiveplay.planner.rules.add_key_matches import add_key_matches
from hiveplay.planner.rules.copy_key_filters import copy_key_filters
from hiveplay.planner.rules.deduplicate_reduce_sinks import deduplicate_reduce_sinks
from hiveplay.planner.rules.group_sorted_input import group_sorted_input
from hiveplay.planner.rules.keep_buckets import keep_buckets
from hiveplay.planner.rules.merge_filters import merge_filters
from hiveplay.planner.rules.merge_selects import merge_selects
from hiveplay.planner.rules.propagate_constants import propagate_constants
from hiveplay.planner.rules.prune_columns import prune_columns
from hiveplay.planner.rules.prune_partitions import prune_partitions, reuse_pruned_partitions
from hiveplay.planner.rules.push_down_limits import push_down_limits
from hiveplay.planner.rules.push_down_predicates import push_down_late_predicates, push_down_predicates
from hiveplay.planner.rules.remove_identity_selects import remove_identity_selects
from hiveplay.planner.rules.rewrite_or_to_in import rewrite_or_to_in
from hiveplay.planner.rules.separate_partition_columns import separate_partition_columns
from hiveplay.planner.rules.split_count_distinct import split_count_distinct
from hiveplay.planner.rules.split_skewed_joins import split_skewed_joins


class Rule(NamedTuple):
    apply: Callable[[OperatorGraph, PlanningContext], None]
    #: The settings that must be true for Hive to run it.
    switches: tuple[str, ...] = ()
    #: The one engine on which Hive runs it, if not on both.
    engine: str | None = None
    #: True if Hive runs it only after the cost-based optimiser, and False if only without.
    after_optimiser: bool | None = None

    def is_on(self, settings: Settings, is_optimised: bool) -> bool:
        if self.after_optimiser not in (None, is_optimised):
            return False
        is_on_engine = not self.engine or settings.is_tez == (self.engine == "tez")
        return is_on_engine and all(map(settings.flag, self.switches))

    @property
    def name(self) -> str:
        return self.apply.__name__.replace("_", " ")


_PUSH_DOWN, _CONSTANTS = "hive.optimize.ppd", "hive.optimize.constant.propagation"

RULES = (
    Rule(rewrite_or_to_in, ("hive.optimize.point.lookup",), after_optimiser=False),
    Rule(separate_partition_columns, ("hive.optimize.partition.columns.separate",)),
    Rule(copy_key_filters, (_PUSH_DOWN,), after_optimiser=False),
    Rule(propagate_constants, (_PUSH_DOWN, _CONSTANTS), after_optimiser=False),
    Rule(add_key_matches, (_PUSH_DOWN, "hive.tez.dynamic.partition.pruning"), "tez"),
    Rule(push_down_predicates, (_PUSH_DOWN,), after_optimiser=False),
    Rule(propagate_constants, (_CONSTANTS,), after_optimiser=False),
    Rule(push_down_late_predicates, (_PUSH_DOWN,), after_optimiser=True),
    Rule(prune_partitions, (_PUSH_DOWN,)),
    Rule(reuse_pruned_partitions, (_PUSH_DOWN,), after_optimiser=True),
    Rule(propagate_constants, (_PUSH_DOWN, _CONSTANTS), after_optimiser=False),
    Rule(group_sorted_input, ("hive.optimize.groupby", "hive.map.groupby.sorted")),
    Rule(prune_columns),
    Rule(split_count_distinct, ("hive.optimize.countdistinct",), "tez"),
    Rule(split_skewed_joins, ("hive.optimize.skewjoin.compiletime",), "mr"),
    Rule(keep_buckets, ("hive.optimize.bucketingsorting",)),
    Rule(deduplicate_reduce_sinks, ("hive.optimize.reducededuplication",)),
    Rule(merge_selects),
    Rule(merge_filters),
    Rule(remove_identity_selects, ("hive.optimize.remove.identity.project",)),
    Rule(push_down_limits),
)
