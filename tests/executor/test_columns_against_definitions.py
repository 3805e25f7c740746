"""What the executor computes with Arrow is what the functions' definitions give."""

import math
import random
from decimal import Decimal

import pyarrow as pa
import pytest

from hiveplay.datatypes.ordering import sort_key
from hiveplay.executor.aggregation import aggregate, by_definition, result_type
from hiveplay.executor.grouping import Groups
from hiveplay.executor.windows import Window
from hiveplay.functions.definitions import Argument
from hiveplay.functions.registry import builtin
from hiveplay.plan.operators import Aggregation, Order
from hiveplay.syntax.parser import parse_type
from hiveplay.vectors.columns import to_array, to_values
from hiveplay.vectors.keys import comparable, sort_order, sorts_before

VALUES = {
    "bigint": [0, 1, -7, 2**63 - 1],
    "double": [0.1, 0.2, -2.5, 1e17, math.inf],
    "float": [0.5, -1.5, math.nan, -math.inf],
    "decimal(6,2)": [Decimal("1.25"), Decimal("-9999.99"), Decimal("0.10")],
    "decimal(38,0)": [Decimal(9 * 10**37), Decimal(-3), Decimal(1)],
    "string": ["", "1.5", "a", "a\0", "中"],
    "boolean": [True, False],
    "date": [-719_162, 0, 19_782, 2_932_897],
    "array<string>": [[], [""], ["a"], ["a", None], ["a", "b"], ["a\0"], ["b"]],
    "struct<d:decimal(6,2),x:double>": [(None, 1.0), (Decimal("-1.00"), -2.0), (Decimal("-1.00"), -1.0)],
}
NUMBERS = ["bigint", "double", "decimal(6,2)", "decimal(38,0)"]
CALLS = [
    *[("sum", name) for name in [*NUMBERS, "string"]],
    *[("avg", name) for name in NUMBERS[1:]],
    *[(function, name) for function in ("count", "min", "max", "collect_list") for name in VALUES],
    *[("collect_set", name) for name in VALUES if name != "float"],
]


def column(name, pick, length):
    return [pick([None, *VALUES[name]]) for _ in range(length)]


@pytest.mark.parametrize(("function", "name"), CALLS)
def test_aggregates_agree_with_their_definitions_in_both_phases(function, name):
    pick, type = random.Random(function + name).choice, parse_type(name)
    bound = builtin(function).bind([Argument(type)])

    def checked(aggregation, values, group_count):
        keys = [pa.array([pick(range(group_count)) for _ in range(len(values))], pa.int64())]
        quick = aggregate(aggregation, [values], Groups(keys, len(values)))()
        slow = by_definition(aggregation, [values], Groups(keys, len(values)))
        assert quick.type == slow.type
        assert repr(to_values(quick, result_type(aggregation))) == repr(
            to_values(slow, result_type(aggregation))
        )
        return quick

    values = to_array(column(name, pick, 60), type)
    checked(Aggregation(builtin(function), bound, ()), values, 20)
    partials = checked(Aggregation(builtin(function), bound, (), gives_partial=True), values, 30)
    checked(Aggregation(builtin(function), bound, (), takes_partial=True), partials, 8)


@pytest.mark.parametrize("name", VALUES)
def test_keys_sort_as_their_values_compare(name):
    type = parse_type(name)
    values = column(name, random.Random(name).choice, 40)
    order = sort_order([comparable(to_array(values, type), type)], [Order()], len(values))
    assert order.to_pylist() == sorted(range(len(values)), key=lambda row: sort_key(type)(values[row]))


@pytest.mark.parametrize("descending", [False, True])
@pytest.mark.parametrize("nulls_first", [False, True])
def test_a_border_divides_the_rows_where_sorting_would(descending, nulls_first):
    pairs = [(a, b) for a in (2, None, 1) for b in ("y", None, "x")]
    keys = [pa.array([a for a, _ in pairs], pa.int32()), pa.array([b for _, b in pairs], pa.string())]
    orders = [Order(descending, nulls_first), Order(not descending, nulls_first)]
    order = sort_order(keys, orders, len(pairs)).to_pylist()
    for place, row in enumerate(order):
        before = sorts_before(keys, [key[row] for key in keys], orders).to_pylist()
        assert before == [other in order[:place] for other in range(len(pairs))]


@pytest.mark.parametrize("over", ["", "ROWS UNBOUNDED PRECEDING", "ROWS BETWEEN 1 FOLLOWING AND 2 FOLLOWING"])
def test_window_functions_agree_with_their_definitions(run, monkeypatch, over):
    numbers = "SELECT posexplode(split(space(40), ' ')) AS (n, blank)"
    run(f"CREATE TABLE t AS SELECT n % 4 AS g, n % 7 AS k, if(n % 7 < 2, NULL, n) AS x FROM ({numbers}) a")
    window = "PARTITION BY g ORDER BY k"
    framed = [
        "sum(x)",
        "sum(x / 10)",
        "sum(x * 1.5)",
        "count(x)",
        "count(*)",
        "first_value(x)",
        "last_value(x)",
    ]
    calls = [f"{call} OVER ({window} {over})" for call in framed]
    calls += [
        f"{call} OVER ({window})"
        for call in ("row_number()", "rank()", "dense_rank()", "lag(x, 2, 0)", "lead(x)")
    ]
    quick = run(f"SELECT {', '.join(calls)} FROM t")
    monkeypatch.setattr(Window, "compute", Window.by_definition)
    assert quick == run(f"SELECT {', '.join(calls)} FROM t")
