"""Finds the maps in which a key repeats, among entries that were read from text."""

from __future__ import annotations

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.vectors.indexes import count_up

#: In maps of up to so many entries, comparing each key with each other is quicker than hashing.
_SMALL = 24


def is_first_of_key(owners: pa.Array, keys: pa.Array) -> pa.Array:
    """Tell for each entry whether it has a key, and no earlier entry of its map has the same.

    `owners` ascend, and give the number of each key's map.
    """
    owned = pc.add(pc.multiply(owners, len(keys)), keys.dictionary_encode().indices)
    return pc.equal(pc.index_in(owned, owned, skip_nulls=True), count_up(len(keys))).fill_null(False)


def repeating_keys(owners: pa.Array, keys: pa.Array) -> pa.Array:
    """Return the `owners` that have a key twice. No key may be NULL."""
    if len(keys) > _SMALL and pc.equal(owners[_SMALL:], owners[:-_SMALL]).true_count:
        return owners.filter(pc.invert(is_first_of_key(owners, keys)))
    found = [owners[:0]]
    for distance in range(1, min(_SMALL, len(keys))):
        if not (is_near := pc.equal(owners[distance:], owners[:-distance])).true_count:
            break
        found.append(owners[distance:].filter(pc.and_(is_near, pc.equal(keys[distance:], keys[:-distance]))))
    return pa.concat_arrays(found)
