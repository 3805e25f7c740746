"""Time the largest statements that hiveplay promises to run, and those that it must refuse quickly.

    python benchmarks/limits.py [NAME…]

Each runs in a process of its own, set up as the `hiveplay` command's, at half its size and then in full,
which shows how its time grows.
"""

import resource
import signal
import sys
import time
from concurrent.futures import ProcessPoolExecutor

from hiveplay.errors import HiveError
from hiveplay.session import Session
from hiveplay.shell.process import own_the_process

#: CPU seconds.
PATIENCE = 120
SETUP = ["CREATE TABLE t (a INT, s STRING)", "INSERT INTO t VALUES (1, 'x'), (2, 'y')", "SELECT a + 1 FROM t"]


def series(pattern, count, separator=", "):
    return separator.join(pattern.format(n=n, m=n + 1) for n in range(count))


def doubling_ctes(levels):
    steps = series("c{m} AS (SELECT a FROM c{n} UNION ALL SELECT a FROM c{n})", levels)
    return [f"WITH c0 AS (SELECT a FROM t), {steps} SELECT count(*) FROM c{levels}"]


def doubling_views(levels):
    views = [
        f"CREATE VIEW v{n + 1} AS SELECT a FROM v{n} UNION ALL SELECT a FROM v{n}" for n in range(levels)
    ]
    return ["CREATE VIEW v0 AS SELECT a FROM t", *views]


def doubling_wide_ctes(levels):
    steps = series("c{m} AS (SELECT * FROM c{n} UNION ALL SELECT * FROM c{n})", levels)
    return [f"WITH c0 AS (SELECT {series('a AS a{n}', 500)} FROM t), {steps} SELECT * FROM c{levels}"]


def doubling_cases(levels):
    case = "CASE WHEN a > 1 THEN true WHEN a > 0 THEN false END"
    return [f"SELECT {f'{case} = (' * levels}a = 1{')' * levels} FROM t"]


def lateral_views(count):
    return f"SELECT * FROM t {series('LATERAL VIEW explode(array(a)) v{n} AS c{n}', count, ' ')}"


def chained_joins(count):
    return [f"SELECT count(*) FROM t t0 {series('JOIN t t{m} ON t{m}.a = t{n}.a + 1', count - 1, ' ')}"]


def partitions(count):
    numbers = f"LATERAL VIEW posexplode(split(space({count - 1}), ' ')) v AS n, blank"
    return [
        "SET hive.exec.dynamic.partition.mode=nonstrict",
        f"SET hive.exec.max.dynamic.partitions={count}",
        f"SET hive.exec.max.dynamic.partitions.pernode={count}",
        "CREATE TABLE p (s STRING) PARTITIONED BY (n INT)",
        f"INSERT INTO p PARTITION (n) SELECT s, n FROM t {numbers}",
        "SELECT count(*) FROM p",
    ]


def doubling_columns(levels):
    return [
        "SELECT a FROM ("
        + "SELECT a + a AS a FROM (" * levels
        + "SELECT a FROM t"
        + ") s" * levels
        + ") s WHERE a > 0"
    ]


