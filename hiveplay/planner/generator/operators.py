"""The generator's door: a statement's logical plans in, its operator graph out."""

from __future__ import annotations

from collections.abc import Sequence

from hiveplay.conf.settings import Settings
from hiveplay.plan import logical
from hiveplay.plan.expressions import Expression, conjuncts
from hiveplay.plan.logical_statement import LogicalStatement
from hiveplay.plan.operators import FileSink, ToResult
from hiveplay.planner.calls import conjunction
from hiveplay.planner.generator.context import GeneratorContext
from hiveplay.planner.generator.group_by import generate_group_by
from hiveplay.planner.generator.join_chains import JoinChain
from hiveplay.planner.generator.joins import generate_unique_join
from hiveplay.planner.generator.multi_insert import generate_shared_shuffle
from hiveplay.planner.generator.ordering import generate_sort
from hiveplay.planner.generator.scans import generate_scan
from hiveplay.planner.generator.sinks import generate_sink
from hiveplay.planner.generator.streams import Stream, aliased, filtered, projected, select_all
from hiveplay.planner.generator.subqueries import subquery_join
from hiveplay.planner.generator.table_functions import (
    generate_lateral_view,
    generate_script,
    generate_table_function,
)
from hiveplay.planner.generator.unions import generate_union
from hiveplay.planner.generator.windows import generate_window
from hiveplay.planner.graph import OperatorGraph


def generate(statement: LogicalStatement, settings: Settings) -> tuple[OperatorGraph, list[FileSink]]:
    context, generator = GeneratorContext(statement, settings), _Generator()
    if statement.source:
        generator.source = generator.stream(statement.source, context)
    sinks = []
    for group in statement.groups:
        if len(group) > 1:
            assert generator.source
            generator.ready |= generate_shared_shuffle(context, generator.source, group)
        for sink in group:
            if isinstance(sink.query, logical.Sort) and isinstance(sink.destination, ToResult):
                rows = generator.stream(sink.query.input, context)
                rows = generate_sort(context.graph, rows, sink.query, is_fetched=True)
            else:
                rows = generator.stream(sink.query, context)
            sinks.append(generate_sink(context.graph, rows, sink))
    return context.graph, sinks


class _Generator:
    def __init__(self) -> None:
        #: The rows of a multi-insert's FROM.
        self.source: Stream | None = None
        #: The nodes whose operators were built ahead of their turn.
        self.ready: dict[logical.Node, Stream] = {}

    def stream(self, node: logical.Node, context: GeneratorContext) -> Stream:
        graph = context.graph
        if node in self.ready:
            return self.ready.pop(node)
        match node:
            case logical.Scan():
                return generate_scan(context, node)
            case logical.SharedSource():
                assert self.source
                return self.source
            case logical.Alias():
                return aliased(self.stream(node.input, context.inside(node.alias)), node)
            case logical.Filter():
                return self._filter(node, context)
            case logical.Join():
                return self._joins(node, context)
            case logical.UniqueJoin():
                self._prepare(node, context)
                return generate_unique_join(
                    context, node, [self.stream(each, context) for each in node.inputs]
                )
            case logical.Union():
                return generate_union(graph, node, [self.stream(each, context) for each in node.inputs])
        rows = self.stream(node.inputs[0], context)
        match node:
            case logical.Project():
                return projected(graph, rows, node.values, node.columns, node.origin, is_star=node.is_star)
            case logical.Aggregate():
                return generate_group_by(context, select_all(graph, rows), node)
            case logical.Window():
                return generate_window(graph, rows, node)
            case logical.Sort():
                return generate_sort(graph, rows, node, is_fetched=False)
            case logical.LateralView():
                return generate_lateral_view(graph, rows, node)
            case logical.TableFunctionScan():
                return generate_table_function(graph, rows, node)
            case logical.Transform():
                return generate_script(graph, rows, node)
        raise TypeError(node)

    def _filter(self, node: logical.Filter, context: GeneratorContext) -> Stream:
        tests = conjuncts(node.condition)
        is_join = isinstance(node.input, logical.Join) and node.input not in self.ready
        rows = self._joins(node.input, context, tests) if is_join else self.stream(node.input, context)
        if not node.condition.is_opaque:
            return filtered(context.graph, rows, node.condition)
        join = subquery_join(node)
        assert join
        chain = JoinChain(context, rows)
        chain.join(join.type, self.stream(join.rows, context), join.origin, join.conditions)
        return filtered(context.graph, chain.generate(), conjunction(join.remaining))

    def _joins(
        self, last: logical.Node, context: GeneratorContext, where: Sequence[Expression] = ()
    ) -> Stream:
        self._prepare(last, context)
        joins = []
        while isinstance(last, logical.Join):
            joins.append(last)
            last = last.left
        chain = JoinChain(context, self.stream(last, context))
        for join in reversed(joins):
            chain.join(
                join.type,
                self.stream(join.right, context),
                join.origin,
                conjuncts(join.condition),
                join.narrowing,
            )
        chain.take_keys_from(where)
        return chain.generate()

    def _prepare(self, join: logical.Node, context: GeneratorContext) -> None:
        """Hive builds a FROM's subqueries, then its views and common tables, then its tables.

        The numbers of the stages follow from that.
        """

        def turn(source: logical.Node) -> int:
            return int(source.is_named) if isinstance(source, logical.Alias) else 2

        for source in sorted(_sources(join), key=turn):
            self.ready[source] = self.stream(source, context)


def _sources(node: logical.Node) -> list[logical.Node]:
    if isinstance(node, logical.Join | logical.UniqueJoin):
        return [source for each in node.inputs for source in _sources(each)]
    return [node]
