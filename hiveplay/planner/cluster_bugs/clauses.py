"""The bugs that a statement meets by how it is written. Each message ends with the way round it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from hiveplay.datatypes.types import INT, DecimalType, StructType
from hiveplay.plan.attributes import label_of
from hiveplay.plan.expressions import Call, Column, Expression, conjuncts
from hiveplay.plan.logical import Aggregate, Alias, Filter, Node, Project, Sort, TableFunctionScan
from hiveplay.plan.logical_expressions import Over, Subquery, with_subqueries
from hiveplay.plan.logical_statement import LogicalStatement
from hiveplay.plan.stages import Plan
from hiveplay.planner.calls import COMPARISONS, is_call
from hiveplay.planner.whole_aggregation import whole_aggregation


def in_clauses(statement: LogicalStatement, plan: Plan) -> Iterator[str]:
    result = statement.sinks[0].query if plan.fetch else None
    for node in (node for root in statement.roots for node in with_subqueries(root)):
        yield from _in_either_planner(node, is_in_job=bool(plan.roots) and node is not result)
        yield from _in_optimiser(node) if plan.is_cost_based else ()
        for expression in node.expressions:
            for part in expression.walk() if expression.size > 1 or expression.is_opaque else ():
                if isinstance(part, Over):
                    yield from _nested_offsets(part)
                elif is_call(part, "in") and isinstance(part.operands[0].type, StructType):
                    yield from _unmatched_tuples(part, is_cost_based=plan.is_cost_based)
                elif plan.is_cost_based and isinstance(part, Subquery):
                    yield from _in_subquery(part, node)
                elif plan.is_cost_based and isinstance(part, Call):
                    yield from _in_call(part, node)


def in_numbered_orders(statement: LogicalStatement, plan: Plan) -> Iterator[str]:
    """With its optimiser on, Hive leaves the numbers to that, even in the clauses that it never gets."""
    branches = [sink.query for sink in statement.sinks] if statement.source else []
    for root in branches if plan.is_cost_based else statement.roots:
        if any(isinstance(node, Sort) and node.is_by_position for node in with_subqueries(root)):
            yield "Hive ignores numbers in an ORDER BY that its optimiser does not plan. Name the columns."


def _in_either_planner(node: Node, *, is_in_job: bool) -> Iterator[str]:
    match node:
        case Sort() if node.offset and is_in_job and not (node.keys and node.is_total):
            yield f"Hive skips the offset of LIMIT {node.offset}, {node.limit} twice here. Add ORDER BY."
        case TableFunctionScan() if node.function.name == "json_tuple":
            if any(key.column_names for key in node.arguments[1:]):
                yield "Hive takes the keys of json_tuple from the first row only. Use get_json_object."


def _nested_offsets(window: Over) -> Iterator[str]:
    inner = [part for argument in window.arguments for part in argument.walk() if isinstance(part, Over)]
    if window.spec.is_offset and any(part.spec.is_offset for part in inner):
        yield "of a lag or lead inside another, Hive applies only one. Add their distances up."


def _unmatched_tuples(test: Expression, *, is_cost_based: bool) -> Iterator[str]:
    """Hive converts no number in a tuple. Its optimiser also makes an INT of each small integer there."""
    left, *listed = [each.type.fields for each in test.operands if isinstance(each.type, StructType)]
    for fields in listed:
        for ours, theirs in zip(left, fields, strict=True):
            given = INT if is_cost_based and theirs.type.is_integral else theirs.type
            if ours.type.is_numeric and given.is_numeric and ours.type.name != given.name:
                yield f"in Hive, a list of tuples matches no {ours.type}. Write the tests with AND and OR."
                return


def _in_optimiser(node: Node) -> Iterator[str]:
    match node:
        case Aggregate():
            yield from _in_aggregates(node)
        case Project(input=Alias(input=Project() as inner) as alias):
            uses = Counter(p.name for value in node.values for p in value.walk() if isinstance(p, Column))
            for column, value in zip(alias.columns, inner.values, strict=True):
                if not value.is_deterministic and uses[column.name] > 1:
                    yield (
                        f"Hive computes {label_of(value)} anew for each use of {column.label}. "
                        "SET hive.cbo.enable=false."
                    )


def _in_aggregates(node: Aggregate) -> Iterator[str]:
    seen = set()
    for each in (each for each in node.calls if len(each.arguments) == 1):
        name, (value,) = each.function.name, each.arguments
        if name == "count" and not value.type.is_primitive and not each.distinct:
            yield f"Hive's count({label_of(value)}) counts NULLs too. SET hive.cbo.enable=false."
        is_second = ("sum", value, each.distinct) in seen and ("avg", value, each.distinct) not in seen
        if name == "avg" and is_second and isinstance(value.type, DecimalType):
            label = label_of(value)
            yield (
                f"after sum({label}), Hive's avg({label}) has more places, and is NULL if the sum does not "
                f"fit {value.type}. Write the avg first."
            )
        seen.add((name, value, each.distinct))


def _in_call(call: Call, node: Node) -> Iterator[str]:
    match call:
        case Call("in", (left, first, *rest)) if left.type.is_integral and first.type.is_integral:
            fractions = [each for each in rest if each.type.is_numeric and not each.type.is_integral]
            if fractions and (isinstance(node, Project) or not fractions[0].is_constant):
                yield (
                    "after an integer in the list of IN, Hive cuts the fraction off "
                    f"{label_of(fractions[0])}. Put it first."
                )
        case Call("isnull" | "isnotnull", (Subquery(left=Expression()),)) if isinstance(node, Filter):
            yield "in a condition, Hive takes IN (SELECT …) never to be NULL. Select it in a subquery first."


def _in_subquery(subquery: Subquery, node: Node) -> Iterator[str]:
    if not subquery.correlated:
        return
    from hiveplay.planner.cbo.conditions import rejects_nulls

    outer = {column.name for column in subquery.correlated}
    filters = [each for each in subquery.plan.walk() if isinstance(each, Filter)]
    tests = [t for each in filters for t in conjuncts(each.condition) if not outer.isdisjoint(t.column_names)]
    whole = whole_aggregation(subquery.plan)
    if whole and subquery.left and whole.is_null_on_no_rows and isinstance(node, Project):
        yield "where the subquery aggregates no rows, IN is false in Hive, and not NULL. Write = instead."
    elif whole and subquery.is_scalar and not any(is_call(test, *COMPARISONS, "like") for test in tests):
        if not whole.is_null_on_no_rows:
            yield "where the subquery counts no rows, Hive gives NULL, and not 0. Put nvl(…, 0) around it."
    else:
        for column in dict.fromkeys(subquery.correlated):
            reading = [test for test in tests if column.name in test.column_names]
            is_lenient = any(
                is_call(part, "or", "isnull", "nvl", "coalesce") for t in reading for part in t.walk()
            )
            if is_lenient and not any(rejects_nulls(test, {column.name}) for test in reading):
                yield f"where {column.label} is NULL, Hive finds the subquery empty. Write it as a join."
