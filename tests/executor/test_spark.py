"""The Spark engine, on a real Spark with two executor processes on loopback. It needs Java 17 or later."""

import os
import shutil

import pytest

from hiveplay.api.user_functions import load_functions
from hiveplay.errors import DataError
from hiveplay.session import Session

pyspark = pytest.importorskip("pyspark")
pytestmark = pytest.mark.skipif(
    not (os.environ.get("HIVEPLAY_TEST_SPARK") and shutil.which("java")),
    reason="takes a minute: set HIVEPLAY_TEST_SPARK=1",
)

FUNCTIONS = '''
import os, pathlib, signal, subprocess
import hiveplay

@hiveplay.udtf("letter STRING")
def letters(word):
    for letter in word or "":
        yield (letter,)

@hiveplay.udf("INT")
def after_a_crash(number, marker):
    """Kill the executor that this runs in, unless that has happened before."""
    try:
        pathlib.Path(marker).touch(exist_ok=False)
    except FileExistsError:
        return number
    ps = lambda field, pid: subprocess.check_output(["ps", "-ww", "-o", field, "-p", str(pid)], text=True)
    executor = ps("ppid=", os.getppid()).strip()
    assert "CoarseGrainedExecutorBackend" in ps("args=", executor)
    pathlib.Path(marker).write_text(executor)
    os.kill(int(executor), signal.SIGKILL)
    os._exit(1)
'''


@pytest.fixture(scope="module")
def hive(tmp_path_factory):
    path = tmp_path_factory.mktemp("functions") / "functions.py"
    path.write_text(FUNCTIONS)
    with Session() as session:
        for function in load_functions(str(path)):
            session.functions.add(function)
        session.execute("CREATE TABLE t (k INT, word STRING, x DOUBLE)")
        for part in range(2):
            numbers = "SELECT posexplode(split(space(99), ' ')) AS (n, blank)"
            values = f"nullif(n % 7, {part}), conv(n * 977, 10, 36), n / 3"
            session.execute(f"INSERT INTO t SELECT {values} FROM ({numbers}) a")
        session.settings.set("hiveplay.split.size", "1k")
        session.settings.set("hiveplay.shuffle.range.size", "8k")
        session.settings.set("hiveplay.spark.master", "local-cluster[2,1,1024]")
        session.settings.set("hive.exec.dynamic.partition.mode", "nonstrict")
        yield session
    pyspark.SparkContext.getOrCreate().stop()


def rows(session, engine, sql):
    session.settings.set("hiveplay.engine", engine)
    return list(session.execute(sql).rows)


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT letter, count(*), sum(x) FROM t LATERAL VIEW letters(word) v AS letter GROUP BY letter",
        "SELECT a.k, regexp_replace(b.word, '1+', '') FROM t a LEFT JOIN t b ON a.word = b.word AND a.k > 3",
        "SELECT word, rank() OVER (PARTITION BY k ORDER BY x DESC) r FROM t ORDER BY r, word LIMIT 9",
    ],
)
def test_rows_and_their_order_are_the_local_engines(hive, sql):
    expected = rows(hive, "local", sql)
    assert len(expected) > 8
    assert rows(hive, "spark", sql) == expected


@pytest.mark.parametrize("setting", ["hive.auto.convert.join=true", "mapreduce.job.reduces=3"])
def test_a_tez_plan_gives_the_local_engines_rows_in_their_order(hive, setting):
    sql = """SELECT u.k, count(*), max(b.x)
        FROM (SELECT k, word FROM t UNION ALL SELECT min(k), word FROM t GROUP BY word) u
        JOIN t b ON u.word = b.word GROUP BY u.k"""
    on_mapreduce = rows(hive, "local", sql)
    changes = dict([setting.split("="), ("hive.execution.engine", "tez")])
    for key, value in changes.items():
        hive.settings.set(key, value)
    try:
        expected = rows(hive, "local", sql)
        assert sorted(expected, key=str) == sorted(on_mapreduce, key=str)
        assert rows(hive, "spark", sql) == expected
        assert rows(hive, "spark", "SELECT count(*) FROM (SELECT k FROM t WHERE k > 9 GROUP BY k) a") == [
            (0,)
        ]
    finally:
        for key in changes:
            del hive.settings.changed[key]


def test_shared_work_and_a_sort_merge_join_run_on_spark(hive):
    sql = """SELECT x.k, x.n, y.n, z.n FROM (SELECT k, count(word) n FROM t GROUP BY k) x
        JOIN (SELECT k, max(word) n FROM t GROUP BY k) y ON x.k = y.k
        CROSS JOIN (SELECT count(DISTINCT word) n FROM t WHERE k IS NOT NULL) z"""
    expected, before = rows(hive, "local", sql), dict(hive.settings.changed)
    hive.execute("SET hiveplay.cluster=tez")
    hive.execute("SET hive.auto.convert.join=false")
    try:
        assert sorted(rows(hive, "spark", sql)) == sorted(expected)
    finally:
        hive.settings.changed = before


def test_an_insert_is_all_or_nothing(hive):
    hive.execute("CREATE TABLE p (word STRING) PARTITIONED BY (k INT)")
    rows(hive, "spark", "INSERT INTO p PARTITION (k) SELECT word, k FROM t")
    before = rows(hive, "local", "SELECT * FROM p")
    assert sorted(before, key=str) == sorted(rows(hive, "local", "SELECT word, k FROM t"), key=str)
    with pytest.raises(DataError, match="assertion failed"):
        failing = "SELECT 'new', k FROM t WHERE assert_true(k IS NULL OR k > 0) IS NULL"
        rows(hive, "spark", f"INSERT OVERWRITE TABLE p PARTITION (k) {failing}")
    assert rows(hive, "local", "SELECT * FROM p") == before


def test_killing_an_executor_between_map_and_reduce_changes_nothing(hive, tmp_path):
    marker = tmp_path / "killed"
    expected = rows(hive, "local", "SELECT word, cast(count(*) AS INT) FROM t GROUP BY word")
    sql = f"SELECT word, after_a_crash(cast(count(*) AS INT), '{marker}') FROM t GROUP BY word"
    assert rows(hive, "spark", sql) == expected
    assert marker.read_text().isdigit()


def test_calls_whose_bindings_hold_caches_reach_the_workers(hive):
    sql = "SELECT date_add('2024-02-28', k), murmur_hash(word), aes_encrypt(word, '0123456789abcdef') FROM t"
    assert rows(hive, "spark", sql) == rows(hive, "local", sql)
