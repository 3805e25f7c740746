"""Builds the Group By operators and shuffles of one aggregation, in the shapes that Hive's settings choose.

by default                       hash → shuffle → mergepartial
hive.map.aggr=false              shuffle → complete
hive.groupby.skewindata=true     [hash →] random shuffle → partial → shuffle → final
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import count

from hiveplay.datatypes.types import BIGINT
from hiveplay.errors import SemanticError
from hiveplay.functions.definitions import AggregateFunction, BoundAggregate
from hiveplay.functions.registry import builtin
from hiveplay.plan.display import display
from hiveplay.plan.evaluation import as_argument
from hiveplay.plan.expressions import Column, Constant, Expression, Origin
from hiveplay.plan.operators import Aggregation, GroupBy, GroupByMode, Operator, Order, ReduceSink, Slot
from hiveplay.planner.calls import call
from hiveplay.planner.names.environment import Environment
from hiveplay.planner.names.scope import Attribute, Relation, Scope, label_of, numbered_slots

_PARTIAL_MODES = (GroupByMode.HASH, GroupByMode.PARTIAL1, GroupByMode.PARTIALS)


@dataclass(frozen=True)
class Aggregate:
    function: AggregateFunction
    bound: BoundAggregate
    arguments: tuple[Expression, ...]
    distinct: bool
    result: Attribute


def builtin_aggregate(name: str, *arguments: Expression) -> Aggregate:
    function = builtin(name)
    assert isinstance(function, AggregateFunction), name
    bound = function.bind([as_argument(argument) for argument in arguments])
    label = f"{name}({', '.join(map(label_of, arguments)) or '*'})"
    return Aggregate(function, bound, arguments, False, Attribute(bound.returns, label, ""))


@dataclass
class Grouping:
    """What to compute, on attributes."""

    keys: list[Expression]
    aggregates: list[Aggregate]
    origin: Origin
    #: As `GroupBy.grouping_sets`.
    sets: list[int] = field(default_factory=list)
    #: The keys as they come out, followed by the grouping id if there are sets.
    key_results: list[Attribute] = field(init=False)

    def __post_init__(self) -> None:
        self.key_results = [Attribute(key.type, label_of(key), "") for key in self.keys]
        if self.sets:
            self.key_results.append(Attribute(BIGINT, "grouping__id", is_virtual=True))

    @property
    def results(self) -> list[Attribute]:
        return [*self.key_results, *[aggregate.result for aggregate in self.aggregates]]

    @property
    def distinct_arguments(self) -> list[Expression]:
        return list(dict.fromkeys(a for each in self.aggregates if each.distinct for a in each.arguments))


@dataclass(frozen=True)
class Feed:
    """Where the next Group By finds its input among the columns of `operator`."""

    operator: Operator
    keys: list[Expression]
    #: For each aggregate, its arguments or else its partial result.
    arguments: list[list[Expression]]
    is_partial: list[bool]


def plan_group_by(environment: Environment, relation: Relation, grouping: Grouping) -> Relation:
    """Return the groups, in an empty scope."""
    settings, builder = environment.settings, GroupByBuilder(environment, grouping)
    is_skewed, has_distinct = settings.flag("hive.groupby.skewindata"), bool(grouping.distinct_arguments)
    many_sets = len(grouping.sets) > settings.number("hive.new.job.grouping.set.cardinality")
    _check(grouping, is_skewed, many_sets, settings.flag("hive.map.aggr"))
    feed = builder.feed_of(relation)
    if settings.flag("hive.map.aggr"):
        feed = builder.hash(feed, expands=not many_sets)
        if many_sets or (is_skewed and (grouping.keys or has_distinct)):
            feed = builder.group(
                builder.shuffle(feed, spreads=is_skewed), GroupByMode.PARTIALS, expands=many_sets
            )
        last = GroupByMode.FINAL if many_sets or is_skewed else GroupByMode.MERGE_PARTIAL
    elif is_skewed:
        feed = builder.group(builder.shuffle(feed, spreads=True), GroupByMode.PARTIAL1)
        last = GroupByMode.FINAL
    else:
        last = GroupByMode.COMPLETE
    return Relation(builder.group(builder.shuffle(feed), last).operator, grouping.results, Scope())


def _check(grouping: Grouping, is_skewed: bool, many_sets: bool, aggregates_early: bool) -> None:
    if is_skewed and sum(aggregate.distinct for aggregate in grouping.aggregates) > 1:
        raise SemanticError("DISTINCT on different columns not supported with skew in data", 10022)
    if grouping.sets and not aggregates_early:
        raise SemanticError(
            "Grouping sets aggregations (with rollups or cubes) are not allowed if map-side  aggregation is "
            "turned off. Set hive.map.aggr=true if you want to use grouping sets",
            10209,
        )
    if many_sets and (is_skewed or grouping.distinct_arguments):
        obstacle = "skewed data" if is_skewed else "distincts"
        cure = "Either set hive.groupby.skewindata to false, or" if is_skewed else "Either"
        raise SemanticError(
            "An additional MR job is introduced since the number of rows created per input row due to "
            "grouping sets is more than hive.new.job.grouping.set.cardinality. This functionality is not "
            f"supported with {obstacle}. {cure} set hive.new.job.grouping.set.cardinality to a high number "
            "(higher than the number of rows per input row due to grouping sets in the query), or rewrite "
            "the query to not use distincts. The number of rows per input row due to grouping sets is "
            f"{len(grouping.sets)}",
            10225 if is_skewed else 10226,
        )


class GroupByBuilder:
    def __init__(self, environment: Environment, grouping: Grouping) -> None:
        self.graph = environment.graph
        self.grouping = grouping
        self.is_skewed = environment.settings.flag("hive.groupby.skewindata")

    def feed_of(self, relation: Relation) -> Feed:
        arguments = [relation.place_all(aggregate.arguments) for aggregate in self.grouping.aggregates]
        return Feed(
            relation.operator, relation.place_all(self.grouping.keys), arguments, [False] * len(arguments)
        )

    def _awaiting_distinct(self, feed: Feed) -> list[int]:
        """Return the positions of the DISTINCT aggregates that have yet to see their arguments."""
        return [
            n for n, each in enumerate(self.grouping.aggregates) if each.distinct and not feed.is_partial[n]
        ]

    def _distinct_keys(self, feed: Feed) -> list[Expression]:
        arguments = [argument for n in self._awaiting_distinct(feed) for argument in feed.arguments[n]]
        keys = set(feed.keys)
        return [argument for argument in dict.fromkeys(arguments) if argument not in keys]

    def hash(self, feed: Feed, expands: bool) -> Feed:
        """Aggregate before the shuffle. The arguments of DISTINCT aggregates go on as further keys."""
        extra = self._distinct_keys(feed)
        # A column that is a key twice is hashed once.
        firsts = {key if isinstance(key, Column) else n: n for n, key in reversed(list(enumerate(feed.keys)))}
        hashed = sorted(firsts.values())
        keys = [feed.keys[n] for n in hashed]
        grouped = self.group(replace(feed, keys=keys), GroupByMode.HASH, expands, extra, hashed)
        own = len(grouped.keys) - len(extra)
        carried = dict(zip([*keys, *extra], grouped.keys[: len(keys)] + grouped.keys[own:], strict=True))
        for n in self._awaiting_distinct(feed):
            grouped.arguments[n] = [carried[argument] for argument in feed.arguments[n]]
            grouped.is_partial[n] = False
        by_position = dict(zip(hashed, grouped.keys, strict=False))
        onward = [by_position.get(n) or carried[key] for n, key in enumerate(feed.keys)]
        return replace(grouped, keys=[*onward, *grouped.keys[len(keys) : own]])

    def group(
        self,
        feed: Feed,
        mode: GroupByMode,
        expands: bool = False,
        extra_keys: Sequence[Expression] = (),
        positions: Sequence[int] | None = None,
    ) -> Feed:
        """`expands` says that this is where each row is repeated for each grouping set.

        `positions` are those of the feed's keys among the grouping's, where it lacks some.
        """
        grouping, gives_partial = self.grouping, mode in _PARTIAL_MODES
        expands = expands and bool(grouping.sets)
        keys = [*feed.keys, *([Constant(0, BIGINT)] if expands else [])]
        attributes = [grouping.key_results[n] for n in positions or range(len(feed.keys))]
        attributes += grouping.key_results[-1:] if expands else []
        label = _labels(feed.operator)
        attributes += [Attribute(key.type, display(key, label), "") for key in extra_keys]
        aggregations = []
        for each, arguments, is_partial in zip(
            grouping.aggregates, feed.arguments, feed.is_partial, strict=True
        ):
            distinct = each.distinct and not is_partial
            aggregations.append(
                Aggregation(each.function, each.bound, tuple(arguments), distinct, is_partial, gives_partial)
            )
            attributes.append(
                Attribute(each.bound.partial_type, each.result.label, "") if gives_partial else each.result
            )
        operator = GroupBy(
            mode=mode,
            keys=[*keys, *extra_keys],
            aggregations=aggregations,
            grouping_sets=grouping.sets if expands else [],
            grouping_id_position=len(keys) - 1 if expands or len(keys) > len(grouping.keys) else None,
            schema=numbered_slots(attributes),
            origin=grouping.origin,
        )
        self.graph.add(operator, feed.operator)
        columns: list[Expression] = [slot.column for slot in operator.schema]
        width = len(operator.keys)
        return Feed(
            operator, columns[:width], [[column] for column in columns[width:]], [True] * len(aggregations)
        )

    def shuffle(self, feed: Feed, spreads: bool = False, further_values: Sequence[Expression] = ()) -> Feed:
        """Send the rows under their keys. If it `spreads`, a key's rows go to many reducers."""
        extra, awaiting = self._distinct_keys(feed), self._awaiting_distinct(feed)
        written = [*self.grouping.keys, *self.grouping.key_results[len(self.grouping.keys) : len(feed.keys)]]
        # A key that is written twice travels once.
        travelling = dict(zip(written, feed.keys, strict=True))
        feed = replace(feed, keys=list(travelling.values()))
        partition_by: list[Expression]
        if spreads:
            partition_by = [*feed.keys, *extra] if awaiting else [call("rand")]
        else:  # The second shuffle of a skewed aggregation leaves the grouping id out.
            partition_by = feed.keys[: len(self.grouping.keys)] if self.is_skewed else feed.keys
        sink = ReduceSink(
            keys=[*feed.keys, *extra],
            orders=[Order()] * (len(feed.keys) + len(extra)),
            partition_by=partition_by,
            outputs=[],
            reducers=None if feed.keys or spreads else 1,
            distinct_keys=len(extra),
            origin=self.grouping.origin,
        )
        sent: dict[Expression, Expression] = {}
        label, value_numbers = _labels(feed.operator), count()

        def output(name: str, expression: Expression) -> Expression:
            sink.outputs.append(expression)
            sink.schema.append(Slot(name, expression.type, display(expression, label), ""))
            sent.setdefault(expression, Column(name, expression.type))
            return Column(name, expression.type)

        def value(expression: Expression) -> Expression:
            return sent.get(expression) or output(f"VALUE._col{next(value_numbers)}", expression)

        keys = [output(f"KEY._col{n}", key) for n, key in enumerate(feed.keys)]
        arguments = list(feed.arguments)
        for tag, n in enumerate(awaiting):
            arguments[n] = [
                output(f"KEY._col{len(keys)}:{tag}._col{m}", a) for m, a in enumerate(arguments[n])
            ]
        for n in range(len(arguments)):
            if feed.is_partial[n]:
                arguments[n] = [output(f"VALUE._col{n}", arguments[n][0])]
            elif n not in awaiting:
                columns = [value(argument) for argument in arguments[n]]
                pairs = zip(arguments[n], columns, strict=True)
                arguments[n] = [old if isinstance(old, Constant) else new for old, new in pairs]
        for expression in further_values:
            value(expression)
        beyond = dict(zip(travelling, keys, strict=True))
        return Feed(
            self.graph.add(sink, feed.operator), [beyond[key] for key in written], arguments, feed.is_partial
        )


def _labels(operator: Operator) -> Callable[[str], str]:
    return {slot.name: slot.label for slot in operator.schema}.__getitem__
