"""ALTER of databases, tables, partitions and views."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeAlias

from hiveplay.datatypes.types import Field
from hiveplay.errors import SemanticError
from hiveplay.syntax import alterations, statements
from hiveplay.syntax.alterations import Alteration
from hiveplay.syntax.ddl import clauses, constraints
from hiveplay.syntax.dialect import declarations
from hiveplay.syntax.dialect.queries import QueryParser
from hiveplay.syntax.dialect.tokenizer import STRING
from hiveplay.syntax.lowering.arguments import lower_name
from hiveplay.syntax.storage import StorageClause
from hiveplay.syntax.tree import Statement

#: Each change under the words that start it. Its reader stands at the first of them.
_Changes: TypeAlias = dict[tuple[str, ...], Callable[[QueryParser], Alteration]]


def alter(parser: QueryParser) -> Statement:
    if parser.accept("MATERIALIZED", "VIEW"):
        return _alter_materialized_view(parser)
    kind = parser.expect_any(("TABLE", "VIEW", *clauses.DATABASE_WORDS), "alter statement")
    if kind in clauses.DATABASE_WORDS:
        return _alter_database(parser)
    name = clauses.table_name(parser)
    if kind == "VIEW":
        parser.accept("AS")
        change = _change(parser, _VIEW_CHANGES)
        if change:
            return alterations.AlterTable(name, change, is_view=True)
        return statements.AlterViewAs(name, clauses.final_select(parser, "alter view statement"))
    if not parser.at("RENAME", "TO", "PARTITION") and (change := _change(parser, _TABLE_CHANGES)):
        return alterations.AlterTable(name, change)
    partition = clauses.optional_partition(parser)
    change = _change(parser, _PARTITION_CHANGES)
    if not change:
        context = "alter table partition statement suffix" if partition else "alter table statement"
        parser.unrecognized(context, ahead=int(parser.word in ("ADD", "DROP", "SET", "NOT", "UPDATE")))
    return alterations.AlterTable(name, change, partition)


def _change(parser: QueryParser, changes: _Changes) -> Alteration | None:
    return next((read(parser) for words, read in changes.items() if parser.at(*words)), None)


def _alter_materialized_view(parser: QueryParser) -> Statement:
    name = clauses.table_name(parser)
    word = parser.expect_any(("REBUILD", "ENABLE", "DISABLE"), "alter materialized view statement")
    if word == "REBUILD":
        return statements.RebuildView(name)
    parser.expect("REWRITE")
    return statements.SetRewriting(name, word == "ENABLE")


def _compact(parser: QueryParser) -> Alteration:
    parser.expect("COMPACT")
    kind = parser.string()
    parser.accept("AND", "WAIT")
    if parser.accept("WITH", "OVERWRITE", "TBLPROPERTIES"):
        declarations.read_properties(parser)
    return alterations.Compact(kind)


def _alter_database(parser: QueryParser) -> statements.AlterDatabase:
    name = parser.name("alter database statement")
    parser.expect("SET")
    match parser.expect_any(("DBPROPERTIES", "OWNER", "LOCATION"), "alter database statement"):
        case "DBPROPERTIES":
            return statements.AlterDatabase(name, properties=declarations.read_pairs(parser))
        case "OWNER":
            return statements.AlterDatabase(name, owner=clauses.owner(parser))
    return statements.AlterDatabase(name, location=parser.string())


def _rename(parser: QueryParser) -> Alteration:
    parser.expect("RENAME", "TO")
    return alterations.Rename(clauses.table_name(parser))


def _rename_partition(parser: QueryParser) -> Alteration:
    parser.expect("RENAME", "TO")
    return alterations.RenamePartition(clauses.partition(parser))


def _set_properties(parser: QueryParser) -> Alteration:
    parser.expect("SET", "TBLPROPERTIES")
    return alterations.SetProperties(declarations.read_properties(parser))


def _unset_properties(parser: QueryParser) -> Alteration:
    parser.expect("UNSET", "TBLPROPERTIES")
    if_exists = clauses.if_exists(parser)
    return alterations.UnsetProperties(list(declarations.read_properties(parser)), if_exists)


def _set_owner(parser: QueryParser) -> Alteration:
    parser.expect("SET", "OWNER")
    return alterations.SetOwner(clauses.owner(parser))


def _add_partitions(parser: QueryParser) -> Alteration:
    parser.expect("ADD")
    change = alterations.AddPartitions([], clauses.if_not_exists(parser))
    while parser.word == "PARTITION" or not change.partitions:
        change.partitions.append(
            alterations.NewPartition(clauses.partition(parser), parser.string_after("LOCATION"))
        )
    return change


def _drop_partitions(parser: QueryParser) -> Alteration:
    parser.expect("DROP")
    if_exists = clauses.if_exists(parser)
    filters = parser.listed(lambda: _partition_filter(parser))
    purge = parser.accept("PURGE")
    clauses.refuse_replication(parser)
    return alterations.DropPartitions(filters, if_exists, purge)


def _partition_filter(parser: QueryParser) -> list[alterations.PartitionComparison]:
    parser.expect("PARTITION")
    return parser.wrapped(lambda: _partition_comparison(parser))


def _partition_comparison(parser: QueryParser) -> alterations.PartitionComparison:
    name = lower_name(parser.parse_identifier())
    operator = parser.peek().text
    parser.expect_any(("=", "<>", "<", "<=", ">", ">="), "drop partition statement")
    return alterations.PartitionComparison(name, operator, clauses.constant(parser))


def _exchange_partition(parser: QueryParser) -> Alteration:
    parser.expect("EXCHANGE")
    spec = clauses.partition(parser)
    parser.expect("WITH", "TABLE")
    return alterations.ExchangePartition(spec, clauses.table_name(parser))


def _touch(parser: QueryParser) -> Alteration:
    parser.expect("TOUCH")
    partitions = []
    while spec := clauses.optional_partition(parser):
        partitions.append(spec)
    return alterations.Touch(partitions)


def _change_partition_column(parser: QueryParser) -> Alteration:
    parser.expect("PARTITION", "COLUMN", "(")
    column = declarations.read_column(parser)
    parser.expect(")", context="alter partition key type")
    return alterations.ChangePartitionColumn(column)


def _add_constraint(parser: QueryParser) -> Alteration:
    parser.expect("ADD")
    return alterations.AddConstraint(constraints.table_constraint(parser))


def _drop_constraint(parser: QueryParser) -> Alteration:
    parser.expect("DROP", "CONSTRAINT")
    return alterations.DropConstraint(parser.name("drop constraint statement"))


def _add_columns(parser: QueryParser) -> Alteration:
    replace = parser.take().word == "REPLACE"
    parser.expect("COLUMNS", "(")
    columns = declarations.read_columns(parser)
    parser.expect(")", context="add column statement")
    return alterations.AddColumns(columns, replace, clauses.cascade(parser))


def _change_column(parser: QueryParser) -> Alteration:
    parser.expect("CHANGE")
    parser.accept("COLUMN")
    old_name, name = parser.name("rename column name"), parser.name("rename column name")
    column_type = declarations.read_type(parser)
    constraint = constraints.column_constraint(parser, name)
    column = Field(name, column_type, parser.string_after("COMMENT"))
    first = parser.accept("FIRST")
    after = parser.name() if not first and parser.accept("AFTER") else None
    return alterations.ChangeColumn(old_name, column, constraint, first, after, clauses.cascade(parser))


def _update_columns(parser: QueryParser) -> Alteration:
    parser.expect("UPDATE", "COLUMNS")
    return alterations.UpdateColumns(clauses.cascade(parser))


def _update_statistics(parser: QueryParser) -> Alteration:
    parser.expect("UPDATE", "STATISTICS")
    column = None
    if parser.accept("FOR"):
        parser.accept("COLUMN")
        column = parser.name()
    parser.expect("SET")
    change = alterations.UpdateStatistics(column, declarations.read_properties(parser))
    if column:
        parser.accept("COMMENT", STRING)  # Hive drops it.
    return change


def _set_file_format(parser: QueryParser) -> Alteration:
    parser.expect("SET", "FILEFORMAT")
    if not parser.accept("INPUTFORMAT"):
        return alterations.SetFileFormat(StorageClause(parser.name("file format specification").upper()))
    storage = StorageClause(input_format=parser.string())
    parser.expect("OUTPUTFORMAT")
    storage.output_format = parser.string()
    parser.expect("SERDE")
    storage.serde = parser.string()
    declarations.skip_drivers(parser)
    return alterations.SetFileFormat(storage)


def _set_serde(parser: QueryParser) -> Alteration:
    parser.expect("SET")
    if parser.accept("SERDEPROPERTIES"):
        return alterations.SetSerde(None, declarations.read_properties(parser))
    parser.expect("SERDE")
    return alterations.SetSerde(parser.string(), declarations.read_serde_properties(parser))


def _set_location(parser: QueryParser) -> Alteration:
    parser.expect("SET", "LOCATION")
    return alterations.SetLocation(parser.string())


def _archive(parser: QueryParser) -> Alteration:
    """A stock Hive has archiving turned off."""
    raise SemanticError(
        "Archiving methods are currently disabled. "
        "Please see the Hive wiki for more information about enabling archiving",
        10107,
        span=parser.span_of(parser.peek()),
    )


def _only_words(*words: str, change: Callable[[], Alteration]) -> _Changes:
    """Describe a change that has no arguments."""

    def read(parser: QueryParser) -> Alteration:
        parser.expect(*words)
        return change()

    return {words[:2]: read}


_VIEW_CHANGES: _Changes = {
    ("RENAME",): _rename,
    ("SET", "TBLPROPERTIES"): _set_properties,
    ("UNSET",): _unset_properties,
    ("ADD", "IF"): _add_partitions,
    ("ADD", "PARTITION"): _add_partitions,
    ("DROP", "IF"): _drop_partitions,
    ("DROP", "PARTITION"): _drop_partitions,
}
_TABLE_CHANGES: _Changes = {
    **_VIEW_CHANGES,
    ("SET", "OWNER"): _set_owner,
    ("ADD", "CONSTRAINT"): _add_constraint,
    ("DROP", "CONSTRAINT"): _drop_constraint,
    ("PARTITION", "COLUMN"): _change_partition_column,
    ("EXCHANGE",): _exchange_partition,
    ("TOUCH",): _touch,
    ("SKEWED",): lambda parser: alterations.SetSkew(clauses.skew(parser)),
    **_only_words("NOT", "SKEWED", change=lambda: alterations.SetSkew(None)),
    **_only_words("NOT", "STORED", "AS", "DIRECTORIES", change=alterations.NotStoredAsDirectories),
    ("ARCHIVE",): _archive,
    ("UNARCHIVE",): _archive,
}
#: Changes to a table or to one of its partitions.
_PARTITION_CHANGES: _Changes = {
    ("RENAME",): _rename_partition,
    ("ADD", "COLUMNS"): _add_columns,
    ("REPLACE",): _add_columns,
    ("CHANGE",): _change_column,
    ("UPDATE", "COLUMNS"): _update_columns,
    ("UPDATE", "STATISTICS"): _update_statistics,
    ("SET", "FILEFORMAT"): _set_file_format,
    ("SET", "SERDE"): _set_serde,
    ("SET", "SERDEPROPERTIES"): _set_serde,
    ("SET", "LOCATION"): _set_location,
    ("CLUSTERED",): lambda parser: alterations.SetBuckets(clauses.buckets(parser)),
    ("INTO",): lambda parser: alterations.SetBucketCount(clauses.bucket_count(parser)),
    **_only_words("NOT", "CLUSTERED", change=lambda: alterations.SetBuckets(None)),
    **_only_words("NOT", "SORTED", change=alterations.NotSorted),
    **_only_words("CONCATENATE", change=alterations.Concatenate),
    ("SET", "SKEWED"): lambda parser: clauses.unsupported(parser, "ALTER TABLE … SET SKEWED LOCATION"),
    ("COMPACT",): _compact,
}
