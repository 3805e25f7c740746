"""EXPLAIN of a statement that is no query: Hive's small plan, which names the task and what it was given."""

from __future__ import annotations

from contextlib import suppress
from copy import deepcopy
from dataclasses import replace

from hiveplay.commands import dispatch
from hiveplay.commands.context import Context
from hiveplay.commands.ddl.alter_table import operation_name
from hiveplay.commands.ddl.analyze import analysis_target
from hiveplay.commands.ddl.views import define_view
from hiveplay.commands.dml.gathered_statistics import gathering_query
from hiveplay.commands.dml.loading import load_target
from hiveplay.commands.explain.creation_facts import column_list, creation_facts
from hiveplay.commands.lookup import written, written_in_full
from hiveplay.commands.partitions.specs import checked_spec, unchecked_spec
from hiveplay.commands.rehearsal import rehearsing
from hiveplay.commands.result import ResultKind
from hiveplay.errors import ExecutionError
from hiveplay.explain.hive_description import Group, Section, storage_entries
from hiveplay.explain.hive_stages import (
    STATISTICS,
    StageDescription,
    column_statistics,
    describe_stages,
    fetch,
    move_to_table,
    task,
)
from hiveplay.java.to_string import java_map
from hiveplay.plan.operators import ListSink
from hiveplay.syntax import alterations, listings, statements
from hiveplay.syntax.tree import Statement

#: What Hive prints of a task that it has no words for.
_SILENT = Section("", {})


def describe_command(statement: Statement, context: Context) -> list[StageDescription]:
    """Return its stages, each of which waits for the one before."""
    fetches = _rehearse(statement, context)
    with context.warehouse.reading():
        if isinstance(statement, statements.Analyze) and statement.columns is not None:
            return _column_analysis(statement, context)
        works = [*_works(statement, context), *[fetch(ListSink(id=0))] * fetches]
    # NOSCAN drops the job that would have been the first stage.
    first = int(isinstance(statement, statements.Analyze) and statement.noscan)
    return [
        StageDescription(f"Stage-{number}", work, number == first, [f"Stage-{number - 1}"] * (number > first))
        for number, work in enumerate(works, first)
    ]


def _column_analysis(statement: statements.Analyze, context: Context) -> list[StageDescription]:
    """It is the plan of the query that measures the columns, with the storing in place of the fetch."""
    from hiveplay.planner.planning import plan_query

    table, columns, _ = analysis_target(statement, context)
    query = gathering_query(table, columns, checked_spec(table, statement.partition))
    rule_based = deepcopy(context.settings)
    rule_based.set("hive.cbo.enable", "false")
    plan = plan_query(query, replace(context.planning(), settings=rule_based))
    *jobs, _ = plan.stages()
    for job in jobs:
        job.number -= 1
    last = f"Stage-{len(jobs) + context.settings.is_tez}"
    *described, fetched = describe_stages(plan)
    return [*described, StageDescription(last, column_statistics(table, columns), False, fetched.parents)]


def _rehearse(statement: Statement, context: Context) -> bool:
    """Meet the statement's errors in a run on a scratch catalog, and tell whether it has rows to fetch."""
    # Hive's EXPLAIN stops short of the errors that only a task finds.
    with rehearsing(context) as rehearsal, suppress(ExecutionError):
        return dispatch.run(statement, rehearsal).kind is not ResultKind.NONE
    return False


def _works(statement: Statement, context: Context) -> list[Section]:
    match statement:
        case statements.Load():
            table, spec = load_target(statement, context)
            storage = storage_entries(table.storage, table.qualified_name)
            return [move_to_table(storage, spec, statement.overwrite), STATISTICS]
        case statements.Export():
            return [Section("Export Work", {})]
        case statements.Analyze(noscan=True):
            return [STATISTICS]
        case statements.Analyze(table=name):
            scan = Section("TableScan", {"alias": name.name})
            return [Section("Map Reduce", {"Map Operator Tree": Group([scan])}), STATISTICS]
        case alterations.AlterTable():
            return [_alteration(statement, context)]
    return [_definition(statement, context) or _listing(statement, context) or _SILENT]


def _definition(statement: Statement, context: Context) -> Section | None:
    match statement:
        case statements.CreateTable():
            return task("Create Table", "Create Table", creation_facts(statement, context))
        case statements.CreateView():
            view = define_view(statement, context)
            facts = {
                "if not exists": statement.if_not_exists,
                "or replace": statement.or_replace,
                "columns": column_list(view.columns),
                "expanded text": view.expanded_text,
                "name": view.qualified_name,
                "original text": view.view_text,
            }
            return task("Create View", "Create View", facts)
        case statements.DropTable(table=name) | statements.DropView(view=name):
            return task("Drop Table", "Drop Table", {"table": written(name)})
        case statements.Truncate(table=name, partition=clause):
            facts = {"Partition Spec": unchecked_spec(clause), "TableName": written(name)}
            return task("Truncate Table", "Truncate Table or Partition", facts)
    return None


def _listing(statement: Statement, context: Context) -> Section | None:
    facts: dict[str, object]
    match statement:
        case listings.ShowDatabases(pattern):
            return task("Show Databases", "Show Databases", {"pattern": pattern})
        case listings.ShowTables(database, pattern) | listings.ShowViews(database, pattern):
            facts = {"database name": database or context.database, "pattern": pattern}
            return task("Show Table", "Show Tables", facts)
        case listings.ShowPartitions(name, clause):
            facts = {"partSpec": unchecked_spec(clause), "table": written(name)}
            return task("Show Partitions", "Show Partitions", facts)
        case listings.DescribeTable(table=name, partition=clause):
            facts = {"partition": unchecked_spec(clause), "table": written(name)}
            return task("Describe Table", "Describe Table", facts)
        case listings.ShowCreateTable(name):
            return task("Show Create Table", "Show Create Table", {"table name": written(name)})
        case listings.ShowColumns(name):
            return Section("", {"Show Columns Operator": Group({"table name": written(name)})})
        case listings.ShowFunctions(pattern):
            return task("Show Function", "Show Functions", {"pattern": pattern})
        case listings.DescribeFunction(function):
            return task("Show Function", "Describe Function", {"name": function})
    return None


def _alteration(statement: alterations.AlterTable, context: Context) -> Section:
    change, name = statement.change, written_in_full(statement.table, context)
    match change:
        case alterations.AddPartitions(partitions):
            locations = ", ".join([partition.location or "null" for partition in partitions])
            specs = ", ".join([java_map(unchecked_spec(partition.spec)) for partition in partitions])
            return Section("", {"Add Partition Operator": Group({"Location": locations, "Spec": specs})})
        case alterations.UpdateStatistics(column=str()):
            return Section("Column Stats Update Work", {})
        case alterations.DropPartitions():
            return task("Drop Table", "Drop Table", {"table": name})
    if operation_name(change) is None:
        return _SILENT
    facts = {
        "type": operation_name(change),
        "new columns": isinstance(change, alterations.AddColumns) and column_list(change.columns),
        "new name": isinstance(change, alterations.Rename) and written_in_full(change.target, context),
        "old name": name,
        "properties": isinstance(change, alterations.SetProperties | alterations.SetSerde)
        and change.properties,
    }
    return task("Alter Table", "Alter Table", facts)
