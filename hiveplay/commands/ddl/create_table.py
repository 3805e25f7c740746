"""CREATE TABLE with its columns or LIKE another, and the table that CREATE TABLE AS SELECT fills."""

from __future__ import annotations

from dataclasses import replace

from hiveplay.catalog import statistics
from hiveplay.catalog import storage as storages
from hiveplay.catalog.avro_schemas import (
    SchemaError,
    following_url,
    metastore_columns,
    parse_schema,
    schema_text,
    with_avro_columns,
)
from hiveplay.catalog.commit import Commit
from hiveplay.catalog.model import Location, Table, TableKind
from hiveplay.catalog.names import folder_name
from hiveplay.commands.context import Context
from hiveplay.commands.ddl import table_checks as checks
from hiveplay.commands.ddl import transactional
from hiveplay.commands.ddl.drop_table import drop
from hiveplay.commands.dispatch import changes
from hiveplay.commands.lookup import (
    DdlError,
    WrappedError,
    find_table,
    folder_of,
    locate,
    make_folder,
    now,
    qualify,
    require_database,
    touched,
    written,
    written_in_full,
)
from hiveplay.errors import ExecutionError, SemanticError, UnsupportedError
from hiveplay.syntax.statements import CreateMaterializedView, CreateTable

#: Unless a setting names more, LIKE copies only the properties from which a SerDe learns how to read.
_SERDE_PROPERTY_PREFIXES = ("field.", "collection.", "mapkey.", "escape.", "serialization.", "avro.schema.")
_SERDE_PROPERTIES = ("orc.compress", "parquet.compression", "separatorChar", "quoteChar", "escapeChar")
#: The SerDes that a format has only by default, each with the setting that chooses another.
_SERDE_SETTINGS = {
    storages.LAZY_SIMPLE_SERDE: "hive.default.serde",
    storages.LAZY_BINARY_COLUMNAR_SERDE: "hive.default.rcfile.serde",
}


@changes(CreateTable)
def create_table(statement: CreateTable, context: Context, commit: Commit) -> Table | None:
    """Carry out a CREATE TABLE without a query. Return the table, unless IF NOT EXISTS found one."""
    table = define_table(statement, context)
    if table is None:
        return None
    if statement.constraints:
        from hiveplay.commands.ddl.constraints import with_constraints

        table = with_constraints(table, statement.constraints, context)
    table = with_avro_columns(table, context.warehouse.paths)
    make_room(table, context, commit)
    table = replace(table, properties=_first_statistics(table, statement, context))
    assert table.location
    make_folder(table.location, context, commit)
    context.catalog.put_table(table)
    return table


def define_table(statement: CreateTable, context: Context) -> Table | None:
    """Check the statement and return its table, which has no columns yet if a query gives them.

    Return None if IF NOT EXISTS leaves nothing to do.
    """
    _check_clauses(statement, context)
    existing = find_table(statement.table, context)
    if statement.if_not_exists and existing and not existing.is_sample:
        return None
    if statement.temporary and statement.partition_columns:
        raise SemanticError("Partition columns are not supported on temporary tables")
    database, name = qualify(statement.table, context)
    home = require_database(database, context).location
    table = _like(statement, context) if statement.like else _declared(statement, context)
    properties = _default_properties(context) | table.properties | statement.properties
    if statement.external:
        properties["EXTERNAL"] = "TRUE"
    table = replace(
        table,
        database=database,
        name=name,
        kind=TableKind.EXTERNAL if properties.get("EXTERNAL", "").lower() == "true" else TableKind.MANAGED,
        properties=properties,
        is_temporary=statement.temporary,
        location=_location(statement, home.child(folder_name(name)), context),
        owner=context.user,
        created=now(),
    )
    table = transactional.normalised(table)
    if not isinstance(statement, CreateMaterializedView):
        table = transactional.with_default_transactions(table, context.settings)
    transactional.check_transaction_manager(table, statement.table.span.source, context.settings)
    return touched(following_url(table, context.warehouse.paths))


