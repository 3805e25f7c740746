"""What only large data brings about, shown on small data with small splits, ranges and memory."""

import gc
import os
import tempfile
import threading
import time
from collections import Counter
from itertools import islice

import pyarrow as pa
import pytest

from hiveplay.errors import DataError, HiveError
from hiveplay.executor import hash_join
from hiveplay.executor.engines import threads

ROWS = [(n % 50, n * 7919 % 3000) for n in range(3000)]


@pytest.fixture
def big(session, tmp_path):
    """A table `big (k, v)` in ten files, each a task, whose shuffles have many ranges."""
    (folder := tmp_path / "big").mkdir()
    for file in range(10):
        (folder / str(file)).write_text("".join(f"{k}\x01{v}\n" for k, v in ROWS[file * 300 :][:300]))
    session.execute(f"CREATE EXTERNAL TABLE big (k INT, v INT) LOCATION '{folder.as_posix()}'")
    for key, value in {"split.size": "1k", "shuffle.range.size": "4k", "threads": "3"}.items():
        session.settings.set(f"hiveplay.{key}", value)
    return lambda sql: list(session.execute(sql).rows)


def test_a_sort_that_spills_gives_every_row_in_order_and_leaves_no_file(big, session, tmp_path, monkeypatch):
    (spill := tmp_path / "spill").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(spill))
    session.settings.set("hiveplay.memory", "8k")
    result = session.execute("SELECT k, v FROM big ORDER BY k DESC, v")
    assert list(spill.rglob("*.arrow"))
    assert list(result.rows) == sorted(ROWS, key=lambda row: (-row[0], row[1]))
    del result
    gc.collect()
    assert not list(spill.iterdir())


@pytest.mark.parametrize("key", ["CAST(v AS DECIMAL(9,2))", "CAST(v * 1000 AS TIMESTAMP)"])
def test_decimals_and_timestamps_are_cut_into_ranges(big, key):
    rows = big(f"SELECT v, {key} AS x FROM big ORDER BY x DESC")
    assert [v for v, _ in rows] == sorted([v for _, v in ROWS], reverse=True)


def test_no_border_parts_the_two_zeros_of_a_group(big):
    zeros = "(SELECT v, (k - 24.5D) * 0D AS zero FROM big) z"
    assert set(big(f"SELECT count(*) OVER (PARTITION BY zero) FROM {zeros}")) == {(3000,)}
    assert big(f"SELECT count(DISTINCT v) FROM {zeros} GROUP BY zero") == [(3000,)]


@pytest.mark.parametrize("reducers", ["1", "3"])
@pytest.mark.parametrize(
    "sql",
    [
        "SELECT zero, k % 3, count(*) FROM {} GROUP BY zero, k % 3",
        "SELECT DISTINCT zero, v % 500 FROM {}",
        "SELECT v, row_number() OVER (PARTITION BY zero ORDER BY v) FROM {}",
        "SELECT v, count(*) OVER (PARTITION BY zero, k) FROM {}",
    ],
)
def test_keys_with_both_zeros_give_the_same_rows_in_any_splits_and_ranges(big, session, sql, reducers):
    session.settings.set("mapreduce.job.reduces", reducers)
    sql = sql.format("(SELECT k, v, (v % 7 - 1.5D) * 0D AS zero FROM big) z")
    in_pieces = sorted(map(repr, big(sql)))
    for key in ("split.size", "shuffle.range.size"):
        session.settings.set(f"hiveplay.{key}", "64m")
    assert in_pieces == sorted(map(repr, big(sql)))


def test_no_partition_of_a_window_is_cut_in_two(big):
    rows = big(
        "SELECT k, v, row_number() OVER (PARTITION BY k ORDER BY v), count(*) OVER (PARTITION BY k) FROM big"
    )
    assert rows == [(k, v, place % 60 + 1, 60) for place, (k, v) in enumerate(sorted(ROWS))]


def test_limit_and_offset_count_across_tasks(big):
    assert big("SELECT k, v + 0 FROM big WHERE k = 7 LIMIT 20, 15") == [r for r in ROWS if r[0] == 7][20:35]
    assert big("SELECT k, v FROM big ORDER BY v DESC LIMIT 3") == sorted(ROWS, key=lambda row: -row[1])[:3]
    assert big("SELECT v, count(*) FROM big GROUP BY v LIMIT 1000, 2") == [(1000, 1), (1001, 1)]


def test_partial_results_merge_in_the_order_of_the_splits(big):
    assert big("SELECT collect_list(v), count(DISTINCT v % 1) FROM big WHERE k = 3") == [
        ([v for k, v in ROWS if k == 3], 1)
    ]


