"""Expected texts are those of Java 8."""

import math
import random
import struct

import pytest

from hiveplay.java.numbers import format_double, format_float, parse_double, to_float


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (9999999.0, "9999999.0"),
        (1e7, "1.0E7"),
        (0.001, "0.001"),
        (-0.0001, "-1.0E-4"),
        (-0.0, "-0.0"),
        (2e23, "1.9999999999999998E23"),
        (5e-324, "4.9E-324"),
        (-math.inf, "-Infinity"),
    ],
)
def test_doubles_print_as_in_java(value, text):
    assert format_double(value) == text


@pytest.mark.parametrize(
    ("value", "text"),
    [(0.1, "0.1"), (123456789, "1.23456792E8"), (2.0**-126, "1.17549435E-38"), (1e39, "Infinity")],
)
def test_floats_print_as_in_java(value, text):
    assert format_float(to_float(value)) == text


def test_every_printed_number_reads_back():
    generator = random.Random(5)
    for _ in range(1000):
        double, single = struct.unpack("df", generator.randbytes(12))
        if not math.isnan(double + single):
            assert parse_double(format_double(double)) == double
            assert to_float(parse_double(format_float(single))) == single
