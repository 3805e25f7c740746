"""Take out of an OR what can be tested earlier (`HivePreFilteringRule`).

    (a = 1 AND b = 2) OR (a = 3 AND b = 4)   gains   (a = 1 OR a = 3) AND (b = 2 OR b = 4)
    (k = j AND a = 1) OR (k = j AND a = 3)   becomes   k = j AND (a = 1 OR a = 3)

A Filter with a non-deterministic test is split too, so that its other tests can move.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain

from hiveplay.java.hashes import hash_map_order, string_hash
from hiveplay.plan.attributes import Attribute
from hiveplay.plan.display import display
from hiveplay.plan.expressions import Call, Column, Constant, Expression, conjuncts
from hiveplay.plan.logical import Filter, Node, Scan, transformed
from hiveplay.planner.calls import is_call
from hiveplay.planner.cbo.conditions import MIRRORED, all_of, any_of, disjuncts, tests_of
from hiveplay.planner.cbo.predicates import pulled_up
from hiveplay.planner.context import PlanningContext


def factor_disjunctions(root: Node, context: PlanningContext) -> Node:
    return transformed(root, _factored)


def _factored(node: Node) -> Node:
    if not isinstance(node, Filter) or isinstance(node.input, Scan):
        return node
    tests = [part for test in conjuncts(node.condition) for part in with_common_factors(test, node.outputs)]
    early = [part for test in tests if is_call(test, "or") for part in _by_column(test, node.outputs)]
    if not all(test.is_deterministic for test in tests):
        early += [test for test in tests if test.is_deterministic]
        tests = [test for test in tests if not test.is_deterministic]
    early = [test for test in early if test not in pulled_up(node.input)]
    return Filter(Filter(node.input, all_of(early)), all_of(tests)) if early else node


def with_common_factors(test: Expression, columns: Sequence[Attribute]) -> list[Expression]:
    if not is_call(test, "or") or not test.is_deterministic:
        return [test]
    alternatives = [conjuncts(each) for each in disjuncts(test)]
    common = [part for part in alternatives[0] if all(part in others for others in alternatives[1:])]
    rest = any_of([all_of([part for part in parts if part not in common]) for parts in alternatives])
    return [part.with_origin(test.origin) for part in (*_in_hives_order(common, columns), *tests_of(rest))]


def _by_column(disjunction: Expression, columns: Sequence[Attribute]) -> list[Expression]:
    """Return an OR for each column that every alternative compares with a constant."""
    alternatives = [[(_compared(part), part) for part in conjuncts(each)] for each in disjuncts(disjunction)]
    if not disjunction.is_deterministic or not all(column for parts in alternatives for column, _ in parts):
        return []
    tests: dict[Expression | None, list[Expression]] = {}
    for column, part in chain(*alternatives):
        tests.setdefault(column, []).append(part)
    everywhere = set.intersection(*[{column for column, _ in parts} for parts in alternatives])
    first = _in_hives_order([column for column, _ in alternatives[0] if column], columns)
    return [any_of(tests[column]).with_origin(disjunction.origin) for column in first if column in everywhere]


def _compared(test: Expression) -> Expression | None:
    match test:
        case Call(name, (Column() as column, Constant()) | (Constant(), Column() as column)) if (
            name in MIRRORED
        ):
            return column
        case Call("in" | "between" as name, operands):
            return operands[name == "between"]
    return None


def _in_hives_order(expressions: Sequence[Expression], columns: Sequence[Attribute]) -> list[Expression]:
    """Hive keeps them in a hash map, by Calcite's text for them."""

    def text(expression: Expression) -> str:
        match expression:
            case Attribute():
                return f"${columns.index(expression)}"
            case Constant(str() as value):
                return f"_UTF-16LE'{value}'"
            case Call(name):
                return f"{name.upper()}({', '.join(map(text, expression.operands))})"
        return display(expression)

    return hash_map_order(dict.fromkeys(expressions), lambda each: string_hash(text(each)))
