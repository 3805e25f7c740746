"""Kernels for hashes and digests. Arrow has no digests, so those only spare Python all but the digesting."""

from __future__ import annotations

import hashlib
import zlib
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.types import STRING
from hiveplay.executor import cancellation
from hiveplay.executor.kernels.registry import Datum, Kernel, as_arrays, constant_at, kernel
from hiveplay.functions.builtin.digests import SHA_BY_BITS
from hiveplay.plan.expressions import Call
from hiveplay.vectors.columns import content
from hiveplay.vectors.hashing import hash_rows
from hiveplay.vectors.slices import bounds_of, from_bytes, of_width
from hiveplay.vectors.stray_bytes import encode_column

_STRIDE = 1 << 14


@kernel("hash", "murmur_hash")
def hash_code(call: Call) -> Kernel:
    murmur = call.name == "murmur_hash"
    return lambda *arguments: hash_rows(as_arrays(*arguments), call.bound.takes, murmur=murmur)


def _in_strides(values: pa.Array) -> Iterator[list[bytes]]:
    data = (encode_column(values) if values.type == pa.string() else values).fill_null(b"")
    for start in range(0, len(data), _STRIDE):
        cancellation.check()
        yield data[start : start + _STRIDE].to_pylist()


@kernel("md5", "sha1", "sha", "sha2", "mask_hash", is_costly=True)
def digest(call: Call) -> Kernel | None:
    names = {"sha": "sha1", "mask_hash": "sha256" if call.type == STRING else None}
    name = SHA_BY_BITS.get(constant_at(call, 1)) if call.name == "sha2" else names.get(call.name, call.name)
    if not name or (call.name == "mask_hash" and len(call.operands) > 1):
        return None
    # Copying a blank state takes half the time of making one.
    blank = hashlib.new(name, usedforsecurity=False)

    def run(values: pa.Array, *_: Datum) -> pa.Array:
        digests, start = [], blank.copy
        for stride in _in_strides(values):
            for value in stride:
                state = start()
                state.update(value)
                digests.append(state.digest())
        return of_width(b"".join(digests).hex().encode(), 2 * blank.digest_size, values)

    return run


@kernel("crc32", is_costly=True)
def crc32(call: Call) -> Kernel:
    def run(values: pa.Array) -> pa.Array:
        parts = [pa.array(list(map(zlib.crc32, stride)), pa.int64()) for stride in _in_strides(values)]
        return pc.if_else(values.is_valid(), pa.concat_arrays(parts), None)

    return run


@kernel("aes_encrypt")
def aes_encrypt(call: Call) -> Kernel | None:
    """Hive encrypts each block by itself, so padded values can be encrypted in one go."""
    key = constant_at(call, 1)

    def run(values: pa.Array, _: Datum) -> pa.Array | None:
        data = encode_column(values) if values.type == pa.string() else values
        paddings = pa.array([bytes([16 - rest]) * (16 - rest) for rest in range(16)])
        padded = pc.binary_join_element_wise(
            data, paddings.take(pc.remainder(pc.binary_length(data), 16)), b""
        )
        encrypted = call.bound.evaluate(content(padded), key)
        return encrypted and from_bytes(encrypted, bounds_of(padded), values, pa.binary())

    return None if key is None else run
