"""One shuffle for the branches of a multi-insert that group by the same keys."""

from __future__ import annotations

from collections.abc import Sequence

from hiveplay.errors import SemanticError
from hiveplay.plan import logical
from hiveplay.plan.expressions import Expression
from hiveplay.plan.logical_statement import Sink
from hiveplay.plan.operators import Filter, Forward, GroupByMode, ReduceSink
from hiveplay.plan.origins import Clause, Origin
from hiveplay.planner.calls import call
from hiveplay.planner.generator.context import GeneratorContext
from hiveplay.planner.generator.group_by import GroupByBuilder
from hiveplay.planner.generator.streams import Stream, filtered, select_all
from hiveplay.planner.provenance import in_terms_of


def generate_shared_shuffle(
    context: GeneratorContext, source: Stream, sinks: Sequence[Sink]
) -> dict[logical.Node, Stream]:
    """Return the groups of each branch's aggregation. Its WHERE waits until after the shuffle."""
    graph, nodes = context.graph, [_first_aggregate(sink.query) for sink in sinks]
    if any(node.sets for node in nodes):
        raise SemanticError(
            "Grouping sets aggregations (with rollups or cubes) are not allowed when "
            "HIVEMULTIGROUPBYSINGLEREDUCER is turned on. Set hive.multigroupby.singlereducer=false if you "
            "want to use grouping sets",
            10315,
        )
    conditions = [node.input.condition if isinstance(node.input, logical.Filter) else None for node in nodes]
    if all(conditions):
        source = filtered(graph, source, _any_of([condition for condition in conditions if condition]))
    source = select_all(graph, source)
    tests = [source.place(condition) if condition else None for condition in conditions]
    builders = [GroupByBuilder(context, node) for node in nodes]
    feeds = [builder.feed_of(source) for builder in builders]
    values: list[Expression] = []
    for feed, test in zip(feeds, tests, strict=True):
        values += [argument for arguments in feed.arguments for argument in arguments]
        values += _columns_outside(test, feeds[0].keys) if test else []
    first = builders[0].shuffle(feeds[0], further_values=values)
    sink = first.operator
    assert isinstance(sink, ReduceSink)
    forward = graph.add(Forward(schema=sink.schema), sink)
    sent = {output: slot.column for output, slot in zip(sink.outputs[::-1], sink.schema[::-1], strict=True)}
    streams: dict[logical.Node, Stream] = {}
    for node, builder, feed, test in zip(nodes, builders, feeds, tests, strict=True):
        keys: list[Expression] = [sent[key] for key in feed.keys]
        arguments = [[a if a.is_constant else sent[a] for a in each] for each in feed.arguments]
        for position, (own, shared) in enumerate(zip(feed.arguments, feeds[0].arguments, strict=False)):
            if own == shared and node.calls[position].distinct:
                arguments[position] = first.arguments[position]
        feed = feed._replace(operator=forward, keys=keys, arguments=arguments)
        if test:
            predicate = in_terms_of(test, {old: new for old, new in sent.items() if not old.is_constant})
            assert predicate
            where = Filter(predicate=predicate, schema=sink.schema, origin=Origin(Clause.WHERE))
            feed = feed._replace(operator=graph.add(where, forward))
        streams[node] = Stream(builder.group(feed, GroupByMode.COMPLETE).operator, node.columns)
    return streams


def _first_aggregate(query: logical.Node) -> logical.Aggregate:
    return [node for node in query.walk() if isinstance(node, logical.Aggregate)][-1]


def _any_of(conditions: Sequence[Expression]) -> Expression:
    result, *others = dict.fromkeys(conditions)
    for condition in others:
        result = call("or", condition, result).with_origin(Origin(Clause.WHERE))
    return result


def _columns_outside(expression: Expression, keys: Sequence[Expression]) -> list[Expression]:
    if expression in keys or expression.is_constant:
        return []
    if not expression.operands:
        return [expression] if expression.column_names else []
    return [column for operand in expression.operands for column in _columns_outside(operand, keys)]
