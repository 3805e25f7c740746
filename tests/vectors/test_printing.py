"""Whole columns print, and read back from a job, as their single values do."""

import random
import struct
from dataclasses import replace
from datetime import datetime
from decimal import Decimal

import pytest

from hiveplay.api.arrow_results import arrow_table, python_rows
from hiveplay.api.python_values import python_converter
from hiveplay.datatypes import types
from hiveplay.datatypes.printing import formatter
from hiveplay.datatypes.types import ArrayType, DecimalType, Field, MapType, StructType
from hiveplay.executor.result_file import _as_read_back, read_back
from hiveplay.shell.result_formats import Listing, csv, json, tsv
from hiveplay.vectors.columns import to_array, to_values
from hiveplay.vectors.text_conversion import print_column


def floating(chance):
    return chance.choice(
        [0.0, -0.0, 1e-3, 1e7, float("inf"), 3.0, chance.uniform(-9, 9) * 10 ** chance.randint(-9, 12)]
    )


def decimal(scale):
    return lambda chance: Decimal(
        chance.choice([0, 1, -100, 10**scale * 20, chance.randrange(10**12)])
    ).scaleb(-scale)


PRIMITIVES = {
    types.BOOLEAN: lambda chance: chance.random() < 0.5,
    types.INT: lambda chance: chance.randint(-999, 999),
    types.FLOAT: lambda chance: struct.unpack("f", struct.pack("f", floating(chance)))[0],
    types.DOUBLE: floating,
    **{DecimalType(20, scale): decimal(scale) for scale in (0, 2, 10)},
    types.STRING: lambda chance: "".join(chance.choices('a李"\\\n\x7f', k=chance.randrange(3))),
    types.BINARY: lambda chance: chance.choice([b"", b"a", b"\xff"]),
    types.DATE: lambda chance: chance.choice([chance.randint(-9999, 9999)] * 50 + [3_000_000]),
    types.TIMESTAMP: lambda chance: Decimal(
        chance.randint(-(10**9), 10**9) * 10 ** chance.choice([6, 9])
    ).scaleb(-9),
    types.VOID: lambda chance: None,
}


def some_type(chance, depth):
    match chance.randrange(4) if depth else None:
        case 0:
            return ArrayType(some_type(chance, depth - 1))
        case 1:
            return MapType(chance.choice([types.STRING, types.INT, types.DATE]), some_type(chance, depth - 1))
        case 2:
            return StructType(
                tuple(Field(f"f{n}", some_type(chance, depth - 1)) for n in range(chance.randint(1, 2)))
            )
    return chance.choice(list(PRIMITIVES))


def some_value(chance, type):
    if chance.random() < 0.1:
        return None
    match type:
        case ArrayType():
            return [some_value(chance, type.element) for _ in range(chance.randrange(3))]
        case MapType():
            return {
                some_value(chance, type.key): some_value(chance, type.value)
                for _ in range(chance.randrange(3))
            }
        case StructType():
            return tuple(some_value(chance, field.type) for field in type.fields)
    return PRIMITIVES[type](chance)


@pytest.mark.parametrize("seed", range(4))
def test_random_columns(seed):
    chance = random.Random(seed)
    for _ in range(100):
        type = some_type(chance, 2)
        values = [some_value(chance, type) for _ in range(40)]
        column, values = to_array(values, type)[3:], values[3:]
        assert print_column(column, type).to_pylist() == [
            None if v is None else formatter(type)(v) for v in values
        ]
        for at in range(0, len(values), 3):
            read = to_values(read_back(column[at : at + 2], type), type)
            assert read == [_as_read_back(value, type) for value in values[at : at + 2]]


@pytest.mark.parametrize("seed", range(2))
def test_results_leave_by_columns_as_by_rows(seed):
    chance = random.Random(seed)
    for _ in range(60):
        type = some_type(chance, chance.randrange(3))
        values = [some_value(chance, type) for _ in range(40)]
        column, values = to_array(values, type)[3:], to_values(to_array(values[3:], type), type)
        listing = Listing([Field('a"', type)], [(value,) for value in values])
        for format in (tsv, csv, json):
            assert "\n".join(format(replace(listing, batches=[[column]]))) == "\n".join(format(listing))
        expected = list(map(python_converter(type), values))
        assert [value for rows in python_rows([[column]], [type]) for (value,) in rows] == expected


def test_maps_in_an_arrow_table():
    type = MapType(types.STRING, types.TIMESTAMP)
    column = to_array([{"x": None}, None, {"a": Decimal(1), "b": None}, {}], type)[1:]
    expected = [None, [("a", datetime(1970, 1, 1, 0, 0, 1)), ("b", None)], []]
    assert arrow_table(["m"], [type], [[column]], 0)["m"].to_pylist() == expected
