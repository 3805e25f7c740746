"""Finds the maps in which a key repeats, among entries that were read from text."""

from __future__ import annotations

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.vectors.indexes import count_up

#: In maps of up to so many entries, comparing each key with each other is quicker than hashing.
_SMALL = 24


def repeating_keys(owners: pa.Array, keys: pa.Array) -> pa.Array:
    """Return the `owners` that have a key twice. They ascend, and give the number of each key's map."""
    if len(keys) > _SMALL and pc.equal(owners[_SMALL:], owners[:-_SMALL]).true_count:
        owned = owners * len(keys) + keys.dictionary_encode().indices
        return owners.filter(pc.not_equal(pc.index_in(owned, owned), count_up(len(owned))))
    found = [owners[:0]]
    for distance in range(1, min(_SMALL, len(keys))):
        if not (is_near := pc.equal(owners[distance:], owners[:-distance])).true_count:
            break
        found.append(owners[distance:].filter(pc.and_(is_near, pc.equal(keys[distance:], keys[:-distance]))))
    return pa.concat_arrays(found)
