"""What EXPLAIN VECTORIZATION says about the plan and each vertex, at its SUMMARY level."""

from __future__ import annotations

from hiveplay.catalog.storage import (
    LAZY_SIMPLE_SERDE,
    ORC_INPUT,
    PARQUET_INPUT,
    SEQUENCE_INPUT,
    TEXT_INPUT,
)
from hiveplay.explain.hive_description import Entries, Group
from hiveplay.plan.operators import Operator, TableScan
from hiveplay.plan.stages import Vectorization, Vertex

_NO_ROWS_INPUT = "org.apache.hadoop.hive.ql.io.NullRowsInputFormat"
_REDUCE_SWITCH = "hive.vectorized.execution.reduce.enabled IS true"
#: MapReduce never vectorises a reducer.
MAPREDUCE_REDUCER = Group(
    {
        "enabled": "false",
        "enableConditionsMet": _REDUCE_SWITCH,
        "enableConditionsNotMet": "hive.execution.engine mr IN [tez, spark] IS false",
    }
)


def heading(is_enabled: bool) -> list[str]:
    value, verdict = ("true", "Met") if is_enabled else ("false", "NotMet")
    condition = f"  enabledConditions{verdict}: [hive.vectorized.execution.enabled IS {value}]"
    return ["PLAN VECTORIZATION:", f"  enabled: {value}", condition, ""]


def execution_mode(vertex: Vertex) -> str | None:
    return "vectorized" if vertex.vectorization and not vertex.vectorization.obstacle else None


def map_summary(vertex: Vertex) -> Group | None:
    if not (verdict := vertex.vectorization):
        return None
    if len(vertex.roots) > 1:
        return Group({"enabled": "false", "enabledConditionsNotMet": f"{verdict.obstacle} IS false"})
    input_format, reader = _reading(vertex.roots[0])
    condition = f"hive.vectorized.use.{reader} IS true"
    if not verdict.is_readable:
        unmet = {"enabledConditionsNotMet": f"{verdict.obstacle} IS false", "inputFileFormats": input_format}
        return Group({"enabled": "false", "enabledConditionsMet": condition, **unmet})
    has_short_decimals = input_format == ORC_INPUT or (
        input_format == TEXT_INPUT and reader.startswith("vector.")
    )
    features = None if verdict.obstacle else "[DECIMAL_64]" if has_short_decimals else "[]"
    return Group(
        {
            "enabled": "true",
            "enabledConditionsMet": condition,
            "inputFormatFeatureSupport": features,
            "featureSupportInUse": features,
            "inputFileFormats": input_format,
            **_outcome(verdict),
        }
    )


def reduce_summary(vertex: Vertex) -> Group | None:
    conditions = f"{_REDUCE_SWITCH}, hive.execution.engine tez IN [tez, spark] IS true"
    verdict = vertex.vectorization
    return (
        Group({"enabled": "true", "enableConditionsMet": conditions, **_outcome(verdict)})
        if verdict
        else None
    )


def _reading(scan: Operator) -> tuple[str, str]:
    """Return the scan's input format, and the end of the setting that lets Hive read that into batches."""
    if not isinstance(scan, TableScan):
        return SEQUENCE_INPUT, "vector.serde.deserialize"
    storage = scan.table.storage if scan.table else None
    if not storage or storage.input_format in (ORC_INPUT, PARQUET_INPUT):
        return storage.input_format if storage else _NO_ROWS_INPUT, "vectorized.input.format"
    is_delimited = (storage.input_format, storage.serde) == (TEXT_INPUT, LAZY_SIMPLE_SERDE)
    return storage.input_format, f"{'vector' if is_delimited else 'row'}.serde.deserialize"


def _outcome(verdict: Vectorization) -> Entries:
    if verdict.obstacle:
        return {"notVectorizedReason": verdict.obstacle, "vectorized": "false"}
    return {
        "allNative": str(verdict.is_native).lower(),
        "usesVectorUDFAdaptor": str(verdict.uses_adaptor).lower(),
        "vectorized": "true",
    }
