"""EXPLAIN of a statement that is no query: Hive's small plan, which names the task and what it was given."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import closing, suppress

from hiveplay.commands import dispatch
from hiveplay.commands.alter_table import operation_name
from hiveplay.commands.context import Context
from hiveplay.commands.creation_facts import column_list, creation_facts
from hiveplay.commands.java_text import java_map
from hiveplay.commands.loading import load_target
from hiveplay.commands.lookup import written, written_in_full
from hiveplay.commands.partition_specs import unchecked_spec
from hiveplay.commands.views import define_view
from hiveplay.errors import ExecutionError
from hiveplay.functions.registry import Registry
from hiveplay.result import ResultKind
from hiveplay.syntax import statements as s

_FETCH = ["Fetch Operator", "  limit: -1", "  Processor Tree:", "    ListSink"]
_STATISTICS = ["Stats Work", "  Basic Stats Work:"]


def explain_command(statement: object, context: Context) -> list[str]:
    # A run on a scratch catalog meets the errors. Hive's EXPLAIN stops short of those that only a task finds.
    fetches, functions = False, Registry()
    functions.own.update(context.functions.own)
    with closing(context.warehouse.scratch_copy()) as scratch, suppress(ExecutionError):
        rehearsal = Context(scratch, context.settings, functions, context.database, dict(context.macros))
        fetches = dispatch.run(statement, rehearsal).kind is not ResultKind.NONE
    with context.warehouse.reading():
        stages = _stages(statement, context) + ([_FETCH] if fetches else [])
    # NOSCAN drops the job that would have been the first stage.
    first = int(isinstance(statement, s.Analyze) and statement.noscan)
    lines = ["STAGE DEPENDENCIES:", f"  Stage-{first} is a root stage"]
    lines += [f"  Stage-{number} depends on stages: Stage-{number - 1}" for number in range(1, len(stages))]
    lines += ["", "STAGE PLANS:"]
    for number, stage in enumerate(stages, first):
        lines += [f"  Stage: Stage-{number}", *[f"    {line}" for line in stage], ""]
    return lines


def _stages(statement: object, context: Context) -> list[list[str]]:
    match statement:
        case s.Load():
            return [_move(statement, context), _STATISTICS]
        case s.Analyze(noscan=True):
            return [_STATISTICS]
        case s.Analyze(table=table):
            scan = ["Map Reduce", "  Map Operator Tree:", "      TableScan", f"        alias: {table.name}"]
            return [scan, _STATISTICS]
    return [_task(statement, context)]


def _task(statement: object, context: Context) -> list[str]:
    match statement:
        case s.CreateTable():
            return _operator("Create Table", "Create Table", creation_facts(statement, context))
        case s.CreateView():
            view = define_view(statement, context)
            facts = {"if not exists": statement.if_not_exists, "or replace": statement.or_replace}
            texts = {
                "expanded text": view.expanded_text,
                "name": view.qualified_name,
                "original text": view.view_text,
            }
            return _operator(
                "Create View", "Create View", {**facts, "columns": column_list(view.columns), **texts}
            )
        case s.DropTable(table=name) | s.DropView(view=name):
            return _operator("Drop Table", "Drop Table", {"table": written(name)})
        case s.Truncate(table=name, partition=clause):
            facts_ = {"Partition Spec": unchecked_spec(clause), "TableName": written(name)}
            return _operator("Truncate Table", "Truncate Table or Partition", facts_)
        case s.AlterTable():
            return _alter_table(statement, context)
        case s.ShowDatabases(pattern=pattern):
            return _operator("Show Databases", "Show Databases", {"pattern": pattern})
        case (
            s.ShowTables(database=database, pattern=pattern) | s.ShowViews(database=database, pattern=pattern)
        ):
            return _operator(
                "Show Table",
                "Show Tables",
                {"database name": database or context.database, "pattern": pattern},
            )
        case s.ShowPartitions(table=name, partition=clause):
            return _operator(
                "Show Partitions",
                "Show Partitions",
                {"partSpec": unchecked_spec(clause), "table": written(name)},
            )
        case s.DescribeTable(table=name, partition=clause):
            return _operator(
                "Describe Table",
                "Describe Table",
                {"partition": unchecked_spec(clause), "table": written(name)},
            )
    return []


def _operator(operator: str, title: str, facts: Mapping[str, object]) -> list[str]:
    return [f"  {operator} Operator:", f"    {title}", *[f"      {line}" for line in _facts(facts)]]


def _facts(facts: Mapping[str, object]) -> list[str]:
    """Leave out what is empty or false."""
    lines = []
    for label, value in facts.items():
        if isinstance(value, dict) and value:
            lines += [f"{label}:", *[f"  {key} {entry}" for key, entry in sorted(value.items())]]
        elif value:
            lines.append(f"{label}: {'true' if value is True else value}")
    return lines


def _alter_table(statement: s.AlterTable, context: Context) -> list[str]:
    change, name = statement.change, written_in_full(statement.table, context)
    match change:
        case s.AddPartitions(partitions=partitions):
            locations = ", ".join([partition.location or "null" for partition in partitions])
            specs = ", ".join([java_map(unchecked_spec(partition.spec)) for partition in partitions])
            return ["  Add Partition Operator:", f"      Location: {locations}", f"      Spec: {specs}"]
        case s.DropPartitions():
            return _operator("Drop Table", "Drop Table", {"table": name})
    if operation_name(change) is None:
        return []
    facts = {
        "type": operation_name(change),
        "new columns": isinstance(change, s.AddColumns) and column_list(change.columns),
        "new name": isinstance(change, s.Rename) and written_in_full(change.target, context),
        "old name": name,
        "properties": isinstance(change, s.SetProperties | s.SetSerde) and change.properties,
    }
    return _operator("Alter Table", "Alter Table", facts)


def _move(statement: s.Load, context: Context) -> list[str]:
    table, spec = load_target(statement, context)
    target = {"partition": spec, "replace": str(statement.overwrite).lower()}
    storage = {
        "input format": table.storage.input_format,
        "output format": table.storage.output_format,
        "serde": table.storage.serde,
        "name": table.qualified_name,
    }
    lines = [*_facts(target), "table:", *[f"    {line}" for line in _facts(storage)]]
    return ["Move Operator", "  tables:", *[f"      {line}" for line in lines]]
