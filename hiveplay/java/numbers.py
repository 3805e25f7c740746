"""Java's numbers: integers that wrap, single precision, and how Java 8 reads and prints them."""

from __future__ import annotations

import math
import re
import struct
import sys
from fractions import Fraction
from functools import lru_cache

#: What `String.trim()` removes.
BLANKS = "".join(map(chr, range(0x21)))

_SINGLE = struct.Struct("f")
#: From here on a double rounds to an infinite float.
_FLOAT_OVERFLOW = 2.0**128 - 2.0**103
_DECIMAL_FORM = re.compile(
    r"([+-]?(?:\d++\.?\d*+|\.\d+)(?:[eE][+-]?\d+)?)[fFdD]?|([+-]?(?:NaN|Infinity))", re.A
)
_HEXADECIMAL_FORM = re.compile(r"([+-]?0x(?:[\da-f]++\.?[\da-f]*+|\.[\da-f]+)p[+-]?\d+)[fd]?", re.A | re.I)


def wrap(value: int, bits: int = 32) -> int:
    """Return what is left of `value` in a signed integer of that many bits."""
    half = 1 << (bits - 1)
    return ((value + half) & (half + half - 1)) - half


def truncate(value: float, bits: int = 32) -> int:
    """Return `(int) value` or `(long) value`: NaN gives 0, and too large a value the nearest limit."""
    half = 1 << (bits - 1)
    if -half < value < half:
        return int(value)
    return 0 if value != value else half - 1 if value > 0 else -half


def quotient(dividend: int, divisor: int) -> int:
    """Divide, rounding toward zero."""
    return dividend // divisor if (dividend < 0) == (divisor < 0) else -(-dividend // divisor)


def remainder(dividend: int, divisor: int) -> int:
    """Return Java's `%`, which has the sign of the dividend."""
    return dividend % abs(divisor) if dividend >= 0 else -(-dividend % abs(divisor))


def to_float(value: float) -> float:
    """Round to single precision."""
    if abs(value) >= _FLOAT_OVERFLOW:
        return math.copysign(math.inf, value)
    single: float = _SINGLE.unpack(_SINGLE.pack(value))[0]
    return single


def float_bits(value: float) -> int:
    return 0x7FC00000 if value != value else int.from_bytes(struct.pack(">f", value), signed=True)


def double_bits(value: float) -> int:
    return 0x7FF8 << 48 if value != value else int.from_bytes(struct.pack(">d", value), signed=True)


def parse_double(text: str) -> float | None:
    """Read as `Double.parseDouble` does, which also takes "1.5f", "NaN" and "0x1p3"."""
    text = text.strip(BLANKS)
    if match := _DECIMAL_FORM.fullmatch(text):
        return float(match[1] or match[2])
    if match := _HEXADECIMAL_FORM.fullmatch(text):
        try:
            return float.fromhex(match[1])
        except OverflowError:
            return -math.inf if text[0] == "-" else math.inf
    return None


def format_double(value: float) -> str:
    """Print as `Double.toString` does."""
    size = abs(value)
    if 1e-3 <= size < 1e7:
        return repr(value)
    if not 0 < size < math.inf:
        return _special(value)
    if sys.float_info.min < size < 2**53 and math.frexp(size)[0] != 0.5:
        return _lay_out(value, *_shortest_digits(size))
    return _lay_out(value, *_java_digits(size, 53, -1074))


def format_float(value: float) -> str:
    """Print as `Float.toString` does."""
    if not 0 < abs(value) < math.inf:
        return _special(value)
    return _lay_out(value, *_java_digits(abs(value), 24, -149))


def _special(value: float) -> str:
    return {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}.get(repr(value), repr(value))


def _lay_out(value: float, digits: str, exponent: int) -> str:
    """Write digits whose first counts 10**exponent."""
    sign, digits = "-" * (value < 0), digits.rstrip("0")
    if 0 <= exponent < 7:
        return f"{sign}{digits[: exponent + 1].ljust(exponent + 1, '0')}.{digits[exponent + 1 :] or '0'}"
    if -3 <= exponent < 0:
        return f"{sign}0.{'0' * (-exponent - 1)}{digits}"
    return f"{sign}{digits[0]}.{digits[1:] or '0'}E{exponent}"


def _shortest_digits(size: float) -> tuple[str, int]:
    mantissa, _, exponent = repr(size).partition("e")
    whole, _, fraction = mantissa.partition(".")
    digits = (whole + fraction).lstrip("0")
    return digits, int(exponent or 0) + len(digits) - len(fraction) - 1


@lru_cache(maxsize=4096)
def _java_digits(size: float, precision: int, least_exponent: int) -> tuple[str, int]:
    """Return Java 8's digits and their exponent. They identify the value, but are not always the fewest."""
    mantissa, binary_exponent = math.frexp(size)
    unit = max(binary_exponent - precision, least_exponent)
    if size.is_integer() and size < 2**63:
        # Java prints a whole number in full, less the digits that lie well below its last bit.
        noise = len(str(1 << max(unit - 2, 0))) - 1
        digits = str((int(size) + 10**noise // 2) // 10**noise)
        return digits, len(digits) + noise - 1
    # Below a power of two the neighbour is nearer, and Java applies that margin on both sides.
    margin = Fraction(2) ** (unit - (2 if mantissa == 0.5 else 1))
    exponent = math.floor(math.log10(size))
    exponent -= Fraction(10) ** exponent > size
    scale = Fraction(10) ** exponent
    scaled, margin = Fraction(size) / scale, margin / scale
    one = math.lcm(scaled.denominator, margin.denominator)
    rest, slack = int(scaled * one), int(margin * one)
    kept, count = 0, 0
    while True:
        digit, rest = divmod(rest, one)
        kept, count = kept * 10 + digit, count + 1
        may_round_down, may_round_up = (
            rest < slack,
            rest + slack > one or (rest + slack == one and size > 1e25),
        )
        # The form with an exponent shows two digits in any case.
        if (may_round_down or may_round_up) and (count > 1 or -3 <= exponent < 8):
            break
        rest, slack = rest * 10, slack * 10
    if may_round_up and (not may_round_down or 2 * rest > one or (2 * rest == one and kept % 2)):
        kept += 1
    return str(kept), exponent + len(str(kept)) - count
