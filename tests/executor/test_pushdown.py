"""Scans that skip rows, shared subtrees and unsorted shuffles give the rows of the plain plan."""

import random
import sqlite3
from collections import Counter
from datetime import date, timedelta
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow import orc

from hiveplay.executor import grouping, hash_join
from hiveplay.executor.exchange.spool import Spool
from hiveplay.executor.operators import group_by
from hiveplay.executor.operators.rows import RunningFilter
from hiveplay.executor.operators.scans import RunningTableScan
from hiveplay.formats import reading
from hiveplay.formats.columnar import parquet_polars, parquet_scanning
from hiveplay.formats.columnar.parquet_file import ParquetFile
from hiveplay.session import Session
from hiveplay.vectors.late_libraries import NUMPY

pick = random.Random(1).choice
SALES = [
    (
        n,
        pick([None, *range(40)]),
        pick([None, "red", "blue", "绿", ""]),
        pick([None, *[Decimal(c) / 4 for c in range(-8, 40)]]),
        date(2024, 1, 1) + timedelta(n // 100),
    )
    for n in range(6000)
]
ITEMS = [(n, pick([None, "toy", "tool", "tea"]), f"item {n % 30}") for n in range(-3, 35)] + [
    (7, "toy", "twin")
]
QUERIES = [
    "SELECT id, color FROM sales WHERE id BETWEEN 990 AND 1010 OR id IN (5999, 7000)",
    "SELECT id FROM sales WHERE color = '绿' AND price > 9.25 AND 3 > item",
    "SELECT id FROM sales WHERE color IN ('', 'pink') AND price <= -1.755 AND id < 3000000000",
    "SELECT id FROM sales WHERE (item = 3 AND price = 2) OR (item > 37 AND color < 'c')",
    "SELECT count(*), min(id) FROM sales WHERE day >= '2024-02-27' AND day < '2024-02-29'",
    "SELECT upper(color), count(*) FROM sales WHERE color LIKE '%e%' OR color IS NULL GROUP BY upper(color)",
    "SELECT kind, name, color, sum(id) FROM sales JOIN items ON item = sk GROUP BY kind, name, color",
    "SELECT id, name FROM sales JOIN items ON item = sk WHERE kind = 'tea' AND price = 1",
    "SELECT id FROM sales JOIN items ON item = sk WHERE kind = 'none'",
    "SELECT kind, count(*), count(id) FROM sales LEFT JOIN items ON item = sk AND sk > 5 GROUP BY kind",
    "SELECT sk, count(id) FROM items LEFT JOIN sales ON item = sk WHERE kind = 'toy' GROUP BY sk",
    "SELECT count(*), count(id), count(sk) FROM sales FULL JOIN items ON item = sk AND kind = 'toy'",
    "SELECT count(*) FROM sales WHERE item IN (SELECT sk FROM items WHERE kind = 'tool')",
    "SELECT count(*) FROM sales WHERE NOT EXISTS (SELECT 1 FROM items WHERE sk = item AND kind = 'tool')",
    """SELECT name, n FROM (SELECT item, count(*) AS n FROM sales GROUP BY item) s
       JOIN items ON item = sk WHERE kind = 'toy'""",
    """SELECT count(*) FROM (SELECT item FROM sales ORDER BY id LIMIT 100) s
       JOIN items ON item = sk WHERE kind = 'toy'""",
    """SELECT sum(r) FROM (SELECT item, row_number() OVER (PARTITION BY color ORDER BY id) AS r FROM sales) s
       JOIN items ON item = sk WHERE kind = 'toy'""",
    """SELECT count(*) FROM (SELECT item FROM sales UNION ALL SELECT id FROM sales) s
       JOIN items ON item = sk WHERE kind = 'tea'""",
    """SELECT count(*), sum(b.id) FROM sales a JOIN items i ON a.item = i.sk AND i.kind = 'tea'
       LEFT JOIN (SELECT name, max(id) AS id FROM items JOIN sales ON sk = item GROUP BY name) b
       ON i.name = b.name JOIN items j ON j.name = i.name AND j.sk = a.id % 40""",
    """WITH t AS (SELECT item, color, sum(id) AS total FROM sales GROUP BY item, color)
       SELECT a.item, a.total, b.total FROM t a JOIN t b ON a.item = b.item + 1 AND a.color = b.color""",
    "SELECT a.id, b.id FROM sales a JOIN sales b ON a.id = b.id + 1 AND a.color = b.color",
    "SELECT count(*), sum(sk) FROM sales JOIN items ON id BETWEEN sk * 100 AND sk * 110 + 3",
    "SELECT id, sk FROM sales JOIN items ON price > sk AND price <= sk + 1 AND id % 50 = 0",
    "SELECT count(*), count(sk) FROM sales LEFT JOIN items ON item < sk AND sk < item + 3 AND color = 'red'",
    "SELECT count(*), count(id), count(sk) FROM sales FULL JOIN items ON id < sk * 9 AND kind = 'toy'",
    "SELECT count(*) FROM items JOIN sales ON name > CASE WHEN id > 99 THEN 'item 8' ELSE color END",
    "SELECT sum(n * s) FROM (SELECT count(price) n, sum(item) s FROM sales GROUP BY item, id % 900) a",
]
LARGE = {"hiveplay.split.size": "32k", "hiveplay.shuffle.range.size": "16k"}


@pytest.fixture(scope="module")
def hive(tmp_path_factory):
    types = [pa.int32(), pa.int32(), pa.string(), pa.decimal128(6, 2), pa.date32()]
    columns = [pa.array(values, type) for values, type in zip(zip(*SALES, strict=True), types, strict=True)]
    table = pa.table(columns, ["id", "item", "color", "price", "day"])
    folders = {kind: tmp_path_factory.mktemp(kind) for kind in ("parquet", "orc")}
    pq.write_table(table, folders["parquet"] / "0", row_group_size=1000)
    orc.write_table(table, folders["orc"] / "0", stripe_size=1, batch_size=1000)
    with Session() as session:
        for kind, folder in folders.items():
            session.execute(f"CREATE DATABASE in_{kind}")
            session.execute(f"USE in_{kind}")
            session.execute(
                "CREATE EXTERNAL TABLE sales (id INT, item INT, color STRING, price DECIMAL(6, 2), day DATE)"
                f" STORED AS {kind} LOCATION '{folder.as_posix()}'"
            )
            session.execute("CREATE TABLE items (sk BIGINT, kind STRING, name STRING)")
            session.execute(f"INSERT INTO items VALUES {str(ITEMS)[1:-1].replace('None', 'NULL')}")
        yield session


@pytest.fixture(scope="module")
def sqlite():
    connection = sqlite3.connect(":memory:")
    connection.execute("CREATE TABLE sales (id, item, color, price, day)")
    connection.execute("CREATE TABLE items (sk, kind, name)")
    sales = [(*row[:3], None if row[3] is None else float(row[3]), str(row[4])) for row in SALES]
    connection.executemany("INSERT INTO sales VALUES (?, ?, ?, ?, ?)", sales)
    connection.executemany("INSERT INTO items VALUES (?, ?, ?)", ITEMS)
    yield connection
    connection.close()


@pytest.fixture
def large(hive, monkeypatch):
    """Runs a query as if its tables were large."""
    monkeypatch.setattr(reading, "LEAST_GROUPED", 0)
    monkeypatch.setattr(group_by, "_MANY_ROWS", 100)
    monkeypatch.setattr(NUMPY, "few_rows", 20)
    monkeypatch.setattr(grouping, "_SAMPLE", 50)

    def run(sql, kind="parquet", **settings):
        hive.execute(f"USE in_{kind}")
        for key, value in (LARGE | settings).items():
            hive.settings.set(key, value)
        try:
            return list(hive.execute(sql).rows)
        finally:
            for key in LARGE | settings:
                hive.settings.reset(key)

    return run


@pytest.fixture
def scanned(monkeypatch):
    """Counts the rows that each table's scans forward."""
    counts, forward = Counter(), RunningTableScan.forward

    def counting(scan, batch):
        counts[scan.plan.table.name] += batch.length
        forward(scan, batch)

    monkeypatch.setattr(RunningTableScan, "forward", counting)
    return counts


@pytest.mark.skipif(sqlite3.sqlite_version_info < (3, 39), reason="FULL JOIN came with SQLite 3.39")
@pytest.mark.parametrize("sql", QUERIES)
def test_rows_are_those_of_sqlite_whichever_way_they_are_read(large, sqlite, monkeypatch, sql):
    expected = Counter(sqlite.execute(sql))
    by_arrow = large(sql)
    assert Counter(by_arrow) == expected
    assert Counter(large(sql, "orc", **{"hive.auto.convert.join": "true"})) == expected
    assert Counter(large(sql, **{"hive.execution.engine": "tez", "hiveplay.memory": "0"})) == expected
    monkeypatch.setattr(parquet_polars, "_repays", lambda *given: True)
    assert large(sql) == by_arrow


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT color, item, count(*), sum(price) FROM sales GROUP BY color, item",
        "SELECT id, count(*) FROM sales GROUP BY id HAVING id % 500 = 0",
        "SELECT kind, color, sum(price) FROM sales JOIN items ON item = sk GROUP BY kind, color WITH CUBE",
        "SELECT item, collect_list(id) FROM sales GROUP BY item",
        "SELECT a.id FROM sales a JOIN sales b ON 6000 - a.id = b.id LIMIT 5",
        "SELECT a.id FROM sales a LEFT JOIN sales b ON 5990 - a.id = b.id WHERE b.id IS NULL",
        "SELECT id, price FROM sales ORDER BY price DESC, color, id LIMIT 7",
        "SELECT id, sum(item) OVER (ORDER BY color DESC, id ROWS 2 PRECEDING) FROM sales",
    ],
)
def test_an_order_that_shows_is_that_of_a_small_table(hive, large, sql):
    rows = large(sql)
    assert rows == list(hive.execute(sql).rows)
    assert len(rows) > 4


