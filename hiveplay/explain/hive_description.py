"""What Hive says about each stage and operator, as nested entries for the text and the JSON printers.

Hive lists an object's attributes in the order of their Java getters' names, and leaves out the empty ones.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from hiveplay.catalog.acid import is_transactional
from hiveplay.catalog.storage import LAZY_BINARY_SERDE, SEQUENCE_INPUT, SEQUENCE_OUTPUT, Storage
from hiveplay.explain.tez_vertices import Work, vertex_name
from hiveplay.functions.definitions import WindowFunction
from hiveplay.plan import operators as op
from hiveplay.plan.display import display
from hiveplay.plan.expressions import Expression


@dataclass(eq=False, repr=False)
class Section:
    """Entries under a heading, which is printed without a colon. Hive indents some further than others."""

    title: str
    entries: Entries


@dataclass(eq=False, repr=False)
class Group:
    """The value of an entry that is itself entries, or sections, or operators with all below them."""

    items: Entries | Sequence[Section | op.Operator | str]
    indent: int = 4


@dataclass(eq=False, repr=False)
class Pairs:
    """A Java map, which prints as `key value` in the order of its keys."""

    items: Mapping[str, str | Section | op.Operator]


@dataclass(eq=False, repr=False)
class Edges:
    """The edges between Tez's vertices, which the text and the JSON each write in a way of their own."""

    works: dict[str, Work]


#: The text joins a list with commas. None and an empty list are left out.
Entries: TypeAlias = Mapping[str, "str | list[str] | Group | Pairs | Edges | None"]

#: The name of each operator, and the prefix of its id. Every view needs this line of a new operator, and does
#: without the rest: its attributes below, and its few words in `captions.detail`.
_NAMES: dict[type[op.Operator], tuple[str, str]] = {
    op.TableScan: ("TableScan", "TS"),
    op.IntermediateScan: ("TableScan", "TS"),
    op.Filter: ("Filter Operator", "FIL"),
    op.Select: ("Select Operator", "SEL"),
    op.GroupBy: ("Group By Operator", "GBY"),
    op.ReduceSink: ("Reduce Output Operator", "RS"),
    op.Join: ("Join Operator", "JOIN"),
    op.MergeJoin: ("Merge Join Operator", "MERGEJOIN"),
    op.PruningEvent: ("Dynamic Partitioning Event Operator", "EVENT"),
    op.MapJoin: ("Map Join Operator", "MAPJOIN"),
    op.HashTableSink: ("HashTable Sink Operator", "HASHTABLESINK"),
    op.Limit: ("Limit", "LIM"),
    op.Forward: ("Forward", "FOR"),
    op.Union: ("Union", "UNION"),
    op.LateralViewForward: ("Lateral View Forward", "LVF"),
    op.UDTF: ("UDTF Operator", "UDTF"),
    op.LateralViewJoin: ("Lateral View Join Operator", "LVJ"),
    op.PTF: ("PTF Operator", "PTF"),
    op.Script: ("Transform Operator", "SCR"),
    op.FileSink: ("File Output Operator", "FS"),
    op.ListSink: ("ListSink", "LIST_SINK"),
}
_INTERMEDIATE = Storage(SEQUENCE_INPUT, SEQUENCE_OUTPUT, LAZY_BINARY_SERDE)


def describe(operator: op.Operator, actual_rows: Mapping[int, int] | None = None) -> Section:
    """`actual_rows` are those that a run counted, by operator id."""
    statistics = {"Statistics": _statistics(operator, actual_rows)}
    before, after = _attributes(operator)
    return Section(operator_name(operator), {**before, **statistics, **after})


def operator_name(operator: op.Operator) -> str:
    return _NAMES[type(operator)][0]


def operator_id(operator: op.Operator) -> str:
    return f"{_NAMES[type(operator)][1]}_{operator.id}"


def _statistics(operator: op.Operator, actual_rows: Mapping[int, int] | None) -> str | None:
    figures = operator.statistics
    if not figures:
        return None
    actual = f"/{actual_rows.get(operator.id, 0)}" if actual_rows is not None else ""
    return (
        f"Num rows: {figures.rows}{actual} Data size: {figures.size} "
        f"Basic stats: {figures.basic_state} Column stats: {figures.column_state}"
    )


def _typed(expressions: Sequence[Expression]) -> str:
    return ", ".join([f"{display(expression)} (type: {expression.type})" for expression in expressions])


def _true(condition: object) -> str | None:
    return "true" if condition else None


