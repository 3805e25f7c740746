"""Grouping by scattering gives the groups and the extremes that Python finds."""

from random import Random

import numpy as np
import pyarrow as pa
import pytest

from hiveplay.vectors import fingerprints, scatter
from hiveplay.vectors.scatter import Scatter


def texts(random, count):
    """Many share a long start, and some differ only in their trailing zero bytes."""
    starts = [b"", b"2024-01-", b"https://example.org/", "北京市".encode()]
    return [
        random.choice(starts) + bytes(random.choices(b"\0a\xff", k=random.randrange(12)))
        for _ in range(count)
    ]


@pytest.mark.parametrize("by_polars", [False, True])
@pytest.mark.parametrize("repeats", [1, 4])
def test_varied_text_is_numbered_in_the_order_of_first_rows(monkeypatch, by_polars, repeats):
    monkeypatch.setattr(fingerprints.POLARS, "is_ready", lambda rows: by_polars)
    monkeypatch.setattr(scatter, "seems_varied", lambda column: True)
    values = [None, b"", *texts(Random(1), 9000), None] * repeats
    known = {}
    expected = [known.setdefault(value, len(known)) for value in values[1:]]
    assert Scatter.by([pa.array(values)[1:]]).numbers.tolist() == expected


@pytest.mark.parametrize("repeats", [1, 4])
def test_values_with_one_fingerprint_stay_apart(monkeypatch, repeats):
    def colliding(column):
        return np.minimum(np.arange(len(column)) % 3000, 2998)

    monkeypatch.setattr(scatter, "fingerprinter", lambda column: colliding)
    values = [str(number).encode() for number in range(3000)] * repeats
    assert Scatter.by([pa.array(values)]).numbers.tolist() == list(range(3000)) * repeats


@pytest.mark.parametrize("function", [min, max])
def test_extremes_of_text_in_many_groups(function):
    random = Random(2)
    values = [None if random.random() < 0.3 else text for text in texts(random, 9000)]
    keys, groups = [random.randrange(2000) for _ in values], {}
    for key, value in zip(keys, values, strict=True):
        groups.setdefault(key, []).extend([] if value is None else [value])
    found = Scatter.by([pa.array(keys)]).measure(function.__name__, pa.array([b"cut off", *values])[1:])
    assert found.to_pylist() == [function(own, default=None) for own in groups.values()]
