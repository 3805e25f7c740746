"""The subqueries that Hive's rule-based planner refuses, and those that the cost-based one does too."""

from __future__ import annotations

from hiveplay.errors import HiveError, SemanticError, Span
from hiveplay.planner.binder.aggregation import aggregate_calls
from hiveplay.planner.binder.block_context import BlockContext
from hiveplay.planner.binder.resolver import Resolver
from hiveplay.planner.binder.syntax_walks import descendants, subqueries_in
from hiveplay.planner.messages import error_at, error_on, last_leaf, written
from hiveplay.syntax import tree

_EXCEPTION = "org.apache.hadoop.hive.ql.optimizer.calcite.CalciteSubquerySemanticException"
_UNSUPPORTED, _INVALID = "Unsupported SubQuery Expression", "Invalid SubQuery expression"


def check_selected_subqueries(block: BlockContext, branch: tree.Branch) -> None:
    selected = [item.expression for item in branch.items]
    if not (found := subqueries_in(selected)):
        return
    reason = None
    if branch.distinct and any(node in selected for node in found):
        reason = "Subquery with DISTINCT clause is not supported!"
    elif subqueries_in(aggregate_calls(block, selected)):
        reason = "Subquery in UDAF is not allowed."
    if reason:
        raise SemanticError(f"{_EXCEPTION}: {_UNSUPPORTED} Invalid subquery. {reason}", span=found[0].span)


def check_subquery(resolver: Resolver, node: tree.Subquery) -> None:
    block = resolver.block
    if isinstance(node.operand, tree.Subquery):
        reason = "IN/NOT IN subqueries are not allowed in LHS"
        raise SemanticError(
            f"{_EXCEPTION}: Line 0:-1 {_UNSUPPORTED} '{last_leaf(node)}': {reason}", span=node.span
        )
    if block.enclosing and node.kind is tree.SubqueryKind.EXISTS:
        # The rule-based planner reads on into the subquery, and takes its table for a column.
        table = _first_table(node.query.source) or node.span
        error = error_on(table, written(table), 10002, "Invalid column reference", resolver.possible_names())
        block.statement.refuse_without_optimiser(error)
    elif block.enclosing:
        refuse_subquery(block, node, "Nested SubQuery expressions are not supported.")
    if node.query.source is None:
        block.statement.refuse_without_optimiser(
            invalid_subquery(node, "From clause is missing in SubQuery.")
        )


def refuse_subquery(block: BlockContext, node: tree.Subquery, reason: str) -> None:
    """Note why the rule-based planner would refuse a subquery."""
    error = error_on(None, last_leaf(node.operand or node), 10249, _UNSUPPORTED, reason)
    error.span = node.span
    block.statement.refuse_without_optimiser(error)


def selected_subquery(node: tree.Subquery) -> HiveError:
    reason = "Currently SubQuery expressions are only allowed as Where and Having Clause predicates"
    return HiveError(
        f"CalciteSubquerySemanticException [Error 10249]: {_UNSUPPORTED}  {reason}", span=node.span
    )


def check_outer_names(
    resolver: Resolver, operand: tree.Expression | None, others: list[tree.Expression]
) -> None:
    """Note what the rule-based planner has against the outer query's columns, on IN's left side or not."""
    statement, scope = resolver.statement, resolver.scope
    columns = descendants([operand] if operand else [], stop=lambda node: isinstance(node, tree.Dot))
    is_bare = any(isinstance(node, tree.Name) for node in columns)
    if operand and is_bare and len(scope.tables) > 1 and not scope.ungrouped:
        reason = "Correlating expression contains ambiguous column references."
        statement.refuse_without_optimiser(error_at(operand, 10249, _UNSUPPORTED, reason))
    for node in descendants([operand, *others] if operand else others):
        binding = resolver.binding_of(node) if isinstance(node, tree.Dot) else None
        if isinstance(node, tree.Dot) and binding and binding.attribute.name in statement.viewed:
            hint = "Put the LATERAL VIEW into a subquery of its own."
            statement.refuse_without_optimiser(error_at(node.base, 10009, "Invalid table alias", hint=hint))


def only_outer(condition: tree.Expression) -> SemanticError:
    return error_at(
        condition, 10249, _UNSUPPORTED, "SubQuery expression refers to Outer query expressions only."
    )


def uncorrelated_exists(node: tree.Subquery) -> SemanticError:
    reason = "For Exists/Not Exists operator SubQuery must be Correlated."
    return error_on(_first_table(node.query.source), last_leaf(node), 10250, _INVALID, reason)


def invalid_subquery(node: tree.Subquery, reason: str) -> SemanticError:
    where = f"in definition of SubQuery sq_1 [\n{node.span.text}\n] used as sq_1"
    return SemanticError(f"Line 0:-1 {_INVALID} '{last_leaf(node)}' {where}: {reason}", span=node.span)


def correlated_window(node: tree.Subquery) -> SemanticError:
    return _refusal(node, 10249, _UNSUPPORTED, "Correlated Sub Queries cannot contain Windowing clauses.")


def exists_of_aggregate(node: tree.Subquery) -> SemanticError:
    reason = (
        "A predicate on EXISTS/NOT EXISTS SubQuery with implicit Aggregation(no Group By clause) "
        "cannot be rewritten."
    )
    return _refusal(node, 10250, _INVALID, reason)


def _refusal(node: tree.Subquery, code: int, message: str, reason: str) -> SemanticError:
    place = _first_table(node.query.source) or node.span
    text = f"{_EXCEPTION}: Line {place.position} {message} '{last_leaf(node)}': {reason}"
    return SemanticError(text, code, span=node.span)


def _first_table(source: tree.Source | None) -> Span | None:
    match source:
        case tree.TableSource():
            return source.table.span
        case tree.DerivedTable():
            return _first_table(source.query.source)
        case tree.Join():
            return _first_table(source.left)
    return None
