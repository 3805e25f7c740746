import random

import pytest

from hiveplay.datatypes.types import DOUBLE, INT
from hiveplay.functions.builtin.percentiles import _Histogram, percentile_approx
from hiveplay.functions.definitions import Argument


def test_fusing_bins_in_bulk_keeps_every_value_and_a_close_estimate(monkeypatch):
    monkeypatch.setattr(_Histogram, "_PATIENCE", 1000)
    bound = percentile_approx([Argument(DOUBLE), Argument(DOUBLE, True, 0.9), Argument(INT, True, 200)])
    chance, whole = random.Random(1), bound.start()
    for _ in range(4):
        part = bound.start()
        for _ in range(5000):
            part.add(chance.random(), 0.9, 200)
        whole.merge(part.partial())
    heights = whole.partial()[2::2]
    assert (len(heights), sum(heights)) == (200, 20_000)
    assert whole.result() == pytest.approx(0.9, abs=0.02)
