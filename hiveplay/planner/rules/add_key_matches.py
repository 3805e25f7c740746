"""On Tez, say above each input of a join that its key must occur in the inputs that it has to match.

a -> Shuffle(a.day) -> Join   becomes   a -> Filter(a.day IN (keys of b)) -> Shuffle(a.day) -> Join

These tests never run. They are pushed down like any other, and `tez/prune_partitions_dynamically.py` acts on
those that arrive at a partition column. Hive does this in `SyntheticJoinPredicate`.
"""

from __future__ import annotations

from collections.abc import Sequence

from hiveplay.datatypes.types import BOOLEAN
from hiveplay.functions.definitions import BoundScalar, ScalarFunction
from hiveplay.plan.expressions import Call, Constant, Expression
from hiveplay.plan.operators import Filter, Join, ReduceSink
from hiveplay.plan.origins import Clause, Origin
from hiveplay.planner.calls import conjunction
from hiveplay.planner.context import PlanningContext
from hiveplay.planner.graph import OperatorGraph
from hiveplay.planner.stages.joins import dependants, sinks_of

#: The tests of a wider join would be too many: each is copied to every input.
_MOST_INPUTS = 16


class KeyMatch(Call):
    """Whether `key` is among the values that `sink` sends as its key number `index`.

    Nobody knows those before the run. A NULL stands for them, so that no partition is ruled out now.
    """

    def __init__(self, key: Expression, sink: ReduceSink, index: int) -> None:
        self.sink, self.index = sink, index
        bound = BoundScalar((key.type, key.type), BOOLEAN, lambda key, keys: None)
        function = ScalarFunction(
            f"in key {index} of {sink.id}",
            "",
            lambda arguments: bound,
            lambda operands: f"{operands[0]} IN (the other input's keys)",
        )
        super().__init__(function, bound, [key, Constant(None, key.type)])
        self.is_constant = False

    def with_operands(self, operands: Sequence[Expression]) -> Expression:
        return KeyMatch(operands[0], self.sink, self.index)


def add_key_matches(graph: OperatorGraph, context: PlanningContext) -> None:
    for join in graph.find(Join):
        if not join.has_keys or any(join.null_safe) or len(join.parents) > _MOST_INPUTS:
            continue
        sinks, origin = sinks_of(join), Origin(Clause.KEY_MATCH)
        for tag, source in enumerate(sinks):
            for sink in [sinks[other] for other in dependants(join, tag)]:
                tests = [KeyMatch(key, source, n).with_origin(origin) for n, key in enumerate(sink.keys)]
                if all(test.is_deterministic for test in tests):
                    match = Filter(predicate=conjunction(tests), schema=sink.parent.schema, origin=origin)
                    graph.insert_between(sink.parent, sink, match)
