"""NumPy and Polars are loaded only if a query is large enough, and then give Arrow's answers."""

import subprocess
import sys
from functools import reduce
from importlib import import_module
from operator import add
from random import Random

import pyarrow as pa
import pyarrow.compute as pc
import pytest

from hiveplay.executor.grouping import Groups
from hiveplay.vectors.columns import null_where, offsets_of
from hiveplay.vectors.fixed_point import floor_divide, least_and_greatest
from hiveplay.vectors.indexes import gather
from hiveplay.vectors.polars_bridge import choose


@pytest.mark.parametrize(("count", "loads"), [(5000, False), (1_600_000, True)])
def test_a_script_loads_numpy_only_for_many_groups(count, loads):
    numbers = f"SELECT posexplode(split(space({count - 1}), ' ')) AS (n, blank)"
    sql = (
        f"SELECT count(*), max(c) FROM (SELECT count(*) AS c FROM ({numbers}) a GROUP BY n % {count // 2}) b"
    )
    command = [sys.executable, "-X", "importtime", "-m", "hiveplay", "-S", "-e", sql]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert done.stdout.split() == [str(count // 2), "2"]
    assert ("numpy._core" in done.stderr) is loads


@pytest.mark.usefixtures("with_and_without_numpy")
@pytest.mark.parametrize("gap", [None, 5])
def test_primitives_on_a_long_slice(gap):
    import_module("polars")
    random = Random(1)
    numbers = [random.choice([gap, random.randint(-(10**15), 10**15)]) for _ in range(40_003)]
    flags = [random.choice([True, False, gap and True]) for _ in numbers]
    column, marks, numbers, flags = pa.array(numbers)[3:], pa.array(flags)[3:], numbers[3:], flags[3:]
    known = [number for number in numbers if number is not None]
    assert least_and_greatest(column) == (min(known), max(known))
    assert floor_divide(column, 7).to_pylist() == [number and number // 7 for number in numbers]
    assert null_where(marks, column).equals(pc.if_else(marks, None, column))
    places = pa.array([random.randrange(99) for _ in flags])
    assert gather(marks, places).equals(marks.take(places))
    assert offsets_of(places).equals(pc.cumulative_sum(pa.array([0, *places.to_pylist()])))
    sure, one, null = marks.fill_null(False), pa.scalar(1), pa.scalar(None, pa.int64())
    money, zero = column.cast(pa.decimal128(22, 2)), pa.scalar(0, pa.decimal128(22, 2))
    for chosen, other in (column, places), (one, column), (column, null), (one, null), (money, zero):
        assert choose(sure, chosen, other).equals(pc.if_else(sure, chosen, other))
    total = Groups([], len(column)).measure("sum", pc.divide(column.cast(pa.float64()), 7.0))()
    assert total.to_pylist() == [reduce(add, [number / 7 for number in known])]
