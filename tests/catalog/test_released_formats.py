"""A warehouse written by a release opens, whole, in every later one. Never write these archives anew.

format-1.zip was made by running format-1.sql, which lies beside it, on an empty warehouse.
"""

import shutil
from pathlib import Path

import pytest

from hiveplay.errors import HiveError
from hiveplay.session import Session


@pytest.fixture
def session(tmp_path):
    shutil.unpack_archive(Path(__file__).parent.parent / "data/warehouses/format-1.zip", tmp_path)
    with Session(tmp_path) as opened:
        yield opened


def test_its_rows_are_there(run):
    assert run("SELECT * FROM every_type") == [
        '1\t2.5\tab \tcd\t2024-01-31 08:00:00\t[1,2]\t{"k":true}\t{"inner":"中"}'
    ]
    assert run("SELECT * FROM shop.orders") == ["1\ttea\tNULL\ta/b", "2\tjam\t3\ttue"]
    assert run("SELECT * FROM shop.teas") == ["1"]
    assert run("SELECT * FROM logs") == ["7"]
    assert run("SELECT n FROM columnar TABLESAMPLE (BUCKET 1 OUT OF 1) ORDER BY n") == ["1", "2"]


def test_its_definitions_are_there(run):
    assert run("SHOW TBLPROPERTIES shop.orders('comment')") == ["what was sold\t "]
    assert "struct<Inner:string>" in run("DESCRIBE every_type")[-1]
    assert "  'hdfs://namenode/logs'" in run("SHOW CREATE TABLE logs")
    assert {"SKEWED BY (n)", "INTO 2 BUCKETS"} <= set(run("SHOW CREATE TABLE columnar"))
    assert run("DESCRIBE DATABASE EXTENDED shop")[0].endswith("{kind=test}")
    assert "shop.mask_id" in run("SHOW FUNCTIONS")
    assert "default.keys.id" in "".join(run("DESCRIBE FORMATTED shop.orders"))
    assert "Num rows: 1 Data size: 7" in "".join(run("EXPLAIN SELECT id FROM shop.orders WHERE day = 'tue'"))
    with pytest.raises(HiveError):
        run("INSERT INTO keys VALUES (1, -1)")


def test_it_can_be_changed(run):
    run("INSERT INTO shop.orders PARTITION (day='tue') VALUES (3, 'tea', 1); DROP TABLE logs")
    assert run("SELECT * FROM shop.teas") == ["1", "3"]