@pytest.mark.parametrize("kind", ["parquet", "orc"])
@pytest.mark.parametrize("test", ["id >= 5500", "day > '2024-02-24'"])
def test_a_scan_skips_the_groups_of_rows_that_cannot_pass(large, scanned, kind, test):
    assert large(f"SELECT count(*) FROM sales WHERE {test}", kind) == [(500,)]
    assert 500 <= scanned["sales"] <= 1000


def test_the_row_groups_that_may_pass_are_shared_among_tasks(large, monkeypatch):
    monkeypatch.setattr("hiveplay.formats.columnar.columnar_format._LEAST_ROWS", 500)
    monkeypatch.setattr(reading, "_COARSE_ROWS", 4000)
    read, tasks = parquet_scanning._worthwhile, []
    monkeypatch.setattr(
        parquet_scanning, "_worthwhile", lambda *given: tasks.append(given[2]) or read(*given)
    )
    assert large("SELECT count(*) FROM sales WHERE id BETWEEN 500 AND 1499") == [(1000,)]
    assert tasks == [1000, 1000]


def test_orc_is_read_whole_only_up_to_the_last_key_of_a_limit(large, scanned):
    sql = "SELECT * FROM sales ORDER BY id DESC LIMIT 3"
    assert large(sql, "orc", **{"hiveplay.split.size": "8k"}) == large(sql, **{"hiveplay.split.size": "8M"})
    assert scanned["sales"] == 2 * len(SALES) + 3


