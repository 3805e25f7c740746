"""Move each conjunct of a Filter as far towards the scans as it can go.

Scan -> Join -> Filter(a.x > 1 AND a.y < b.y)   becomes   Scan -> Filter(x > 1) -> Join -> Filter(a.y < b.y)

Hive moves a conjunct only while its columns have one table alias and none is computed. It keeps them in a
hash map by that alias, whose order shows in the Filters that it makes.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping

from hiveplay.datatypes.types import INT
from hiveplay.java.hashes import hash_map_order, string_hash
from hiveplay.plan.expressions import Call, Cast, Column, Constant, Expression, Widening, conjuncts
from hiveplay.plan.operators import (
    PTF,
    UDTF,
    Filter,
    GroupBy,
    Join,
    JoinType,
    LateralViewForward,
    LateralViewJoin,
    Limit,
    Operator,
    ReduceSink,
    Script,
    Select,
    TableScan,
    Union,
)
from hiveplay.planner.calls import conjunction, distinct_conjuncts, is_call
from hiveplay.planner.clauses.joins import NULL_KEY_TEST
from hiveplay.planner.context import PlanningContext
from hiveplay.planner.graph import OperatorGraph
from hiveplay.planner.provenance import definitions, on_other_keys


class _Moving:
    """Conjuncts on their way up, by alias."""

    def __init__(self) -> None:
        self._groups: dict[str | None, dict[Expression, None]] = {}

    def add(self, alias: str | None, conjunct: Expression) -> None:
        self._groups.setdefault(alias, {})[conjunct] = None

    def items(self) -> list[tuple[str | None, Expression]]:
        aliases = hash_map_order(self._groups, lambda alias: string_hash(alias or ""))
        return [(alias, conjunct) for alias in aliases for conjunct in self._groups[alias]]

    def conjuncts(self) -> list[Expression]:
        return [conjunct for _, conjunct in self.items()]


def push_down_predicates(graph: OperatorGraph, context: PlanningContext) -> None:
    _PushDown(graph).run()


class _PushDown:
    def __init__(self, graph: OperatorGraph) -> None:
        self.graph = graph
        #: What each operator hands to each of its parents, on that parent's columns.
        self.handed: dict[tuple[Operator, int], _Moving] = {}

    def run(self) -> None:
        emptied: list[Filter] = []
        for operator in reversed(self.graph.operators()):
            arriving = self._arriving(operator)
            match operator:
                case TableScan() | Limit() | Script() | UDTF():
                    self._settle(operator, arriving)
                case PTF():
                    _limit_ranks(operator, arriving)
                    self._settle(operator, arriving)
                case Filter() if not operator.predicate.is_deterministic:
                    self._settle(operator, arriving)
                case Filter() if not operator.is_sampling:
                    self._visit_filter(operator, arriving)
                    emptied.append(operator)
                case Join():
                    self._visit_join(operator, arriving)
                case LateralViewJoin():
                    self._visit_lateral_view(operator, arriving)
                case Union():
                    self._visit_union(operator, arriving)
                case ReduceSink() if isinstance(operator.children[0], Join):
                    pass  # Its join has restated them.
                case GroupBy() if operator.grouping_sets:
                    self._visit_grouping_sets(operator, arriving)
                case _ if arriving:
                    self.handed[operator, 0], stuck = _sorted_out(operator, arriving, definitions(operator))
                    self._settle(operator, stuck.conjuncts())
        for operator in emptied:
            self.graph.remove(operator)

    def _arriving(self, operator: Operator) -> list[Expression]:
        """What one of several children wants holds for that child alone, and stays with it."""
        offers = [
            (c, self.handed.get((c, c.parents.index(operator)), _Moving()).conjuncts())
            for c in operator.children
        ]
        if len(offers) == 1 or isinstance(operator, LateralViewForward):
            return offers[0][1]
        # Hive takes out each Filter here and puts a new one at the end, which reorders the stages.
        operator.children.sort(key=lambda child: isinstance(child, Filter))
        for child, wanted in offers:
            if wanted and isinstance(child, Select) and child.is_star and child.names == operator.names:
                self._settle(child, wanted)
            elif wanted:
                predicate = conjunction(distinct_conjuncts(wanted))
                stop = Filter(predicate=predicate, schema=operator.schema, origin=wanted[0].origin)
                self.graph.insert_between(operator, child, stop)
        return []

    def _settle(self, operator: Operator, stopped: list[Expression]) -> None:
        """Test the conjuncts right below the operator. Nothing stands between a shuffle and its reducer."""
        if stopped and isinstance(operator, ReduceSink):
            reducer = operator.children[0]
            names = {
                e.name: Column(n, e.type) for n, e in definitions(reducer).items() if isinstance(e, Column)
            }
            self._settle(reducer, [conjunct.substitute(names) for conjunct in stopped])
        elif stopped:
            self.graph.filter_below(operator, conjunction(distinct_conjuncts(stopped))).origin = stopped[
                0
            ].origin

    def _visit_filter(self, operator: Filter, arriving: list[Expression]) -> None:
        same = definitions(operator)
        own = conjuncts(operator.predicate)
        _, own_stuck = _sorted_out(operator, own, same)
        _, others_stuck = _sorted_out(operator, arriving, same)
        self.handed[operator, 0], _ = _sorted_out(operator, [*own, *arriving], same)
        if others_stuck.items():  # Hive then keeps a copy of those that go on, too.
            self._settle(operator, arriving)
        self._settle(operator, own_stuck.conjuncts())

    def _visit_union(self, union: Union, arriving: list[Expression]) -> None:
        for tag, parent in enumerate(union.parents):
            sources = {
                own.name: given.column if given.type == own.type else Widening(given.column, own.type)
                for own, given in zip(union.schema, parent.schema, strict=True)
            }
            self.handed[union, tag], _ = _sorted_out(union, arriving, sources)

    def _visit_grouping_sets(self, group: GroupBy, arriving: list[Expression]) -> None:
        """A key that some set makes NULL is tested early only for a join, which drops such rows anyway."""
        keys = dict(zip(group.names, group.keys[: group.grouping_id_position], strict=False))
        kept = set(definitions(group))

        def may_pass(conjunct: Expression) -> bool:
            return kept.issuperset(conjunct.column_names) or bool(
                conjunct.origin and conjunct.origin.clause == NULL_KEY_TEST
            )

        self.handed[group, 0], stuck = _sorted_out(group, arriving, keys, may_pass)
        self._settle(group, stuck.conjuncts())

    def _visit_join(self, join: Join, arriving: list[Expression]) -> None:
        sinks = [parent for parent in join.parents if isinstance(parent, ReduceSink)]
        tags = {name: tag for name, (tag, _) in zip(join.names, join.outputs, strict=True)}
        outputs = {name: output for name, (_, output) in zip(join.names, join.outputs, strict=True)}
        open_inputs = _filterable_inputs(join)

        def may_pass(conjunct: Expression) -> bool:
            inputs = {tags[name] for name in conjunct.column_names}
            return (
                len(inputs) == 1 and inputs <= open_inputs
                if inputs
                else isinstance(conjunct, Constant) and bool(open_inputs)
            )

        passing, stuck = _sorted_out(
            join, arriving, {slot.name: slot.column for slot in join.schema}, may_pass
        )
        self._settle(join, stuck.conjuncts())
        sent = []
        for alias, conjunct in passing.items():
            source = next((tags[name] for name in conjunct.column_names), None)
            above = definitions(sinks[source]) if source is not None else {}
            sent.append((source, alias, conjunct.substitute(outputs).substitute(above)))
        for tag, sink in enumerate(sinks):
            moving = self.handed[sink, 0] = _Moving()
            for source, alias, conjunct in sent:
                if source in (tag, None):
                    moving.add(alias, conjunct)
            # What holds for one input's keys holds for the keys that they match.
            aliases = dict.fromkeys(slot.table for slot in sink.parent.schema)
            for source, _, conjunct in sorted(
                (each for each in sent if each[0] is not None), key=lambda each: each[0] or 0
            ):
                if copy := on_other_keys(conjunct, sinks[source or 0].keys, sink.keys):
                    for alias in aliases:
                        moving.add(alias, copy)

    def _visit_lateral_view(self, join: LateralViewJoin, arriving: list[Expression]) -> None:
        inputs = [(tag, slot.column) for tag, parent in enumerate(join.parents) for slot in parent.schema]
        sources = dict(zip(join.names, inputs, strict=True))

        def tags_of(conjunct: Expression) -> set[int]:
            return {sources[name][0] for name in conjunct.column_names}

        same = {slot.name: slot.column for slot in join.schema}
        passing, stuck = _sorted_out(join, arriving, same, lambda conjunct: len(tags_of(conjunct)) < 2)
        self._settle(join, stuck.conjuncts())
        renamed = {name: column for name, (_, column) in sources.items()}
        for tag in range(2):
            moving = self.handed[join, tag] = _Moving()
            for alias, conjunct in passing.items():
                if tags_of(conjunct) <= {tag}:
                    moving.add(alias, conjunct.substitute(renamed))


def _sorted_out(
    operator: Operator,
    arriving: Iterable[Expression],
    sources: Mapping[str, Expression],
    may_pass: Callable[[Expression], bool] = lambda conjunct: True,
) -> tuple[_Moving, _Moving]:
    """Return the conjuncts that pass, restated by `sources`, and those that do not."""
    passing, stuck = _Moving(), _Moving()
    tables = {slot.name: slot.table for slot in operator.schema} if arriving else {}
    for conjunct in arriving:
        names = conjunct.column_names
        aliases = list(dict.fromkeys(tables[name] for name in names if tables[name] is not None))
        is_plain = all(name in sources and not _is_computed(sources[name]) for name in names)
        if is_plain and len(aliases) < 2 and may_pass(conjunct):
            passing.add(aliases[0] if aliases else None, conjunct.substitute(sources))
        else:
            stuck.add(_alias_until_stuck(conjunct, tables, sources)[0], conjunct)
    return passing, stuck


def _is_computed(source: Expression) -> bool:
    return _is_computed(source.operand) if isinstance(source, Widening) else isinstance(source, Call | Cast)


def _alias_until_stuck(
    expression: Expression, tables: dict[str, str | None], sources: Mapping[str, Expression]
) -> tuple[str | None, bool]:
    """Return the alias that Hive has found when it gives up on an expression, and whether it did."""
    if isinstance(expression, Column):
        is_stuck = expression.name not in sources or _is_computed(sources[expression.name])
        return tables[expression.name], is_stuck
    alias = None
    for operand in expression.operands:
        own, is_stuck = _alias_until_stuck(operand, tables, sources)
        if is_stuck or (own is not None and alias not in (None, own)):
            return alias, True
        alias = own if alias is None else alias
    return alias, False


def _filterable_inputs(join: Join) -> set[int]:
    """Return the inputs whose columns no outer join may fill with NULL."""
    inputs = set()
    for condition in reversed(join.conditions):
        if condition.type in (JoinType.INNER, JoinType.RIGHT):
            inputs.add(condition.right)
        if condition.type in (JoinType.RIGHT, JoinType.FULL, JoinType.UNIQUE):
            return inputs
    return inputs | {0}


def _limit_ranks(ptf: PTF, arriving: list[Expression]) -> None:
    """Where only the first ranks are wanted, the shuffle can leave the other rows out."""
    ranks = {call.name for call in ptf.calls if call.function.name in ("rank", "dense_rank")}
    limits = [
        bound.value + is_call(conjunct, "<=")
        for conjunct in arriving
        if is_call(conjunct, "<", "<=")
        for column, bound in [conjunct.operands]
        if isinstance(column, Column)
        and column.name in ranks
        and isinstance(bound, Constant)
        and bound.type == INT
        and bound.value
    ]
    looks_ahead = any(
        call.name not in ranks and (call.frame.is_range or call.frame.end is None or call.frame.end > 0)
        for call in ptf.calls
    )
    sink = ptf.parent.parent
    if limits and not looks_ahead and isinstance(sink, ReduceSink):
        sink.top_n = max(min(limits), 1)
