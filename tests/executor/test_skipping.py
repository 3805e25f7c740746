"""A scan that skips rows by a timestamp, by text, or by the last key of a LIMIT loses none that count."""

from datetime import datetime, timedelta
from random import Random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from hiveplay.executor.operators.ptf import RunningPTF
from hiveplay.executor.operators.scans import RunningTableScan
from hiveplay.formats import reading
from hiveplay.formats.columnar import parquet_polars
from hiveplay.formats.columnar.parquet_file import ParquetFile
from hiveplay.session import Session

ROWS = 6000
COLUMNS = """id INT, ts TIMESTAMP, slow TIMESTAMP, x DOUBLE, odd DOUBLE, n INT, word STRING,
    raw STRING, code STRING, home STRUCT<zip:BIGINT,geo:STRUCT<city:STRING,gone:DATE>>, wide BIGINT"""


@pytest.fixture(scope="module")
def hive(tmp_path_factory):
    pick, folder = Random(1).choice, tmp_path_factory.mktemp("events")
    times = [datetime(1969, 12, 31, 23) + timedelta(milliseconds=1500 * n) for n in range(ROWS)]
    columns = {
        "id": pa.array(range(ROWS), pa.int32()),
        "ts": pa.array(times, pa.timestamp("us", "UTC")),
        "slow": pa.array([time.replace(microsecond=0) for time in times], pa.timestamp("s")),
        "x": [pick([0.0, -0.0, *range(1, 50)]) * 0.5 for _ in times],
        "odd": [float("nan") if n == 77 else n / 2 for n in range(ROWS)],
        "n": pa.array([None if n % 2500 == 9 else pick(range(900)) for n in range(ROWS)], pa.int32()),
        "word": [pick(["tea", "茶", "", "zz", None]) for _ in times],
        "raw": pa.array([b"\x80" if n % 1000 == 5 else "茶".encode() for n in range(ROWS)]).view(pa.string()),
        "home": [
            None if n % 9 == 0 else {"zip": n * 7 % 5003, "geo": {"city": f"c{n % 777}", "gone": None}}
            for n in range(ROWS)
        ],
        "wide": pa.array(range(ROWS), pa.int32()),
        "code": [f"{n:05}" for n in range(ROWS)],
    }
    home = pa.struct({"zip": pa.int64(), "geo": pa.struct({"city": pa.string(), "gone": pa.date32()})})
    columns["home"] = pa.array(columns["home"], home)
    pq.write_table(pa.table(columns), folder / "0", row_group_size=1000)
    with Session() as session:
        session.execute(
            f"CREATE EXTERNAL TABLE t ({COLUMNS}) STORED AS PARQUET LOCATION '{folder.as_posix()}'"
        )
        yield session


@pytest.fixture(params=[False, True], ids=["arrow", "polars"])
def scanned(request, hive, monkeypatch):
    """Checks that a query has the rows of a small table if it counts as large. Returns how many it scans."""
    forward = RunningTableScan.forward

    def run(sql):
        expected, counts = list(hive.execute(sql).rows), []

        def counting(scan, batch):
            counts.append(batch.length if len(batch.stored) > 2 else 0)
            forward(scan, batch)

        monkeypatch.setattr(reading, "LEAST_GROUPED", 0)
        monkeypatch.setattr(parquet_polars, "_repays", lambda *given: request.param)
        monkeypatch.setattr(RunningTableScan, "forward", counting)
        hive.settings.set("hiveplay.split.size", "32k")
        assert expected
        assert repr(list(hive.execute(sql).rows)) == repr(expected)
        return sum(counts)

    yield run
    hive.settings.reset("hiveplay.split.size")


@pytest.mark.parametrize(
    "clauses",
    [
        "ORDER BY id DESC LIMIT 10",
        "ORDER BY ts LIMIT 5, 10",
        "WHERE word LIKE '%a' ORDER BY slow DESC, id LIMIT 3",
        "ORDER BY x, id LIMIT 200",
        "ORDER BY x DESC LIMIT 10",
        "ORDER BY odd LIMIT 10",
        "ORDER BY n DESC, word LIMIT 10",
        "ORDER BY n NULLS LAST LIMIT 10",
    ],
)
def test_only_the_rows_up_to_the_last_key_are_read_whole(scanned, clauses):
    assert scanned(f"SELECT * FROM t {clauses}") < 400


@pytest.mark.parametrize(
    "clauses",
    [
        "ORDER BY n LIMIT 10",
        "ORDER BY odd DESC LIMIT 10",
        "ORDER BY raw, id LIMIT 3",
        "WHERE id % 2000 = 1 ORDER BY x LIMIT 10",
    ],
)
def test_null_nan_stray_bytes_or_too_few_rows_give_no_last_key(scanned, clauses):
    assert scanned(f"SELECT * FROM t {clauses}") == ROWS


