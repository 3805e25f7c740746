"""Whole columns of numbers to bytes and back. A column of bytes is a binary array, and NULL stays NULL."""

from __future__ import annotations

import re

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.types import DecimalType
from hiveplay.vectors.columns import content_buffer, null_where, offsets_of
from hiveplay.vectors.indexes import ZERO, number
from hiveplay.vectors.narrowing import fit_decimals
from hiveplay.vectors.text_conversion import is_within

_WIDEST_DECIMAL = 16
_LONG_VINT = re.compile(rb"[\x8f\x87].|[\x8e\x86]..|[\x8d\x85]...|[\x8c\x84]....", re.DOTALL)


def constant(data: bytes) -> pa.Scalar:
    return pa.scalar(data, pa.binary())


EMPTY = constant(b"")


def joined(*parts: pa.Array | pa.Scalar) -> pa.Array:
    return pc.binary_join_element_wise(*parts, EMPTY)


def sizes(fields: pa.Array) -> pa.Array:
    return pc.binary_length(fields).cast(pa.int64())


def cut(data: bytes, lengths: pa.Array) -> pa.Array:
    """Return the fields of these lengths that `data` consists of."""
    if not is_within(lengths, 0, len(data)) or (pc.sum(lengths).as_py() or 0) != len(data):
        raise OSError("the lengths of a block's fields do not add up")
    offsets = offsets_of(lengths.cast(pa.int32()))
    return pa.Array.from_buffers(pa.binary(), len(lengths), [None, offsets.buffers()[1], pa.py_buffer(data)])


def first_bytes(fields: pa.Array) -> pa.Array:
    """Return each field's first byte as an int8, or NULL for an empty one."""
    starts = pc.binary_slice(fields, 0, 1)
    return null_where(pc.equal(starts, EMPTY), starts).cast(pa.binary(1)).view(pa.int8())


def little_endian(numbers: pa.Array) -> pa.Array:
    return numbers.view(pa.binary(numbers.type.byte_width)).cast(pa.binary())


def big_endian(numbers: pa.Array) -> pa.Array:
    return pc.binary_reverse(little_endian(numbers))


def from_big_endian(fields: pa.Array, type: pa.DataType, *, is_signed: bool = False) -> pa.Array:
    """Read numbers that may lack their leading bytes. One that is too long is NULL."""
    width = type.byte_width
    if not is_within(lengths := sizes(fields), width, width):
        missing = pc.subtract(number(width), lengths)
        filler = constant(b"\0")
        if is_signed:
            filler = pc.if_else(
                pc.less(first_bytes(fields), ZERO).fill_null(False), constant(b"\xff"), filler
            )
        fields = joined(pc.binary_repeat(filler, null_where(pc.less(missing, ZERO), missing)), fields)
    return pc.binary_reverse(fields).cast(pa.binary(width)).view(type)


def _trimmed(trim: str, fields: pa.Array, byte: str) -> pa.Array:
    return pc.call_function(trim, [fields.view(pa.string())], pc.TrimOptions(byte)).view(pa.binary())


def unscaled_bytes(decimals: pa.Array) -> pa.Array:
    """Return the digits as Java's BigInteger reads them: big-endian two's complement."""
    largest = max([abs(bound or 0) for bound in pc.min_max(decimals).as_py().values()])
    digits = (int(largest) + 1) * 10**decimals.type.scale
    width = min(digits.bit_length() // 8 + 1, _WIDEST_DECIMAL)
    return pc.binary_slice(big_endian(decimals), _WIDEST_DECIMAL - width, _WIDEST_DECIMAL)


def from_unscaled_bytes(fields: pa.Array, scale: int, type: DecimalType) -> pa.Array:
    return fit_decimals(from_big_endian(fields, pa.decimal128(38, scale), is_signed=True), type)


def vints(numbers: pa.Array) -> pa.Array:
    """Write Hadoop's variable-length integers: one byte, or one for the sign and length and then the rest."""
    numbers = numbers.cast(pa.int64())
    if is_within(numbers, -112, 127):
        return little_endian(numbers.cast(pa.int8()))
    is_short = pc.and_(pc.greater_equal(numbers, number(-112)), pc.less(numbers, number(128)))
    is_negative = pc.less(numbers, ZERO)
    magnitudes = pc.if_else(is_short, ZERO, pc.if_else(is_negative, pc.bit_wise_not(numbers), numbers))
    rests = _trimmed("ascii_ltrim", big_endian(magnitudes), "\0")
    heads = pc.subtract(pc.if_else(is_negative, number(-120), number(-112)), sizes(rests))
    return joined(little_endian(pc.if_else(is_short, numbers, heads).cast(pa.int8())), rests)


def from_vints(fields: pa.Array) -> pa.Array:
    heads = first_bytes(fields).cast(pa.int64())
    if is_within(heads, -112, 127):
        return heads
    magnitudes = from_big_endian(pc.binary_slice(fields, 1, 9), pa.int64())
    longs = pc.if_else(pc.less(heads, number(-120)), pc.bit_wise_not(magnitudes), magnitudes)
    return pc.if_else(pc.less(heads, number(-112)), longs, heads)


def zigzags(numbers: pa.Array) -> pa.Array:
    """Write Avro's integers: the sign in the lowest bit, and then seven bits to a byte."""

    def word(value: int) -> pa.Scalar:
        return pa.scalar(value, pa.uint64())

    numbers = numbers.cast(pa.int64())
    signs = pc.if_else(pc.less(numbers, ZERO), number(-1), ZERO)
    codes = pc.bit_wise_xor(pc.add(numbers, numbers), signs).view(pa.uint64())
    length = ((pc.max(codes).as_py() or 0).bit_length() + 6) // 7
    if length <= 1:
        return little_endian(codes.cast(pa.uint8()))
    words, rest = [word(0)] * ((length + 7) // 8), codes
    for place in range(length):
        bits, rest = pc.bit_wise_and(rest, word(0x7F)), pc.shift_right(rest, word(7))
        byte = pc.add(bits, pc.multiply(pc.not_equal(rest, word(0)).cast(pa.uint64()), word(0x80)))
        words[place // 8] = pc.add(words[place // 8], pc.multiply(byte, word(1 << place % 8 * 8)))
    padded = joined(*map(little_endian, words)) if length > 8 else little_endian(words[0])
    return pc.if_else(pc.equal(codes, word(0)), constant(b"\0"), _trimmed("ascii_rtrim", padded, "\0"))


def blocks_of(records: pa.Array, size: int) -> list[pa.Array]:
    """Cut a column of bytes into slices of about `size` bytes."""
    step = max(size * len(records) // max(content_buffer(records).size, 1), 1)
    return [records[start : start + step] for start in range(0, len(records), step)]


def read_vints(data: bytes) -> pa.Array:
    """Read a run of Hadoop's variable-length integers, of which most are one byte long."""
    longs = _LONG_VINT.findall(data)
    heads = _LONG_VINT.sub(b"\x80", data) if longs else data
    numbers = pa.Array.from_buffers(pa.int8(), len(heads), [None, pa.py_buffer(heads)]).cast(pa.int64())
    is_long = pc.less(numbers, number(-112))
    if is_long.true_count != len(longs):
        raise OSError("the lengths of a block's fields are damaged")
    return (
        pc.replace_with_mask(numbers, is_long, from_vints(pa.array(longs, pa.binary()))) if longs else numbers
    )
