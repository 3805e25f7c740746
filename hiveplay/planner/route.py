"""Which of Hive's two planners takes a statement. Both checks are pure functions of its logical plans."""

from __future__ import annotations

from itertools import chain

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
from hiveplay.planner.context import PlanningContext

_SWITCH = "hive.cbo.enable"
_HAVING_ALIAS, _UNION_TYPE = "an alias in HAVING", "a column of UNIONTYPE"
_NULL_SAFE, _ARRAY_FIELD = "<=>", "a field of an array of structs"
#: The reasons to decline that Hive has a name for, which heads the short form of a Tez plan.
MISSING_FEATURES = {
    _HAVING_ALIAS: "Select_alias_in_having_clause",
    _UNION_TYPE: "Union_type",
    _NULL_SAFE: "Less_than_equal_greater_than",
    _ARRAY_FIELD: "Schema_less_table",
}


def why_declined(statement: LogicalStatement, settings: Settings) -> str | None:
    """Return what keeps the cost-based optimiser from planning the statement, if anything does."""
    if not settings.flag(_SWITCH):
        return f"{_SWITCH}=false"
    source = statement.source
    if source and not isinstance(source, Join) and not (isinstance(source, Alias) and not source.is_named):
        return "a multi-insert whose FROM is neither a subquery nor a join"
    branches = [node for sink in statement.sinks for node in with_subqueries(sink.query)] if source else []
    if isinstance(source, Join) and any(isinstance(node, Project) and node.is_star for node in branches):
        return "* in a multi-insert from a join"
    nodes = list(with_subqueries(source or statement.sinks[0].query))
    reasons = chain(map(_clause_declined, [*nodes, *branches]), map(_expression_declined, nodes))
    return next(filter(None, reasons), None)


def check_rule_based(statement: LogicalStatement, reason: str, context: PlanningContext) -> None:
    """Raise the rule-based planner's error, if only the optimiser, which declined, could plan this."""
    is_on = context.settings.flag(_SWITCH)
    if error := statement.refusal:
        cause = f"Hive runs this only with its cost-based optimiser, which gives up at {reason}."
        error.hint = (error.hint or cause) if is_on else f"Hive runs this only with {_SWITCH}=true."
        raise error
    nodes = [node for root in statement.roots for node in with_subqueries(root)] if is_on else []
    if any(isinstance(node, Sort) and node.is_by_position for node in nodes) and any(
        map(_clause_declined, nodes)
    ):
        context.warn(
            "In a statement with LATERAL VIEW, TRANSFORM, TABLESAMPLE or SORT BY, Hive ignores the "
            f"numbers in ORDER BY unless {_SWITCH} is false. Name the columns."
        )


def _clause_declined(node: Node) -> str | None:
    match node:
        case LateralView(function=function, arguments=arguments):
            # The optimiser knows only the view that LATERAL TABLE (VALUES …) stands for.
            is_values = function.name == "inline" and is_call(arguments[0], "array") and not node.outer
            return None if is_values else "LATERAL VIEW"
        case Transform() | UniqueJoin():
            return str(node.origin)
        case Scan(is_sampled=True):
            return "TABLESAMPLE"
        case Sort() if node.distribute_by or not node.is_total:
            return str(node.origin)
    return None


def _expression_declined(node: Node) -> str | None:
    if isinstance(node, Filter) and node.names_alias:
        return _HAVING_ALIAS
    if isinstance(node, Scan) and any(
        contains_type(each.type, "uniontype") for each in node.columns if not each.type.is_primitive
    ):
        return _UNION_TYPE
    for test in conjuncts(node.condition) if isinstance(node, Join) else ():
        types = {side.type for side in test.operands} if is_call(test, "=") else set()
        if types == {BIGINT, STRING} or not all(type.is_primitive for type in types):
            return f"a join on {' and '.join(sorted(map(str, types)))}"
    for part in (
        part for expression in node.expressions if expression.size > 1 for part in expression.walk()
    ):
        match part:
            case Call("<=>"):
                return _NULL_SAFE
            case Over(spec=spec) if spec.distinct:
                return "DISTINCT in a window function"
            case FieldAccess(operand) if isinstance(operand.type, ArrayType):
                return _ARRAY_FIELD
    return None
