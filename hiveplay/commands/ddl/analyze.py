"""ANALYZE TABLE: counts the rows, the bytes and the columns' values, from which plans are estimated."""

from __future__ import annotations

from dataclasses import replace

from hiveplay.catalog import statistics
from hiveplay.catalog import storage as storages
from hiveplay.catalog.acid import AcidFile, is_transactional
from hiveplay.catalog.column_statistics import with_measured
from hiveplay.catalog.model import Partition, Table, TableKind
from hiveplay.commands.context import Context
from hiveplay.commands.dispatch import handles
from hiveplay.commands.dml.gathered_statistics import Gathered, gather
from hiveplay.commands.dml.written_statistics import uncounted
from hiveplay.commands.lookup import Stored, require_table, touched
from hiveplay.commands.partitions import specs
from hiveplay.commands.result import Result
from hiveplay.datatypes.types import Field
from hiveplay.errors import SemanticError
from hiveplay.java.to_string import java_list, java_map
from hiveplay.syntax.statements import Analyze

#: Their footers hold the counts, so even NOSCAN gets them.
_COUNTED_IN_FOOTERS = (storages.ORC_INPUT, storages.PARQUET_INPUT)


@handles(Analyze)
def analyze(statement: Analyze, context: Context) -> Result:
    # The files are read before the commit, so that readers need not wait.
    with context.warehouse.writing():
        table, columns, partitions = analysis_target(statement, context)
        found = (
            gather(table, columns, specs.checked_spec(table, statement.partition), context)
            if columns
            else None
        )
        partitions = [_analyzed(partition, table, statement, found, context) for partition in partitions]
        if not table.partition_columns:
            table = _analyzed(table, table, statement, found, context)
        with context.warehouse.commit():
            context.catalog.put_table(table)
            context.catalog.put_partitions(table, partitions)
    return Result()


def analysis_target(statement: Analyze, context: Context) -> tuple[Table, list[Field], list[Partition]]:
    table = require_table(statement.table, context)
    if table.kind is TableKind.VIEW:
        raise SemanticError("ANALYZE is not supported for views", 10091)
    return table, _columns(statement, table), _partitions(statement, table, context)


def _columns(statement: Analyze, table: Table) -> list[Field]:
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
    by_name = dict(zip(names, table.columns, strict=True))
    chosen = [by_name[name] for name in statement.columns or names if by_name[name].type.is_primitive]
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
    stored: Stored, table: Table, statement: Analyze, found: Gathered | None, context: Context
) -> Stored:
    partition = stored if isinstance(stored, Partition) else None
    files = (context.query_catalog() if is_transactional(table) else context.warehouse).files(
        table, partition
    )
    properties = statistics.with_files(stored.properties, files)
    if any(isinstance(file, AcidFile) and file.is_layered for file in files):
        # No footer tells how many of a cluster's rows are deleted.
        return uncounted(stored, context)
    if not statement.noscan or stored.storage.input_format in _COUNTED_IN_FOOTERS:
        context.warehouse.require_data()

        from hiveplay.formats.model import Layout
        from hiveplay.formats.reading import measure

        layout = Layout.of(table, partition)
        counts = [measure(file.path, layout) for file in files if file.size]
        rows, raw_size = sum(count.rows for count in counts), sum(count.raw_data_size for count in counts)
        properties = statistics.with_rows(properties, rows, raw_size)
        stored = statistics.counted(table, replace(stored, properties=properties), files)
    stored = touched(stored, statistics.vouched(properties, statistics.accurate_columns(stored.properties)))
    if found is None:
        return stored
    # The query may have passed over the files in inner folders.
    data = statistics.fingerprint(table, stored, context.planning().catalog.files(table, partition))
    return with_measured(stored, table, found(partition.values if partition else ()), data)
