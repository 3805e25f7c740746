"""A Parquet file's footer, and its row groups as Arrow decodes them."""

from __future__ import annotations

import threading
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate, repeat
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from hiveplay.formats.columnar.columnar_format import BATCH_ROWS
from hiveplay.formats.columnar.file_types import adopt
from hiveplay.formats.sniffing.signatures import PARQUET, check_kind
from hiveplay.java.zones import time_zone
from hiveplay.vectors.conditions import Condition
from hiveplay.vectors.dictionaries import Dictionary, Encoded, Stored

if TYPE_CHECKING:
    import polars as pl

ZONE_KEY = b"writer.time.zone"


class ParquetFile:
    """Holds no open file, so any number of threads can share it. Columns are known by their places."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            with opened(path) as file:
                self.metadata, self.schema, self._steps = file.metadata, file.schema_arrow, file.column_paths
        except (OSError, pa.ArrowException):
            check_kind(path, PARQUET)
            raise
        by_name = defaultdict(list)
        for leaf, steps in enumerate(self._steps):
            by_name[steps[0]].append(leaf)
        self.names: list[str] = self.schema.names
        #: For each column, the indexes of the primitive columns that store it.
        self.leaves = [by_name[name] for name in self.names]
        self.groups = [self.metadata.row_group(index) for index in range(self.metadata.num_row_groups)]
        self._offsets = [group.column(0).data_page_offset if self.names else 0 for group in self.groups]
        #: How many rows come before each row group, and lastly how many there are.
        self.firsts = list(accumulate([group.num_rows for group in self.groups], initial=0))
        self._shares: dict[tuple[int, int, Condition], float] = {}
        self._scan: pl.LazyFrame | None = None
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[object, ...]:
        return ParquetFile, (self.path,)

    def narrowed(self, nested_paths: Sequence[str]) -> ParquetFile:
        """Return the file with only these fields, such as `home.city`, of the structs that they start at."""
        file = object.__new__(ParquetFile)
        vars(file).update(vars(self), leaves=list(self.leaves))
        for place, field in enumerate(self.schema):
            own = tuple([f"{path}." for path in nested_paths if path.startswith(f"{field.name.lower()}.")])
            if kept := [
                n for n in self.leaves[place] if f"{'.'.join(self._steps[n]).lower()}.".startswith(own)
            ]:
                type = _with_leaves(field.type, [self._steps[leaf][1:] for leaf in kept])
                file.leaves[place], file.schema = kept, file.schema.set(place, field.with_type(type))
        return file

    def scanned(self) -> pl.LazyFrame:
        """Return the file for Polars, which then reads the footer only once."""
        import polars as pl

        with self._lock:
            if self._scan is None:
                scan = pl.scan_parquet(
                    self.path, glob=False, hive_partitioning=False, credential_provider=None
                )
                scan.collect_schema()
                self._scan = scan
            return self._scan

    def starts(self, file_size: int) -> list[int]:
        """Return for each row group the byte that decides to which split it belongs."""
        return [min(max(offset, 0), file_size - 1) for offset in self._offsets]

    def stored_as(self, place: int) -> list[pq.ColumnSchema]:
        return [self.metadata.schema.column(leaf) for leaf in self.leaves[place]]

    def has_int96(self, place: int) -> bool:
        return any(leaf.physical_type == "INT96" for leaf in self.stored_as(place))

    def count(self, group: int, place: int) -> int | None:
        """Return how many values of a primitive column in a row group are not NULL, if the footer tells."""
        rows, statistics = (
            self.groups[group].num_rows,
            self.groups[group].column(self.leaves[place][0]).statistics,
        )
        is_known = statistics is not None and statistics.has_null_count and 0 <= statistics.null_count <= rows
        return int(rows - statistics.null_count) if is_known else None

    def bounds(self, group: int, place: int) -> tuple[Any, Any] | None:
        """Return the bounds of a column's first leaf in a row group, as `as_bound` gives values."""
        statistics = self.groups[group].column(self.leaves[place][0]).statistics
        if statistics is None or not statistics.has_min_max:
            return None
        type = self.schema.field(place).type
        while pa.types.is_struct(type):
            type = type[0].type
        if pa.types.is_date32(type):
            return statistics.min_raw, statistics.max_raw
        if pa.types.is_timestamp(type):
            low, high = adopt(pa.array([statistics.min_raw, statistics.max_raw], type)).to_pylist()
            return low, high
        try:
            return statistics.min, statistics.max
        except ValueError:
            # The bounds of text may be cut short, and then are not UTF-8.
            return None

    def share_passing(self, group: int, place: int, condition: Condition) -> float:
        """Guess by its statistics how much of a row group passes a condition. It is 0 only if nothing can."""
        if (key := (group, place, condition)) not in self._shares:
            bounds = self.bounds(group, place)
            self._shares[key] = condition.share_between(*bounds) if bounds else 0.3
        return self._shares[key]

    def repeats(self, group: int, place: int) -> bool:
        """Return whether a column is text with few different values, to judge by one row group."""
        if not pa.types.is_string(self.schema.field(place).type):
            return False
        chunk = self.groups[group].column(self.leaves[place][0])
        size = chunk.data_page_offset - chunk.dictionary_page_offset if chunk.has_dictionary_page else -1
        return bool(0 < size < min(chunk.num_values // 2, 1 << 16))

    def read(
        self, groups: Sequence[int], places: Sequence[int], encoded: Collection[int] = ()
    ) -> Iterator[tuple[int, list[Stored]]]:
        """Yield batches of the columns at `places`, each of its `hive_type`. Some may come `encoded`."""
        if not places:
            for rows in [self.groups[group].num_rows for group in groups]:
                yield from ((min(BATCH_ROWS, rows - start), []) for start in range(0, rows, BATCH_ROWS))
            return

        def batches(unit: str, places: Sequence[int]) -> Iterator[dict[int, pa.Array]]:
            leaves = [leaf for place in places for leaf in self.leaves[place]]
            with opened(self.path, self.metadata, unit, [self.leaves[place][0] for place in encoded]) as file:
                for group in groups:
                    left = self.groups[group].num_rows
                    for batch in file.iter_batches(BATCH_ROWS, [group], leaves, use_threads=False):
                        if (left := left - len(batch)) < 0:
                            break
                        at = {name: index for index, name in reversed(list(enumerate(batch.schema.names)))}
                        yield {place: batch.column(at[self.names[place]]) for place in places}
                    if left:
                        raise pa.ArrowInvalid("A row group has other rows than its footer says")

        int96 = [place for place in places if self.has_int96(place)]
        # Hive stores its timestamps in UTC, and notes the zone in which they were meant.
        zone_name = (self.metadata.metadata or {}).get(ZONE_KEY, b"UTC").decode() if int96 else "UTC"
        zone = time_zone(zone_name) if zone_name != "UTC" else None
        all_nanos = batches("ns", int96) if int96 else repeat(dict[int, "pa.Array"]())
        for batch, nanos in zip(batches("us", places), all_nanos, strict=False):
            columns = [
                encoded_column(batch[place])
                if place in encoded
                else adopt(batch[place], nanos.get(place), zone if place in nanos else None)
                for place in places
            ]
            yield len(columns[0]), columns


@contextmanager
def opened(
    path: Path, metadata: object = None, int96_unit: str = "us", encoded: Sequence[int] = ()
) -> Iterator[pq.ParquetReader]:
    with pa.OSFile(str(path)) as file:
        reader = pq.ParquetReader()
        reader.open(
            file,
            metadata=metadata,
            read_dictionary=list(encoded),
            coerce_int96_timestamp_unit=int96_unit,
            pre_buffer=False,
            buffer_size=1 << 20,
            arrow_extensions_enabled=False,
        )
        yield reader


def _with_leaves(type: pa.DataType, leaves: Sequence[Sequence[str]]) -> pa.DataType:
    """Return a type with only the struct fields on the way to some leaves."""
    if not pa.types.is_struct(type):
        return type
    fields = [(field, [steps[1:] for steps in leaves if steps[0] == field.name]) for field in type]
    return pa.struct([field.with_type(_with_leaves(field.type, own)) for field, own in fields if own])


def encoded_column(values: pa.DictionaryArray) -> Encoded:
    highest = pc.max(values.indices.view(pa.uint32())).as_py()
    if highest is not None and highest >= len(values.dictionary):
        raise pa.ArrowInvalid("An index lies outside its dictionary")
    return Encoded(Dictionary(adopt(values.dictionary)), values.indices)
