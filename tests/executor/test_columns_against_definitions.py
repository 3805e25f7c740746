"""What the executor computes with Arrow is what the functions' definitions give."""

import math
import random
from dataclasses import replace
from decimal import Decimal

import pyarrow as pa
import pytest

from hiveplay.datatypes.ordering import sort_key
from hiveplay.datatypes.types import BIGINT, DOUBLE, ArrayType
from hiveplay.executor.aggregation import KERNELS, aggregate, by_definition, moments, percentiles, result_type
from hiveplay.executor.grouping import Groups, Singletons
from hiveplay.executor.windows import frame_aggregates
from hiveplay.executor.windows.partitions import Partitions
from hiveplay.executor.windows.window import Window
from hiveplay.functions.builtin.variances import SQUARED_DISTANCES
from hiveplay.functions.definitions import Argument
from hiveplay.functions.registry import builtin
from hiveplay.plan.operators import Aggregation, Order
from hiveplay.session import Session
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
    "timestamp": [Decimal("-2208988800.000000001"), Decimal("1700000000.5"), Decimal("9000000000.25")],
    "array<string>": [[], [""], ["a"], ["a", None], ["a", "b"], ["a\0"], ["b"]],
    "array<struct<a:array<int>,b:float>>": [[], [None], [([], -0.0)], [([None], 0.0)], [([-1, 2], math.nan)]],
    "struct<d:decimal(6,2),x:double>": [(None, 1.0), (Decimal("-1.00"), -2.0), (Decimal("-1.00"), -1.0)],
}
NUMBERS = ["bigint", "double", "decimal(6,2)", "decimal(38,0)"]
CALLS = [
    *[("sum", name) for name in [*NUMBERS, "string"]],
    *[("avg", name) for name in NUMBERS[1:]],
    *[(function, name) for function in ("count", "min", "max", "collect_list") for name in VALUES],
    *[("collect_set", name) for name in VALUES if name != "float"],
]
STATISTICS = [*moments.SPREADS, *moments.CORRELATIONS, *moments.ONE_SIDED, "regr_count"]
STATISTICS += ["percentile", "percentile_approx"]


def column(name, pick, length):
    return [pick([None, *VALUES[name]]) for _ in range(length)]


@pytest.mark.usefixtures("with_and_without_numpy")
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


def approximately(value):
    if isinstance(value, list | tuple):
        return [approximately(item) for item in value]
    return pytest.approx(value, rel=1e-9, abs=1e-9, nan_ok=True) if isinstance(value, float) else value


def as_lists(value):
    return [as_lists(item) for item in value] if isinstance(value, list | tuple) else value


def test_every_kernel_of_an_aggregate_is_tested():
    assert {*[name for name, _ in CALLS], *STATISTICS, "histogram_numeric"} == set(KERNELS) - {
        "compute_stats"
    }


@pytest.mark.parametrize("name", STATISTICS)
@pytest.mark.parametrize("group_count", [1, 7, 150])
def test_statistics_agree_with_their_definitions_in_both_phases(monkeypatch, name, group_count):
    for module in (moments, percentiles):
        monkeypatch.setattr(module, "EXACT_ROWS", 0)
    chance, function = random.Random(name), builtin(name) or SQUARED_DISTANCES
    arguments = [Argument(BIGINT if name == "percentile" else DOUBLE)]
    if name.startswith(("regr", "co")):
        arguments *= 2
    elif "percentile" in name:
        shares = Argument(DOUBLE, True, 0.3), Argument(ArrayType(DOUBLE), True, [0.01, 0.5, 0.99])
        arguments.append(shares[group_count == 7])
    bound, length = function.bind(arguments), 300
    pool = [None, None, 1, 1, 1, *[chance.randrange(-50, 900) for _ in range(20)]]
    columns = [
        to_array([each.value] * length if each.is_constant else chance.choices(pool, k=length), each.type)
        for each in arguments
    ]
    groups, tasks = [pa.array(chance.choices(range(count), k=length)) for count in (group_count, 3)]
    whole = Aggregation(function, bound, ())
    expected = approximately(
        to_values(by_definition(whole, columns, Groups([groups], length)), bound.returns)
    )
    assert (
        as_lists(to_values(aggregate(whole, columns, Groups([groups], length))(), bound.returns)) == expected
    )
    for parts in (Groups([groups, tasks], length), Singletons(length)):
        partials = aggregate(replace(whole, gives_partial=True), columns, parts)()
        # Hive's merge keeps equal values of two tasks apart, and so interpolates otherwise than one task.
        for merge in [lambda *given: aggregate(*given)(), by_definition][: 2 - (name == "percentile_approx")]:
            merging = Groups([groups.take(parts.first_rows())], len(partials))
            results = merge(replace(whole, takes_partial=True), [partials], merging)
            assert as_lists(to_values(results, bound.returns)) == expected


def test_approximations_of_many_values_stay_close_to_the_truth(session):
    numbers = "SELECT posexplode(split(space(59999), ' ')) AS (n, blank)"
    ((median, bins),) = session.execute(
        f"SELECT percentile_approx(n * 7919 % 60000, 0.5, 100), histogram_numeric(n + n DIV 45000 * 1e6, 2)"
        f" FROM ({numbers}) a"
    ).rows
    assert median == pytest.approx(30_000, abs=600)
    assert as_lists(bins) == approximately([(22499.5, 45_000), (1_052_499.5, 15_000)])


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


