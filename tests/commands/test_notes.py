"""What the commands say beside their results."""

import pytest

from hiveplay.errors import HiveError


@pytest.fixture
def said(session):
    heard = []
    session.context.note = session.context.warn = heard.append
    return heard


def test_the_next_explain_notes_a_setting_that_is_not_followed(run, said):
    run("SET hive.cbo.enable=false; EXPLAIN SELECT 1")
    assert said == []
    run("SET hive.execution.engine=tez; SET hive.optimize.correlation=true")
    run("EXPLAIN SELECT 1; EXPLAIN SELECT 2")
    assert said == [
        "hiveplay does not follow hive.optimize.correlation=true, so the cluster's plan will differ."
    ]


@pytest.mark.parametrize("view", ["EXPLAIN TREE", "EXPLAIN STEPS", "EXPLAIN MERMAID", "PROFILE", "TRACE"])
def test_every_view_notes_it_too(run, said, view):
    run(f"SET hive.execution.engine=spark; {view} SELECT 1")
    assert "does not follow hive.execution.engine=spark" in said[0]


def test_explain_extended_is_the_plain_plan_and_says_so(run, said):
    assert run("EXPLAIN EXTENDED SELECT 1") == run("EXPLAIN SELECT 1")
    assert "plain plan" in said[0]


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("ALTER TABLE t ADD COLUMNS (m INT)", "With CASCADE"),
        (
            "ALTER TABLE t SET FILEFORMAT ORC; INSERT INTO t PARTITION (k=1) VALUES (2)",
            "now read in the new way",
        ),
        (
            "LOAD DATA LOCAL INPATH '${hiveconf:data}/tables/folder/a.csv' OVERWRITE INTO TABLE t",
            "removes no rows",
        ),
        ("CREATE TABLE u (n INT) LOCATION 'hdfs:///user/hive/warehouse/t'; SELECT * FROM u", "are not read"),
        ("SHOW TABLES LIKE 't%'", "takes * for any text"),
        ("DROP TABLE tt", "Nothing is dropped"),
        ("ALTER TABLE t DROP PARTITION (k=2)", "so none is dropped"),
        (
            "CREATE TABLE u (n INT) TBLPROPERTIES ('skip.header.line.count'='1'); INSERT INTO u VALUES (1)",
            "each new file loses rows",
        ),
        ("SHOW DATABASES LIKE 'd%'", "takes * for any text"),
    ],
)
def test_a_surprise_of_hives_is_named(run, said, script, words):
    run(f"CREATE TABLE t (n INT) PARTITIONED BY (k INT); INSERT INTO t PARTITION (k=1) VALUES (1); {script}")
    assert any(words in message for message in said)


@pytest.mark.parametrize("zone", ["Asia/Shanghai", "GMT+8", "UTC+08:00"])
def test_the_clock_follows_the_session_time_zone(session, zone):
    utc = session.context.planning().now
    session.execute(f"SET TIME ZONE {zone}")
    assert round((session.context.planning().now - utc) / 3600) == 8


@pytest.mark.parametrize(
    ("extension", "compress", "notes"), [(".csv", True, 1), (".gz", False, 1), (".x.deflate", True, 0)]
)
def test_an_extension_that_belies_the_codec_is_noted(run, said, extension, compress, notes):
    run(f"SET hive.output.file.extension={extension}; SET hive.exec.compress.output={compress}")
    assert run("CREATE TABLE t AS SELECT 1 a; SELECT * FROM t") == ["1"]
    assert sum("could not read it back" in note for note in said) == notes


def test_an_extension_cannot_lead_out_of_the_folder(run):
    with pytest.raises(HiveError, match="cannot be part of a file's name"):
        run("SET hive.output.file.extension=/../../x; CREATE TABLE t AS SELECT 1 a")


@pytest.mark.parametrize(
    ("select", "count"),
    [("b, a, c", 1), ("c, a, b", 1), ("a, b, c", 0), ("b a, a b, c", 0), ("b, b, c", 0), ("b, 1, c", 0)],
)
def test_an_insert_warns_of_columns_in_each_others_places(run, said, select, count):
    run(f"CREATE TABLE t (a INT, b INT, c INT); INSERT INTO t SELECT {select} FROM t")
    assert ["goes by position" in warning for warning in said] == [True] * count