def check_new_target(statement: CreateTable, table: Table, context: Context) -> None:
    """Refuse a CREATE TABLE AS SELECT before its query runs."""
    existing = context.catalog.find_table(table.database, table.name, temporary=table.is_temporary or None)
    if existing and not existing.is_sample:
        name = written_in_full(statement.table, context)
        if table.is_temporary:
            raise SemanticError(f"Temporary table {name} already exists")
        raise WrappedError(f"Table already exists: {name}")
    if statement.location and context.warehouse.files(table):
        problem = "CREATE-TABLE-AS-SELECT cannot create table with location to a non-empty directory."
        raise SemanticError(f"{problem} {statement.location}", 10304)


def check_query_columns(table: Table) -> None:
    """Refuse columns from a query that the table's SerDe cannot hold, as Hive does while it plans."""
    if problem := checks.parquet_problem(table):
        raise SemanticError(problem)
    try:
        if table.storage.serde == storages.AVRO_SERDE and not table.avro_schema:
            parse_schema(
                schema_text(table.columns, table.storage.serde_properties | table.properties, table.name)
            )
        storages.check_storage(
            table.storage, storages.reported_columns(table.storage, table.columns), table.properties
        )
    except SchemaError as error:
        raise SemanticError(error.cause, hint=error.hint) from None
    except ExecutionError as error:
        problem = error.message.partition("SerDeException ")[2].removesuffix(")")
        raise SemanticError(
            f"org.apache.hadoop.hive.serde2.SerDeException: {problem}", hint=error.hint
        ) from None


def make_room(table: Table, context: Context, commit: Commit) -> None:
    """Make Hive's last checks of a new table or view, and remove the sample that has its name."""
    if table.kind is not TableKind.VIEW:
        if checks.cannot_be_a_serde(serde := table.storage.serde):
            raise DdlError(f"Cannot validate serde: {serde}", hint=checks.serde_hint(serde))
        storages.check_storage(table.storage, table.columns, table.properties)
        if problem := checks.parquet_problem(table):
            raise DdlError(problem)
    if problem := checks.table_problem(table):
        hint = None if table.name.isascii() else "Only a column's name may have letters other than A to Z."
        raise DdlError(f"{checks.HIVE_EXCEPTION}: {problem}", hint=hint)
    if problem := transactional.transaction_problem(table):
        raise DdlError(f"MetaException(message:{problem})")
    existing = context.catalog.find_table(table.database, table.name, temporary=table.is_temporary)
    if existing and existing.is_sample:
        drop(existing, context, commit)
    elif existing and table.is_temporary:
        raise DdlError(f"MetaException(message:Temporary table {table.qualified_name} already exists)")
    elif existing:
        raise DdlError(f"AlreadyExistsException(message:Table hive.{table.qualified_name} already exists)")


def _check_clauses(statement: CreateTable, context: Context) -> None:
    checks.check_not_virtual([column.name for column in statement.columns + statement.partition_columns])
    if statement.constraints:
        from hiveplay.commands.ddl.constraints import check_clauses

        check_clauses(
            statement.constraints, statement.columns, statement.partition_columns, statement.external, context
        )
    if statement.query is None:
        return
    if statement.columns:
        problem = "CREATE TABLE AS SELECT command cannot specify the list of columns for the target table"
        raise SemanticError(problem, 10065, hint="Name the columns with aliases in the query.")
    if statement.partition_columns or statement.buckets:
        problem = "CREATE-TABLE-AS-SELECT does not support partitioning in the target table "
        raise SemanticError(problem, 10068, hint="Create the table first, and then INSERT into it.")
    if statement.external:
        raise SemanticError("CREATE-TABLE-AS-SELECT cannot create external table", 10070)


def _default_properties(context: Context) -> dict[str, str]:
    pairs = (context.settings.get("hive.table.parameters.default") or "").split(",")
    return dict(pair.split("=", 1) for pair in pairs if "=" in pair)


