"""`hive.compute.query.using.stats` never answers from figures that are not true of the files."""

import os

import pytest


@pytest.fixture
def warnings(session, run):
    heard = []
    session.context.warn = heard.append
    run("SET hive.compute.query.using.stats=true; CREATE TABLE t (i INT, s STRING)")
    run("INSERT INTO t VALUES (1, 'a'), (2, 'b'); ANALYZE TABLE t COMPUTE STATISTICS FOR COLUMNS")
    return heard


def data_file(session):
    warehouse = session.context.warehouse
    return warehouse.files(warehouse.find_table("default", "t"))[0].path


def test_true_figures_need_no_job(run, warnings):
    assert "from the table's statistics" in run("EXPLAIN TREE SELECT count(*), max(i) FROM t")[0]
    assert run("SELECT count(*), max(i) FROM t") == ["2\t2"]
    assert warnings == []


def test_a_file_that_was_added_by_hand_is_counted(session, run, warnings):
    data_file(session).with_name("more").write_bytes(b"7\x01c\n")
    assert run("SELECT count(*) FROM t") == ["3"]
    assert "would answer this from the statistics of t" in warnings[0]


def test_a_file_that_was_edited_to_the_same_size_is_read(session, run, warnings):
    path = data_file(session)
    later = path.stat().st_mtime_ns + 10**10
    path.write_bytes(path.read_bytes().replace(b"2", b"8"))
    os.utime(path, ns=(later, later))
    assert run("SELECT max(i) FROM t") == ["8"]


@pytest.mark.parametrize(
    ("change", "answer"),
    [
        ("ALTER TABLE t UPDATE STATISTICS FOR COLUMN i SET ('highValue'='50')", "2\t2"),
        ("ALTER TABLE t UPDATE STATISTICS SET ('numRows'='50')", "2\t2"),
        ("ALTER TABLE t SET TBLPROPERTIES ('skip.footer.line.count'='1')", "1\t1"),
        ("INSERT INTO t VALUES (3, 'c')", "3\t3"),
        ("TRUNCATE TABLE t", "0\tNULL"),
    ],
)
def test_a_change_outdates_the_figures(run, warnings, change, answer):
    assert run(f"{change}; SELECT count(*), max(i) FROM t") == [answer]


def test_a_row_that_a_line_break_splits_counts_twice(run, warnings):
    assert run(r"INSERT INTO t VALUES (3, 'c\nd'); SELECT count(*) FROM t") == ["4"]


def test_an_insert_does_not_vouch_for_files_that_it_found(session, run, warnings):
    data_file(session).with_name("more").write_bytes(b"7\x01c\n")
    assert run("INSERT INTO t VALUES (3, 'c'); SELECT count(*) FROM t") == ["4"]


def test_a_trace_reads_the_rows(run, warnings):
    assert "reached result row 1" in "\n".join(run("TRACE WHERE i = 1 SELECT count(*) FROM t"))


def test_gathered_figures_answer_until_a_write_gathers_none(run, warnings):
    run("SET hive.stats.column.autogather=true; INSERT INTO t VALUES (5, NULL)")
    assert "from the table's statistics" in run("EXPLAIN TREE SELECT max(i), count(s) FROM t")[0]
    assert run("SELECT max(i), count(s) FROM t") == ["5\t2"]
    run("SET hive.stats.column.autogather=false; INSERT INTO t VALUES (9, 'c')")
    run("SET hive.stats.column.autogather=true; INSERT INTO t VALUES (6, 'd')")
    assert run("SELECT max(i), count(s) FROM t") == ["9\t4"]


def test_gathering_does_not_make_typed_figures_true(run, warnings):
    run("ALTER TABLE t UPDATE STATISTICS FOR COLUMN i SET ('highValue'='50')")
    run("SET hive.stats.column.autogather=true; INSERT INTO t VALUES (5, NULL)")
    assert run("SELECT max(i) FROM t") == ["5"]


@pytest.mark.parametrize("values", [("5", "NaN"), ("NaN", "5")])
def test_nan_stays_the_greatest_value_when_figures_merge(run, warnings, values):
    run("SET hive.stats.column.autogather=true; CREATE TABLE f (x DOUBLE)")
    for value in values:
        run(f"INSERT INTO f SELECT CAST('{value}' AS DOUBLE)")
    assert "from the table's statistics" in run("EXPLAIN TREE SELECT min(x), max(x) FROM f")[0]
    assert run("SELECT min(x), max(x) FROM f") == ["5.0\tNaN"]
