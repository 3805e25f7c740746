"""A warehouse written by a release opens, whole, in every later one. Never write these archives anew.

Each was made by running the script of its name, which lies beside it. Those named format-1 are of 0.1.0.
Most started as an empty folder. format-1-rest started with the file mine/numbers.txt, and its last statement
was killed while committing.
"""

import shutil
from pathlib import Path

import pytest

from hiveplay.errors import HiveError
from hiveplay.session import Session

in_the_rest = pytest.mark.parametrize("archive", ["format-1-rest"])
of_0_2_0 = pytest.mark.parametrize("archive", ["release-0.2.0"])


@pytest.fixture
def archive():
    return "format-1"


@pytest.fixture
def session(archive, tmp_path):
    shutil.unpack_archive(Path(__file__).parent.parent / f"data/warehouses/{archive}.zip", tmp_path)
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


@in_the_rest
def test_every_kind_of_place_and_storage_is_read(run):
    assert run("SELECT * FROM scalars") == ["1\t2\t3\t0.5\t1.5\t2024-01-31\tab"]
    assert run("SELECT * FROM lake.events ORDER BY n") == [
        "1\t2024-01-31\t北京",
        "2\t2024-01-31\t__HIVE_DEFAULT_PARTITION__",
        "3\t2024-02-01\tOslo",
    ]
    assert run("SELECT * FROM mine") == ["9"]
    assert run("SHOW PARTITIONS by_city") == ["city=Oslo"]
    assert "s3a://bucket/lake" in run("DESCRIBE DATABASE lake")[0]
    assert "with local time zone" in run("DESCRIBE zoned")[0]


@in_the_rest
def test_constraints_owners_and_statistics_hold(run):
    assert run("INSERT INTO rules (id) VALUES (1); SELECT * FROM rules") == ["1\t5\tNULL"]
    with pytest.raises(HiveError, match="NOT NULL"):
        run("INSERT INTO rules VALUES (NULL, 1, 'a')")
    assert {"编号", "ROLE", "keepers", "one_code"} <= set(" ".join(run("DESCRIBE FORMATTED rules")).split())
    assert run("DESCRIBE FORMATTED scalars l")[3].split() == ["max", "3"]


@in_the_rest
def test_the_killed_commit_is_undone(run):
    assert run("SELECT * FROM interrupted") == ["old"]


@in_the_rest
def test_it_still_knows_which_files_it_wrote(run, tmp_path):
    run(f"INSERT OVERWRITE LOCAL DIRECTORY '{tmp_path.as_posix()}/mine/export' SELECT 7")
    assert (tmp_path / "mine/export/000000_0").read_text() == "7\n"
    with pytest.raises(HiveError, match="did not write"):
        run("INSERT OVERWRITE TABLE mine SELECT 7")


@pytest.mark.parametrize("archive", ["format-1-transactional"])
def test_its_transactional_tables_can_be_changed(run):
    run("SET hive.txn.manager=org.apache.hadoop.hive.ql.lockmgr.DbTxnManager")
    run("UPDATE stock SET amount = 0 WHERE item = 'tea'; DELETE FROM stock WHERE item = 'jam'")
    assert run("SELECT * FROM stock ORDER BY item") == ["rice\t9\tb", "tea\t0\ta"]
    assert run("SET hive.compute.query.using.stats=true; SELECT count(*) FROM stock") == ["2"]


@of_0_2_0
def test_every_table_and_view_is_read(run):
    assert {name: sorted(run(f"SELECT * FROM shop.{name}")) for name in run("SHOW TABLES IN shop")} == {
        "items": ["tea\t4.25\tbox", "茶壶\t30.00\tbox"],
        "stock": ["tea\t11\t北京", "tea\t5\tOslo", "茶壶\t3\t北京"],
        "totals": ["tea\t16", "茶壶\t3"],
        "worth": ["tea\t68.00", "茶壶\t90.00"],
        "visits": ["1\tmon", "2\tmon", "7\ttue"],
        "sized": [],
        "log": ["opened"],
        "in_avro": ['1\t["a"]'],
        "in_sequencefile": ['2\t{1:"b"}'],
        "in_rcfile": ['3\t{"c":true}'],
    }


@of_0_2_0
def test_column_statistics_are_kept_and_can_be_merged(run):
    def figures(column):
        rows = dict(line.split()[:2] for line in run(f"DESCRIBE FORMATTED {column}")[2:6])
        return [rows[name] for name in ("min", "max", "distinct_count")]

    run("USE shop; SET hive.stats.column.autogather=true; SET hive.stats.fetch.column.stats=true")
    assert figures("items price") == ["4.25", "30", "2"]
    assert "Num rows: 225 " in "".join(run("EXPLAIN SELECT n FROM sized WHERE n = 7"))
    run("INSERT INTO visits PARTITION (day='mon') VALUES (2), (3)")
    assert figures("visits PARTITION (day='mon') guest")[:2] == ["1", "3"]


@of_0_2_0
def test_constraints_and_dependencies_hold(run):
    run("USE shop; SET hive.txn.manager=org.apache.hadoop.hive.ql.lockmgr.DbTxnManager")
    assert {"名称", "item_key"} <= set(" ".join(run("DESCRIBE FORMATTED items")).split())
    assert "shop.items.name" in "".join(run("DESCRIBE FORMATTED stock"))
    for statement, cause in {
        "INSERT INTO items VALUES (NULL, 1, 'bag')": "NOT NULL",
        "INSERT INTO items VALUES ('jam', -1, 'bag')": "CHECK",
        "DELETE FROM log": "transactional",
        "DROP TABLE stock": "MetaException",
    }.items():
        with pytest.raises(HiveError, match=cause):
            run(statement)
    assert run("INSERT INTO items (name, price) VALUES ('jam', 2); SELECT DISTINCT unit FROM items") == [
        "box"
    ]


@of_0_2_0
def test_a_materialized_view_is_rebuilt_from_changed_rows(run):
    run("USE shop; SET hive.txn.manager=org.apache.hadoop.hive.ql.lockmgr.DbTxnManager")
    run("UPDATE stock SET amount = 1 WHERE item = 'tea'; ALTER MATERIALIZED VIEW totals REBUILD")
    assert sorted(run("SELECT * FROM worth")) == ["tea\t8.50", "茶壶\t90.00"]
