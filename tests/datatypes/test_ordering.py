import math
from itertools import pairwise

import pytest

from hiveplay.datatypes.ordering import sort_key
from hiveplay.datatypes.types import DOUBLE, INT, STRING, ArrayType, CharType, Field, MapType, StructType


@pytest.mark.parametrize(
    ("type", "ascending"),
    [
        (DOUBLE, [None, -math.inf, 0.0, math.inf, math.nan]),
        (STRING, [None, "", "Z", "a", "～", "😀"]),
        (CharType(2), [None, "a ", "a\t"]),
        (ArrayType(INT), [None, [], [None], [1], [1, 0], [2]]),
        (StructType((Field("n", INT), Field("s", STRING))), [None, (None, None), (1, None), (1, "a")]),
    ],
)
def test_values_sort_in_hives_order(type, ascending):
    keys = [sort_key(type)(value) for value in ascending]
    assert all(a < b for a, b in pairwise(keys))


@pytest.mark.parametrize(
    ("type", "twins"),
    [
        (DOUBLE, [float("nan"), float("nan")]),
        (DOUBLE, [0.0, -0.0]),
        (MapType(STRING, ArrayType(INT)), [{"a": [1], "b": None}, {"b": None, "a": [1]}]),
    ],
)
def test_equal_values_share_a_key(type, twins):
    assert len({sort_key(type)(value) for value in twins}) == 1
