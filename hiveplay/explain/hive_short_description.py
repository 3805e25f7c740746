"""What the short form of a Tez plan says about each operator and stage: one line, cut from the long form."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence

from hiveplay.catalog.acid import is_transactional
from hiveplay.explain.hive_description import Group, Section, describe, operator_id
from hiveplay.explain.hive_stages import StageDescription
from hiveplay.explain.tez_vertices import Work, homes, vertex_name
from hiveplay.plan import operators as op
from hiveplay.plan.display import display
from hiveplay.plan.expressions import Expression
from hiveplay.plan.stages import EdgeType, MergeStage

#: What the short form keeps of the long form's entries: of operators, and of stages that work on the catalog.
_OPERATOR_ENTRIES = (
    "aggregations",
    "command",
    "function name",
    "HybridGraceHashJoin",
    "Number of rows",
    "Offset of rows",
    "residual filter predicates",
)
_TASK_ENTRIES = (
    "database name",
    "name",
    "new name",
    "old name",
    "original text",
    "table",
    "TableName",
    "type",
)


def operator_line(operator: op.Operator, parent: op.Operator | None, work: Work) -> str:
    """Say what this copy of an operator does, which lies in `work` and follows `parent` there."""
    long = describe(operator).entries
    found: dict[str, object] = {f"{label}:": long.get(label) for label in _OPERATOR_ENTRIES}
    found["Output:"] = long.get("outputColumnNames")
    match operator:
        case op.TableScan(table=table):
            found["Output:"] = operator.listed
            # Hive copies the operators of a Union's inputs, and the copies know no table.
            if operator.statistics and EdgeType.CONTAINS not in work.edges.values():
                name = f"{table.database}@{table.name}" if table else "_dummy_database@_dummy_table"
                states = f"Tbl:{operator.statistics.basic_state},Col:{operator.statistics.column_state}"
                kind = " ACID table," if table and is_transactional(table) else ""
                found[""] = f"{name},{operator.alias},{kind}{states}"
        case op.Filter():
            found["predicate:"] = display(operator.predicate)
        case op.GroupBy():
            found["keys:"] = _listed(operator.keys)
        case op.ReduceSink():
            found["PartitionCols:"] = _listed(operator.partition_by)
        case op.Join():
            found["Conds:"] = _conditions(operator, parent)
            found["BucketMapJoin:"] = isinstance(operator, op.MapJoin) and operator.is_bucketed
        case op.PTF():
            found["Function definitions:"] = [{}, _window(long["Function definitions"])]
        case op.FileSink():
            found["table:"] = _table(long["table"])
    said = [(label, value) for label, value in sorted(found.items()) if value]
    return ",".join([label + (value if isinstance(value, str) else _json(value)) for label, value in said])


def stage_lines(stage: StageDescription) -> list[str]:
    """Return the title of a stage without vertices, and what is said below that."""
    title, entries = stage.work.title, stage.work.entries
    if isinstance(stage.stage, MergeStage):
        return ["File Merge"]
    if title == "Fetch Operator":
        return [title, f"limit:{entries['limit']}"]
    if title == "Move Operator":
        table = _table(_entries(entries.get("tables")).get("table"))
        return [title, *[f"table:{_json(table)}"] * bool(table)]
    if title:
        return [title if "Operator" in title else f"{title}{{}}"]
    for label, value in entries.items():
        facts = sorted(_entries(value).items())
        said = ",".join([f"{key}:{fact}" for key, fact in facts if key in _TASK_ENTRIES])
        return [f"{label}:", *[said] * bool(said)]
    return []


def _conditions(join: op.Join, streamed: op.Operator | None) -> str:
    def source(tag: int) -> str:
        parent = join.parents[tag]
        if not isinstance(parent, op.ReduceSink):
            return operator_id(streamed or parent)
        if parent.is_in_place:
            return operator_id(parent.parent)
        return vertex_name(parent) if homes(parent) != [vertex_name(parent)] else operator_id(parent)

    def test(condition: op.JoinCondition) -> str:
        sides = [
            f"{source(tag)}.{_listed(join.planned_keys[tag])}" for tag in (condition.left, condition.right)
        ]
        return f"{'='.join(sides) * join.has_keys}({condition.type.value.removesuffix(' Join')})"

    return ",".join(map(test, join.conditions))


def _entries(value: object) -> Mapping[str, object]:
    """Return the entries of a group, or of the last section in it."""
    items = value.items if isinstance(value, Group) else {}
    last = None if isinstance(items, Mapping) else items[-1]
    return last.entries if isinstance(last, Section) else items if isinstance(items, Mapping) else {}


def _window(definitions: object) -> dict[str, object]:
    return {f"{label}:": _entries(definitions)[label] for label in ("name", "order by", "partition by")}


def _table(table: object) -> dict[str, object]:
    return {"name:": name} if (name := _entries(table).get("name")) else {}


def _json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def _listed(expressions: Sequence[Expression]) -> str:
    return ", ".join(map(display, expressions))
