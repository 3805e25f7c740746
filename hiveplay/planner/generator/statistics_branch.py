"""`hive.stats.column.autogather`: beside an insert's File Output, a branch computes the columns' statistics.

rows ─┬▶ File Output
      └▶ Select → Group By compute_stats(…) by the partition columns → shuffle → Group By → File Output
"""

from __future__ import annotations

from hiveplay.datatypes.types import STRING
from hiveplay.plan import logical
from hiveplay.plan.attributes import Attribute
from hiveplay.plan.expressions import Constant, Expression
from hiveplay.plan.operators import FileSink, Select, ToStatistics, ToTable
from hiveplay.plan.origins import Clause, Origin
from hiveplay.planner.calls import builtin_aggregate, cast
from hiveplay.planner.generator.context import GeneratorContext
from hiveplay.planner.generator.group_by import generate_group_by
from hiveplay.planner.generator.streams import Stream, projected

#: With a column of any other type, a DATE even, Hive gathers nothing.
_TYPES = ("boolean", "timestamp", "binary")


def add_statistics_branch(context: GeneratorContext, sink: FileSink) -> None:
    write, graph = sink.destination, context.graph
    if not isinstance(write, ToTable) or write.creates or write.changes_rows:
        return
    table = write.table
    if not all(f.type.is_numeric or f.type.is_text or f.type.name in _TYPES for f in table.columns):
        return
    origin = Origin(Clause.STATISTICS, sink.origin.span if sink.origin else None)
    given = iter(sink.parent.schema)
    values: list[Expression] = [next(given).column for _ in table.columns]
    for field in table.partition_columns:
        static = write.partition[field.name]
        values.append(cast(next(given).column if static is None else Constant(static, STRING), field.type))
    fields = [Attribute(field.type, field.name) for field in (*table.columns, *table.partition_columns)]
    select = Select(expressions=values, schema=[each.slot(each.label) for each in fields], origin=origin)
    columns, keys = fields[: len(table.columns)], fields[len(table.columns) :]
    calls = [builtin_aggregate("compute_stats", column, Constant("hll", STRING)) for column in columns]
    results = [
        Attribute(call.bound.returns, f"statistics of {c.label}")
        for call, c in zip(calls, columns, strict=True)
    ]
    grouped_keys = [key.fresh() for key in keys]
    node = logical.Aggregate(
        logical.SharedSource(tuple(fields)), tuple(keys), tuple(calls), (*grouped_keys, *results), origin
    )
    rows = generate_group_by(context, Stream(graph.add(select, sink.parent), fields), node)
    last = [*results, *grouped_keys]
    rows = projected(graph, rows, last, [each.fresh() for each in last], origin)
    graph.add(
        FileSink(destination=ToStatistics(write), schema=rows.operator.schema, origin=origin), rows.operator
    )
