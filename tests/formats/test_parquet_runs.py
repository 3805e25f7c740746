"""Small Parquet files that are read together, and structs that are read in part, give the same rows."""

from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from hiveplay.errors import HiveError
from hiveplay.formats.columnar import parquet_file, parquet_runs
from hiveplay.session import Session

DAYS, ROWS = 40, 200
QUERY = "SELECT day, part, substr(input__file__name, -12), id, kind, price, later FROM t"


def rows_of(day):
    return [
        (day * ROWS + n, ["茶", None, f"k{day % 3}"][n % 3], Decimal(n) / 4) for n in range(day % 7 and ROWS)
    ]


def write(folder, day, id_type="int64"):
    columns = zip(*rows_of(day), strict=True) if rows_of(day) else [[]] * 3
    arrays = map(pa.array, columns, [pa.type_for_alias(id_type), pa.string(), pa.decimal128(6, 2)])
    (path := folder / f"day=d{day:02}" / f"part={day % 2}").mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(list(arrays), ["id", "kind", "price"]), path / "0")
    return path / "0"


@pytest.fixture
def hive(tmp_path):
    for day in range(1, DAYS):
        write(tmp_path, day)
    with Session() as session:
        session.execute(
            "CREATE EXTERNAL TABLE t (id BIGINT, kind STRING, price DECIMAL(6, 2), later INT)"
            f" PARTITIONED BY (day STRING, part INT) STORED AS PARQUET LOCATION '{tmp_path.as_posix()}'"
        )
        session.execute("MSCK REPAIR TABLE t")
        session.execute("SET hiveplay.split.size=100k")
        yield session


@pytest.mark.parametrize("odd_type", ["int64", "int32"])
def test_a_run_of_files_has_the_rows_of_each(hive, tmp_path, monkeypatch, odd_type):
    write(tmp_path, 20, odd_type)
    runs, read_run = [], parquet_runs.read_run
    monkeypatch.setattr(parquet_runs, "read_run", lambda *given: runs.append(read_run(*given)) or runs[-1])
    expected = [
        (f"d{day:02}", day % 2, f"d{day:02}/part={day % 2}/0", *row, None)
        for day in range(1, DAYS)
        for row in rows_of(day)
    ]
    assert list(hive.execute(QUERY).rows) == expected
    assert runs.count(None) == (odd_type == "int32") < len(runs) - 1
    assert list(hive.execute("SELECT count(*), max(day) FROM t").rows) == [(len(expected), "d39")]


def test_the_damaged_file_of_a_run_is_named(hive, tmp_path):
    path = write(tmp_path, 20)
    path.write_bytes(path.read_bytes()[:-30] + b"PAR1")
    with pytest.raises(HiveError, match="day=d20"):
        list(hive.execute(QUERY).rows)


def test_only_the_fields_that_a_query_uses_are_read(tmp_path, monkeypatch):
    homes = [
        {"City": "Lima", "cityId": 1, "geo": {"x": 1.5, "y": 2.5}, "tags": ["a"]},
        {"City": "Oslo"},
        None,
    ]
    pq.write_table(pa.table({"Home": homes, "work": homes}), tmp_path / "0")
    read, adopt = [], parquet_file.adopt
    monkeypatch.setattr(parquet_file, "adopt", lambda *given: read.append(given[0].type) or adopt(*given))
    type = "STRUCT<city:STRING,cityid:BIGINT,geo:STRUCT<x:DOUBLE,y:DOUBLE>,tags:ARRAY<STRING>,zip:INT>"
    with Session() as session:
        location = f"STORED AS PARQUET LOCATION '{tmp_path.as_posix()}'"
        session.execute(f"CREATE EXTERNAL TABLE t (home {type}, work {type}) {location}")
        sql = "SELECT home.city, home.zip, size(home.tags), work.zip FROM t WHERE nvl(home.geo.y, 9) > 2"
        rows = list(session.execute(sql).rows)
        assert rows == [("Lima", None, 1, None), ("Oslo", None, -1, None), (None, None, -1, None)]
        assert (read[0].names, read[0]["geo"].type.names) == (["City", "geo", "tags"], ["y"])
        rows = list(session.execute("SELECT home.city, home IS NULL, work.geo IS NULL FROM t").rows)
        assert rows == [("Lima", False, False), ("Oslo", False, True), (None, True, True)]
