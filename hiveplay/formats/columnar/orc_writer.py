"""Write ORC that Hive reads, and count its rawDataSize as Hive does."""

from __future__ import annotations

from collections.abc import Sequence
from decimal import Decimal
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import orc

from hiveplay.catalog.storage import ORC_INPUT, columnar_codec
from hiveplay.datatypes.types import STRING, TIMESTAMP, ArrayType, HiveType, MapType, StructType, UnionType
from hiveplay.errors import UnsupportedError
from hiveplay.formats.columnar.columnar_format import ColumnarWriter
from hiveplay.formats.columnar.file_types import export, leaves, map_leaves
from hiveplay.formats.model import FileWarning, Layout
from hiveplay.vectors.columns import ticks_of, to_values
from hiveplay.vectors.stray_bytes import may_have_strays, without_strays

#: What Hive counts for each value, which is the size of its Java object. Text and binary add their length.
_VALUE_SIZES = {"bigint": 8, "double": 8, "decimal": 112, "date": 56, "timestamp": 40, "binary": 0}
_SMALL_VALUE_SIZE = 4
_STRING_SIZE = 84
_DICTIONARY_THRESHOLD = 0.8
#: An eighth of Hive's, since one core reads a stripe and a scan skips only whole ones.
_STRIPE_BYTES = 8 << 20


class RawSize:
    """Adds up Hive's rawDataSize, which takes each text to be as long as its column's average."""

    def __init__(self) -> None:
        self._fixed = 0
        #: The count and the bytes of the texts at each place in the row.
        self._texts: dict[int, tuple[int, int]] = {}

    def add(self, columns: Sequence[pa.Array], types: Sequence[HiveType]) -> None:
        found = [leaf for column, type in zip(columns, types, strict=True) for leaf in leaves(column, type)]
        for place, (values, type) in enumerate(found):
            count = len(values) - values.null_count
            length = (
                pc.sum(pc.binary_length(values)).as_py() or 0 if type.is_text or type.name == "binary" else 0
            )
            if type.is_text:
                counted, measured = self._texts.get(place, (0, 0))
                self._texts[place] = counted + count, measured + length
            else:
                self._fixed += count * _VALUE_SIZES.get(type.name, _SMALL_VALUE_SIZE) + length

    def total(self, least_texts: int = 0) -> int:
        """ANALYZE counts one text even in a column that has none."""
        texts = [(max(count, least_texts), length) for count, length in self._texts.values()]
        return self._fixed + sum(count * (_STRING_SIZE + length // count) for count, length in texts if count)


class OrcWriter(ColumnarWriter):
    """Arrow writes most files. A slower library writes those with timestamps that Arrow cannot.

    Arrow stores the fraction of a time before 1970 as negative nanoseconds, which Java refuses to read.
    """

    def __init__(self, path: Path, layout: Layout) -> None:
        super().__init__(path, layout)
        self._size = RawSize()
        self._has_early_fraction = False

    def write(self, columns: Sequence[pa.Array]) -> None:
        super().write(columns)
        self._size.add(columns, self.layout.types)
        for values, column in zip(columns, self.layout.columns, strict=True):
            if isinstance(column.type, UnionType) and values.null_count:
                message = f"hiveplay writes a NULL in {column.name} to ORC as what Hive reads as {{0:null}}."
                self.warnings.add(FileWarning(f"{self.layout.name} union {column.name}", message))
            for times in [leaf for leaf, type in leaves(values, column.type) if type == TIMESTAMP]:
                early = times.filter(pc.less(times, Decimal(0)))
                self._has_early_fraction |= ticks_of(early, "s") is None
                # ORC stores a second late what has milliseconds, and only a negative one is taken back.
                if pc.greater_equal(early, Decimal("-0.999")).true_count:
                    message = (
                        f"ORC cannot hold a time in the last second of 1969, so one in {column.name} "
                        "will be read a second late, as in Hive."
                    )
                    self.warnings.add(FileWarning(f"{self.layout.name} 1969 {column.name}", message))

    def write_file(self) -> None:
        codec = columnar_codec(ORC_INPUT, self.layout.options)
        if self._has_early_fraction or not all(self.units):
            self._write_row_by_row(codec)
            return
        compression = codec.replace("NONE", "UNCOMPRESSED")
        with orc.ORCWriter(
            str(self.path),
            compression=compression,
            dictionary_key_size_threshold=_DICTIONARY_THRESHOLD,
            stripe_size=_STRIPE_BYTES,
        ) as writer:
            writer.write(pa.Table.from_batches([], self.file_schema()))
            for table in self.tables():
                writer.write(table)

    def _write_row_by_row(self, codec: str) -> None:
        import pyorc
        from pyorc.converters import DateConverter, DecimalConverter, TimestampConverter

        class Seconds(TimestampConverter):
            @staticmethod
            def to_orc(seconds: Any, timezone: object) -> tuple[int, int]:
                return divmod(int(seconds.scaleb(9)), 10**9)

        class Days(DateConverter):
            @staticmethod
            def to_orc(days: Any) -> int:
                return int(days)

        class Unscaled(DecimalConverter):
            @staticmethod
            def to_orc(precision: int, scale: int, number: Decimal) -> int:
                numerator, denominator = number.as_integer_ratio()
                return int(numerator * 10**scale // denominator)

        kinds, types = pyorc.TypeKind, self.layout.types
        with (
            self.path.open("wb") as file,
            pyorc.Writer(
                file,
                _description(StructType(self.layout.columns)),
                compression=pyorc.CompressionKind[codec],
                dict_key_size_threshold=_DICTIONARY_THRESHOLD,
                converters={kinds.TIMESTAMP: Seconds, kinds.DATE: Days, kinds.DECIMAL: Unscaled},
            ) as writer,
        ):
            for batch in chain.from_iterable(self.groups()):
                if any(map(may_have_strays, batch.columns)):
                    message = (
                        f"Bytes that are not UTF-8 became U+FFFD in {self.layout.name}: hiveplay cannot "
                        "write them to ORC beside such timestamps. A BINARY column would keep them."
                    )
                    self.warnings.add(FileWarning(f"{self.layout.name} stray bytes", message))
                columns = [
                    to_values(map_leaves(values, type, _as_stored), type)
                    for values, type in zip(batch.columns, types, strict=True)
                ]
                writer.writerows(zip(*columns, strict=True))

    def raw_data_size(self) -> int:
        return self._size.total()


def _as_stored(values: pa.Array, type: HiveType) -> pa.Array:
    return without_strays(values) if type in (STRING, TIMESTAMP) else export(values, type, "us")


def _description(type: HiveType) -> Any:
    import pyorc

    match type:
        case ArrayType():
            return pyorc.Array(_description(type.element))
        case MapType():
            return pyorc.Map(_description(type.key), _description(type.value))
        case StructType():
            return pyorc.Struct(**{field.name: _description(field.type) for field in type.fields})
        case UnionType():
            raise UnsupportedError("a UNIONTYPE in ORC beside a timestamp such as 1960-01-01 00:00:00.5")
    return pyorc.TypeDescription.from_string("string" if type.is_text else str(type))
