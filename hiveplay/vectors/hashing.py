"""`datatypes.hashing` for whole columns, in arithmetic on 32 bits that wraps around."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.hashing import hasher
from hiveplay.datatypes.types import BIGINT, INT, HiveType, StructType
from hiveplay.java.hashes import MURMUR_SEED
from hiveplay.vectors.columns import map_distinct, offsets_of, to_array, to_values
from hiveplay.vectors.fixed_point import floor_divide, unscaled
from hiveplay.vectors.slices import bounds_of, bytes_of
from hiveplay.vectors.stray_bytes import encode_column

_WORD = pa.uint32()
_INVERSE_OF_31 = pow(31, -1, 1 << 32)
#: Murmur3 takes a step for every four bytes of the longest string.
_LONGEST_FOR_MURMUR = 256
#: So many strings are hashed at once, as each byte of them takes a dozen meanwhile.
_STEP = 1 << 13


def hash_rows(columns: Sequence[pa.Array], types: Sequence[HiveType], *, murmur: bool) -> pa.Array:
    """Return what `row_hasher` gives for each row."""
    total = _word(0)
    for column, type in zip(columns, types, strict=True):
        total = pc.add(pc.multiply(total, _word(31)), _hash(column, type, murmur).fill_null(0))
    return total.view(pa.int32())


def _word(number: int) -> pa.Scalar:
    return pa.scalar(number, _WORD)


def _words(numbers: pa.Array) -> pa.Array:
    return numbers.cast(pa.int32(), safe=False).view(_WORD)


def _hash(values: pa.Array, type: HiveType, murmur: bool) -> pa.Array:
    if isinstance(type, StructType):
        return hash_rows(values.flatten(), [field.type for field in type.fields], murmur=murmur).view(_WORD)
    if type.name == "string" and len(values):
        texts = encode_column(values)
        if not murmur:
            return pa.concat_arrays(
                [_polynomial(texts[at : at + _STEP]) for at in range(0, len(texts), _STEP)]
            )
        if (pc.max(pc.binary_length(texts)).as_py() or 0) <= _LONGEST_FOR_MURMUR:
            return _murmur_texts(texts)
    if type.name in ("boolean", "tinyint") or (type.name in ("smallint", "int", "date") and not murmur):
        return _words(values)
    if type.name in ("int", "date"):
        return _finish(_absorb(_word(MURMUR_SEED), _swapped(_words(values))), _word(4))
    if type.name == "bigint" or (type.name == "double" and not murmur and not pc.is_nan(values).true_count):
        low, high = _words(values.view(pa.int64())), _words(pc.shift_right(values.view(pa.int64()), 32))
        if not murmur:
            return pc.bit_wise_xor(low, high)
        return _finish(_absorb(_absorb(_word(MURMUR_SEED), _swapped(high)), _swapped(low)), _word(8))
    if (
        not murmur
        and type.name in ("timestamp", "decimal")
        and (units := unscaled(values, 9 * 10**18)) is not None
    ):
        if type.name == "decimal":
            return _of_decimals(units, values.type.scale)
        both = pc.add(pc.multiply(floor_divide(units, 10**9), 1 << 30), pc.modulo(units, 10**9))
        return _hash(both, BIGINT, murmur)
    if type.is_primitive:
        return map_distinct(values, type, INT, hasher(type, murmur)).view(_WORD)
    return to_array(list(map(hasher(type, murmur), to_values(values, type))), INT).view(_WORD)


def _of_decimals(units: pa.Array, scale: int) -> pa.Array:
    """Hash as `BigDecimal` does, once the zeros at the end of the fraction are gone."""
    sizes, scales = pc.abs(units), pa.repeat(_word(scale), len(units))
    for _ in range(scale):
        if not (ends_in_zero := pc.equal(pc.remainder(sizes, 10), 0)).true_count:
            break
        sizes = pc.if_else(ends_in_zero, pc.divide(sizes, 10), sizes)
        scales = pc.subtract(scales, ends_in_zero.cast(_WORD))
    codes = pc.add(pc.multiply(_words(pc.shift_right(sizes, 32)), _word(31)), _words(sizes))
    return pc.add(pc.multiply(pc.multiply(codes, _words(pc.sign(units))), _word(31)), scales)


@lru_cache(maxsize=2)
def _powers(bits: int) -> tuple[pa.Array, pa.Array]:
    """Return the powers of 31 from the 0th, and those of its inverse from the first."""
    inverses = pc.cumulative_prod(pa.repeat(_word(_INVERSE_OF_31), 1 << bits))
    return pc.cumulative_prod(pa.repeat(_word(31), 1 << bits), start=_word(_INVERSE_OF_31)), inverses


def _polynomial(texts: pa.Array) -> pa.Array:
    """Each byte counts 31 times the next. As 31 has an inverse, one running sum serves all the strings."""
    data, bounds = _words(bytes_of(texts).view(pa.int8())), bounds_of(texts)
    powers, inverses = _powers(max(len(data).bit_length(), 18))
    sums = offsets_of(pc.multiply(data, inverses[: len(data)])).take(bounds)
    hashes = pc.multiply(pc.subtract(sums[1:], sums[:-1]), powers.take(bounds[1:]))
    return pc.if_else(texts.is_valid(), hashes, None)


def _left(words: pa.Array, bits: int) -> pa.Array:
    return pc.multiply(words, _word(1 << bits))


def _rotated(words: pa.Array, bits: int) -> pa.Array:
    return pc.bit_wise_or(_left(words, bits), pc.shift_right(words, _word(32 - bits)))


def _swapped(words: pa.Array) -> pa.Array:
    """Reverse each word's bytes."""
    even, odd = (pc.bit_wise_and(words, _word(mask)) for mask in (0x00FF00FF, 0xFF00FF00))
    return pc.bit_wise_or(_rotated(even, 24), _rotated(odd, 8))


