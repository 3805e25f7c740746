"""The figures of DESCRIBE FORMATTED for one column.

ANALYZE … FOR COLUMNS only marks a column, and any write takes the mark away. So the figures are not stored,
but computed here for a column that still has it.
"""

from __future__ import annotations

from hiveplay.catalog import statistics
from hiveplay.catalog.model import Partition, Table
from hiveplay.commands.context import Context
from hiveplay.datatypes.types import BINARY, BOOLEAN, TIMESTAMP, Field
from hiveplay.java.to_string import escape_java
from hiveplay.syntax.quoting import quoted

FIGURES = (
    "min",
    "max",
    "num_nulls",
    "distinct_count",
    "avg_col_len",
    "max_col_len",
    "num_trues",
    "num_falses",
    "bitVector",
)


def column_figures(table: Table, partition: Partition | None, column: Field, context: Context) -> list[str]:
    """Return a text for each of `FIGURES`, empty where there is none."""
    parts = [partition] if partition else context.catalog.partitions(table)
    marks = [stored.properties for stored in (parts if table.partition_columns else [table])]
    is_marked = all(column.name in statistics.accurate_columns(properties) for properties in marks)
    if not is_marked or not any(statistics.figure(mark, "numRows") for mark in marks):
        return [""] * len(FIGURES)

    from hiveplay.commands.dml.queries import run_query
    from hiveplay.syntax.parser import parse_query

    formulas = _formulas(column)
    items = ", ".join([f"CAST({formula} AS STRING)" for formula in formulas.values()])
    pairs = zip(table.partition_columns, partition.values if partition else (), strict=False)
    conditions = [f'{quoted(key.name)} = "{escape_java(value)}"' for key, value in pairs] or ["true"]
    source = quoted(table.database, table.name)
    query = parse_query(f"SELECT {items} FROM {source} WHERE {' AND '.join(conditions)}")
    [row] = run_query(query, context).rows
    found = dict(zip(formulas, row, strict=True))
    if column.type.name == "decimal":
        found |= {
            end: found[end].rstrip("0").rstrip(".") for end in ("min", "max") if "." in (found[end] or "")
        }
    return [found.get(figure) or "" for figure in FIGURES]


def _formulas(column: Field) -> dict[str, str]:
    name = quoted(column.name)
    formulas = {"num_nulls": f"count(*) - count({name})"}
    if column.type == BOOLEAN:
        return formulas | {
            "num_trues": f"count(if({name}, 1, NULL))",
            "num_falses": f"count(if(NOT {name}, 1, NULL))",
        }
    if column.type != BINARY:
        formulas["distinct_count"] = f"count(DISTINCT {name})"
    if column.type.is_text or column.type == BINARY:
        length = f"coalesce(length({name}), 0)"
        return formulas | {"avg_col_len": f"avg({length})", "max_col_len": f"max({length})"}
    value = f"CAST({name} AS BIGINT)" if column.type == TIMESTAMP else name
    return formulas | {"min": f"min({value})", "max": f"max({value})"}