def test_stray_bytes_lie_before_a_last_key_that_has_none(scanned):
    assert scanned("SELECT * FROM t WHERE id > 3000 OR id = 5 ORDER BY raw, id LIMIT 10") <= ROWS


@pytest.mark.parametrize(
    "test",
    [
        "ts < '1969-12-31 23:00:01.6'",
        "ts = TIMESTAMP '1969-12-31 23:25:00'",
        "slow >= CAST('1970-01-01 01:29:58' AS TIMESTAMP)",
    ],
)
def test_row_groups_are_skipped_by_their_timestamps(scanned, test):
    assert scanned(f"SELECT * FROM t WHERE {test}") <= 1000


@pytest.mark.parametrize(
    "test",
    [
        "code LIKE '0123%'",
        "code LIKE '012_9'",
        "substr(code, 1, 4) = '0123'",
        "substr(code, 0, 2) <= '00999'",
        "substring(code, 1, 3) BETWEEN '0115' AND '019'",
        "substr(code, 1, 3) IN ('051', '053') OR code LIKE '059%'",
    ],
)
def test_row_groups_are_skipped_by_the_start_of_their_text(scanned, test):
    assert scanned(f"SELECT * FROM t WHERE {test}") <= 2000


@pytest.mark.parametrize(
    ("call", "window", "test"),
    [
        ("row_number", "PARTITION BY word ORDER BY n DESC", "r <= 3"),
        ("row_number", "PARTITION BY id % 300 ORDER BY ts DESC", "r = 1"),
        ("row_number", "PARTITION BY word, id % 2 ORDER BY n NULLS LAST, id DESC", "r BETWEEN 2 AND 4"),
        ("rank", "ORDER BY x", "r < 2"),
        ("rank", "PARTITION BY id % 5 ORDER BY odd DESC", "5 > r AND n > 99"),
        ("dense_rank", "PARTITION BY id % 7 ORDER BY code DESC", "r IN (1, 3)"),
        ("dense_rank", "PARTITION BY id % 3 ORDER BY n", "r <= 2"),
    ],
)
@pytest.mark.usefixtures("with_and_without_numpy")
def test_rows_of_low_rank_are_not_sorted(hive, monkeypatch, call, window, test):
    sql = f"SELECT id, r FROM (SELECT *, {call}() OVER ({window}) AS r FROM t) s WHERE {test}"
    expected, process, ranked = list(hive.execute(sql).rows), RunningPTF.process, []
    monkeypatch.setattr("hiveplay.executor.exchange.shuffle_input._MANY_ROWS", 3000)
    monkeypatch.setattr(
        RunningPTF, "process", lambda *given: ranked.append(given[1].length) or process(*given)
    )
    assert list(hive.execute(sql).rows) == expected
    assert len(expected) < sum(ranked) < 3500


@pytest.mark.parametrize(
    ("totals", "is_scanned"),
    [
        ("count(*), count(n), count(word), count(x), count(ts), min(n), max(n)", False),
        ("min(ts), max(slow), min(word), max(word), max(code), min(id)", False),
        ("max(home.zip), min(home.zip), min(home.geo.city), max(home.geo.gone)", False),
        ("max(id), max(odd), max(code)", True),
        ("max(id), min(raw), max(raw), count(word)", True),
        ("min(id), count(home.zip), count(n)", True),
        ("min(id), max(wide), min(n)", True),
    ],
)
def test_counts_and_extremes_come_from_few_row_groups(scanned, monkeypatch, totals, is_scanned):
    monkeypatch.setattr("hiveplay.formats.columnar.columnar_format._LEAST_ROWS", 2000)
    assert scanned(f"SELECT {totals} FROM t") == ROWS * is_scanned


def test_a_bound_is_not_taken_for_a_value(hive, scanned, monkeypatch):
    bounds = ParquetFile.bounds
    monkeypatch.setattr(
        ParquetFile, "bounds", lambda *given: ("", "1" if given[1] < 2 else bounds(*given)[1])
    )
    scanned("SELECT min(code), max(code) FROM t")
    assert list(hive.execute("SELECT min(code), max(code) FROM t").rows) == [("00000", "05999")]


def test_text_is_compared_by_its_bytes(hive, scanned):
    scanned(sql := "SELECT id FROM t WHERE raw < '中'")
    assert list(hive.execute(sql).rows) == [(n,) for n in range(5, ROWS, 1000)]


def test_aggregates_of_encoded_text(scanned, monkeypatch):
    monkeypatch.setattr("hiveplay.executor.aggregation.ranks._ROWS_FOR_A_VALUE", 1)
    scanned("SELECT n % 7, min(word), max(word), count(word), min(raw), max(raw) FROM t GROUP BY n % 7")
    assert scanned("SELECT id % 3000, max(word), min(nullif(word, '')), max(raw) FROM t GROUP BY id % 3000")
