"""EXPORT and IMPORT. Real Hive wrote the folders in data/exports, and gave the errors expected here."""

import json
import random
import shutil
from pathlib import Path

import pytest

from hiveplay.errors import HiveError, InternalError

EXPORTS = Path(__file__).parent.parent / "data/exports"
BUCKETED = """
    CREATE TABLE e1 (id INT COMMENT 'the id', v VARCHAR(10), m MAP<STRING,ARRAY<INT>>) COMMENT 'hello'
    CLUSTERED BY (id) SORTED BY (id DESC) INTO 2 BUCKETS ROW FORMAT DELIMITED FIELDS TERMINATED BY ','
    TBLPROPERTIES ('k'='v');
    INSERT INTO e1 SELECT 1, 'a', map('x', array(1))
"""
PARTITIONED = """
    CREATE TABLE e2 (id INT) PARTITIONED BY (d STRING, h INT) STORED AS ORC;
    INSERT INTO e2 PARTITION (d='a/b', h=1) VALUES (1); INSERT INTO e2 PARTITION (d='c', h=2) VALUES (2)
"""


def hives(name):
    return f"'{(EXPORTS / name).as_posix()}'"


def test_a_clusters_table_comes_with_its_definition(run):
    assert run(f"IMPORT FROM {hives('bucketed')}; SELECT * FROM e1") == ['1\ta\t{"x":[1]}']
    definition = " ".join(" ".join(run("SHOW CREATE TABLE e1")).split())
    for part in (
        "`id` int COMMENT 'the id'",
        "SORTED BY ( id DESC) INTO 2 BUCKETS",
        "'field.delim'=','",
        "'k'='v'",
    ):
        assert part in definition


def test_partitions_come_all_or_one_at_a_time(run):
    run(f"IMPORT TABLE a FROM {hives('partitioned')}")
    run(f"IMPORT TABLE b PARTITION (d='c', h=2) FROM {hives('partitioned')}")
    assert (run("SELECT * FROM a"), run("SELECT * FROM b")) == (["1\ta/b\t1", "2\tc\t2"], ["2\tc\t2"])
    run(f"IMPORT TABLE b PARTITION (d='a/b', h=1) FROM {hives('partitioned')}")
    assert run("SHOW PARTITIONS b") == ["d=a%2Fb/h=1", "d=c/h=2"]


def test_transactional_tables_stay_so(run):
    assert run(f"IMPORT TABLE m FROM {hives('insert_only')}; SELECT * FROM m") == ["2\tb", "3\tc"]
    run(f"IMPORT TABLE a FROM {hives('acid')}")
    run("SET hive.txn.manager=org.apache.hadoop.hive.ql.lockmgr.DbTxnManager")
    assert run("DELETE FROM a WHERE id = 2; SELECT id FROM a ORDER BY id") == ["1", "3", "4"]


def test_an_external_import_reads_in_place_and_dropping_leaves_the_export(run, tmp_path):
    source = shutil.copytree(EXPORTS / "bucketed", tmp_path / "export")
    [file] = run(f"IMPORT EXTERNAL TABLE t FROM '{source.as_posix()}'; SELECT INPUT__FILE__NAME FROM t")
    run("DROP TABLE t")
    assert Path(file.removeprefix("file:")).parent == source / "data"
    assert len(list((source / "data").iterdir())) == 2


@pytest.mark.parametrize(
    ("script", "table", "name"), [(BUCKETED, "e1", "bucketed"), (PARTITIONED, "e2", "partitioned")]
)
def test_an_export_is_laid_out_as_hives(run, tmp_path, script, table, name):
    def outline(folder):
        document = json.loads((folder / "_metadata").read_text())
        records = [json.loads(text) for text in (document["table"], *document["partitions"])]
        for record in records:
            descriptor = record["7" if record is records[0] else "6"]["rec"]
            properties = record["9" if record is records[0] else "7"]["map"][3]
            # Owners, times, places and sizes differ.
            record["3"] = record["4"] = descriptor["2"] = None
            properties.update(transient_lastDdlTime=None, totalSize=None)
        files = [path.relative_to(folder) for path in folder.rglob("*") if not path.name.startswith(".")]
        return document["version"], records, sorted(files)

    run(f"{script}; EXPORT TABLE {table} TO 'file:{tmp_path.as_posix()}/out'")
    assert outline(tmp_path / "out") == outline(EXPORTS / name)


