"""Java's random number generator, so that a seed gives the same numbers as on the cluster."""

from __future__ import annotations

MULTIPLIER = 0x5DEECE66D
INCREMENT = 11
MASK = (1 << 48) - 1


class Random:
    """The linear congruential generator that `java.util.Random` specifies."""

    def __init__(self, seed: int) -> None:
        self._state = (seed ^ MULTIPLIER) & MASK

    def _next(self, bits: int) -> int:
        self._state = (self._state * MULTIPLIER + INCREMENT) & MASK
        return self._state >> (48 - bits)

    def next_int(self) -> int:
        return (self._next(32) ^ 1 << 31) - (1 << 31)

    def next_double(self) -> float:
        return ((self._next(26) << 27) + self._next(27)) / (1 << 53)
