"""`compute_stats` on whole columns, with Hive's hash computed by Arrow."""

from __future__ import annotations

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.types import BINARY, BOOLEAN, HiveType, Value
from hiveplay.functions.hyperloglog import INDEX_BITS, REGISTERS, dense_state
from hiveplay.java.hashes import murmur3_64
from hiveplay.vectors.columns import highest_byte, to_values
from hiveplay.vectors.stray_bytes import may_have_strays

#: Longer texts are hashed one by one, because every text pays for the blocks of the longest.
_LONGEST = 128


def figures_of(column: pa.Array, type: HiveType) -> dict[str, Value] | None:
    """Return the fields of the partial result, for more values than Hive counts exactly. None declines."""
    values = column.drop_null()
    figures: dict[str, Value] = {"countnulls": column.null_count}
    if type == BOOLEAN:
        return figures | {"counttrues": values.true_count, "countfalses": values.false_count}
    if type.is_text or type == BINARY:
        # Java counts a character beyond the basic plane twice.
        if type.is_text and (may_have_strays(values) or highest_byte(values) >= 0xF0):
            return None
        values = pc.utf8_rtrim(values, " ") if type.name == "char" else values
        lengths = pc.utf8_length(values) if type.is_text else pc.binary_length(values)
        figures |= {
            "maxlength": pc.max(lengths).as_py(),
            "sumlength": pc.sum(lengths).as_py(),
            "count": len(values),
        }
        return figures | ({"bitvector": _sketch(_hash_texts(pc.unique(values)))} if type.is_text else {})
    if type.is_floating and pc.is_nan(values).true_count:
        return None
    if type.name == "timestamp":
        values = pc.floor(values.cast(pa.decimal128(38, 9))).cast(pa.int64())
    ends = pa.array(pc.min_max(values).values(), values.type)
    figures["min"], figures["max"] = ends.to_pylist() if type.name == "timestamp" else to_values(ends, type)
    return figures | {"bitvector": _sketch(_hash_numbers(values))}


def _word(number: int) -> pa.Scalar:
    return pa.scalar(number, pa.uint64())


def _hash_numbers(values: pa.Array) -> pa.Array:
    if pa.types.is_decimal(values.type):
        # Only by way of its digits does Arrow round a decimal to the nearest double.
        values = pc.unique(values).cast(pa.string()).cast(pa.float64())
    elif pa.types.is_date(values.type):
        values = values.view(pa.int32())
    values = values.cast(pa.float64() if pa.types.is_floating(values.type) else pa.int64())
    swapped = pc.binary_reverse(values.view(pa.binary(8)).cast(pa.binary()))
    return _finished(_stirred(pc.bit_wise_xor(_word(104729), _scrambled(swapped))), _word(8))


def _hash_texts(texts: pa.Array) -> pa.Array:
    texts = texts.cast(pa.binary())
    is_long = pc.greater(pc.binary_length(texts), _LONGEST)
    long, texts = texts.filter(is_long), texts.filter(pc.invert(is_long))
    lengths = pc.binary_length(texts)
    longest = pc.max(lengths).as_py() or 0
    padded = pc.binary_join_element_wise(texts, pa.scalar(bytes(longest + 8), pa.binary()), b"")
    codes = pa.repeat(_word(104729), len(texts))
    for start in range(0, longest, 8):
        # A block of zeros, as past a text's end, changes nothing.
        codes = pc.bit_wise_xor(codes, _scrambled(pc.binary_slice(padded, start, start + 8)))
        codes = pc.if_else(pc.greater_equal(lengths, start + 8), _stirred(codes), codes)
    others = pa.array([murmur3_64(text) for text in long.to_pylist()], pa.uint64())
    return pa.concat_arrays([_finished(codes, lengths.cast(pa.uint64())), others])


def _rotated(words: pa.Array, by: int) -> pa.Array:
    return pc.bit_wise_or(pc.shift_left(words, _word(by)), pc.shift_right(words, _word(64 - by)))


def _scrambled(blocks: pa.Array) -> pa.Array:
    words = blocks.cast(pa.binary(8)).view(pa.uint64())
    return pc.multiply(_rotated(pc.multiply(words, _word(0x87C37B91114253D5)), 31), _word(0x4CF5AD432745937F))


def _stirred(codes: pa.Array) -> pa.Array:
    return pc.add(pc.multiply(_rotated(codes, 27), _word(5)), _word(0x52DCE729))


def _finished(codes: pa.Array, lengths: pa.Array | pa.Scalar) -> pa.Array:
    codes = pc.bit_wise_xor(codes, lengths)
    for factor in (0xFF51AFD7ED558CCD, 0xC4CEB9FE1A85EC53, 1):
        codes = pc.multiply(pc.bit_wise_xor(codes, pc.shift_right(codes, _word(33))), _word(factor))
    return codes


def _sketch(codes: pa.Array) -> bytes:
    rest = pc.shift_right(codes, _word(INDEX_BITS))
    lowest_bits = pc.bit_wise_and(rest, pc.subtract(_word(0), rest))
    table = pa.table({"place": pc.bit_wise_and(codes, _word(REGISTERS - 1)), "bit": lowest_bits})
    highest = table.group_by("place", use_threads=False).aggregate([("bit", "max")])
    registers = bytearray(REGISTERS)
    for place, bit in zip(highest["place"].to_pylist(), highest["bit_max"].to_pylist(), strict=True):
        registers[place] = bit.bit_length()
    return dense_state(registers)