@pytest.mark.parametrize("place", ["file:{outside}/out", "hdfs:///out"])
def test_an_export_can_be_run_again(run, tmp_path, place):
    place = place.format(outside=tmp_path.as_posix())
    run(f"{PARTITIONED}; EXPORT TABLE e2 TO '{place}'")
    run("INSERT OVERWRITE TABLE e2 PARTITION (d='c', h=2) VALUES (9)")
    run(f"EXPORT TABLE e2 TO '{place}'; IMPORT TABLE t FROM '{place}'")
    assert run("SELECT id FROM t") == ["1", "9"]


def test_an_export_does_not_replace_a_clusters(run, tmp_path):
    theirs = shutil.copytree(EXPORTS / "bucketed", tmp_path / "export")
    with pytest.raises(HiveError, match="which hiveplay did not write"):
        run(f"{PARTITIONED}; EXPORT TABLE e2 TO '{theirs.as_posix()}'")
    assert run(f"IMPORT FROM '{theirs.as_posix()}'; SELECT id FROM e1") == ["1"]


def test_odd_names_skew_and_views_make_the_round_trip(run):
    run("CREATE TABLE t (`名` STRUCT<`date`:INT, `Up`:ARRAY<DECIMAL(5,2)>>, n INT) SKEWED BY (n) ON (1, 2)")
    run("CREATE VIEW v AS SELECT n FROM t; CREATE DATABASE d")
    for name in ("t", "v"):
        run(f"EXPORT TABLE {name} TO 'hdfs:///{name}'; IMPORT TABLE d.{name} FROM 'hdfs:///{name}'")
        assert run(f"DESCRIBE d.{name}") == run(f"DESCRIBE {name}")
    assert "SKEWED BY (n)" in run("SHOW CREATE TABLE d.t")
    assert run("INSERT INTO t (n) VALUES (7); SELECT * FROM d.v") == ["7"]


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        (f"IMPORT FROM {hives('bucketed')}", r"10119\]: Table exists and contains data files"),
        (f"IMPORT FROM {hives('partitioned')}", r"10118\]: Partition already exists d=a/b,h=1"),
        (f"IMPORT TABLE e2 FROM {hives('bucketed')}", r"10120\]: .* Column Schema does not match"),
        (
            f"IMPORT EXTERNAL TABLE e1 FROM {hives('bucketed')}",
            "External table cannot overwrite existing table",
        ),
        (
            f"IMPORT TABLE n PARTITION (d='c') FROM {hives('partitioned')}",
            r"10006\]: .* not found in import directory",
        ),
        (f"IMPORT TABLE nope.n FROM {hives('bucketed')}", r"10324\]: Import Semantic Analyzer Error"),
        ("IMPORT FROM 'hdfs:///none'", r"10027\]: Invalid path"),
        ("EXPORT TABLE nope TO 'hdfs:///out'", r"10001\]: Line 1:13 Table not found 'nope'"),
        ("EXPORT TABLE e1 TO 'hdfs:///user/hive/warehouse/e2'", "Target is not an empty directory"),
    ],
)
def test_refusals(run, statement, message):
    run(f"{BUCKETED}; {PARTITIONED}")
    with pytest.raises(HiveError, match=message):
        run(statement)
    assert run("SHOW TABLES") == ["e1", "e2"]


def test_damaged_metadata_gives_an_error_or_a_table_that_can_be_dropped(run, tmp_path):
    source, chance, refused = (
        shutil.copytree(EXPORTS / "partitioned", tmp_path / "export"),
        random.Random(1),
        0,
    )
    whole = (source / "_metadata").read_bytes()
    for _ in range(150):
        place = chance.randrange(len(whole))
        (source / "_metadata").write_bytes(
            whole[:place] + chance.choice([b"7", b"/", b"", b"\xff"]) + whole[place + 1 :]
        )
        try:
            run(f"IMPORT TABLE t FROM '{source.as_posix()}'")
        except HiveError as error:
            assert not isinstance(error, InternalError)
            refused += 1
        else:
            run("DESCRIBE FORMATTED t; DROP TABLE t")
    assert 0 < refused < 150