def _storage(statement: CreateTable, context: Context) -> storages.Storage:
    """Return the statement's storage, with the settings' choices for what it leaves unsaid."""
    file_format = context.settings.get("hive.default.fileformat.managed") or "none"
    if statement.external or file_format.lower() == "none":
        file_format = context.settings.get("hive.default.fileformat") or "TEXTFILE"
    storage = checks.storage_of(statement.storage, file_format)
    if statement.storage.serde is None and storage.serde in _SERDE_SETTINGS:
        return replace(storage, serde=context.settings.get(_SERDE_SETTINGS[storage.serde]) or storage.serde)
    return storage


def _declared(statement: CreateTable, context: Context) -> Table:
    storage = _storage(statement, context)
    columns = statement.columns
    if storage.serde == storages.AVRO_SERDE and statement.query is None:
        draft = Table(
            "", "t", tuple(columns), storage=storage, properties=statement.properties, owner=context.user
        )
        columns = list(with_avro_columns(draft, context.warehouse.paths).columns)
    if not columns and statement.query is None:
        if checks.has_catalog_schema(storage):
            raise SemanticError("Either list of columns or a custom serializer should be specified", 10043)
        raise UnsupportedError(f"a table whose columns only its SerDe knows ({storage.serde})")
    checks.check_unique(columns)
    properties = {"bucketing_version": "2"}
    if buckets := checks.buckets_of(statement.buckets):
        checks.check_bucket_columns(buckets, columns)
        leading = [name for name, _ in buckets.sorted_by[: len(buckets.columns)]]
        if set(buckets.columns) <= set(leading):
            properties["SORTBUCKETCOLSPREFIX"] = "TRUE"
    checks.check_partition_columns(statement.partition_columns, columns)
    if statement.comment is not None:
        properties["comment"] = statement.comment
    return Table(
        "",
        "",
        tuple(storages.reported_columns(storage, columns)),
        tuple(statement.partition_columns),
        storage=storage,
        buckets=buckets if buckets and buckets.count else None,
        properties=properties,
        skew=checks.skew_of(statement.skew, None if statement.query else columns),
        declared_columns=tuple(statement.columns) if storage.serde == storages.AVRO_SERDE else (),
    )


def _like(statement: CreateTable, context: Context) -> Table:
    assert statement.like
    model = find_table(statement.like, context)
    if model is None:
        raise DdlError(f"Table not found {written(statement.like).rpartition('.')[2]}")
    if statement.temporary and model.partition_columns:
        raise SemanticError(
            "Partition columns are not supported on temporary tables "
            "and source table in CREATE TABLE LIKE is partitioned."
        )
    clause = statement.storage
    storage = _storage(statement, context)
    table = Table("", "", metastore_columns(model), model.partition_columns, storage=storage)
    if model.kind is TableKind.VIEW:
        return replace(table, properties={"bucketing_version": "2"})
    # Hive takes only the classes from the statement, and only if it says STORED AS.
    if not (clause.stored_as or clause.input_format):
        storage = model.storage
    also = (context.settings.get("hive.ddl.createtablelike.properties.whitelist") or "").split(",")
    properties = {
        key: value
        for key, value in model.properties.items()
        if key.startswith(_SERDE_PROPERTY_PREFIXES) or key in (*_SERDE_PROPERTIES, *also)
    }
    storage = replace(storage, serde_properties=model.storage.serde_properties)
    return replace(table, storage=storage, buckets=model.buckets, skew=model.skew, properties=properties)


def _location(statement: CreateTable, usual: Location, context: Context) -> Location:
    if statement.location is not None:
        return locate(statement.location, context)
    return context.warehouse.temporary_location() if statement.temporary else usual


def _first_statistics(table: Table, statement: CreateTable, context: Context) -> dict[str, str]:
    """Hive trusts a new table to be empty, unless LOCATION may have brought files along."""
    if table.partition_columns:
        return table.properties
    files = context.warehouse.files(table)
    is_empty = statement.location is None or not (files or statement.external or statement.like)
    if is_empty and context.settings.flag("hive.stats.autogather"):
        return statistics.of_nothing(table.properties, [column.name for column in table.columns])
    if folder_of(table, context).exists():
        return statistics.with_files(table.properties, files)
    return table.properties
