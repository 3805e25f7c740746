"""Move each conjunct of a Filter as far towards the scans as it can go.

Scan -> Join -> Filter(a.x > 1 AND a.y < b.y)   becomes   Scan -> Filter(x > 1) -> Join -> Filter(a.y < b.y)

Hive moves a conjunct only while its columns have one table alias and none is computed. It keeps them in a
hash map by that alias, whose order shows in the Filters that it makes.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence

from hiveplay.conf import limits
from hiveplay.datatypes.types import INT
from hiveplay.java.hashes import hash_map_order, string_hash
from hiveplay.plan.evaluation import constant_value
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
    WindowCall,
)
from hiveplay.plan.origins import Clause
from hiveplay.planner.calls import COMPARISONS, conjunction, distinct_conjuncts, is_call
from hiveplay.planner.context import PlanningContext
from hiveplay.planner.graph import OperatorGraph, downstream
from hiveplay.planner.provenance import definitions, on_other_keys


class _Moving:
    """Conjuncts on their way up, by alias."""

    def __init__(self) -> None:
        self._groups: dict[str | None, dict[Expression, None]] = {}

    def add(self, alias: str | None, conjunct: Expression) -> None:
        self._groups.setdefault(alias, {})[conjunct] = None

    def add_under_first(self, aliases: Iterable[str | None], conjuncts: Sequence[Expression]) -> None:
        """Hive adds these under every alias, but only the copies that come first in its map count."""
        if conjuncts:
            groups = {alias: self._groups.setdefault(alias, {}) for alias in aliases}
            first = next(alias for alias in self._aliases() if alias in groups)
            groups[first].update(dict.fromkeys(conjuncts))

    def _aliases(self) -> list[str | None]:
        aliases = list(self._groups)
        return hash_map_order(aliases, lambda alias: string_hash(alias or "")) if aliases[1:] else aliases

    def items(self) -> list[tuple[str | None, Expression]]:
        return [(alias, conjunct) for alias in self._aliases() for conjunct in self._groups[alias]]

    def conjuncts(self) -> list[Expression]:
        return list(dict.fromkeys([conjunct for _, conjunct in self.items()]))


def push_down_predicates(graph: OperatorGraph, context: PlanningContext) -> None:
    _PushDown(graph).run()


def push_down_late_predicates(graph: OperatorGraph, context: PlanningContext) -> None:
    """The cost-based optimiser has moved most tests. Hive's `SimplePredicatePushDown` moves only those that
    follow a window and those that Tez added, and merges them with the Filters on the scans.
    """

    def follows_window(operator: Operator) -> bool:
        return isinstance(operator, PTF) or (isinstance(operator, Select) and follows_window(operator.parent))

    def is_late(operator: Filter) -> bool:
        is_added = operator.origin is not None and operator.origin.clause is Clause.KEY_MATCH
        return is_added or follows_window(operator.parent)

    if any(map(is_late, graph.find(Filter))):
        _PushDown(graph, lambda operator: is_late(operator) or isinstance(operator.parent, TableScan)).run()


class _PushDown:
    def __init__(self, graph: OperatorGraph, moves: Callable[[Filter], bool] = lambda operator: True) -> None:
        self.graph = graph
        self._moves = moves
        #: What each operator hands to each of its parents, on that parent's columns.
        self.handed: dict[tuple[Operator, int], _Moving] = {}
        #: The Filters whose conjuncts have all left or settled anew.
        self._emptied: dict[Operator, None] = {}
        #: The Filters that were made here.
        self._stops: set[Operator] = set()
        self._copied_terms = 0

    def run(self) -> None:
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
                case Filter() if not operator.is_sampling and self._moves(operator):
                    self._visit_filter(operator, arriving)
                    self._emptied[operator] = None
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
                    plain = [_on_plain_columns(conjunct) for conjunct in arriving]
                    self.handed[operator, 0], stuck = _sorted_out(operator, plain, definitions(operator))
                    if not (
                        stuck.items() and isinstance(operator, ReduceSink) and self._keep_filters(operator)
                    ):
                        self._settle(operator, stuck.conjuncts())
        for operator in self._emptied:
            self.graph.remove(operator)

    def _arriving(self, operator: Operator) -> list[Expression]:
        """What one of several children wants holds for that child alone, and stays with it."""
        offers = [
            (c, self.handed.get((c, c.parents.index(operator)), _Moving()).conjuncts())
            for c in operator.children
        ]
        if len(offers) == 1 or isinstance(operator, LateralViewForward):
            return offers[0][1]
        operator.children.sort(key=self._replacement_rank)
        for child, wanted in offers:
            if child in self._emptied:
                while len(child.children) == 1 and child.children[0] in self._stops:
                    child = child.children[0]
                self._settle(child, wanted)
            elif isinstance(child, Select) and child.is_star and child.names == operator.names:
                self._settle(child, wanted)
            elif wanted:
                predicate = conjunction(distinct_conjuncts(wanted))
                stop = Filter(predicate=predicate, schema=operator.schema, origin=wanted[0].origin)
                self.graph.insert_between(operator, child, stop)
        return []

    def _replacement_rank(self, child: Operator) -> int:
        """Hive puts a Filter that it replaces last among its siblings, which reorders the stages.

        It first replaces those of which something stays behind.
        """
        return 0 if child not in self._emptied else 1 if child.children[0] in self._stops else 2

    def _keep_filters(self, sink: ReduceSink) -> bool:
        """Where a conjunct cannot pass a shuffle, the Filters below stay, unless one has been replaced."""
        below = downstream([sink])
        if not self._stops.isdisjoint(below):
            return False
        for operator in below:
            self._emptied.pop(operator, None)
        return True

    def _settle(self, operator: Operator, stopped: list[Expression]) -> None:
        """Test the conjuncts right below the operator. Nothing stands between a shuffle and its reducer."""
        if stopped and isinstance(operator, ReduceSink):
            reducer = operator.children[0]
            names = {
                e.name: Column(n, e.type) for n, e in definitions(reducer).items() if isinstance(e, Column)
            }
            self._settle(reducer, [conjunct.substitute(names) for conjunct in stopped])
        elif stopped:
            stop = self.graph.filter_below(operator, conjunction(distinct_conjuncts(stopped)))
            stop.origin = stopped[0].origin
            self._stops.add(stop)

    def _visit_filter(self, operator: Filter, arriving: list[Expression]) -> None:
        own = conjuncts(operator.predicate)
        self.handed[operator, 0], stuck = _sorted_out(operator, [*own, *arriving])
        if not stuck.items():
            return
        if _sorted_out(operator, arriving)[1].items():  # Hive then keeps a copy of those that go on, too.
            self._settle(operator, arriving)
        self._settle(operator, _sorted_out(operator, own)[1].conjuncts())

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
                conjunct.origin and conjunct.origin.clause is Clause.KEY_CHECK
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
            return len(inputs) == 1 and inputs <= open_inputs if inputs else isinstance(conjunct, Constant)

        passing, stuck = _sorted_out(join, arriving, may_pass=may_pass)
        self._settle(join, stuck.conjuncts())
        sent = [definitions(sink) for sink in sinks]
        sources = {name: output.substitute(sent[tags[name]]) for name, output in outputs.items()}
        moving = [self.handed.setdefault((sink, 0), _Moving()) for sink in sinks]
        by_input: list[list[Expression]] = [[] for _ in sinks]
        for alias, conjunct in passing.items():
            if conjunct.column_names:
                tag, restated = tags[conjunct.column_names[0]], conjunct.substitute(sources)
                moving[tag].add(alias, restated)
                by_input[tag].append(restated)
            else:
                for each in moving:
                    each.add(alias, conjunct)
        # What holds for one input's keys holds for the keys that they match.
        for target, each in zip(sinks, moving, strict=True):
            copies = [
                copy
                for source, conditions in zip(sinks, by_input, strict=True)
                for conjunct in conditions
                if (copy := on_other_keys(conjunct, source, target))
            ]
            self._copied_terms += sum(copy.size for copy in copies)
            limits.COPIED_TERMS.check(self._copied_terms, join.origin.span if join.origin else None)
            each.add_under_first([slot.table for slot in target.parent.schema], copies)

    def _visit_lateral_view(self, join: LateralViewJoin, arriving: list[Expression]) -> None:
        inputs = [(tag, slot.column) for tag, parent in enumerate(join.parents) for slot in parent.schema]
        sources = dict(zip(join.names, inputs, strict=True))

        def tags_of(conjunct: Expression) -> set[int]:
            return {sources[name][0] for name in conjunct.column_names}

        passing, stuck = _sorted_out(join, arriving, may_pass=lambda conjunct: len(tags_of(conjunct)) < 2)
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
    sources: Mapping[str, Expression] | None = None,
    may_pass: Callable[[Expression], bool] = lambda conjunct: True,
) -> tuple[_Moving, _Moving]:
    """Return the conjuncts that pass, restated by `sources` if there are any, and those that do not."""
    passing, stuck = _Moving(), _Moving()
    tables = {slot.name: slot.table for slot in operator.schema} if arriving else {}
    for conjunct in arriving:
        names = conjunct.column_names
        aliases = list(dict.fromkeys(tables[name] for name in names if tables[name] is not None))
        blocked = {n for n in names if sources is not None and (n not in sources or _is_computed(sources[n]))}
        if not blocked and len(aliases) < 2 and may_pass(conjunct):
            passing.add(
                aliases[0] if aliases else None, conjunct.substitute(sources) if sources else conjunct
            )
        else:
            stuck.add(_alias_until_stuck(conjunct, tables, blocked)[0], conjunct)
    return passing, stuck


def _on_plain_columns(conjunct: Expression) -> Expression:
    """Hive forgets that a join key was widened when it restates a test on it."""
    if not is_call(conjunct, "isnotnull", *COMPARISONS):
        return conjunct
    operands = [
        each.operand if isinstance(each, Widening) and each.type.name == each.operand.type.name else each
        for each in conjunct.operands
    ]
    is_same = operands == list(conjunct.operands)
    return conjunct if is_same else conjunct.with_operands(operands).with_origin(conjunct.origin)


def _is_computed(source: Expression) -> bool:
    return _is_computed(source.operand) if isinstance(source, Widening) else isinstance(source, Call | Cast)


def _alias_until_stuck(
    expression: Expression, tables: dict[str, str | None], blocked: set[str]
) -> tuple[str | None, bool]:
    """Return the alias that Hive has found when it gives up on an expression, and whether it did."""
    if isinstance(expression, Column):
        return tables[expression.name], expression.name in blocked
    alias = None
    for operand in expression.operands:
        own, is_stuck = _alias_until_stuck(operand, tables, blocked)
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
    bounds = [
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
        call.frame.is_range or call.frame.end is None or call.frame.end > 0
        for call in ptf.calls
        if call.name not in ranks and call.function.name != "lead"
    )
    sink = ptf.parent.parent
    if bounds and not looks_ahead and isinstance(sink, ReduceSink):
        sink.top_n = max(min(bounds), 1) + max(map(_rows_ahead, ptf.calls))


def _rows_ahead(call: WindowCall) -> int:
    if call.function.name != "lead":
        return 0
    return int(constant_value(call.arguments[1]) or 0) if call.arguments[1:] else 1
