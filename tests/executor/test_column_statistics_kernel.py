"""`compute_stats` gives on whole columns what its definition gives value by value."""

import random
from decimal import Decimal

import pytest

from hiveplay.datatypes.types import (
    BIGINT,
    BINARY,
    BOOLEAN,
    DATE,
    DOUBLE,
    FLOAT,
    STRING,
    TIMESTAMP,
    TINYINT,
    CharType,
    DecimalType,
)
from hiveplay.executor.aggregation import aggregate, by_definition
from hiveplay.executor.grouping import Groups
from hiveplay.java.numbers import to_float
from hiveplay.plan.expressions import Column, Constant
from hiveplay.plan.operators import Aggregation
from hiveplay.planner.calls import builtin_aggregate
from hiveplay.vectors.columns import to_array, to_values


def text(dice):
    return "".join(dice.choices("ab é中", k=dice.choice([0, 1, 7, 8, 9, 16, 30, 140])))


VALUES = {
    TINYINT: lambda dice: dice.randrange(-128, 128),
    BIGINT: lambda dice: dice.randrange(-(2**63), 2**63),
    FLOAT: lambda dice: to_float(dice.uniform(-9, 9)),
    DOUBLE: lambda dice: dice.uniform(-1e9, 1e9),
    DecimalType(30, 8): lambda dice: Decimal(dice.randrange(-(10**25), 10**25)).scaleb(-8),
    DATE: lambda dice: dice.randrange(-9999, 9999),
    TIMESTAMP: lambda dice: Decimal(dice.randrange(-(10**18), 10**18)).scaleb(-9),
    BOOLEAN: lambda dice: dice.random() < 0.3,
    BINARY: lambda dice: dice.randbytes(dice.randrange(9)),
    STRING: text,
    CharType(200): lambda dice: text(dice).ljust(200),
}


@pytest.mark.parametrize("type", VALUES, ids=str)
def test_the_kernel_agrees_with_the_definition(type):
    dice, rows = random.Random(1), 1500
    column = to_array([VALUES[type](dice) if dice.random() < 0.9 else None for _ in range(rows)], type)
    keys = to_array(dice.choices([1, 2, 3], [20, 10, 1], k=rows), TINYINT)
    call = builtin_aggregate("compute_stats", Column("x", type), Constant("hll", STRING))
    aggregation = Aggregation(call.function, call.bound, call.arguments)
    arguments = [column, to_array(["hll"] * rows, STRING)]
    fast = aggregate(aggregation, arguments, Groups([keys], rows))()
    slow = by_definition(aggregation, arguments, Groups([keys], rows))
    assert to_values(fast, call.bound.returns) == to_values(slow, call.bound.returns)