def test_a_large_table_is_written_in_several_files_but_a_directory_in_one(large, monkeypatch, tmp_path):
    monkeypatch.setattr("hiveplay.executor.file_writer._LEAST_FILE_SIZE", 1)
    monkeypatch.setattr("hiveplay.executor.operators.sinks._CHUNK_ROWS", 1000)
    large("CREATE TABLE copy STORED AS ORC AS SELECT * FROM sales")
    large(f"INSERT OVERWRITE LOCAL DIRECTORY '{tmp_path.as_posix()}/out' SELECT * FROM sales")
    assert large("SELECT * FROM copy") == large("SELECT * FROM sales")
    assert large("SELECT count(DISTINCT input__file__name) > 2 FROM copy") == [(True,)]
    assert [file.name for file in (tmp_path / "out").glob("0*")] == ["000000_0"]


def test_a_scan_forwards_only_the_rows_whose_keys_the_join_will_match(large, scanned):
    keys = {sk for sk, kind, _ in ITEMS if kind == "tea"}
    large("SELECT sum(id) FROM sales JOIN items ON item = sk WHERE kind = 'tea'")
    assert scanned["sales"] == sum(row[1] in keys for row in SALES)


def test_a_filter_passes_through_a_table_that_has_no_condition_of_its_own(large, scanned):
    sql = """SELECT count(*) FROM items i JOIN sales ON i.sk = id % 40 JOIN items j ON j.name = i.name
        AND j.sk = item WHERE i.kind = 'tea'"""
    names = {name for _, kind, name in ITEMS if kind == "tea"}
    keys = {sk for sk, _, name in ITEMS if name in names}
    settings = {"hive.cbo.enable": "false"}
    assert large(sql, **settings, **{"hiveplay.split.size": "1k"}) == large(sql, **settings)
    assert scanned["sales"] == sum([1 + (row[1] in keys) for row in SALES if row[1] in {i[0] for i in ITEMS}])


