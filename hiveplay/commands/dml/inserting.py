"""Insert the rows of files that no table has, as LOAD DATA and `.import` do."""

from __future__ import annotations

import copy
from collections.abc import Mapping, Sequence
from dataclasses import replace

from hiveplay.catalog.model import DataFile, Table
from hiveplay.commands.context import Context
from hiveplay.commands.dml.queries import write
from hiveplay.planner.planning import plan_query
from hiveplay.syntax.tree import Query


def insert_from(
    source: Table, files: Sequence[DataFile], query: Query, context: Context, changed: Mapping[str, str]
) -> None:
    """Run an insert in which `source` stands for the files, with `changed` settings."""
    catalog = replace(context.query_catalog(), stand_in=source, stand_in_files=files)
    settings = copy.deepcopy(context.settings)
    for key, value in {"hive.exec.dynamic.partition.mode": "nonstrict", **changed}.items():
        settings.set(key, value)
    context = replace(context, settings=settings)
    write(lambda: plan_query(query, replace(context.planning(), catalog=catalog)), context)