def _attributes(operator: op.Operator) -> tuple[Entries, Entries]:
    """Return the attributes that come before the statistics, and those after."""
    names: Entries = {"outputColumnNames": operator.names}
    match operator:
        case op.TableScan():
            is_in_view = operator.is_in_view and not _is_copied(operator)
            return {
                "alias": operator.alias,
                "properties": Pairs({"insideView": "TRUE"}) if is_in_view else None,
                "Pruned Column Paths": operator.nested_paths,
                "Row Limit Per Split": None if operator.row_limit is None else str(operator.row_limit),
            }, {}
        case op.Filter():
            return {"predicate": _typed([operator.predicate])}, {}
        case op.Select():
            return {"expressions": _typed(operator.expressions) or None, **names}, {}
        case op.GroupBy():
            return {
                "aggregations": [_aggregation(each) for each in operator.aggregations],
                "bucketGroup": _true(operator.is_bucket_group),
                "keys": _typed(operator.keys) or None,
                "mode": operator.mode.value,
                **names,
            }, {"pruneGroupingSetId": _true(operator.prunes_grouping_id)}
        case op.ReduceSink():
            return {
                "key expressions": _typed(operator.keys) or None,
                "sort order": _sort_order(operator),
                "Map-reduce partition columns": _typed(operator.partition_by) or None,
            }, {
                "TopN Hash Memory Usage": "0.1" if operator.top_n else None,
                "value expressions": _typed(operator.values) or None,
            }
        case op.Join():
            return {
                **_join(operator),
                **names,
                "input vertices": _input_vertices(operator),
                "residual filter predicates": _braced(operator.residual) or None,
            }, {"HybridGraceHashJoin": _true(isinstance(operator, op.MapJoin) and operator.may_spill)}
        case op.PruningEvent(target=scan):
            column = next(slot for slot in scan.schema if slot.name in operator.key.column_names)
            return {
                "Target column": f"{column.name} ({column.type})",
                "Target Input": scan.alias,
                "Partition key expr": display(operator.key),
            }, {"Target Vertex": vertex_name(scan)}
        case op.HashTableSink() if operator.join:
            return {key: _join(operator.join)[key] for key in ("filter predicates", "keys")}, {}
        case op.Limit():
            return {
                "Number of rows": str(operator.count),
                "Offset of rows": str(operator.offset) if operator.offset else None,
            }, {}
        case op.UDTF():
            function = operator.function
            return {}, {
                "function name": function.display_name or function.name,
                "outer lateral view": _true(operator.outer),
            }
        case op.LateralViewJoin():
            return names, {}
        case op.PTF():
            offsets = [
                f"{_offset(operator, call.name)} (type: {call.bound.returns})" for call in operator.offsets
            ]
            return {
                "Function definitions": Group(_window_definitions(operator)),
                "Lead/Lag information": ", ".join(offsets) or None,
            }, {}
        case op.Script():
            return {"command": operator.command, "output info": storage_entries(operator.output_storage)}, {}
        case op.FileSink():
            after = {"table": table_entries(operator), "Write Type": write_type(operator.destination)}
            return {"compressed": str(operator.is_compressed).lower()}, {**after}
    return {}, {}


def _is_copied(operator: op.Operator) -> bool:
    """On Tez, Hive copies a Union's inputs and what follows it, and the copies lose some attributes."""
    vertex = operator.vertex
    return vertex is not None and (vertex.feeds_union or isinstance(vertex.roots[0], op.Union))


def _aggregation(aggregation: op.Aggregation) -> str:
    arguments = ", ".join(map(display, aggregation.arguments))
    name = aggregation.function.shown_name
    return f"{name}({'DISTINCT ' if aggregation.distinct else ''}{arguments})"


def _sort_order(sink: op.ReduceSink) -> str:
    """The arguments of DISTINCT aggregates count as a key even where they all are keys already."""
    is_padded = not sink.distinct_keys and any(":" in name for name in sink.names)
    return "".join("-" if order.descending else "+" for order in sink.orders) + "+" * is_padded


def _braced(conditions: Sequence[Expression]) -> str:
    return " ".join(f"{{{display(condition)}}}" for condition in conditions)


