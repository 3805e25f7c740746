"""The optimiser's rewrites in Hive's order, which is that of its `CalcitePlanner`."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from hiveplay.plan.logical import (
    Aggregate,
    Except,
    Filter,
    Intersect,
    Join,
    Node,
    Project,
    SetOperation,
    Sort,
    Union,
)
from hiveplay.plan.logical_expressions import subqueries_in
from hiveplay.planner.cbo.driver import Rewrite
from hiveplay.planner.cbo.rewrites.add_key_checks import add_key_checks
from hiveplay.planner.cbo.rewrites.commute_joins import commute_joins
from hiveplay.planner.cbo.rewrites.decorrelate import decorrelate
from hiveplay.planner.cbo.rewrites.expand_distinct_aggregates import expand_distinct_aggregates
from hiveplay.planner.cbo.rewrites.factor_disjunctions import factor_disjunctions
from hiveplay.planner.cbo.rewrites.infer_join_predicates import infer_join_predicates
from hiveplay.planner.cbo.rewrites.make_semi_joins import make_semi_joins
from hiveplay.planner.cbo.rewrites.merge_filters import merge_filters
from hiveplay.planner.cbo.rewrites.merge_limits import merge_limits
from hiveplay.planner.cbo.rewrites.merge_project_into_aggregate import merge_project_into_aggregate
from hiveplay.planner.cbo.rewrites.merge_projects import merge_projects
from hiveplay.planner.cbo.rewrites.merge_set_operations import merge_set_operations
from hiveplay.planner.cbo.rewrites.pull_up_aggregate_constants import pull_up_aggregate_constants
from hiveplay.planner.cbo.rewrites.pull_up_filter_constants import pull_up_filter_constants
from hiveplay.planner.cbo.rewrites.pull_up_sort_constants import pull_up_sort_constants
from hiveplay.planner.cbo.rewrites.pull_up_union_constants import pull_up_union_constants
from hiveplay.planner.cbo.rewrites.push_filter_into_join import push_filter_into_join, push_join_condition
from hiveplay.planner.cbo.rewrites.push_filter_through_aggregate import push_filter_through_aggregate
from hiveplay.planner.cbo.rewrites.push_filter_through_project import push_filter_through_project
from hiveplay.planner.cbo.rewrites.push_filter_through_sort import push_filter_through_sort
from hiveplay.planner.cbo.rewrites.push_filter_through_union import push_filter_through_union
from hiveplay.planner.cbo.rewrites.push_filter_to_scan import push_filter_to_scan
from hiveplay.planner.cbo.rewrites.reduce_aggregate_functions import reduce_aggregate_functions
from hiveplay.planner.cbo.rewrites.reduce_expressions import reduce_expressions
from hiveplay.planner.cbo.rewrites.remove_identity_projects import remove_identity_projects
from hiveplay.planner.cbo.rewrites.remove_semi_join_distinct import remove_semi_join_distinct
from hiveplay.planner.cbo.rewrites.remove_subqueries import remove_subqueries
from hiveplay.planner.cbo.rewrites.reorder_joins import reorder_joins
from hiveplay.planner.cbo.rewrites.rewrite_except import rewrite_except
from hiveplay.planner.cbo.rewrites.rewrite_intersect import rewrite_intersect
from hiveplay.planner.cbo.rewrites.rewrite_or_to_in import rewrite_or_to_in
from hiveplay.planner.cbo.rewrites.simplify_aggregate_calls import simplify_aggregate_calls
from hiveplay.planner.cbo.rewrites.trim_columns import trim_columns


def _always(root: Node) -> bool:
    return True


class Phase(NamedTuple):
    """Its rewrites are applied together, until none changes the plan."""

    name: str
    rewrites: tuple[Rewrite, ...]
    #: Says from the bound plan whether Hive runs the phase at all.
    applies: Callable[[Node], bool] = _always


def _each(name: str, *rewrites: Rewrite, applies: Callable[[Node], bool] = _always) -> list[Phase]:
    """Return phases that apply the rewrites one after another."""
    return [Phase(name, (rewrite,), applies) for rewrite in rewrites]


def _has_subquery(root: Node) -> bool:
    return any(subqueries_in(node.expressions) for node in root.walk())


def _has_correlation(root: Node) -> bool:
    subqueries = [each for node in root.walk() for each in subqueries_in(node.expressions)]
    return any(each.correlated or _has_correlation(each.plan) for each in subqueries)


def _has_set_operation(root: Node) -> bool:
    return _has_subquery(root) or any(isinstance(node, SetOperation) for node in root.walk())


def has_joins_to_order(root: Node) -> bool:
    """Hive counts only the joins that are written outside subquery expressions."""
    return sum(isinstance(node, Join) for node in root.walk()) > 1


REMOVE_SUBQUERIES = Rewrite(remove_subqueries, Filter | Project, is_required=True)
DECORRELATE = Rewrite(decorrelate, is_required=True)
_FILTER_INTO_JOIN, _JOIN_CONDITION = (
    Rewrite(push_filter_into_join, Filter),
    Rewrite(push_join_condition, Join),
)
_FILTER_THROUGH_PROJECT = Rewrite(push_filter_through_project, Filter)
_FILTER_CONSTANTS = Rewrite(pull_up_filter_constants, Project)
_MERGE_SET_OPERATIONS = Rewrite(merge_set_operations, Union | Intersect)
_MERGE_PROJECTS, _REMOVE_PROJECTS = (
    Rewrite(merge_projects, Project, is_top_down=True),
    Rewrite(remove_identity_projects, Project),
)
_MERGE_LIMITS = Rewrite(merge_limits, Sort)

PHASES = (
    *_each("Remove subqueries", REMOVE_SUBQUERIES, applies=_has_subquery),
    *_each(
        "Decorrelate",
        _FILTER_INTO_JOIN,
        _FILTER_THROUGH_PROJECT,
        DECORRELATE,
        _FILTER_INTO_JOIN,
        _JOIN_CONDITION,
        applies=_has_correlation,
    ),
    *_each(
        "Rewrite set operations",
        _MERGE_SET_OPERATIONS,
        Rewrite(rewrite_intersect, Intersect, is_required=True),
        Rewrite(rewrite_except, Except, is_required=True),
        applies=_has_set_operation,
    ),
    *_each(
        "Expand DISTINCT", Rewrite(expand_distinct_aggregates, Aggregate, "hive.optimize.distinct.rewrite")
    ),
    *_each("Factor OR", Rewrite(factor_disjunctions)),
    Phase(
        "Push predicates and fold constants",
        (
            _FILTER_THROUGH_PROJECT,
            Rewrite(push_filter_through_union, Filter),
            Rewrite(push_filter_through_sort, Filter),
            _JOIN_CONDITION,
            _FILTER_INTO_JOIN,
            Rewrite(push_filter_through_aggregate, Filter),
            Rewrite(merge_filters, Filter),
            _FILTER_CONSTANTS,
            Rewrite(reduce_expressions, Filter | Project | Join),
            Rewrite(reduce_aggregate_functions, Aggregate),
            Rewrite(simplify_aggregate_calls, Aggregate),
            Rewrite(rewrite_or_to_in, Filter | Join, "hive.optimize.point.lookup"),
            Rewrite(add_key_checks, Join),
            Rewrite(infer_join_predicates, Join),
            _MERGE_LIMITS,
            Rewrite(pull_up_sort_constants, Node),
            Rewrite(pull_up_union_constants, Union),
            Rewrite(pull_up_aggregate_constants, Aggregate),
        ),
    ),
    *_each("Trim columns", Rewrite(trim_columns), _MERGE_PROJECTS),
    Phase("Trim columns", (_REMOVE_PROJECTS, _MERGE_LIMITS)),
    Phase("Trim columns", (Rewrite(push_filter_to_scan, Filter), _FILTER_CONSTANTS)),
    *_each("Order joins", Rewrite(reorder_joins), applies=has_joins_to_order),
    Phase(
        "Tidy up", (_REMOVE_PROJECTS, _MERGE_SET_OPERATIONS, Rewrite(merge_project_into_aggregate, Aggregate))
    ),
    *_each("Tidy up", _MERGE_PROJECTS, Rewrite(commute_joins, Project)),
    *_each(
        "Make semi joins",
        Rewrite(make_semi_joins, Project | Aggregate, "hive.optimize.semijoin.conversion"),
        Rewrite(remove_semi_join_distinct, Join),
    ),
)
