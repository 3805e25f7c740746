"""Turn a long chain of equalities into IN, and merge the lists of one value (`HivePointLookupOptimizerRule`).

a = 1 OR a = 2 OR …               becomes   a IN (1, 2, …)
b > 0 AND a IN (1, 2) AND a IN (2, 3)   becomes   a IN (2) AND b > 0
"""

from __future__ import annotations

from collections.abc import Sequence
from operator import is_

from hiveplay.plan.expressions import Constant, Expression, conjuncts
from hiveplay.plan.logical import Filter, Join, Node
from hiveplay.plan.operators import JoinType
from hiveplay.planner.calls import call, is_call
from hiveplay.planner.cbo.conditions import all_of, any_of
from hiveplay.planner.cbo.rewrites.factor_disjunctions import with_common_factors
from hiveplay.planner.context import PlanningContext
from hiveplay.planner.rules.rewrite_or_to_in import as_lookup


def rewrite_or_to_in(node: Filter | Join, context: PlanningContext) -> Node | None:
    if isinstance(node, Join) and node.type is JoinType.SEMI:
        return None
    if not any(is_call(part, "or", "in") for part in node.condition.walk()):
        return None
    least = context.settings.number("hive.optimize.point.lookup.min")
    columns = [column for each in node.inputs for column in each.outputs]

    def looked_up(test: Expression) -> Expression:
        if not is_call(test, "or") or len(test.operands) < least:
            return test
        return (
            as_lookup(test, lambda found: sorted(found, key=[*columns, *found].index)) or test
        ).with_origin(test.origin)

    def rewrite(expression: Expression) -> Expression:
        """Hive looks no deeper than the outermost AND or OR."""
        if is_call(expression, "and"):
            return _merged(expression, [looked_up(test) for test in conjuncts(expression)])
        if is_call(expression := looked_up(expression), "or"):
            return _merged(expression, expression.operands)
        operands = [rewrite(each) if each.operands else each for each in expression.operands]
        is_same = all(map(is_, operands, expression.operands))
        return expression if is_same else expression.with_operands(operands).with_origin(expression.origin)

    factored = node.condition
    if any(is_call(test, "or") for test in conjuncts(factored)):
        factored = all_of(
            [part for test in conjuncts(factored) for part in with_common_factors(test, columns)]
        )
    condition = rewrite(factored)
    return node.but(condition=condition) if condition != factored else None


def _merged(whole: Expression, parts: Sequence[Expression]) -> Expression:
    is_and = is_call(whole, "and")
    lists: dict[Expression, Expression] = {}
    others = []
    for part in parts:
        if not (is_call(part, "in") and part.is_deterministic):
            others.append(part)
            continue
        subject, *values = part.operands
        if first := lists.get(subject):
            earlier = first.operands[1:]
            is_exact = all(isinstance(v, Constant) and v.value is not None for v in (*earlier, *values))
            common = [value for value in earlier if value in set(values)] if is_and else [*earlier, *values]
            if is_and and not (
                common and is_exact and len({value.type for value in (*earlier, *values)}) == 1
            ):
                others.append(part)
                continue
            values = common
        elif len(set(values)) == len(values):
            lists[subject] = part
            continue
        lists[subject] = call("in", subject, *dict.fromkeys(values)).with_origin((first or part).origin)
    result = [*lists.values(), *others]
    if result == list(whole.operands):
        return whole
    return (all_of(result) if is_and else any_of(result)).with_origin(whole.origin or result[0].origin)
