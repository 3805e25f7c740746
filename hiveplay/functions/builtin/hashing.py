"""The hashes by which Hive spreads rows over buckets and reducers."""

from __future__ import annotations

from collections.abc import Sequence

from hiveplay.datatypes.hashing import row_hasher
from hiveplay.datatypes.types import INT
from hiveplay.functions.definitions import Argument, BoundScalar, types_of
from hiveplay.functions.notation import compact
from hiveplay.functions.registry import generic


def _bind(arguments: Sequence[Argument], *, murmur: bool) -> BoundScalar:
    types = types_of(arguments)
    hash_row = row_hasher(types, murmur)
    return BoundScalar(types, INT, lambda *values: hash_row(values), accepts_nulls=True)


@generic("hash", display=compact("hash"))
def hash_(arguments: Sequence[Argument]) -> BoundScalar:
    """Return a 32-bit hash of the values, which may be negative. That of NULL is 0.

    > SELECT hash(7), hash('a', 1);
    7	3008
    """
    return _bind(arguments, murmur=False)


@generic("murmur_hash", display=compact("hash"))
def murmur_hash(arguments: Sequence[Argument]) -> BoundScalar:
    """Return the Murmur3 hash of the values, by which a table of bucketing version 2 chooses a bucket.

    > SELECT murmur_hash(7);
    -970880120
    """
    return _bind(arguments, murmur=True)
