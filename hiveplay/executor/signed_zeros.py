"""-0.0 and 0.0 as keys.

Hive's hash tables and its shuffle tell the two apart, and sort -0.0 first. Only a reducer's Group By and
windows take them for equal.
"""

from __future__ import annotations

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.types import HiveType
from hiveplay.executor.grouping import Groups
from hiveplay.vectors.dictionaries import Stored, decoded


def negative_zeros(keys: Sequence[Stored], types: Sequence[HiveType]) -> dict[int, pa.Array]:
    """Return for each key that holds a -0.0, by its place, which rows do."""
    found = {}
    for place, type in enumerate(types):
        if type.is_floating:
            key = decoded(keys[place])
            # Its bits are those of the least integer.
            bits = pa.int32() if key.type == pa.float32() else pa.int64()
            is_negative = pc.equal(key.view(bits), pa.scalar(-1 << bits.bit_width - 1, bits))
            if is_negative.true_count:
                found[place] = is_negative.fill_null(False)
    return found


def with_first_zeros(keys: Sequence[Stored], types: Sequence[HiveType], groups: Groups) -> list[Stored]:
    """Give a group that has both zeros the one that sorts first, in whichever order its rows came."""
    signed = list(keys)
    for place, is_negative in negative_zeros(keys, types).items():
        numbers, key = groups.numbered()[0], decoded(keys[place])
        has_negative = pc.is_in(numbers, numbers.filter(is_negative))
        signed[place] = pc.if_else(has_negative, pa.scalar(-0.0, key.type), key)
    return signed
