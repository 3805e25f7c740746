"""The radix sort, top-N, grouping and the index of keys, against Python's own sorting and dictionaries."""

import random
from decimal import Decimal

import pyarrow as pa
import pyarrow.compute as pc
import pytest

from hiveplay.datatypes.types import BIGINT, INT, STRING, ArrayType, DecimalType, Field, StructType
from hiveplay.executor.grouping import Groups
from hiveplay.plan.operators import Order
from hiveplay.vectors import key_index
from hiveplay.vectors.columns import to_array
from hiveplay.vectors.indexes import gather, where
from hiveplay.vectors.key_index import KeyIndex
from hiveplay.vectors.keys import comparable, first_rows, sort_order
from hiveplay.vectors.members import Members

POOLS = [
    (pa.int8(), [-128, 0, 127]),
    (pa.int32(), list(range(-40, 5000, 7))),
    (pa.int32(), [-(2**31), 2**31 - 1, 5]),
    (pa.int64(), [-(2**63), 2**63 - 1, -1, 0, 2**40]),
    (pa.int64(), [2**63 - 1, 2**63 - 3]),
    (pa.int64(), [n**5 for n in range(-400, 400)]),
    (pa.binary(), [b"%d" % n for n in range(9000)]),
    # The middle of a long value is no part of its fingerprint.
    (pa.binary(), [b"x" * (n % 40) * 20 + b"%d" % n + b"y" * (n % 3) * 300 for n in range(240)]),
    (pa.decimal128(9, 2), [Decimal("-0.01"), Decimal("9999999.99"), Decimal(0)]),
    (pa.decimal128(38, 0), [Decimal(10**37), Decimal(-(10**30)), Decimal(1)]),
    (pa.binary(), [b"", b"a", b"a\0", b"ab", b"\xff", b"a longer value 1", b"a longer value 2"]),
]


def columns(chance, pools, length):
    chosen = [[*pool, *[None] * chance.randrange(2)] for _, pool in pools]
    values = [chance.choices(chance.sample(pool, len(pool) - 1), k=length) for pool in chosen]
    return values, [pa.array(each, type) for each, (type, _) in zip(values, pools, strict=True)]


@pytest.mark.usefixtures("with_and_without_numpy")
@pytest.mark.parametrize("seed", range(25))
def test_many_rows_sort_as_in_python(seed):
    chance, length = random.Random(seed), 2500
    values, keys = columns(chance, chance.choices(POOLS, k=1 + seed % 3), length)
    orders = [Order(chance.random() < 0.5, chance.random() < 0.5) for _ in keys]
    expected = list(range(length))
    for column, order in reversed(list(zip(values, orders, strict=True))):
        filled = [row for row in expected if column[row] is not None]
        missing = [row for row in expected if column[row] is None]
        filled.sort(key=column.__getitem__, reverse=order.descending)
        expected = missing + filled if order.nulls_first else filled + missing
    assert sort_order(keys, orders, length).to_pylist() == expected
    assert first_rows(keys, orders, length, seed * 3).to_pylist() == expected[: seed * 3]


@pytest.mark.usefixtures("with_and_without_numpy")
@pytest.mark.parametrize("seed", range(40))
def test_equal_keys_and_only_they_get_equal_codes(seed, monkeypatch):
    monkeypatch.setattr(key_index, "_MANY_TEXTS", 1)
    chance = random.Random(seed)
    pools = chance.choices(POOLS, k=1 + seed % 3)
    null_safe = [chance.random() < 0.3 for _ in pools]
    (built, keys), (probed, others) = columns(chance, pools, seed * 5), columns(chance, pools, 300)
    index = KeyIndex(keys, null_safe)
    pairs = zip(zip(*built, strict=True), index.own_codes.to_pylist(), strict=True)
    codes = {
        key: code
        for key, code in pairs
        if all(v is not None or s for v, s in zip(key, null_safe, strict=True))
    }
    assert sorted(codes.values()) == list(range(index.count))
    assert index.codes(others).to_pylist() == [codes.get(key) for key in zip(*probed, strict=True)]


