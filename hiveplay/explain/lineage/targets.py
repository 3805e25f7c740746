"""Pairs the columns of a statement's queries with those of the results and tables that they go into."""

from __future__ import annotations

from hiveplay.datatypes.types import STRING, Field
from hiveplay.explain.lineage.derivation import Deriver
from hiveplay.explain.lineage.model import Target
from hiveplay.plan.expressions import Constant, Expression
from hiveplay.plan.logical_statement import LogicalStatement, Sink
from hiveplay.plan.operators import ROW_ID, Destination, ToDirectory, ToTable


def targets_of(statement: LogicalStatement, database: str, *, stops_at_views: bool = False) -> list[Target]:
    """Return them in the order of the text. With `stops_at_views`, a view is a source, like a table."""
    deriver = Deriver(statement.source, database, stops_at_views=stops_at_views)
    sinks = sorted(statement.sinks, key=lambda sink: sink.origin.span.start if sink.origin.span else 0)
    return [
        _target(sink, deriver)
        for sink in sinks
        if not (isinstance(sink.destination, ToTable) and sink.destination.is_cardinality_check)
    ]


def _target(sink: Sink, deriver: Deriver) -> Target:
    rows, destination = deriver.visit(sink.query), _destination(sink)
    uses = {use: [each for each in sources if each.column != ROW_ID] for use, sources in rows.uses.items()}
    table, replaces_all = None, False
    values: list[tuple[str, Expression]]
    match destination:
        case ToTable():
            action, values = _action(destination), _written(sink, destination)
            table = destination.table.qualified_name
            replaces_all = destination.overwrite and not (destination.partition or destination.creates)
        case ToDirectory():
            action = f"INSERT OVERWRITE DIRECTORY '{destination.path}'"
            values = [(f"_col{place}", value) for place, value in enumerate(sink.query.outputs)]
        case _:
            action, values = "SELECT", list(zip(sink.names, sink.query.outputs, strict=True))
    columns = [(name, deriver.derivation(value)) for name, value in values]
    return Target(action, table, columns, uses, sink.origin.span, replaces_all)


def _destination(sink: Sink) -> Destination:
    if not callable(sink.destination):
        return sink.destination
    pairs = zip(sink.names, sink.query.outputs, strict=True)
    return sink.destination(tuple([Field(name, attribute.type) for name, attribute in pairs]))


def _action(destination: ToTable) -> str:
    if destination.creates:
        return "CREATE TABLE"
    if destination.write_type and destination.changes_rows:
        return destination.write_type.name
    return "INSERT OVERWRITE" if destination.overwrite else "INSERT INTO"


def _written(sink: Sink, destination: ToTable) -> list[tuple[str, Expression]]:
    outputs = sink.query.outputs
    names = [column.name for column in destination.columns]
    partition = {
        column.name: destination.partition[column.name] for column in destination.table.partition_columns
    }
    names += [name for name, value in partition.items() if value is None]
    if destination.changes_rows:
        # Each row starts with its ROW__ID, and has the target's own value wherever SET gives none.
        own = outputs[0].label.removesuffix(ROW_ID)
        return [(name, each) for name, each in zip(names, outputs, strict=True) if each.label != own + name]
    row = [outputs[each] if isinstance(each, int) else each for each in sink.placement] or outputs
    static = [(name, Constant(value, STRING)) for name, value in partition.items() if value is not None]
    return [*zip(names, row, strict=True), *static]
