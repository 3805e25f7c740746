"""Says which vertices Hive would run with its vectorised operators. Hive decides this in `Vectorizer`.

One obstacle makes a whole vertex run row by row. Here that changes only what EXPLAIN says: a run always works
on batches.
"""

from __future__ import annotations

from hiveplay.conf.settings import Settings
from hiveplay.plan import operators as op
from hiveplay.plan.expressions import Call, Cast, Expression
from hiveplay.plan.stages import MapReduceStage, Plan, TezStage, Vectorization, Vertex, task_children
from hiveplay.planner.calls import is_call
from hiveplay.planner.stages.vectorization_obstacles import computed_by, has_simple_vector, obstacles

#: The functions with vectorised code. An adaptor calls any other once for each row.
_NATIVE_FUNCTIONS = """
    = == <> != < <= > >= + - * / % negative positive and or not isnull isnotnull in between like rlike regexp
    if when coalesce nvl elt index abs acos asin atan bin bround ceil ceiling cos degrees exp floor hex ln log
    log10 log2 pmod pow power radians rand round sign sin sqrt tan char_length character_length concat initcap
    lcase length lower ltrim octet_length rtrim substr substring trim ucase upper date_add date_sub datediff
    day dayofmonth dayofweek hour minute month second to_date to_unix_timestamp weekofyear year sq_count_check
"""
_NATIVE = frozenset(_NATIVE_FUNCTIONS.split())


def vectorize(plan: Plan, settings: Settings) -> None:
    for stage in plan.stages():
        if isinstance(stage, MapReduceStage):
            stage.vertices[0].vectorization = _examine(stage.vertices[0], on_tez=False)
        elif isinstance(stage, TezStage):
            # Hive skips a vertex with a merge join. The operators of a Union count for its inputs.
            skipped = {v.name for v in stage.vertices if isinstance(v.roots[0], op.MergeJoin | op.Union)}
            for vertex in stage.vertices:
                is_on = not vertex.shuffles or settings.flag("hive.vectorized.execution.reduce.enabled")
                if is_on and vertex.name not in skipped:
                    vertex.vectorization = _examine(vertex, on_tez=True)


def _examine(vertex: Vertex, *, on_tez: bool) -> Vectorization:
    if len(vertex.roots) > 1:
        return Vectorization("Vectorized map work only works with 1 TableScanOperator")
    operators = list(vertex.roots)
    for operator in operators:
        if obstacle := next(obstacles(operator), None):
            return Vectorization(
                obstacle, is_readable=not isinstance(operator, op.TableScan | op.IntermediateScan)
            )
        operators += task_children(operator)
    expressions = [each for operator in operators for _, each in computed_by(operator)]
    return Vectorization(
        is_native=all(_is_native(operator, on_tez=on_tez) for operator in operators),
        uses_adaptor=any(_needs_adaptor(part) for each in expressions for part in each.walk()),
    )


def _is_native(operator: op.Operator, *, on_tez: bool) -> bool:
    match operator:
        case op.GroupBy() | op.FileSink():
            return False
        case op.ReduceSink():
            feeds_window = any(isinstance(each, op.PTF) for each in operator.children[0].children)
            return on_tez and not operator.distinct_keys and not (operator.top_n and feeds_window)
        case op.MapJoin():
            is_plain = len(operator.conditions) == 1 and not any(operator.null_safe)
            is_keyed = operator.has_keys or not operator.is_outer
            is_hashed = all(has_simple_vector(key.type) for key in operator.keys[operator.big])
            return on_tez and is_plain and is_keyed and is_hashed
    return True


def _needs_adaptor(part: Expression) -> bool:
    if isinstance(part, Cast):
        return part.operand.type.is_text and part.type.name in ("timestamp", "binary")
    if is_call(part, "between"):
        return not all(bound.is_constant for bound in part.operands[1:])
    return isinstance(part, Call) and part.name not in _NATIVE
