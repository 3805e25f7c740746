"""ANALYZE TABLE: counts the rows and the bytes from which plans are estimated."""

from __future__ import annotations

from dataclasses import replace

from hiveplay.catalog import statistics
from hiveplay.catalog import storage as storages
from hiveplay.catalog.model import Partition, Table, TableKind
from hiveplay.commands.context import Context
from hiveplay.commands.dispatch import handles
from hiveplay.commands.lookup import Stored, require_table, touched
from hiveplay.commands.partitions import specs
from hiveplay.commands.result import Result
from hiveplay.errors import SemanticError
from hiveplay.java.to_string import java_list, java_map
from hiveplay.syntax.statements import Analyze

#: Their footers hold the counts, so even NOSCAN gets them.
_COUNTED_IN_FOOTERS = (storages.ORC_INPUT, storages.PARQUET_INPUT)


@handles(Analyze)
def analyze(statement: Analyze, context: Context) -> Result:
    # The files are read before the commit, so that readers need not wait.
    with context.warehouse.writing():
        table = require_table(statement.table, context)
        if table.kind is TableKind.VIEW:
            raise SemanticError("ANALYZE is not supported for views", 10091)
        columns = _columns(statement, table)
        partitions = [
            _analyzed(partition, table, statement, columns, context)
            for partition in _partitions(statement, table, context)
        ]
        if not table.partition_columns:
            table = _analyzed(table, table, statement, columns, context)
        with context.warehouse.commit():
            context.catalog.put_table(table)
            context.catalog.put_partitions(table, partitions)
    return Result()


def _columns(statement: Analyze, table: Table) -> list[str]:
    """Return the columns of FOR COLUMNS. Hive passes over those of nested types."""
    if statement.columns is None:
        return []
    names = [column.name for column in table.columns]
    for name in statement.columns:
        if any(column.name == name for column in table.partition_columns):
            problem = "Column statistics are not supported for partition columns"
            raise SemanticError(f"{problem} [Try removing column '{name}' from column list]", 30012)
        if name not in names:
            raise SemanticError(
                f"Invalid column reference '{name}' (possible columns are {java_list(names)})", 10002
            )
    wanted = statement.columns or names
    chosen = [column.name for column in table.columns if column.name in wanted and column.type.is_primitive]
    if not chosen:
        hint = "Only columns of primitive types have statistics."
        raise SemanticError("Encountered parse error while parsing rewritten query", 30009, hint=hint)
    return chosen


def _partitions(statement: Analyze, table: Table, context: Context) -> list[Partition]:
    spec = specs.checked_spec(table, statement.partition)
    partitions = specs.matching_partitions(table, spec, context)
    if statement.columns is not None:
        if specs.full_values(table, spec) and not partitions:
            problem = "Invalid partitioning key/value specified in ANALYZE statement"
            raise SemanticError(f"{problem} : {java_map(spec)}", 30007)
    elif spec and not (statement.noscan and all(spec.values())):
        specs.check_target(table, spec, statement.partition)
    return partitions


def _analyzed(
    stored: Stored, table: Table, statement: Analyze, columns: list[str], context: Context
) -> Stored:
    partition = stored if isinstance(stored, Partition) else None
    files = context.warehouse.files(table, partition)
    properties = statistics.with_files(stored.properties, files)
    if not statement.noscan or stored.storage.input_format in _COUNTED_IN_FOOTERS:
        context.warehouse.require_data()

        from hiveplay.formats.model import Layout
        from hiveplay.formats.reading import measure

        layout = Layout.of(table, partition)
        counts = [measure(file.path, layout) for file in files if file.size]
        rows, raw_size = sum(count.rows for count in counts), sum(count.raw_data_size for count in counts)
        properties = statistics.with_rows(properties, rows, raw_size)
    known = {*statistics.accurate_columns(stored.properties), *columns}
    return touched(replace(stored, properties=statistics.vouched(properties, known)))
