"""Java's `DecimalFormat`, in US English: patterns such as "#,##0.00", "0.0%" and "0.##E0"."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from decimal import ROUND_HALF_EVEN, Context, Decimal
from functools import lru_cache

from hiveplay.java.exceptions import JavaError
from hiveplay.java.numbers import format_double

_AFFIX = r"((?:'[^']*'|[^#0,.;'])*)"
_SUBPATTERN = re.compile(rf"{_AFFIX}([#0,.]*)(?:E(0*))?((?:'[^']*'|[^;'])*)")
_AFFIX_PART = re.compile(r"''|'((?:[^']|'')*)'|¤¤?")
#: A double has no more digits after its point.
_MOST_PLACES = 340
_WIDE = Context(1100, ROUND_HALF_EVEN)


@dataclass(frozen=True)
class DecimalFormat:
    #: What stands before and after the digits.
    positive: tuple[str, str]
    negative: tuple[str, str]
    multiplier: int
    least_whole: int
    most_whole: int
    least_places: int
    most_places: int
    grouping: int
    always_has_point: bool
    exponent_digits: int

    def format(self, number: float | Decimal) -> str:
        if number != number:
            return "\ufffd"
        before, after = self.negative if math.copysign(1, number) < 0 else self.positive
        if isinstance(number, float):
            scaled = abs(number) * self.multiplier
            if math.isinf(scaled):
                return f"{before}∞{after}"
            printed, exact = Decimal(format_double(scaled)), Decimal(scaled)
        else:
            printed = exact = _WIDE.multiply(Decimal(number).copy_abs(), self.multiplier)
        write = self._scientific if self.exponent_digits else self._fixed
        return before + write(printed, exact) + after

    def _fixed(self, printed: Decimal, exact: Decimal) -> str:
        whole, _, fraction = f"{_rounded(printed, exact, self.most_places):f}".partition(".")
        whole = whole.lstrip("0").zfill(self.least_whole)
        fraction = fraction.rstrip("0").ljust(self.least_places, "0")
        if self.grouping:
            whole = re.sub(rf"(?<=\d)(?=(?:\d{{{self.grouping}}})+$)", ",", whole)
        return (whole or "0" * (not fraction)) + "." * bool(fraction or self.always_has_point) + fraction

    def _scientific(self, printed: Decimal, exact: Decimal) -> str:
        size = _rounded(printed, exact, self.most_whole + self.most_places - 1 - printed.adjusted())
        leading = size.adjusted() if size else 0
        if self.most_whole > max(self.least_whole, 1):
            exponent = leading - leading % self.most_whole
            whole_digits = leading - exponent + 1
        else:
            exponent = leading + 1 - self.least_whole if size else 0
            whole_digits = self.least_whole
        least_digits = max(whole_digits, self.least_whole + self.least_places)
        digits = "".join(map(str, size.as_tuple().digits)).rstrip("0").ljust(least_digits, "0")
        whole, fraction = digits[:whole_digits], digits[whole_digits:]
        power = "-" * (exponent < 0) + str(abs(exponent)).zfill(self.exponent_digits)
        return f"{whole}{'.' * bool(fraction or self.always_has_point)}{fraction}E{power}"


def _rounded(printed: Decimal, exact: Decimal, places: int) -> Decimal:
    """Round half to even. A double shows the digits that it prints with, but its exact value breaks a tie."""
    step = Decimal((0, (1,), -min(places, _MOST_PLACES)))
    rounded = _WIDE.quantize(printed, step)
    return rounded if rounded == printed else _WIDE.quantize(exact, step)


def _affix(pattern: str) -> str:
    symbols = {"¤": "$", "¤¤": "USD"}
    return _AFFIX_PART.sub(lambda part: symbols.get(part[0]) or (part[1] or "'").replace("''", "'"), pattern)


def _refusal(problem: str, pattern: str) -> JavaError:
    return JavaError("IllegalArgumentException", f'{problem} "{pattern}"')


def _read_subpattern(pattern: str, start: int) -> tuple[str, str, str | None, str, int]:
    match = _SUBPATTERN.match(pattern, start)
    assert match
    if pattern[match.end() :].startswith("'"):
        raise _refusal("Malformed pattern", pattern)
    before, number, exponent, after = match.groups()
    # Java counts digit marks within the suffix as the number's.
    strays = re.findall("[#0,.]", re.sub("'[^']*'", "", after))
    after = re.sub("('[^']*')|[#0,.]", r"\1", after)
    return before, number + "".join(strays), exponent, after, match.end()


@lru_cache(maxsize=256)
def decimal_format(pattern: str) -> DecimalFormat:
    before, number, exponent, after, end = _read_subpattern(pattern, 0)
    positive = negative = _affix(before), _affix(after)
    if pattern[end + 1 :]:
        # Java takes the negative form's digits to be as long as the positive form's.
        negative_before = _read_subpattern(pattern, end + 1)[0]
        negative_after = pattern[end + 1 + len(negative_before) + end - len(before + after) :]
        negative = _affix(negative_before), _affix(negative_after)
    if negative == positive:
        negative = "-" + positive[0], positive[1]
    signs = re.findall("[%‰]", re.sub("'[^']*'", "", before + after))
    if len(signs) > 1:
        raise _refusal("Too many percent/per mille characters in pattern", pattern)
    if exponent == "":
        raise _refusal("Malformed exponential pattern", pattern)
    whole, point, places = _digit_marks(number, pattern)
    grouping = len(whole.rpartition(",")[2]) if "," in whole else 0
    return DecimalFormat(
        positive,
        negative,
        multiplier={"%": 100, "‰": 1000}[signs[0]] if signs else 1,
        least_whole=whole.count("0"),
        most_whole=len(whole.replace(",", "")),
        least_places=min(places.count("0"), _MOST_PLACES),
        most_places=min(len(places), _MOST_PLACES),
        grouping=grouping,
        always_has_point=bool(point) and not (whole and places),
        exponent_digits=len(exponent or ""),
    )


def format_places(number: float | Decimal, places: int) -> str:
    """Write with commas between the thousands, and exactly so many decimals."""
    return decimal_format("#,##0" + "." * (places > 0) + "0" * min(places, _MOST_PLACES)).format(number)


def _digit_marks(number: str, pattern: str) -> tuple[str, str, str]:
    """Return the marks before the point, the point, and the marks after it."""
    if not pattern:
        return "#,###", ".", "#" * _MOST_PLACES
    if number.count(".") > 1:
        raise _refusal("Multiple decimal separators in pattern", pattern)
    if re.search("0[^0]*#[^0]*0", number):
        raise _refusal("Unexpected '0' in pattern", pattern)
    whole, point, places = number.partition(".")
    if whole.endswith(",") or "," in places or (point and re.search("0,*#", whole)) or "#0" in places:
        raise _refusal("Malformed pattern", pattern)
    if point and "0" not in number:
        # With a point, Java wants one digit at least: "#.##" is read as "0.##", and ".##" as ".0#".
        whole, places = (whole[:-1] + "0", places) if whole else (whole, places.replace("#", "0", 1))
    return whole, point, places
