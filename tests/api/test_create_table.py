import os
import time
from datetime import UTC, date, datetime
from decimal import Decimal

import pandas
import polars
import pyarrow
import pytest

import hiveplay

COLUMNS = {
    "n": [1, None],
    "Full Name": ["李\n雷", None],
    "day": [date(2024, 1, 31), None],
    "at": [datetime(1960, 6, 1, 12, 0, 0, 500000), None],
    "price": [Decimal("1.50"), None],
    "tags": [["a", None], None],
    "home": [{"city": "Oslo"}, None],
    "nothing": [None, None],
}


@pytest.mark.parametrize("frame", [pandas.DataFrame, polars.DataFrame, pyarrow.table])
def test_every_kind_of_frame(hive, frame):
    hive.connection.create_table("t", frame(COLUMNS))
    assert hive.query("select * from t") == list(zip(*COLUMNS.values(), strict=True))
    assert [row[0] for row in hive.query("describe t")][:2] == ["n", "full_name"]


def test_only_an_index_with_a_name_is_a_column(hive):
    frame = pandas.DataFrame({"k": pandas.Categorical(["a", "b", "a"]), "v": [1, 2, 3]})
    hive.connection.create_table("filtered", frame[frame.v > 1])
    hive.connection.create_table("grouped", frame.groupby("k", observed=True).sum())
    hive.connection.create_table("empty", frame[:0])
    assert hive.query("select * from filtered") == [("b", 2), ("a", 3)]
    assert hive.query("select k, v from grouped") == [("a", 4), ("b", 2)]
    assert hive.query("select k from empty") == []


@pytest.mark.skipif(os.name == "nt", reason="needs time.tzset")
def test_a_moment_with_a_zone_is_read_off_the_local_clock(hive, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "CST-8")
        time.tzset()
        hive.connection.create_table("t", pandas.DataFrame({"at": [datetime(2024, 1, 1, tzinfo=UTC)]}))
    time.tzset()
    assert hive.query("select * from t") == [(datetime(2024, 1, 1, 8),)]


@pytest.mark.parametrize(
    ("name", "frame", "message"),
    [
        ("t", pyarrow.table({"a": [2]}), "exists already"),
        ("u; drop table t", pyarrow.table({"a": [2]}), "cannot be a table's name"),
        ("u", pandas.DataFrame({"mixed": [1, "a"]}), "column mixed"),
        ("u", pandas.DataFrame(), "no columns"),
        ("u", 7, "Cannot import the data frame"),
    ],
)
def test_a_refusal_changes_nothing(hive, name, frame, message):
    hive.run("create table t as select 1 a")
    with pytest.raises(hiveplay.ProgrammingError, match=message):
        hive.connection.create_table(name, frame)
    assert (hive.query("show tables"), hive.query("select * from t")) == ([("t",)], [(1,)])
