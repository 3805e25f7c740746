"""A plan as the JSON of EXPLAIN FORMATTED and EXPLAIN DEPENDENCY."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from itertools import count

from hiveplay.conf import limits
from hiveplay.explain.hive_description import Edges, Entries, Group, Pairs, Section, describe, operator_id
from hiveplay.explain.hive_stages import StageDescription
from hiveplay.explain.tez_vertices import shown_children, vertex_name
from hiveplay.plan.display import display
from hiveplay.plan.operators import GroupBy, IntermediateScan, Join, Operator, ReduceSink, Select, TableScan
from hiveplay.plan.stages import Plan

_Json = dict[str, object]
#: How the labels end of the entries that hold one object, where the others hold a list.
_SINGLE = ("Reduce Operator Tree", "Processor Tree", "Local Work", " Operator")


def explain_formatted(stages: Sequence[StageDescription], actual_rows: Mapping[int, int] | None) -> list[str]:
    converter = _Converter(actual_rows)
    return _line(
        {
            "STAGE DEPENDENCIES": {stage.name: _dependencies(stage) for stage in stages},
            "STAGE PLANS": {stage.name: converter.item(stage.work) for stage in stages},
        }
    )


def explain_dependency(plan: Plan) -> list[str]:
    tables: dict[str, _Json] = {}
    for table, views in plan.tables:
        name = f"{table.database}@{table.name}"
        entry = tables.setdefault(name, {"tablename": name, "tabletype": table.kind.value})
        if views:
            entry["tableParents"] = f"[{views[-1].replace('.', '@')}]"
    partitions: dict[str, _Json] = {}
    for scan in plan.scans:
        for partition in filter(None, [each.partition for each in scan.inputs]):
            assert scan.table
            owner = f"{scan.table.database}@{scan.table.name}"
            pairs = zip(scan.table.partition_columns, partition.values, strict=True)
            name = f"{owner}@{'/'.join(f'{column.name}={value}' for column, value in pairs)}"
            # The optimiser has by then put the views' queries in their place.
            parents = None if plan.is_cost_based else tables.get(owner, {}).get("tableParents")
            partitions[name] = {"partitionName": name} | ({"partitionParents": parents} if parents else {})
    if any(not scan.table for scan in plan.scans):
        tables[""] = {"tablename": "_dummy_database@_dummy_table", "tabletype": "MANAGED_TABLE"}
    return _line(
        {
            "input_tables": sorted(tables.values(), key=lambda entry: "tableParents" in entry),
            "input_partitions": list(partitions.values()),
        }
    )


def _line(document: _Json) -> list[str]:
    return [json.dumps(document, separators=(",", ":"), ensure_ascii=False)]


def _dependencies(stage: StageDescription) -> _Json:
    entry = {
        "ROOT STAGE": "TRUE" * stage.is_root,
        "DEPENDENT STAGES": ", ".join(stage.parents),
        "BACKUP STAGE": stage.backup,
        "CONDITIONAL CHILD TASKS": ", ".join(stage.alternatives),
    }
    return {label: value for label, value in entry.items() if value}


class _Converter:
    def __init__(self, actual_rows: Mapping[int, int] | None) -> None:
        self._actual_rows = actual_rows
        self._printed = count()

    def item(self, item: Section | Operator | str) -> _Json:
        if isinstance(item, str):
            return {"": item}
        if isinstance(item, Section):
            entries = self._entries(item.entries)
            return {item.title: entries} if item.title else entries
        limits.PLAN_LINES.check(next(self._printed))
        section = describe(item, self._actual_rows)
        entries = self._entries(section.entries) | _details(item) | {"OperatorId:": operator_id(item)}
        if children := [self.item(child) for child in shown_children(item)]:
            entries["children"] = children if len(children) > 1 else children[0]
        return {section.title: entries}

    def _entries(self, entries: Entries) -> _Json:
        converted = {
            f"{label}:": self._value(label, value) for label, value in entries.items() if value is not None
        }
        return {label: value for label, value in converted.items() if value not in ({}, [])}

    def _value(self, label: str, value: str | list[str] | Group | Pairs | Edges) -> object:
        if isinstance(value, Edges):
            inputs = {
                work.name: [{"parent": name, "type": type.value} for name, type in work.edges.items()]
                for work in value.works.values()
            }
            return {name: edges if len(edges) > 1 else edges[0] for name, edges in inputs.items() if edges}
        if isinstance(value, str | list):
            return value
        if isinstance(value, Pairs):
            return {
                key: item if isinstance(item, str) else self.item(item)
                for key, item in sorted(value.items.items())
            }
        if isinstance(value.items, Mapping):
            return self._entries(value.items)
        items = [self.item(item) for item in value.items]
        return items[0] if label.endswith(_SINGLE) else items


def _details(operator: Operator) -> _Json:
    """Return what only the JSON says."""
    details: _Json = {}
    sources: list[str] = []
    match operator:
        case TableScan(table=table) if table:
            details = {"columns:": operator.listed, "database:": table.database, "table:": table.name}
            details["isTempTable:"] = str(table.is_temporary).lower()
        case IntermediateScan():
            details = {"columns:": operator.names}
        case Select(expressions=expressions) | ReduceSink(outputs=expressions) | GroupBy(keys=expressions):
            sources = [display(expression) for expression in expressions]
        case Join():
            sources = [f"{tag}:{display(output)}" for tag, output in operator.outputs]
    if isinstance(operator, GroupBy):
        sources = sources[: len(operator.schema) - len(operator.aggregations)]
    if isinstance(operator, ReduceSink) and operator.vertex:
        details["outputname:"] = vertex_name(reducer := operator.children[0])
        details["outputOperator:"] = [operator_id(reducer)]
    if sources:
        details["columnExprMap:"] = dict(sorted(zip(operator.names, sources, strict=False)))
    return {label: value for label, value in details.items() if value}