def test_columns_are_not_read_where_no_row_passes(large, monkeypatch):
    read, decoded = ParquetFile.read, Counter()

    def counting(file, groups, places, encoded=()):
        for batch in read(file, groups, places, encoded):
            decoded.update(file.names[place] for place in places)
            yield batch

    monkeypatch.setattr(ParquetFile, "read", counting)
    assert large("SELECT id FROM sales WHERE color = 'green'") == []
    assert decoded == {"color": 6}


def test_twin_subtrees_are_computed_once(large, scanned):
    totals = "SELECT item, sum(id) AS total FROM sales GROUP BY item"
    assert len(large(f"SELECT * FROM ({totals}) a FULL JOIN ({totals}) b ON a.total = b.total")) == 41
    assert scanned["sales"] == len(SALES)


def test_many_rows_go_through_joins_and_unions_without_waiting_in_memory(large, sqlite, monkeypatch):
    sql = """SELECT count(*), sum(id) FROM (SELECT id, item FROM sales JOIN items ON item = sk
             UNION ALL SELECT id, sk FROM sales LEFT JOIN items ON item = sk + 1) s"""
    kept, keep = [], Spool.keep
    monkeypatch.setattr(Spool, "keep", lambda spool, batch: kept.append(batch.length) or keep(spool, batch))
    assert large(sql) == list(sqlite.execute(sql))
    assert sum(kept) < 200


def test_inequalities_spare_a_join_most_pairs_and_keep_their_order(hive, large, monkeypatch):
    sql = "SELECT id, sk FROM sales JOIN items ON id BETWEEN 3500 - sk * 100 AND 3650 - sk * 100"
    tested, process = [], RunningFilter.process
    monkeypatch.setattr(
        RunningFilter, "process", lambda *given: tested.append(given[1].length) or process(*given)
    )
    rows = large(sql)
    assert sum(tested) < 2 * len(rows)
    monkeypatch.setattr(hash_join, "_BANDED_ROWS", 100)
    assert large(sql) == rows


@pytest.mark.parametrize("join", ["JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"])
@pytest.mark.parametrize(
    "inequality",
    [
        "a.id < b.item * 20",
        "a.price >= b.price + 11",
        "a.item BETWEEN b.id - 5 AND b.id",
        "a.color > b.color",
    ],
)
def test_inequalities_beside_keys_that_repeat_lose_no_pair(large, sqlite, join, inequality):
    sql = f"""SELECT count(*), sum(a.id), sum(b.id), count(b.price) FROM sales a
              {join} (SELECT * FROM sales WHERE id < 300) b ON a.id % 50 = b.item AND {inequality}"""
    assert large(sql) == list(sqlite.execute(sql))


def test_a_value_beyond_the_bounds_of_its_key_is_paired_with_nothing(large, sqlite, monkeypatch):
    sql = """SELECT count(*), sum(b.id) FROM sales a JOIN (SELECT * FROM sales WHERE id < 200) b
             ON a.item = b.item WHERE a.id < b.id"""
    made, expand = [], hash_join.expand
    monkeypatch.setattr(hash_join, "expand", lambda *ranges: made.append(expand(*ranges)) or made[-1])
    assert large(sql) == list(sqlite.execute(sql))
    assert 0 < sum(len(lefts) for lefts, _ in made) < 2000


def test_profile_counts_every_row_of_the_printed_plan(large, scanned):
    large("PROFILE SELECT sum(id) FROM sales JOIN items ON item = sk WHERE kind = 'tea' AND id > 5500")
    assert scanned["sales"] == len(SALES)
