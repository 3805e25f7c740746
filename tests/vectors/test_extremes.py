"""The short cuts to a long column's extremes give what Arrow's own search does."""

from decimal import Decimal
from random import Random

import pyarrow as pa
import pytest

from hiveplay.vectors import extremes

MAKERS = {
    pa.float64(): lambda number: number / 7,
    pa.decimal128(12, 2): lambda number: Decimal(number).scaleb(-2),
    pa.decimal128(38, 0): lambda number: Decimal(number**3),
    pa.binary(): lambda number: number.to_bytes(5, "little", signed=True),
    pa.string(): lambda number: "aé中😀"[number % 4] + str(number),
}


@pytest.mark.parametrize("type", MAKERS, ids=str)
@pytest.mark.parametrize("share_null", [0, 0.999, 1])
def test_extremes(monkeypatch, type, share_null):
    monkeypatch.setattr(extremes.POLARS, "repays", lambda *_: True)
    random = Random(1)
    values = [MAKERS[type](random.randint(-(10**9), 10**9)) for _ in range(5000)]
    values = [None if random.random() < share_null else value for value in values]
    known = [value for value in values[1:] if value is not None]
    for function in (min, max):
        found = extremes.extreme_of(function.__name__, pa.array(values, type)[1:])
        assert found.equals(pa.array([function(known, default=None)], type))
