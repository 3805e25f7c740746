"""TRUNCATE TABLE … COLUMNS, which makes some columns of an RCFile table NULL."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from hiveplay.catalog.commit import Commit
from hiveplay.catalog.model import DataFile, Partition, Table
from hiveplay.catalog.storage import RCFILE_INPUT
from hiveplay.commands.context import Context
from hiveplay.commands.dml.loading import load_files
from hiveplay.commands.lookup import WrappedError
from hiveplay.commands.partitions import specs
from hiveplay.errors import SemanticError


def truncate_columns(
    table: Table, spec: specs.Spec, names: Sequence[str], context: Context, commit: Commit
) -> None:
    _check(table, spec, names)
    partitions: Sequence[Partition | None] = (
        specs.matching_partitions(table, spec, context) if spec else [None]
    )
    with context.warehouse.writing() as staging:
        for number, partition in enumerate(partitions if staging else ()):
            assert staging
            files = [
                _rewritten(file, staging / f"{number}-{index}", table, partition, names)
                for index, file in enumerate(context.query_catalog().files(table, partition))
            ]
            values = partition.values if partition else None
            load_files(table, files, context, commit, values=values, overwrite=True, move=True)


def _rewritten(
    file: DataFile, folder: Path, table: Table, partition: Partition | None, names: Sequence[str]
) -> Path:
    from hiveplay.formats import reading
    from hiveplay.formats.model import Layout
    from hiveplay.formats.writing import open_writer
    from hiveplay.vectors.columns import nulls

    folder.mkdir()
    layout, writer = Layout.of(table, partition), open_writer(folder / file.path.name, Layout.of(table))
    for split in reading.splits(file, layout):
        for rows in reading.read(split, layout, range(len(table.columns))):
            pairs = zip(rows.columns, table.columns, strict=True)
            writer.write([nulls(rows.length, c.type) if c.name in names else values for values, c in pairs])
    writer.close()
    return folder / file.path.name


def _check(table: Table, spec: specs.Spec, names: Sequence[str]) -> None:
    if table.partition_columns and not spec:
        raise SemanticError(
            "org.apache.hadoop.hive.ql.metadata.Table$ValidationFailureSemanticException: "
            f"{table.qualified_name} table is partitioned but partition spec is not specified"
        )
    if table.storage.input_format != RCFILE_INPUT:
        raise WrappedError("Only RCFileFormat supports column truncation.")
    skew = table.skew if table.skew and table.skew.as_directories else None
    for name in names:
        if all(column.name != name for column in table.columns):
            raise WrappedError(f"Invalid column reference {name}")
        for how, keys in (("bucketed", table.buckets), ("list bucketed", skew)):
            if keys and name in keys.columns:
                problem = f"A column on which a partition/table is {how} cannot be truncated."
                raise WrappedError(f"{problem} {name}")
