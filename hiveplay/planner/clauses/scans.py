"""Table scans, with TABLESAMPLE."""

from __future__ import annotations

from hiveplay.catalog.model import Table
from hiveplay.datatypes.types import BIGINT, INT, STRING, Field, StructType
from hiveplay.errors import SemanticError, UnsupportedError
from hiveplay.plan.expressions import Constant, Expression, Origin
from hiveplay.plan.operators import BLOCK_OFFSET, INPUT_FILE_NAME, ROW_ID, Filter, TableScan
from hiveplay.planner.calls import call
from hiveplay.planner.names.environment import Environment
from hiveplay.planner.names.lookup import check_buckets
from hiveplay.planner.names.resolver import Resolver
from hiveplay.planner.names.scope import Attribute, Binding, Relation, Scope
from hiveplay.syntax import tree

DUMMY_TABLE = "_dummy_table"

_ROW_ID_TYPE = StructType((Field("writeid", BIGINT), Field("bucketid", INT), Field("rowid", BIGINT)))
VIRTUAL_COLUMNS = (Field(BLOCK_OFFSET, BIGINT), Field(INPUT_FILE_NAME, STRING), Field(ROW_ID, _ROW_ID_TYPE))


def plan_scan(environment: Environment, table: Table | None, alias: str, origin: Origin | None) -> Relation:
    columns = table.columns if table else ()
    fields = [*columns, *(table.partition_columns if table else ()), *VIRTUAL_COLUMNS]
    attributes = [
        Attribute(field.type, f"{alias}.{field.name}", alias, is_virtual=position >= len(columns))
        for position, field in enumerate(fields)
    ]
    pairs = list(zip(fields, attributes, strict=True))
    scan = TableScan(
        alias=alias,
        path=environment.path_of(alias),
        table=table,
        schema=[attribute.slot(field.name) for field, attribute in pairs],
        needed=[field.name for field in fields],
        row_limit=None if table else 1,
        origin=origin,
    )
    shown = len(fields) - len(VIRTUAL_COLUMNS)
    bindings = [Binding(alias, f.name.lower(), a, is_hidden=n >= shown) for n, (f, a) in enumerate(pairs)]
    return Relation(environment.graph.add(scan), attributes, Scope(bindings))


def plan_sample(environment: Environment, relation: Relation, source: tree.TableSource) -> Relation:
    scan, sample = relation.operator, source.sample
    assert isinstance(scan, TableScan) and scan.table
    environment.statement.is_rule_based = scan.is_sampled = True
    if isinstance(sample, tree.BucketSample):
        origin = Origin("TABLESAMPLE", source.table.span)
        predicate = relation.place(_in_bucket(environment, relation, scan.table, sample)).with_origin(origin)
        test = Filter(predicate=predicate, is_sampling=True, schema=scan.schema, origin=origin)
        return relation.through(environment.graph.add(test, scan))
    assert sample
    if sample.unit == "rows":
        scan.row_limit = int(sample.amount)
    else:
        _check_whole_split(environment, scan.table, sample)
    return relation


def _in_bucket(
    environment: Environment, relation: Relation, table: Table, sample: tree.BucketSample
) -> Expression:
    if sample.numerator > sample.denominator:
        message = f"Numerator should not be bigger than denominator in sample clause for table {table.name}"
        raise SemanticError(message, 10061)
    if len(sample.on) > 2:
        raise SemanticError("Cannot SAMPLE on more than two columns")
    keys = Resolver(environment, relation.scope).resolve_all(sample.on)
    if not keys:
        if not table.buckets:
            raise SemanticError(f"Sampling expression needed for non-bucketed table {table.name}", 10060)
        check_buckets(table)
        keys = [relation.scope.named(name)[0].attribute for name in table.buckets.columns]
    hash_code = call("murmur_hash" if table.properties.get("bucketing_version") == "2" else "hash", *keys)
    bucket = call("%", call("&", hash_code, Constant(2**31 - 1, INT)), Constant(sample.denominator, INT))
    return call("=", bucket, Constant(sample.numerator - 1, INT))


def _check_whole_split(environment: Environment, table: Table, sample: tree.SplitSample) -> None:
    """Hive samples by size in whole splits, so it reads all of a table that is one small file."""
    catalog = environment.context.catalog
    partitions = catalog.partitions(table) if table.partition_columns else [None]
    files = [file for partition in partitions for file in catalog.files(table, partition)]
    size = sum(file.size for file in files)
    covers_all = sample.amount >= (100 if sample.unit == "percent" else size)
    if not covers_all and (len(files) > 1 or size > 32 << 20):
        raise UnsupportedError(
            "TABLESAMPLE by size of a table with several splits",
            span=sample.span,
            hint="Which rows Hive takes depends on the cluster's blocks. Use ROWS or BUCKET.",
        )
