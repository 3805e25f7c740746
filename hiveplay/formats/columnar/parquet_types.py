"""Read a Parquet column as the type that a table declares.

Hive goes by the physical type. It widens numbers and prints most values as strings, and converts no more.
"""

from __future__ import annotations

from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.printing import primitive_formatter
from hiveplay.datatypes.types import BIGINT, BINARY, DOUBLE, INT, TIMESTAMP, DecimalType, HiveType
from hiveplay.errors import DataError
from hiveplay.formats.columnar.file_types import hive_type
from hiveplay.formats.columnar.parquet_file import ParquetFile
from hiveplay.formats.columnar.schema_evolution import Matching, cast_values, evolve
from hiveplay.formats.model import Layout, Request
from hiveplay.vectors.columns import arrow_type, map_distinct, null_where, ticks_of
from hiveplay.vectors.narrowing import fit_integers, fit_text
from hiveplay.vectors.stray_bytes import decode_column


@dataclass(frozen=True)
class _Unsigned(HiveType):
    """Hive reads it as the signed type of its width, and makes NULL of what is then negative."""

    name = "unsigned"
    signed: HiveType


@dataclass(frozen=True)
class _Ticks(HiveType):
    """An INT64 timestamp, which to Hive 3.1 is a BIGINT."""

    name = "timestamp"
    unit: str


_UNSIGNED = {pa.uint32(): _Unsigned(INT), pa.uint64(): _Unsigned(BIGINT)}


class ColumnReader:
    """Fits the file's column at `place` to the layout's at `index`, and warns of what is lost."""

    def __init__(self, file: ParquetFile, place: int, layout: Layout, index: int, request: Request) -> None:
        self.place = place
        self._field, self._column = file.schema.field(place), layout.columns[index]
        self._path, self._request = file.path, request
        self._name = f"{layout.name}.{self._column.name}"
        self._leaves = file.stored_as(place)
        self._source = hive_type(self._field.type, self._stored_type)
        if any(leaf.converted_type == "DECIMAL" and "INT" in leaf.physical_type for leaf in self._leaves):
            self._warn("stored", "holds decimals as integers, on which Hive 3.1 fails. hiveplay reads them.")

    def _stored_type(self, type: pa.DataType) -> HiveType | None:
        if pa.types.is_timestamp(type) and all(leaf.physical_type != "INT96" for leaf in self._leaves):
            return _Ticks(type.unit)
        return _UNSIGNED.get(type)

    def _warn(self, cause: str, problem: str) -> None:
        self._request.report(f"{self._name} {cause}", f"{self._path}: {self._name} {problem}")

    @property
    def is_as_stored(self) -> bool:
        """Whether the file's statistics and dictionary are those of the column's values."""
        type = self._column.type
        if isinstance(self._source, _Ticks):
            return type == TIMESTAMP
        return type.is_primitive and self._source == type and self._field.type == arrow_type(type)

    def fit(self, values: pa.Array, matching: Matching) -> pa.Array:
        return evolve(values, self._source, self._column.type, self._convert, matching)

    def _convert(self, values: pa.Array, source: HiveType, target: HiveType) -> pa.Array:
        if isinstance(source, _Ticks) and target == TIMESTAMP:
            problem = "holds INT64 timestamps, which Hive 3.1 reads only as BIGINT. hiveplay reads them."
            self._warn("stored", problem)
            return values
        stored, source = _as_stored(values, source)
        if (converted := stored if source == target else _widened(stored, source, target)) is None:
            problem = f"Hive cannot read {source} as {target} ({self._field.name} in {self._path})"
            hint = f"Declare {self._column.name} as {hive_type(self._field.type)}, and cast it in the query."
            raise DataError(f"ClassCastException: {problem}", hint=hint)
        if converted.null_count > values.null_count:
            lost = values.filter(pc.and_(values.is_valid(), converted.is_null()))[0]
            self._warn("lost", f"holds {lost}, which Hive reads as NULL in a column of type {target}.")
        elif (source, target) == (INT, DOUBLE) and pc.not_equal(converted, stored).true_count:
            self._warn("rounded", "holds INTs, which Hive rounds to a FLOAT on their way to a DOUBLE.")
        return converted


def _as_stored(values: pa.Array, type: HiveType) -> tuple[pa.Array, HiveType]:
    match type:
        case _Ticks():
            ticks = ticks_of(values, type.unit)
            assert ticks is not None
            return ticks.view(pa.int64()), BIGINT
        case _Unsigned():
            signed = arrow_type(type.signed)
            largest = pa.array([(1 << signed.bit_width - 1) - 1]).cast(values.type)[0]
            return null_where(pc.greater(values, largest), values).cast(signed), type.signed
    return values, type


def _widened(values: pa.Array, source: HiveType, target: HiveType) -> pa.Array | None:
    if source.is_integral and target.is_integral:
        return fit_integers(values, target)
    if source.is_integral and target.is_floating:
        # Hive takes an INT32 through a FLOAT, even to a DOUBLE.
        rounded = values if source == BIGINT else values.cast(pa.float32(), safe=False)
        return rounded.cast(arrow_type(target), safe=False)
    if (source.name, target.name) == ("float", "double"):
        return values.cast(pa.float64())
    if isinstance(target, DecimalType) and (source.is_integral or isinstance(source, DecimalType)):
        return cast_values(values, source, target)
    if target.is_text and (source.is_text or source == BINARY):
        return fit_text(decode_column(values) if source == BINARY else values, target)
    if target.name == "string" and source.is_primitive and source.name != "date":
        return map_distinct(values, source, target, primitive_formatter(source))
    return None
