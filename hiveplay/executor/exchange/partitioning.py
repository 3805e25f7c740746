"""Hive's partitioning: which bucket a row belongs to, and which of several reducers gets it."""

from __future__ import annotations

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.hashing import bucket_number
from hiveplay.datatypes.types import HiveType
from hiveplay.executor.evaluation import Compiler
from hiveplay.java.random import Random
from hiveplay.plan.flow import hashes_with_murmur
from hiveplay.plan.operators import ReduceSink
from hiveplay.vectors.batch import Batch
from hiveplay.vectors.hashing import hash_rows
from hiveplay.vectors.indexes import INDEX

#: The seed with which each of Hive's tasks deals out rows that have no partition columns.
_SEED = 12345


def bucket_numbers(
    columns: Sequence[pa.Array], types: Sequence[HiveType], count: int, *, murmur: bool
) -> pa.Array:
    return pc.remainder(pc.bit_wise_and(hash_rows(columns, types, murmur=murmur), 0x7FFFFFFF), count).cast(
        INDEX
    )


class Partitioner:
    """Chooses the reducers for the rows that one task sends through `sink`."""

    def __init__(self, sink: ReduceSink, reducers: int, compiler: Compiler) -> None:
        self._reducers = reducers
        self._types = [key.type for key in sink.partition_by]
        self._keys = [compiler.column(key) for key in sink.partition_by]
        # Hive lets each input of a join choose its own hash, and so loses matches. Here the first decides.
        self._murmur = hashes_with_murmur(sink.children[0].parent)
        self._random = Random(_SEED)

    def __call__(self, batch: Batch) -> pa.Array:
        if not self._keys:
            draws = [self._random.next_int() for _ in range(batch.length)]
            return pa.array([bucket_number(draw, self._reducers) for draw in draws], INDEX)
        columns = [key(batch) for key in self._keys]
        return bucket_numbers(columns, self._types, self._reducers, murmur=self._murmur)
