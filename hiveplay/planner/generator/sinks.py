"""The File Output, and what makes a query's rows those of a table: order, buckets, constraints and types."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from hiveplay.datatypes.types import INT, Field
from hiveplay.plan.attributes import Attribute
from hiveplay.plan.expressions import Expression
from hiveplay.plan.logical_statement import Sink
from hiveplay.plan.operators import FileSink, Order, ToDirectory, ToTable
from hiveplay.plan.origins import Clause, Origin
from hiveplay.planner.calls import cast
from hiveplay.planner.generator.streams import Stream, filtered, projected, shuffled
from hiveplay.planner.graph import OperatorGraph


def generate_sink(graph: OperatorGraph, rows: Stream, sink: Sink) -> FileSink:
    destination, types = sink.destination, [attribute.type for attribute in rows.attributes]
    if callable(destination):
        destination = destination(tuple(map(Field, sink.names, types)))
    elif isinstance(destination, ToDirectory):
        columns = tuple([Field(f"_col{position}", type) for position, type in enumerate(types)])
        destination = replace(destination, columns=columns)
    elif isinstance(destination, ToTable):
        rows = _as_table_rows(graph, rows, sink, destination)
    output = FileSink(destination=destination, schema=rows.operator.schema, origin=sink.origin)
    return graph.add(output, rows.operator)


def _as_table_rows(graph: OperatorGraph, rows: Stream, sink: Sink, destination: ToTable) -> Stream:
    table = destination.table
    dynamic = [field for field in table.partition_columns if destination.partition[field.name] is None]

    def selected(rows: Stream, values: Sequence[Expression]) -> Stream:
        pairs = zip(values, [*destination.columns, *dynamic], strict=True)
        return projected(graph, rows, values, [Attribute(value.type, field.name) for value, field in pairs])

    if sink.placement:
        rows = selected(
            rows, [rows.attributes[each] if isinstance(each, int) else each for each in sink.placement]
        )
    given_columns = zip(rows.attributes, destination.columns, strict=False)
    values = [cast(given, field.type) for given, field in given_columns]
    origin = Origin(Clause.CLUSTERED_BY, sink.origin.span)
    if destination.changes_rows:
        # A ROW__ID as an INT is its bucket.
        reducers = table.buckets.count if table.buckets else None
        rows = shuffled(graph, rows, origin, (), [cast(values[0], INT)], reducers)
    elif table.buckets:
        columns = {field.name: value for field, value in zip(table.columns, values, strict=True)}
        sort = [(columns[name], Order(not ascends, ascends)) for name, ascends in table.buckets.sorted_by]
        partition_by = [columns[name] for name in table.buckets.columns]
        rows = shuffled(graph, rows, origin, sort, partition_by, table.buckets.count)
    if sink.check:
        pairs = zip(sink.check.columns, rows.attributes[destination.changes_rows :], strict=False)
        checked = {column.name: cast(given, column.type) for column, given in pairs}
        rows = filtered(graph, rows, sink.check.condition.substitute(checked))
    values += rows.attributes[len(values) :]
    return rows if values == list(rows.attributes) else selected(replace(rows, constants={}), values)
