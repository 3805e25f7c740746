"""Which of Hive's two planners takes a statement. Both checks are pure functions of its logical plans."""

from __future__ import annotations

from itertools import chain
from typing import NamedTuple

from hiveplay.conf.settings import Settings
from hiveplay.datatypes.types import BIGINT, STRING, ArrayType
from hiveplay.plan.expressions import Call, FieldAccess, conjuncts
from hiveplay.plan.logical import (
    Alias,
    Filter,
    Join,
    LateralView,
    Node,
    Project,
    Scan,
    Sort,
    Transform,
    UniqueJoin,
)
from hiveplay.plan.logical_expressions import Over, with_subqueries
from hiveplay.plan.logical_statement import LogicalStatement
from hiveplay.planner.calls import contains_type, is_call

_SWITCH = "hive.cbo.enable"


class Declined(NamedTuple):
    #: Completes "the optimiser gives up at".
    reason: str
    #: Hive's name for it, if it has one, which heads the short form of a Tez plan.
    missing_feature: str | None = None


def why_declined(statement: LogicalStatement, settings: Settings) -> Declined | None:
    """Return what keeps the cost-based optimiser from planning the statement, if anything does."""
    if not settings.flag(_SWITCH):
        return Declined(f"{_SWITCH}=false")
    source = statement.source
    if source and not isinstance(source, Join) and not (isinstance(source, Alias) and not source.is_named):
        return Declined("a multi-insert whose FROM is neither a subquery nor a join")
    branches = [node for sink in statement.sinks for node in with_subqueries(sink.query)] if source else []
    if isinstance(source, Join) and any(isinstance(node, Project) and node.is_star for node in branches):
        return Declined("* in a multi-insert from a join")
    nodes = list(with_subqueries(source or statement.sinks[0].query))
    reasons = chain(map(_clause_declined, [*nodes, *branches]), map(_expression_declined, nodes))
    return next(filter(None, reasons), None)


def check_rule_based(statement: LogicalStatement, declined: Declined, settings: Settings) -> None:
    """Raise the rule-based planner's error, if only the optimiser, which declined, could plan this."""
    if error := statement.refusal:
        cause = f"Hive runs this only with its cost-based optimiser, which gives up at {declined.reason}."
        error.hint = (
            (error.hint or cause) if settings.flag(_SWITCH) else f"Hive runs this only with {_SWITCH}=true."
        )
        raise error


def _clause_declined(node: Node) -> Declined | None:
    match node:
        case LateralView(function=function, arguments=arguments):
            # The optimiser knows only the view that LATERAL TABLE (VALUES …) stands for.
            is_values = function.name == "inline" and is_call(arguments[0], "array") and not node.outer
            return None if is_values else Declined("LATERAL VIEW")
        case Transform() | UniqueJoin():
            return Declined(str(node.origin))
        case Scan(is_sampled=True):
            return Declined("TABLESAMPLE")
        case Sort(has_unknown_position=True):
            return Declined("a number in ORDER BY for which it finds no column")
        case Sort() if node.distribute_by or not node.is_total:
            return Declined(str(node.origin))
    return None


def _expression_declined(node: Node) -> Declined | None:
    if isinstance(node, Filter) and node.names_alias:
        return Declined("an alias in HAVING", "Select_alias_in_having_clause")
    if isinstance(node, Project) and node.repeated_name:
        return Declined(f"a second {node.repeated_name} in a select list", "Duplicates_in_RR")
    if isinstance(node, Scan) and any(
        contains_type(each.type, "uniontype") for each in node.columns if not each.type.is_primitive
    ):
        return Declined("a column of UNIONTYPE", "Union_type")
    for test in conjuncts(node.condition) if isinstance(node, Join) else ():
        types = {side.type for side in test.operands} if is_call(test, "=") else set()
        if types == {BIGINT, STRING} or not all(type.is_primitive for type in types):
            return Declined(f"a join on {' and '.join(sorted(map(str, types)))}")
    for part in (
        part for expression in node.expressions if expression.size > 1 for part in expression.walk()
    ):
        match part:
            case Call("<=>"):
                return Declined("<=>", "Less_than_equal_greater_than")
            case Over(spec=spec) if spec.distinct:
                return Declined("DISTINCT in a window function")
            case FieldAccess(operand) if isinstance(operand.type, ArrayType):
                return Declined("a field of an array of structs", "Schema_less_table")
    return None
