"""Table scans, with TABLESAMPLE."""

from __future__ import annotations

from hiveplay.catalog.model import Table
from hiveplay.datatypes.types import BIGINT, INT, ROW_ID_TYPE, STRING, Field
from hiveplay.errors import SemanticError, UnsupportedError
from hiveplay.plan.attributes import Attribute
from hiveplay.plan.expressions import Constant, Expression
from hiveplay.plan.logical import Scan
from hiveplay.plan.operators import BLOCK_OFFSET, INPUT_FILE_NAME, ROW_ID
from hiveplay.plan.origins import Clause, Origin
from hiveplay.planner.binder.block_context import BlockContext
from hiveplay.planner.binder.lookup import check_buckets
from hiveplay.planner.binder.resolver import Resolver
from hiveplay.planner.binder.scope import Binding, Relation, Scope
from hiveplay.planner.calls import call
from hiveplay.syntax import tree

DUMMY_TABLE = "_dummy_table"

VIRTUAL_COLUMNS = (Field(BLOCK_OFFSET, BIGINT), Field(INPUT_FILE_NAME, STRING), Field(ROW_ID, ROW_ID_TYPE))


def bind_scan(
    block: BlockContext, table: Table | None, alias: str, source: tree.TableSource | None
) -> Relation:
    columns = table.columns if table else ()
    fields = [*columns, *(table.partition_columns if table else ()), *VIRTUAL_COLUMNS]
    attributes = [
        Attribute(field.type, f"{alias}.{field.name}", alias, is_virtual=position >= len(columns))
        for position, field in enumerate(fields)
    ]
    shown = len(fields) - len(VIRTUAL_COLUMNS)
    pairs = enumerate(zip(fields, attributes, strict=True))
    scope = Scope(
        [Binding(alias, field.name.lower(), each, is_hidden=n >= shown) for n, (field, each) in pairs]
    )
    origin = Origin(Clause.FROM, source.table.span) if source else None
    scan = Scan(
        table,
        alias,
        tuple([field.name for field in fields]),
        tuple(attributes),
        origin,
        is_in_view=any("." in name for name in block.expanding),
    )
    return Relation(_sampled(block, scan, scope, source) if source and source.sample else scan, scope)


def _sampled(block: BlockContext, scan: Scan, scope: Scope, source: tree.TableSource) -> Scan:
    sample = source.sample
    assert scan.table and sample
    if isinstance(sample, tree.BucketSample):
        test = _in_bucket(block, scope, scan.table, sample)
        return scan.but(
            is_sampled=True, bucket_test=test.with_origin(Origin(Clause.TABLESAMPLE, source.table.span))
        )
    if sample.unit == "rows":
        return scan.but(is_sampled=True, row_limit=int(sample.amount))
    _check_whole_split(block, scan.table, sample)
    return scan.but(is_sampled=True)


def _in_bucket(block: BlockContext, scope: Scope, table: Table, sample: tree.BucketSample) -> Expression:
    if sample.numerator > sample.denominator:
        message = f"Numerator should not be bigger than denominator in sample clause for table {table.name}"
        raise SemanticError(message, 10061)
    if len(sample.on) > 2:
        raise SemanticError("Cannot SAMPLE on more than two columns")
    keys = Resolver(block, scope).resolve_all(sample.on)
    if not keys:
        if not table.buckets:
            raise SemanticError(f"Sampling expression needed for non-bucketed table {table.name}", 10060)
        check_buckets(table)
        keys = [scope.named(name)[0].attribute for name in table.buckets.columns]
    hash_code = call("murmur_hash" if table.properties.get("bucketing_version") == "2" else "hash", *keys)
    bucket = call("%", call("&", hash_code, Constant(2**31 - 1, INT)), Constant(sample.denominator, INT))
    return call("=", bucket, Constant(sample.numerator - 1, INT))


def _check_whole_split(block: BlockContext, table: Table, sample: tree.SplitSample) -> None:
    """Hive samples by size in whole splits, so it reads all of a table that is one small file."""
    catalog = block.context.catalog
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
