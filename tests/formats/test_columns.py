import pytest

from hiveplay.datatypes.types import INT, STRING, ArrayType, MapType
from hiveplay.vectors import columns


@pytest.mark.parametrize(
    ("type", "values"),
    [
        (INT, [1, None, 3, 4, 5]),
        (ArrayType(STRING), [["a"], None, [], ["b", None], ["c"]]),
        (MapType(STRING, INT), [{"a": 1}, {}, None, {"b": None, "c": 2}, {"d": 3}]),
    ],
)
def test_a_column_that_is_converted_in_steps_keeps_its_values(monkeypatch, type, values):
    monkeypatch.setattr(columns, "_STEP", 2)
    assert columns.to_values(columns.to_array(values, type), type) == values