def _join(join: op.Join) -> Entries:
    keys = {str(tag): _typed(keys) for tag, keys in enumerate(join.planned_keys)}
    filters = {str(tag): _braced(_filters(join, tag)) for tag in range(len(join.filters))}
    return {
        "condition map": Group([f"{c.type.value} {c.left} to {c.right}" for c in join.conditions], indent=5),
        "filter predicates": Pairs(filters) if any(filters.values()) else None,
        "handleSkewJoin": _true(join.handles_skew and not isinstance(join, op.MapJoin)),
        "keys": Pairs(keys) if keys else None,
        "nullSafes": str(join.null_safe).lower() if any(join.null_safe) else None,
    }


def _filters(join: op.Join, tag: int) -> list[Expression]:
    """A map join names the columns that go into a broadcast, not those that come out."""
    sink, sent = join.parents[tag], {}
    if isinstance(join, op.MapJoin) and isinstance(sink, op.ReduceSink):
        sent = dict(zip(sink.names, sink.outputs, strict=True))
    return [test.substitute(sent) for _, test in join.filters[tag]]


def _input_vertices(join: op.Join) -> Pairs | None:
    if not isinstance(join, op.MapJoin) or not join.vertex:
        return None
    return Pairs({str(tag): vertex_name(sink) for tag, sink in enumerate(join.parents) if tag != join.big})


def storage_entries(storage: Storage, name: str | None = None) -> Group:
    return Group(
        {
            "input format": storage.input_format,
            "output format": storage.output_format,
            "serde": storage.serde,
            "name": name,
        }
    )


def write_type(destination: op.Destination) -> str | None:
    if isinstance(destination, op.ToTable) and is_transactional(destination.table):
        return destination.write_type.value if destination.write_type else "INSERT"
    return None


def table_entries(sink: op.FileSink) -> Group:
    match sink.destination:
        case op.ToTable(table, facts=facts):  # A table that is yet to be made keeps its name's letter case.
            return storage_entries(table.storage, str(facts.get("name", table.qualified_name)))
        case (
            op.ToDirectory(storage=storage) | op.ToResult(storage=storage) | op.ToStatistics(storage=storage)
        ):
            return storage_entries(storage)
    return storage_entries(_INTERMEDIATE)


def _window_definitions(ptf: op.PTF) -> list[Section]:
    order_by = [
        f"{display(key)} {'DESC' if order.descending else 'ASC'} "
        f"NULLS {'FIRST' if order.nulls_first else 'LAST'}"
        for key, order in zip(ptf.order_by, ptf.orders, strict=True)
    ]
    shape = ", ".join(f"{slot.name}: {slot.type}" for slot in ptf.schema[len(ptf.calls) :])
    source: Entries = {
        "input alias": "ptf_0",
        "output shape": None if _is_copied(ptf) else shape,
        "type": "WINDOWING",
    }
    table: Entries = {
        "input alias": "ptf_1",
        "name": "windowingtablefunction",
        "order by": ", ".join(order_by),
        "partition by": ", ".join(map(display, ptf.partition_by)),
        "raw input shape": Group({}),
        "window functions": Group([_window_function(ptf, call) for call in ptf.calls]),
    }
    return [
        Section("Input definition", source),
        Section("Windowing table definition", table),
    ]


def _offset(ptf: op.PTF, name: str) -> str:
    """Return what a column of a window function's arguments is called. It may be a lead or lag."""
    call = next((call for call in ptf.offsets if call.name == name), None)
    if not call:
        return name
    return f"{call.function.name}({_window_arguments(ptf, call) if len(call.arguments) == 2 else '...'})"


def _window_arguments(ptf: op.PTF, call: op.WindowCall) -> str:
    return ", ".join(display(argument, lambda name: _offset(ptf, name)) for argument in call.arguments)


def _window_function(ptf: op.PTF, call: op.WindowCall) -> Section:
    def bound(offset: int | None, side: str) -> str:
        if offset is None:
            return f"{side}(MAX)"
        return f"{'PRECEDING' if offset < 0 else 'FOLLOWING'}({abs(offset)})" if offset else "CURRENT"

    frame = call.frame
    ends = f"{bound(frame.start, 'PRECEDING')}~{bound(frame.end, 'FOLLOWING')}"
    return Section(
        "window function definition",
        {
            "alias": call.name,
            "arguments": _window_arguments(ptf, call) or None,
            "name": call.name.rpartition("_window_")[0],
            "window function": call.evaluator,
            "window frame": f"{'RANGE' if frame.is_range else 'ROWS'} {ends}",
            "isDistinct": _true(call.distinct),
            "isPivotResult": _true(
                isinstance(call.function, WindowFunction) and not call.function.takes_frame
            ),
            "isStar": _true(call.function.name == "count" and not call.arguments),
        },
    )
