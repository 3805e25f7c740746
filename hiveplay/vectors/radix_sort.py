"""A stable radix sort, several times faster than Arrow's comparison sort.

Each key becomes an unsigned number of as few bits as its values need, and neighbouring keys share a 64-bit
word. Arrow sorts by counting where values span at most 4096, so the words are sorted 12 bits at a time.
NumPy takes as many bits at a time as leave room for the row's number beside them.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.plan.operators import Order
from hiveplay.vectors.columns import as_integers, content_buffer, seems_varied
from hiveplay.vectors.fixed_point import least_and_greatest
from hiveplay.vectors.late_libraries import NUMPY
from hiveplay.vectors.numpy_bridge import from_numbers, to_numbers

#: Arrow does not count fewer rows than about this.
LEAST_ROWS = 2048
_DIGIT_BITS = 12
#: Counting so many digits makes up for loading NumPy.
_LOADING_DIGITS = 15_000_000
#: Up to so many bytes are quicker to sort as digits, as those of a time or an id are, than to rank.
_SHORT_TEXT = 24
_WORD = pa.uint64()


def radix_order(keys: Sequence[pa.Array], orders: Sequence[Order]) -> pa.Array:
    """Return the indexes of the rows in sorted order, ties in the order that they have now."""
    order, length = None, len(keys[0])
    for word, bits in reversed(_words(keys, orders)):
        if order is None and not pc.less(word[1:], word[:-1]).true_count:
            continue
        is_counted = bits <= _DIGIT_BITS or not NUMPY.repays(length * bits // _DIGIT_BITS, _LOADING_DIGITS)
        width = _DIGIT_BITS if is_counted else 64 - length.bit_length()
        for shift in range(0, bits, width):
            digits = pc.shift_right(word, _word(shift)) if shift else word
            if is_counted:
                digits = pc.bit_wise_and(digits, _word((1 << width) - 1)).cast(pa.int16(), safe=False)
            digits = digits if order is None else digits.take(order)
            places = pc.array_sort_indices(digits) if is_counted else _order_by_low_bits(digits, width)
            order = places if order is None else order.take(places)
    return pa.arange(0, length) if order is None else order.view(pa.int64())


def _order_by_low_bits(digits: pa.Array, width: int) -> pa.Array:
    import numpy as np

    tagged = to_numbers(digits) << (64 - width)
    tagged |= np.arange(len(digits), dtype=np.uint64)
    tagged.sort()
    tagged &= (1 << (64 - width)) - 1
    return from_numbers(tagged, _WORD)


def _word(value: int) -> pa.Scalar:
    return pa.scalar(value % (1 << 64), _WORD)


def _words(keys: Sequence[pa.Array], orders: Sequence[Order]) -> list[tuple[pa.Array, int]]:
    """Return numbers that sort as the keys do, most significant first, each with its width in bits."""
    words: list[tuple[pa.Array, int]] = []
    for key, order in zip(keys, orders, strict=True):
        for field, bits in _fields(key, order):
            if words and words[-1][1] + bits <= 64:
                word, used = words[-1]
                words[-1] = pc.bit_wise_or(pc.shift_left(word, _word(bits)), field), used + bits
            else:
                words.append((field, bits))
    return words


def _fields(key: pa.Array, order: Order) -> Iterator[tuple[pa.Array, int]]:
    if key.null_count == len(key):
        return
    if key.null_count:
        yield (key.is_valid() if order.nulls_first else key.is_null()).cast(_WORD), 1
    if key.type == pa.binary() and pc.max(pc.binary_length(key)).as_py() <= _SHORT_TEXT and seems_varied(key):
        for place in _bytes_by_place(key):
            yield from _fields(place, order)
        return
    if (numbers := as_integers(key)) is None:
        numbers = _ranks(key)
    low, high = least_and_greatest(numbers)
    if low < high:
        numbers = numbers.cast(pa.int64()).view(_WORD)
        field = pc.subtract(_word(high), numbers) if order.descending else pc.subtract(numbers, _word(low))
        yield field.fill_null(_word(0)) if key.null_count else field, (high - low).bit_length()


def _bytes_by_place(texts: pa.Array) -> Iterator[pa.Array]:
    """Yield the first byte of each value, then the second, and so on. Where a value has ended, it is -1."""
    sizes, content = pc.binary_length(texts).fill_null(0), content_buffer(texts)
    shortest, longest = least_and_greatest(sizes)
    data = pa.Array.from_buffers(pa.uint8(), content.size, [None, content])
    data = pa.concat_arrays([data, pa.array([0] * longest, pa.uint8())])
    starts = pa.Array.from_buffers(pa.int32(), len(texts), [None, texts.buffers()[1]], offset=texts.offset)
    starts, one = pc.subtract(starts, starts[0]), pa.scalar(1, pa.int16())
    for place in range(longest):
        found = pc.take(data[place:], starts, boundscheck=False).cast(pa.int16())
        if place >= shortest:
            is_inside = pc.greater(sizes, pa.scalar(place, pa.int32())).cast(pa.int16())
            found = pc.subtract(pc.multiply(pc.add(found, one), is_inside), one)
        yield found


def _ranks(key: pa.Array) -> pa.Array:
    encoded = key.dictionary_encode()
    order = pc.array_sort_indices(encoded.dictionary).view(pa.int64())
    return pc.inverse_permutation(order).take(encoded.indices)
