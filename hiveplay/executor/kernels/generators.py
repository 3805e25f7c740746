"""Kernels for the functions that draw random values."""

from __future__ import annotations

import os
from functools import lru_cache

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.executor.kernels.registry import Generator, constant_at, constants
from hiveplay.java.random import INCREMENT, MASK, MULTIPLIER
from hiveplay.plan.expressions import Call
from hiveplay.vectors.slices import of_width

#: Where the hexadecimal digits of a UUID give way to a dash, its version or its variant.
_UUID_MARKS = {8: b"-", 13: b"-", 14: b"4", 18: b"-", 23: b"-"}
_UUID_VARIANTS = bytes.maketrans(b"0123456789abcdef", b"89ab" * 4)


def choose_generator(call: Call) -> Generator | None:
    """Return what gives one task's values of a call of `rand` or `uuid`, batch after batch."""
    if call.name == "uuid" or (_java_method(call) == "randomUUID" and len(call.operands) == 2):
        return _uuids
    if call.name != "rand" or (seeds := constants(call, 0)) is None:
        return None
    return _JavaDoubles(seeds[0] or 0) if seeds else pc.random


def is_repeatable(call: Call) -> bool:
    """Hive plans every `reflect` as non-deterministic, but only the methods without arguments are."""
    return _java_method(call) is not None and len(call.operands) > 2


def _java_method(call: Call) -> str | None:
    return constant_at(call, 1) if call.name == "reflect" and constant_at(call, 0) else None


def _uuids(count: int) -> pa.Array:
    text = bytearray(os.urandom(18 * count).hex().encode())
    for place, mark in _UUID_MARKS.items():
        text[place::36] = mark * count
    text[19::36] = text[19::36].translate(_UUID_VARIANTS)
    return of_width(bytes(text), 36, pa.repeat(True, count))


def _unsigned(number: int) -> pa.Scalar:
    return pa.scalar(number, pa.uint64())


@lru_cache(maxsize=2)
def _jumps(count: int) -> list[tuple[pa.Array, pa.Array]]:
    """The nth state is a**n * s + c * (a**(n-1) + … + 1). Return both parts for the odd and the even n."""
    powers = pc.cumulative_prod(pa.repeat(_unsigned(MULTIPLIER), 2 * count))
    sums = pc.add(pc.subtract(pc.cumulative_sum(powers), powers), _unsigned(1))
    terms = pc.multiply(sums, _unsigned(INCREMENT))
    return [
        (powers.take(rows), terms.take(rows))
        for rows in (pa.arange(0, 2 * count, 2), pa.arange(1, 2 * count, 2))
    ]


class _JavaDoubles:
    """`java.random.Random.next_double`, which takes two states for each number."""

    def __init__(self, seed: int) -> None:
        self._state = (seed ^ MULTIPLIER) & MASK

    def __call__(self, count: int) -> pa.Array:
        states = [
            pc.bit_wise_and(
                pc.add(pc.multiply(factors[:count], _unsigned(self._state)), terms[:count]), _unsigned(MASK)
            )
            for factors, terms in _jumps(1 << count.bit_length())
        ]
        high, low = [each.view(pa.int64()) for each in states]
        self._state = low[-1].as_py()
        bits = pc.add(pc.shift_left(pc.shift_right(high, 22), 27), pc.shift_right(low, 21))
        return pc.divide(bits.cast(pa.float64(), safe=False), 2.0**53)
