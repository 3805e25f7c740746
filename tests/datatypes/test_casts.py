import random
from decimal import Decimal

import pytest

from hiveplay.datatypes.casts import converter
from hiveplay.datatypes.printing import format_value
from hiveplay.datatypes.temporal import reread_date, reread_timestamp
from hiveplay.datatypes.types import (
    BIGINT,
    DATE,
    DOUBLE,
    FLOAT,
    INTERVAL_DAY_TIME,
    INTERVAL_YEAR_MONTH,
    STRING,
    TIMESTAMP,
    DecimalType,
)

READ_FROM_TEXT = [
    BIGINT,
    FLOAT,
    DOUBLE,
    DecimalType(38, 10),
    DATE,
    TIMESTAMP,
    INTERVAL_DAY_TIME,
    INTERVAL_YEAR_MONTH,
]
SAMPLES = ["-12", "1.5e3", "2024-02-29", "0001-01-01 00:00:00.5", "9999-12-31T23:59:59", "-1 2:3:4.5", "1-11"]
SPLINTERS = ["", "-", ".", " ", "e", "0", "9", "99999999999", "9" * 5000, "中", "１"]


@pytest.mark.parametrize("type", READ_FROM_TEXT, ids=str)
def test_damaged_text_gives_null_or_a_value_that_prints_and_reads_back(type):
    generator, read = random.Random(3), converter(STRING, type)
    values = []
    for _ in range(1500):
        text = generator.choice(SAMPLES)
        cut = generator.randrange(len(text))
        values.append(read(text[:cut] + generator.choice(SPLINTERS) + text[cut + generator.randrange(2) :]))
    values = [value for value in values if value is not None]
    assert len(values) > 10
    reread = {DATE: reread_date, TIMESTAMP: reread_timestamp}.get(type, lambda value: value)
    assert [read(format_value(value, type)) for value in values] == list(map(reread, values))


@pytest.mark.parametrize("seconds", [1e17, -1e17, 1e300, -1e300])
def test_a_timestamp_beyond_the_calendar_is_null(seconds):
    assert converter(DOUBLE, TIMESTAMP)(seconds) is None


def test_a_decimal_keeps_all_its_38_digits():
    digits = "9999999999999999999999999999.9999999999"
    assert converter(STRING, DecimalType(38, 10))(digits) == Decimal(digits)
    assert converter(STRING, DecimalType(37, 9))(digits) is None
