import random
from datetime import date, datetime

import pyarrow as pa
import pytest
from pyarrow import orc, parquet

import hiveplay
from hiveplay.datatypes.temporal import make_date, split_date


def test_any_day_splits_into_the_fields_that_make_it():
    days = random.Random(1).sample(range(-(2**31), 2**31), 2000)
    assert [make_date(*split_date(day)) for day in days] == days


@pytest.mark.parametrize(("stored_as", "write"), [("ORC", orc.write_table), ("PARQUET", parquet.write_table)])
def test_a_file_with_distant_dates_is_read(run, tmp_path, stored_as, write):
    write(pa.table({"d": pa.array([2_932_897, -719_560, 0], pa.date32())}), tmp_path / "f")
    run(f"CREATE EXTERNAL TABLE t (d DATE) STORED AS {stored_as} LOCATION '{tmp_path.as_uri()}'")
    assert run("SELECT d, datediff(d, '2024-01-01') FROM t") == [
        "NULL\t2913174",
        "0002-11-30\t-739283",
        "1970-01-01\t-19723",
    ]


def test_python_gets_what_the_result_of_a_job_shows():
    with hiveplay.connect() as connection:
        cursor = connection.cursor()
        cursor.execute(
            "SELECT date_add('9999-12-31', 1), date('0000-00-00'), date('1970-01-01'),"
            " timestamp('10000-01-01 00:00:00'), array(timestamp('0000-00-00 01:02:03'))"
        )
        assert cursor.fetchall() == [
            (None, date(2, 11, 30), date(1970, 1, 1), None, [datetime(2, 11, 30, 1, 2, 3)])
        ]