#: Each case has its size, and a function from a size to its statements.
CASES = {
    "parentheses": (1_000, lambda n: [f"SELECT {'(1 + ' * n}a{')' * n} FROM t"]),
    "calls": (1_000, lambda n: [f"SELECT {'abs(' * n}a{')' * n} FROM t"]),
    "subqueries": (1_000, lambda n: ["SELECT a FROM (" * n + "SELECT a FROM t" + ") s" * n]),
    "or": (5_000, lambda n: [f"SELECT a FROM t WHERE {series('a = {n}', n, ' OR ')}"]),
    "and": (5_000, lambda n: [f"SELECT a FROM t WHERE {series('a <> -{m}', n, ' AND ')}"]),
    "plus": (5_000, lambda n: [f"{verb} SELECT {series('a', n, ' + ')} FROM t" for verb in ("", "EXPLAIN")]),
    "in": (50_000, lambda n: [f"SELECT a FROM t WHERE a IN ({series('{n}', n)})"]),
    "values": (
        50_000,
        lambda n: ["INSERT INTO t VALUES " + series("({n}, 'v{n}')", n), "SELECT count(*) FROM t"],
    ),
    "case": (2_000, lambda n: [f"SELECT CASE {series('WHEN a = {n} THEN {m}', n, ' ')} END FROM t"]),
    "union": (500, lambda n: [series("SELECT a + {n} AS a FROM t", n, " UNION ALL ")]),
    "union-distinct": (500, lambda n: [series("SELECT a + {n} AS a FROM t", n, " UNION ")]),
    "joins": (
        64,
        lambda n: [
            f"SELECT count(*) FROM t t0 {series('JOIN t t{m} ON t{n}.a + 1 = t{m}.a + 1', n - 1, ' ')}"
        ],
    ),
    "outer-joins": (
        64,
        lambda n: [f"SELECT * FROM t t0 {series('LEFT JOIN t t{m} ON t0.a = t{m}.a', n - 1, ' ')}"],
    ),
    "comma-joins": (
        64,
        lambda n: [
            f"SELECT count(*) FROM {series('t t{n}', n)} WHERE {series('t{n}.a = t{m}.a', n - 1, ' AND ')}"
        ],
    ),
    "chained-joins": (64, chained_joins),
    "lateral-views": (64, lambda n: [lateral_views(n)]),
    "partitions": (2_000, partitions),
    "columns": (
        5_000,
        lambda n: [
            f"CREATE TABLE w AS SELECT {series('a + {n} AS c{n}', n)} FROM t",
            "SELECT * FROM w ORDER BY c0",
        ],
    ),
    "value": (
        10_000_000,
        lambda n: [f"INSERT INTO t VALUES (3, '{'x' * n}')", "SELECT length(upper(s)) FROM t"],
    ),
    "statements": (10_000, lambda n: [f"SELECT a FROM t WHERE a = {number}" for number in range(n)]),
    "doubling-ctes": (40, doubling_ctes),
    "doubling-wide-ctes": (40, doubling_wide_ctes),
    "doubling-views": (40, doubling_views),
    "doubling-explain": (64, lambda n: [f"EXPLAIN {lateral_views(n)}"]),
    "doubling-cases": (60, doubling_cases),
    "growing-keys": (256, chained_joins),
    "doubling-columns": (60, doubling_columns),
    "doubling-value": (60, lambda n: [f"SELECT length({'hex(' * n}s{')' * n}) FROM t"]),
    "repeat": (2_000_000_000, lambda n: [f"SELECT length(repeat(s, {n})) FROM t"]),
}


def give_up(*_):
    raise HiveError(f"given up after {PATIENCE} s")


def measure(name, size):
    """Return the CPU seconds, the peak megabytes and the outcome."""
    own_the_process()
    statements = CASES[name][1](size)
    with Session() as session:
        for sql in SETUP:
            list(session.execute(sql).rows)
        signal.signal(signal.SIGVTALRM, give_up)
        signal.setitimer(signal.ITIMER_VIRTUAL, PATIENCE)
        start = time.process_time()
        try:
            outcome = f"{[len(list(session.execute(sql).rows)) for sql in statements][-1]} rows"
        except HiveError as error:
            outcome = str(error)[:100]
        seconds = time.process_time() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return seconds, peak / (2**20 if sys.platform == "darwin" else 2**10), outcome


def main():
    print(f"{'case':19}{'size':>14}{'half, s':>9}{'full, s':>9}{'MB':>6}  outcome")
    for name in sys.argv[1:] or CASES:
        size = CASES[name][0]
        with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
            half, full = pool.map(measure, [name, name], [size // 2, size])
        print(f"{name:19}{size:14,}{half[0]:9.2f}{full[0]:9.2f}{full[1]:6.0f}  {full[2]}", flush=True)


if __name__ == "__main__":
    main()