def _scrambled(words: pa.Array) -> pa.Array:
    return pc.multiply(_rotated(pc.multiply(words, _word(0xCC9E2D51)), 15), _word(0x1B873593))


def _absorb(codes: pa.Array, words: pa.Array) -> pa.Array:
    mixed = _rotated(pc.bit_wise_xor(codes, _scrambled(words)), 13)
    return pc.add(pc.multiply(mixed, _word(5)), _word(0xE6546B64))


def _finish(codes: pa.Array, lengths: pa.Array) -> pa.Array:
    codes = pc.bit_wise_xor(codes, lengths)
    for bits, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35), (16, 1)):
        codes = pc.multiply(pc.bit_wise_xor(codes, pc.shift_right(codes, _word(bits))), _word(factor))
    return codes


def _murmur_texts(texts: pa.Array) -> pa.Array:
    starts, lengths = bounds_of(texts)[:-1], pc.binary_length(texts)
    longest = pc.max(lengths).as_py() or 0
    data = pa.concat_arrays([bytes_of(texts), pa.repeat(pa.scalar(0, pa.uint8()), longest + 4)])
    codes = pa.repeat(_word(MURMUR_SEED), len(texts))
    for at in range(0, longest - 3, 4):
        words = _word(0)
        for place in range(4):
            words = pc.add(words, _left(data[at + place :].take(starts).cast(_WORD), 8 * place))
        codes = pc.if_else(pc.greater(lengths, at + 3), _absorb(codes, words), codes)
    # Hive takes the last bytes as signed.
    rest, tail = pc.bit_wise_and(lengths, 3), _word(0)
    starts = pc.add(starts, pc.subtract(lengths, rest))
    for place in range(3):
        byte = _left(_words(data[place:].view(pa.int8()).take(starts)), 8 * place)
        tail = pc.bit_wise_xor(tail, pc.if_else(pc.greater(rest, place), byte, _word(0)))
    return _finish(pc.bit_wise_xor(codes, _scrambled(tail)), _words(lengths))
