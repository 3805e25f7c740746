"""Join the keys that a table declares as SKEWED BY apart from the others, so that they can take a map join.

a JOIN b   becomes   (a JOIN b, of the skewed keys) UNION ALL (a JOIN b, of the rest)

Hive does this in `SkewJoinOptimizer`. It tests every input for the skewed table's column names, and loses the
NULL keys that an outer join should keep. Here each input is tested on its own keys, and NULLs are kept.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from itertools import count

from hiveplay.datatypes.types import STRING
from hiveplay.plan.expressions import Column, Constant, Expression
from hiveplay.plan.operators import Filter, Join, JoinType, Operator, ReduceSink, Select, TableScan, Union
from hiveplay.plan.origins import Clause, Origin
from hiveplay.planner.calls import FALSE, call, retype
from hiveplay.planner.context import PlanningContext
from hiveplay.planner.graph import OperatorGraph, link, replace
from hiveplay.planner.provenance import definitions
from hiveplay.planner.stages.joins import sinks_of

#: A scan, and the join's keys on its columns.
_Input = tuple[TableScan, list[Expression]]
#: A skewed value: some of the keys by their places, each with its text.
_Value = tuple[tuple[int, str], ...]
_ORIGIN = Origin(Clause.SKEW)


def split_skewed_joins(graph: OperatorGraph, context: PlanningContext) -> None:
    for join in graph.find(Join):
        inputs = [found for sink in sinks_of(join) if (found := _input(sink))]
        values = list(dict.fromkeys([value for each in inputs for value in _skewed_values(each)]))
        if values and len(inputs) == len(join.parents):
            _split(graph, join, inputs, values)


def _input(sink: ReduceSink) -> _Input | None:
    """Follow the keys up to a scan, if only repeatable Selects and Filters lie between."""
    operator, keys = sink.parent, sink.keys
    while isinstance(operator, Select | Filter) and len(operator.children) == 1:
        computed = operator.expressions if isinstance(operator, Select) else [operator.predicate]
        if not all(each.is_deterministic for each in computed):
            return None
        operator, keys = operator.parent, [key.substitute(definitions(operator)) for key in keys]
    is_repeatable = len(operator.children) == 1 and all(key.is_deterministic for key in keys)
    return (operator, keys) if isinstance(operator, TableScan) and is_repeatable else None


def _skewed_values(source: _Input) -> list[_Value]:
    scan, keys = source
    if not (skew := scan.table.skew if scan.table else None):
        return []
    names = {
        key.name: n for n, key in enumerate(keys) if isinstance(key, Column) and key.name in skew.columns
    }
    places = [(n, skew.columns.index(name)) for name, n in names.items()]
    return [tuple((n, value[column]) for n, column in places) for value in skew.values] if places else []


def _split(graph: OperatorGraph, join: Join, inputs: Sequence[_Input], values: Sequence[_Value]) -> None:
    last: Operator = join
    if len(join.children) == 1 and isinstance(join.children[0], Select):
        last = join.children[0]
    twin = graph.copy_upstream(last)
    twins = graph.scans[-len(inputs) :]
    other = twin if isinstance(twin, Join) else twin.parent
    assert isinstance(other, Join)
    other.planned_keys = []  # Hive's copy forgets them.
    keeps_nulls = any(join.null_safe) or any(
        c.type.is_outer or c.type is JoinType.UNIQUE for c in join.conditions
    )
    for (scan, keys), copy in zip(inputs, twins, strict=True):
        test = _is_skewed(keys, values)
        _filter(graph, scan, test)
        _filter(graph, copy, call("not", call("nvl", test, FALSE) if keeps_nulls else test))
        taken = {each.path for each in graph.scans}
        copy.path = next(path for n in count(1) if (path := f"subquery{n}:{scan.alias}") not in taken)
    union = graph.add(Union(schema=last.schema, origin=_ORIGIN))
    union.children, last.children = last.children, []
    for child in union.children:
        replace(child.parents, last, union)
    link(last, union)
    link(twin, union)


def _filter(graph: OperatorGraph, scan: TableScan, test: Expression) -> None:
    where = graph.filter_below(scan, test.with_origin(_ORIGIN))
    where.schema = [slot for slot in scan.schema if slot.name in scan.needed]


def _is_skewed(keys: Sequence[Expression], values: Sequence[_Value]) -> Expression:
    tests = [
        _nested(
            "and", [call("=", keys[n], retype(Constant(text, STRING), keys[n].type)) for n, text in value]
        )
        for value in values
    ]
    return _nested("or", tests)


def _nested(connective: str, tests: Sequence[Expression]) -> Expression:
    return reduce(lambda first, second: call(connective, first, second), tests)