def test_an_outer_join_made_in_pieces_pads_each_unmatched_row_once(big, monkeypatch):
    monkeypatch.setattr(hash_join, "_PIECE", 7)
    small = [row for row in ROWS if row[1] < 200]
    side = "(SELECT * FROM big WHERE v < 200)"
    pairs = [(a, b) for j, a in small for k, b in small if j == k and a + 60 < b]
    lefts = [(a, None) for _, a in small if a not in {a for a, _ in pairs}]
    rights = [(None, b) for _, b in small if b not in {b for _, b in pairs}]
    rows = big(f"SELECT a.v, b.v FROM {side} a FULL JOIN {side} b ON a.k = b.k AND a.v + 60 < b.v")
    assert Counter(rows) == Counter(pairs + lefts + rights)


def test_a_limit_ends_a_product_of_billions(big):
    assert len(big("SELECT a.v, b.v, c.v FROM big a, big b, big c LIMIT 5")) == 5


def test_spilled_rows_reach_their_partitions_and_buckets(big, session):
    session.settings.set("hiveplay.memory", "0")
    session.settings.set("hive.exec.dynamic.partition.mode", "nonstrict")
    big("CREATE TABLE p (v INT) PARTITIONED BY (d INT) CLUSTERED BY (v) SORTED BY (v) INTO 3 BUCKETS")
    big("INSERT INTO p PARTITION (d) SELECT v, k % 2 FROM big")
    assert Counter(big("SELECT v, d FROM p")) == Counter([(v, k % 2) for k, v in ROWS])
    files = [
        values
        for _, values in big("SELECT input__file__name, collect_list(v) FROM p GROUP BY input__file__name")
    ]
    assert len(files) == 6
    assert all(values == sorted(values) for values in files)


def test_a_failing_task_fails_the_query_and_the_others_stop(big):
    with pytest.raises(DataError, match="assertion failed"):
        big("SELECT count(assert_true(v <> 1500)) FROM big")
    started = [thread for thread in threading.enumerate() if thread.name == "hiveplay-task"]
    deadline = time.monotonic() + 30
    while len(threads._spare[os.getpid()]) < len(started):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    assert big("SELECT count(*) FROM big") == [(3000,)]
    assert started == [thread for thread in threading.enumerate() if thread.name == "hiveplay-task"]


def test_progress_counts_each_phase_up_to_its_total(big, session):
    reports = []
    session.context.progress = reports.append
    big("SELECT v, count(*) FROM big GROUP BY v")
    maps, reduces = ([(r.done, r.total) for r in reports if r.phase == phase] for phase in ("map", "reduce"))
    assert maps == [(done, 10) for done in range(11)]
    assert reduces[-1][0] == reduces[-1][1] > 1


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT x, avg(v), count(DISTINCT k) FROM big LATERAL VIEW explode(array(k, 1)) e AS x GROUP BY x",
        "SELECT sum(b.v) OVER (PARTITION BY a.k ORDER BY a.v) FROM big a LEFT JOIN big b ON a.v = b.v",
    ],
)
def test_no_rows_wait_for_the_garbage_collector(big, sql):
    """It counts objects, not bytes, so a cycle that holds a batch makes memory grow with the table."""
    big(sql)
    gc.collect()
    before = pa.total_allocated_bytes()
    gc.disable()
    try:
        big(sql)
        assert pa.total_allocated_bytes() - before < 4000
    finally:
        gc.enable()


@pytest.mark.parametrize("conversion", ["more", "none"])
def test_a_scan_that_streams_reads_no_further_than_its_reader(big, session, tmp_path, conversion):
    session.context.streams = True
    session.settings.set("hive.fetch.task.conversion", conversion)
    assert big("SELECT k, v FROM big") == ROWS
    rows = iter(session.execute("SELECT k, v FROM big").rows)
    (tmp_path / "big" / "9").write_text("1\x012\n" * 900)
    assert list(islice(rows, 2700)) == ROWS[:2700]
    with pytest.raises(HiveError, match="changed while its rows were printed"):
        next(rows)


def test_a_scan_that_streams_warns_at_its_end(big, session):
    session.context.streams, session.context.warn = True, (warnings := []).append
    assert len(big("SELECT cast(concat('x', k) AS INT) FROM big")) == 3000
    assert "3,000" in warnings[0]


def test_a_limit_stops_the_scan(big):
    assert big("SELECT k, assert_true(v <> 1081 OR k <> 49) FROM big LIMIT 2") == [(0, None), (1, None)]
    with pytest.raises(HiveError, match="assertion failed"):
        big("SELECT k, assert_true(v <> 1081 OR k <> 49) FROM big")
