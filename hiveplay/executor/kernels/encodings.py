"""Kernels between bytes, numbers and the text that encodes them."""

from __future__ import annotations

import binascii
from array import array

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.stray_bytes import LEAD_BYTE
from hiveplay.datatypes.types import BINARY, STRING
from hiveplay.executor.kernels.registry import (
    Answer,
    Datum,
    Kernel,
    Partial,
    constant_at,
    kernel,
    known_constants,
)
from hiveplay.plan.expressions import Call
from hiveplay.vectors.columns import content, highest_byte, null_where
from hiveplay.vectors.searching import first_bytes
from hiveplay.vectors.slices import bounds_of, byte_slices, from_bytes, of_width
from hiveplay.vectors.stray_bytes import encode_column


def _as_bytes(values: pa.Array) -> pa.Array:
    return encode_column(values) if values.type == pa.string() else values


def _in_radix(numbers: pa.Array, radix: int) -> pa.Array:
    """Write integers as 64 bits without a sign."""
    if radix == 10:
        return numbers.cast(pa.int64()).view(pa.uint64()).cast(pa.string())
    filled = pc.add(numbers.cast(pa.int64()).fill_null(0), 0)
    words = array("q")
    words.frombytes(memoryview(filled.buffers()[1]).cast("B")[: 8 * len(filled)])
    words.byteswap()
    data = words.tobytes()
    if radix == 16:
        digits = of_width(data.hex().upper().encode(), 16, numbers)
    else:
        digits = of_width(f"{int.from_bytes(data):0{8 * len(data)}b}".encode(), 64, numbers)
    return pc.ascii_lpad(pc.ascii_ltrim(digits, "0"), 1, "0")


@kernel("hex", "bin")
def hexadecimal(call: Call) -> Kernel:
    def run(values: pa.Array) -> pa.Array:
        data = _as_bytes(values)
        bounds = pc.multiply_checked(bounds_of(data), pa.scalar(2, pa.int32()))
        return from_bytes(binascii.hexlify(content(data)).upper(), bounds, data, pa.string())

    radix = 16 if call.name == "hex" else 2
    return (lambda numbers: _in_radix(numbers, radix)) if call.bound.takes[0].is_integral else run


@kernel("unhex")
def unhex(call: Call) -> Kernel:
    def run(texts: pa.Array) -> Answer:
        is_odd = pc.invert(pc.match_substring_regex(texts, "^(?:[0-9a-fA-F]{2})*$"))
        plain = pc.if_else(is_odd.fill_null(True), "", texts)
        bounds = pc.divide(bounds_of(plain), pa.scalar(2, pa.int32()))
        return Partial(from_bytes(binascii.unhexlify(content(plain)), bounds, texts, pa.binary()), is_odd)

    return run


@kernel("conv", is_costly=True)
def conv(call: Call) -> Kernel | None:
    given = known_constants(call)
    if not given or given[0] not in (10, 16) or given[1] not in (2, 10, 16):
        return None
    shape, prefix = ("^[0-9]{1,18}$", "") if given[0] == 10 else ("^[0-9a-fA-F]{1,16}$", "0x")

    def run(texts: pa.Array, *_: Datum) -> Answer:
        is_odd = pc.invert(pc.match_substring_regex(texts, shape))
        numbers = pc.binary_join_element_wise(prefix, null_where(is_odd, texts), "").cast(pa.int64())
        return Partial(_in_radix(numbers, given[1]), is_odd)

    return run


@kernel("base64")
def base64(call: Call) -> Kernel:
    """Values that are filled up to whole groups of three bytes can be encoded in one go."""

    def run(values: pa.Array) -> pa.Array:
        missing = pc.modulo(pc.negate(pc.binary_length(values)), 3)
        filled = pc.binary_join_element_wise(values, pa.array([b"", b"\0", b"\0\0"]).take(missing), b"")
        bounds = (bounds_of(filled) / 3 * 4).cast(pa.int32())
        texts = from_bytes(binascii.b2a_base64(content(filled)), bounds, values, pa.string())
        kept = byte_slices(texts, 0, pc.subtract(pc.binary_length(texts), missing))
        return pc.binary_join_element_wise(kept, pa.array(["", "=", "=="]).take(missing), "")

    return run


@kernel("unbase64")
def unbase64(call: Call) -> Kernel:
    digit = "[A-Za-z0-9+/]"

    def run(texts: pa.Array) -> Answer:
        is_odd = pc.invert(
            pc.match_substring_regex(texts, f"^(?:{digit}{{4}})*(?:{digit}{{2}}(?:{digit}|=)=)?$")
        )
        plain = pc.if_else(is_odd.fill_null(True), "", texts)
        bounds = (bounds_of(plain) / 4 * 3).cast(pa.int32())
        data = from_bytes(binascii.a2b_base64(content(plain).replace(b"=", b"A")), bounds, texts, pa.binary())
        return Partial(byte_slices(data, 0, pc.binary_length(pc.ascii_rtrim(plain, "=")) * 3 / 4), is_odd)

    return run


@kernel("encode", "decode")
def utf8(call: Call) -> Kernel | None:
    if (constant_at(call, 1) or "").upper() not in ("UTF-8", "UTF8"):
        return None
    if call.type == BINARY:
        return lambda texts, _: texts.view(pa.binary())
    return lambda data, _: data.cast(pa.string()) if highest_byte(data) < LEAD_BYTE else None


@kernel("ascii")
def first_code(call: Call) -> Kernel | None:
    def run(texts: pa.Array) -> pa.Array:
        return null_where(texts.is_null(), first_bytes(encode_column(texts)).cast(pa.int32()).fill_null(0))

    return run if call.bound.takes == (STRING,) else None
