"""Finds the table that a query names."""

from __future__ import annotations

from hiveplay.catalog.model import Table
from hiveplay.errors import UnsupportedError, did_you_mean
from hiveplay.planner.context import PlanningContext
from hiveplay.planner.messages import error_on, written_table
from hiveplay.syntax import tree


def find_table(context: PlanningContext, name: tree.TableName) -> Table:
    database, table_name = name.database or context.database, name.name
    if not name.database and "." in table_name:  # Hive reads `db.table` within one pair of backticks, too.
        database, _, table_name = table_name.partition(".")
    if table := context.catalog.find_table(database, table_name):
        return table
    if context.catalog.has_database(database):
        hint = did_you_mean(table_name, context.catalog.table_names(database))
    else:
        hint = f"There is no database {database}."
    raise error_on(name.span, written_table(name), 10001, "Table not found", hint=hint)


def check_buckets(table: Table) -> None:
    """REPLACE COLUMNS can take away a column that the table is clustered or sorted by."""
    assert table.buckets
    for name in (*table.buckets.columns, *dict(table.buckets.sorted_by)):
        if all(field.name != name for field in table.columns):
            hint = f"Run ALTER TABLE {table.name} NOT CLUSTERED, or cluster it by other columns."
            raise UnsupportedError(f"buckets on {name}, which {table.name} no longer has", hint=hint)