FRAMED = [
    "count(x)",
    " count(*)",
    " sum(x)",
    " sum(x / 10D)",
    " sum(x * 1.5)",
    " avg(x)",
    " avg(x * 1.25)",
    " min(x)",
    " max(x / 7D)",
    "\n    max(concat('v', x))",
    " min(array(x))",
    " first_value(x)",
    " last_value(x)",
    " first_value(x, true)",
    " last_value(x, true)",
    "\n    collect_list(x)",
    " collect_set(k)",
    " var_pop(x)",
    " stddev_samp(x / 7)",
    " count(DISTINCT x)",
    " max(x > 20)",
    " avg(cast(x - 20 AS DECIMAL(38,18)) * 1000)",
    " sum(cast(x - 20 AS DECIMAL(38,18)) * 1000)",
]
UNFRAMED = [
    "row_number()",
    " rank()",
    " dense_rank()",
    " percent_rank()",
    " cume_dist()",
    " ntile(3)",
    " ntile(50)",
    " lag(x, 2, 0)",
    "\n    lead(x)",
    " lag(array(x))",
]
WINDOWS = [
    "PARTITION BY g ORDER BY k",
    "PARTITION BY n DIV 3 ORDER BY k DESC ROWS UNBOUNDED PRECEDING",
    "PARTITION BY g ORDER BY k, n ROWS BETWEEN 1 FOLLOWING AND 2 FOLLOWING",
    "PARTITION BY cast(sqrt(n) AS INT) ORDER BY k, n ROWS BETWEEN 5 PRECEDING AND 1 PRECEDING",
    "ORDER BY k, n ROWS BETWEEN 2 PRECEDING AND UNBOUNDED FOLLOWING",
    "PARTITION BY g ORDER BY k RANGE BETWEEN 2 PRECEDING AND 1 FOLLOWING",
    "PARTITION BY g ORDER BY k DESC RANGE BETWEEN 3 PRECEDING AND 1 PRECEDING",
    "ORDER BY k DESC NULLS FIRST RANGE BETWEEN 1 FOLLOWING AND 4 FOLLOWING",
    "PARTITION BY g ORDER BY n / 10 RANGE BETWEEN 2 PRECEDING AND 1 FOLLOWING",
    "ORDER BY k / 2.5D + n DIV 30 DESC RANGE BETWEEN 2 PRECEDING AND 1 PRECEDING",
    "PARTITION BY g ORDER BY n / 10 DESC RANGE BETWEEN 1 FOLLOWING AND 2 FOLLOWING",
    "PARTITION BY g ORDER BY k * 0.4 RANGE BETWEEN 1 PRECEDING AND 1 FOLLOWING",
    "ORDER BY cast(n * 250 AS TIMESTAMP) RANGE BETWEEN 2 PRECEDING AND 1 PRECEDING",
    "ORDER BY n ROWS BETWEEN UNBOUNDED PRECEDING AND 2 PRECEDING",
    "ORDER BY date_add('2024-02-27', k) NULLS LAST RANGE BETWEEN 1 PRECEDING AND 2 FOLLOWING",
]


@pytest.fixture(scope="module")
def numbers():
    with Session() as session:
        session.execute(
            "CREATE TABLE t AS SELECT n, n % 4 AS g, nullif(n % 11, 10) AS k,"
            " if(n % 11 IN (0, 4, 5), NULL, n * 37 % 50) AS x"
            " FROM (SELECT posexplode(split(space(90), ' ')) AS (n, blank)) a"
        )
        yield lambda sql: list(session.execute(sql).rows), session.settings


@pytest.mark.parametrize("window", WINDOWS)
def test_window_functions_agree_with_their_definitions(numbers, monkeypatch, window):
    run, _ = numbers
    # Hive sums otherwise when it cannot stream every call of a query, so the sums also run alone.
    queries = [FRAMED, FRAMED[2:7], *([] if "BETWEEN" in window or "ROWS" in window else [UNFRAMED])]
    queries = [
        f"SELECT {', '.join([f'{call} OVER ({window})' for call in calls])} FROM t" for calls in queries
    ]
    quick = [repr(run(sql)) for sql in queries]
    with monkeypatch.context() as patch:
        patch.setattr(frame_aggregates, "EXACT_ROWS", 0)
        patch.setattr(moments, "EXACT_ROWS", 0)
        as_if_large = run(queries[0])
    monkeypatch.setattr(Window, "compute", Window.by_definition)
    monkeypatch.setattr(Partitions, "_searched_bounds", lambda *_, **__: None)
    assert quick == [repr(run(sql)) for sql in queries]
    assert as_lists(as_if_large) == approximately(run(queries[0]))


@pytest.mark.parametrize("partition_by", ["", "PARTITION BY n DIV 40"])
def test_a_moving_frame_done_in_pieces_gives_the_same_values(numbers, partition_by):
    run, settings = numbers
    window = f"{partition_by} ORDER BY k, n"
    calls = [f"{call} OVER ({window} ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING)" for call in FRAMED[:3]]
    sql = f"SELECT n, {', '.join(calls)}, lead(x, 2) OVER ({window}) FROM t"
    whole = run(sql)
    settings.set("hiveplay.shuffle.range.size", "100")
    try:
        assert run(sql) == whole
    finally:
        settings.reset("hiveplay.shuffle.range.size")


def test_a_long_ladder_takes_its_first_true_rung(numbers):
    rungs = " ".join([f"WHEN x < {limit} THEN {limit}" for limit in range(2, 42, 2)])
    for x, rung in numbers[0](f"SELECT x, CASE {rungs} ELSE -1 END FROM t"):
        assert rung == (-1 if x is None or x >= 40 else x // 2 * 2 + 2)