@pytest.mark.usefixtures("with_and_without_numpy")
@pytest.mark.parametrize("seed", range(40))
def test_groups_are_numbered_in_the_order_of_their_first_rows(seed):
    chance, length = random.Random(seed), 2500
    values, keys = columns(chance, chance.choices(POOLS, k=1 + seed % 4), length + 3)
    # A key that the others decide.
    keys += [pa.array([repr(row) for row in zip(*values, strict=True)], pa.binary())] * (seed % 2)
    rows, numbers = list(zip(*values, strict=True))[3:], {}
    expected = [numbers.setdefault(row, len(numbers)) for row in rows]
    groups = Groups([key[3:] for key in keys], length)
    assert groups.numbered()[0].to_pylist() == expected
    assert groups.first_rows().to_pylist() == sorted(
        {n: row for row, n in reversed(list(enumerate(expected)))}.values()
    )


@pytest.mark.usefixtures("with_and_without_numpy")
@pytest.mark.parametrize("pool", POOLS)
def test_members_are_the_values_but_null(pool):
    chance = random.Random(1)
    ([given], [column]), ([tested], [others]) = columns(chance, [pool], 30), columns(chance, [pool], 300)
    members, expected = Members(column), set(given) - {None}
    assert sorted(members.values.to_pylist()) == sorted(expected)
    assert members.contains(others).to_pylist() == [value in expected for value in tested]


@pytest.mark.usefixtures("with_and_without_numpy")
@pytest.mark.parametrize("pool", POOLS)
def test_rows_are_picked_as_by_arrow(pool):
    chance = random.Random(2)
    for places in (range(47), [None, *range(47)]):
        column = pa.array(chance.choices([None, *pool[1][:3]], k=50), pool[0])[3:]
        rows = pa.array(chance.choices(places, k=90), pa.int32())[5:]
        assert gather(column, rows) == column.take(rows)
        flags = pc.equal(column, column[0])
        assert where(flags).to_pylist() == pc.indices_nonzero(flags).to_pylist()


def test_structs_of_integers_sort_by_field_with_nulls_first():
    type = StructType((Field("a", BIGINT), Field("b", INT)))
    ordered = [
        (None, None),
        (None, 1),
        (-(2**63), 0),
        (-1, 256),
        (0, None),
        (0, -1),
        (0, 1),
        (0, 256),
        (256, 0),
    ]
    keys = comparable(to_array([(9, 9), None, *ordered], type).slice(1), type).to_pylist()
    assert keys[0] is None and keys[1:] == sorted(set(keys[1:]))


@pytest.mark.parametrize(
    ("type", "ordered"),
    [
        (StructType(()), [()]),
        (ArrayType(StructType(())), [[], [None], [()], [(), ()]]),
        (ArrayType(STRING), [[], [None], [""], ["", ""], ["\0"], ["\0", "a"], ["\0\0"], ["\1"], ["中"]]),
        (ArrayType(DecimalType(30, 0)), [[Decimal(n)] for n in (-(10**29), -256, -1, 0, 1, 2**64)]),
        (
            ArrayType(ArrayType(INT)),
            [[], [None], [[]], [[], []], [[None]], [[-(2**31)]], [[0], [1]], [[0, 0]]],
        ),
    ],
)
def test_a_nested_key_sorts_as_its_value_does_in_any_batch(type, ordered):
    keys = comparable(to_array(ordered, type), type).to_pylist()
    assert keys == sorted(set(keys))
    assert keys == [comparable(to_array([value], type), type)[0].as_py() for value in ordered]


@pytest.mark.usefixtures("with_and_without_numpy")
@pytest.mark.parametrize("order", [Order(), Order(descending=True, nulls_first=False)])
def test_short_varied_text_is_sorted_by_its_bytes(order):
    pick = random.Random(1)
    texts = [b"id-" + bytes(pick.choices(b"\0\1a\xff", k=pick.randrange(5, 22))) for _ in range(4000)]
    texts += [None, b"", b"id", None, *texts[:50]]
    found = sort_order([pa.array([b"cut off", *texts])[1:]], [order], len(texts))
    expected = sorted(
        range(len(texts)), key=lambda n: (texts[n] is not None, texts[n]), reverse=order.descending
    )
    assert found.to_pylist() == expected
