"""Builds the Group By operators and shuffles of one aggregation, in the shapes that Hive's settings choose.

by default                       hash → shuffle → mergepartial
hive.map.aggr=false              shuffle → complete
hive.groupby.skewindata=true     [hash →] random shuffle → partial → shuffle → final
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import count
from typing import NamedTuple

from hiveplay.datatypes.types import BIGINT
from hiveplay.errors import SemanticError
from hiveplay.plan import logical
from hiveplay.plan.attributes import Attribute, numbered_slots
from hiveplay.plan.display import display
from hiveplay.plan.expressions import Column, Constant, Expression
from hiveplay.plan.operators import Aggregation, GroupBy, GroupByMode, Operator, Order, ReduceSink, Slot
from hiveplay.planner.calls import call
from hiveplay.planner.generator.context import GeneratorContext
from hiveplay.planner.generator.streams import Stream

_PARTIAL_MODES = (GroupByMode.HASH, GroupByMode.PARTIAL1, GroupByMode.PARTIALS)


class Feed(NamedTuple):
    """Where the next Group By finds its input among the columns of `operator`."""

    operator: Operator
    keys: list[Expression]
    #: For each aggregate, its arguments or else its partial result.
    arguments: list[list[Expression]]
    is_partial: list[bool]


def generate_group_by(context: GeneratorContext, rows: Stream, node: logical.Aggregate) -> Stream:
    settings, builder = context.settings, GroupByBuilder(context, node)
    is_skewed, has_distinct = settings.flag("hive.groupby.skewindata"), bool(node.distinct_arguments)
    many_sets = len(node.sets) > settings.number("hive.new.job.grouping.set.cardinality")
    feed = builder.feed_of(rows)
    _check_overlap(node, feed)
    _check(node, is_skewed, many_sets, settings.flag("hive.map.aggr"))
    if settings.flag("hive.map.aggr"):
        feed = builder.hash(feed, expands=not many_sets)
        if many_sets or (is_skewed and (node.keys or has_distinct)):
            feed = builder.group(
                builder.shuffle(feed, spreads=is_skewed), GroupByMode.PARTIALS, expands=many_sets
            )
        last = GroupByMode.FINAL if many_sets or is_skewed else GroupByMode.MERGE_PARTIAL
    elif is_skewed:
        feed = builder.group(builder.shuffle(feed, spreads=True), GroupByMode.PARTIAL1)
        last = GroupByMode.FINAL
    else:
        last = GroupByMode.COMPLETE
    return Stream(builder.group(builder.shuffle(feed), last).operator, node.columns)


def _check_overlap(node: logical.Aggregate, feed: Feed) -> None:
    arguments = [argument for each in feed.arguments for argument in each if argument.column_names]
    if node.sets and any(argument in feed.keys for argument in arguments):
        raise SemanticError(
            "Grouping sets aggregations (with rollups or cubes) are not allowed if aggregation function "
            "parameters overlap with the aggregation functions columns",
            10210,
        )


def _check(node: logical.Aggregate, is_skewed: bool, many_sets: bool, aggregates_early: bool) -> None:
    if is_skewed and sum(aggregate.distinct for aggregate in node.calls) > 1:
        raise SemanticError("DISTINCT on different columns not supported with skew in data", 10022)
    if node.sets and not aggregates_early:
        raise SemanticError(
            "Grouping sets aggregations (with rollups or cubes) are not allowed if map-side  aggregation is "
            "turned off. Set hive.map.aggr=true if you want to use grouping sets",
            10209,
        )
    if many_sets and (is_skewed or node.distinct_arguments):
        obstacle = "skewed data" if is_skewed else "distincts"
        cure = "Either set hive.groupby.skewindata to false, or" if is_skewed else "Either"
        raise SemanticError(
            "An additional MR job is introduced since the number of rows created per input row due to "
            "grouping sets is more than hive.new.job.grouping.set.cardinality. This functionality is not "
            f"supported with {obstacle}. {cure} set hive.new.job.grouping.set.cardinality to a high number "
            "(higher than the number of rows per input row due to grouping sets in the query), or rewrite "
            "the query to not use distincts. The number of rows per input row due to grouping sets is "
            f"{len(node.sets)}",
            10225 if is_skewed else 10226,
        )


class GroupByBuilder:
    def __init__(self, context: GeneratorContext, node: logical.Aggregate) -> None:
        self.graph = context.graph
        self.node = node
        self.is_skewed = context.settings.flag("hive.groupby.skewindata")

    def feed_of(self, rows: Stream) -> Feed:
        arguments = [rows.place_all(aggregate.arguments) for aggregate in self.node.calls]
        return Feed(rows.operator, rows.place_all(self.node.keys), arguments, [False] * len(arguments))

    def _awaiting_distinct(self, feed: Feed) -> list[int]:
        """Return the positions of the DISTINCT aggregates that have yet to see their arguments."""
        return [n for n, each in enumerate(self.node.calls) if each.distinct and not feed.is_partial[n]]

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
        grouped = self.group(feed._replace(keys=keys), GroupByMode.HASH, expands, extra, hashed)
        own = len(grouped.keys) - len(extra)
        carried = dict(zip([*keys, *extra], grouped.keys[: len(keys)] + grouped.keys[own:], strict=True))
        for n in self._awaiting_distinct(feed):
            grouped.arguments[n] = [carried[argument] for argument in feed.arguments[n]]
            grouped.is_partial[n] = False
        by_position = dict(zip(hashed, grouped.keys, strict=False))
        onward = [by_position.get(n) or carried[key] for n, key in enumerate(feed.keys)]
        return grouped._replace(keys=[*onward, *grouped.keys[len(keys) : own]])

    def group(
        self,
        feed: Feed,
        mode: GroupByMode,
        expands: bool = False,
        extra_keys: Sequence[Expression] = (),
        positions: Sequence[int] | None = None,
    ) -> Feed:
        """`expands` says that this is where each row is repeated for each grouping set.

        `positions` are those of the feed's keys among the node's, where it lacks some.
        """
        node, gives_partial = self.node, mode in _PARTIAL_MODES
        expands = expands and bool(node.sets)
        keys = [*feed.keys, *([Constant(0, BIGINT)] if expands else [])]
        attributes = [node.key_columns[n] for n in positions or range(len(feed.keys))]
        attributes += node.key_columns[-1:] if expands else []
        label = _labels(feed.operator)
        attributes += [Attribute(key.type, display(key, label), "") for key in extra_keys]
        aggregations = []
        for each, result, arguments, is_partial in zip(
            node.calls, node.results, feed.arguments, feed.is_partial, strict=True
        ):
            distinct = each.distinct and not is_partial
            aggregations.append(
                Aggregation(each.function, each.bound, tuple(arguments), distinct, is_partial, gives_partial)
            )
            attributes.append(
                Attribute(each.bound.partial_type, result.label, "") if gives_partial else result
            )
        operator = GroupBy(
            mode=mode,
            keys=[*keys, *extra_keys],
            aggregations=aggregations,
            grouping_sets=list(node.sets) if expands else [],
            grouping_id_position=len(keys) - 1 if expands or len(keys) > len(node.keys) else None,
            schema=numbered_slots(attributes),
            origin=node.origin,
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
        written = [*self.node.keys, *self.node.key_columns[len(self.node.keys) : len(feed.keys)]]
        # A key that is written twice travels once.
        travelling = dict(zip(written, feed.keys, strict=True))
        feed = feed._replace(keys=list(travelling.values()))
        partition_by: list[Expression]
        if spreads:
            partition_by = [*feed.keys, *extra] if awaiting else [call("rand")]
        else:  # The second shuffle of a skewed aggregation leaves the grouping id out.
            partition_by = feed.keys[: len(self.node.keys)] if self.is_skewed else feed.keys
        sink = ReduceSink(
            keys=[*feed.keys, *extra],
            orders=[Order()] * (len(feed.keys) + len(extra)),
            partition_by=partition_by,
            outputs=[],
            reducers=None if feed.keys or spreads else 1,
            distinct_keys=len(extra),
            origin=self.node.origin,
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
