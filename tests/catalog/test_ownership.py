"""hiveplay destroys no file that it did not write, and shows none to more people than before."""

import os
import shutil
import stat

import pytest

from hiveplay.errors import HiveError
from hiveplay.session import Session

on_posix = pytest.mark.skipif(os.name == "nt", reason="Windows has no permission bits")


@pytest.fixture
def root(tmp_path, monkeypatch):
    """A project's folder, which is also its warehouse."""
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    return tmp_path / "project"


@pytest.fixture
def session(root):
    with Session(root) as opened:
        yield opened


@pytest.fixture
def warnings(session):
    session.context.warn = (heard := []).append
    return heard


def trashed(root):
    return [path.read_text() for path in (root / ".hiveplay/trash").rglob("*") if path.is_file()]


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize(
    "script",
    [
        "CREATE TABLE reports (a INT); DROP TABLE reports",
        "CREATE TABLE reports (a INT); TRUNCATE TABLE reports",
        "CREATE TABLE reports (a INT); INSERT OVERWRITE TABLE reports VALUES (1)",
        "CREATE TABLE reports AS SELECT 1",
        "CREATE TABLE reports (a INT); ALTER TABLE reports RENAME TO r; DROP TABLE r",
        "CREATE DATABASE d LOCATION 'reports'; DROP DATABASE d",
        "CREATE TABLE p (a INT) PARTITIONED BY (k INT); ALTER TABLE p ADD PARTITION (k=1) LOCATION "
        "'hdfs:///user/hive/warehouse/reports'; ALTER TABLE p DROP PARTITION (k=1)",
        "CREATE TABLE t (a INT); LOAD DATA INPATH 'hdfs:///user/hive/warehouse/reports' INTO TABLE t;"
        "DROP TABLE t",
        "INSERT OVERWRITE LOCAL DIRECTORY 'reports' SELECT 1",
        "dfs -rm -r /user/hive/warehouse/reports",
        "dfs -mv /user/hive/warehouse/reports/plan.txt /; dfs -rm /plan.txt",
    ],
)
def test_a_document_that_appeared_later_goes_to_a_trash_that_is_named(run, root, warnings, script):
    (root / "reports").mkdir()
    (root / "reports/plan.txt").write_text("mine")
    run(script)
    assert trashed(root) == ["mine"]
    assert "plan.txt" in warnings[-1] and str(root / ".hiveplay/trash") in warnings[-1]


def test_loading_a_file_of_the_users_leaves_it_where_it_is(run, root):
    (root / "rows.txt").write_text("1\n")
    run("CREATE TABLE t (a INT); LOAD DATA INPATH 'rows.txt' INTO TABLE t; DROP TABLE t")
    assert (root / "rows.txt").read_text() == "1\n"


def test_a_file_that_was_edited_is_no_longer_hiveplays(run, root):
    run("CREATE TABLE t AS SELECT 1; INSERT INTO t VALUES (2)")
    (root / "t/000000_0").write_text("9\n")
    run("DROP TABLE t")
    assert trashed(root) == ["9\n"]


def test_its_own_files_are_deleted_wherever_they_have_moved(run, root, warnings):
    run("CREATE TABLE p (a INT) PARTITIONED BY (k INT); INSERT INTO p PARTITION (k=1) VALUES (1)")
    run("ALTER TABLE p PARTITION (k=1) RENAME TO PARTITION (k=2); ALTER TABLE p RENAME TO q; DROP TABLE q")
    assert (trashed(root), warnings, os.listdir(root)) == ([], [], [".hiveplay"])


def test_a_copy_of_a_warehouse_deletes_none_of_the_originals_rows(run, root, tmp_path):
    run(f"CREATE TABLE t LOCATION 'file:{tmp_path.as_posix()}/out' AS SELECT 1")
    with Session(shutil.copytree(root, tmp_path / "copy")) as copy:
        for statement in (
            "INSERT OVERWRITE TABLE t VALUES (2)",
            "TRUNCATE TABLE t",
            f"INSERT OVERWRITE LOCAL DIRECTORY '{tmp_path.as_posix()}/out' SELECT 2",
        ):
            with pytest.raises(HiveError, match=r"belongs to the warehouse .*project"):
                copy.execute(statement)
        copy.execute("DROP TABLE t")
    assert run("SELECT * FROM t") == ["1"]


def test_a_moved_warehouse_still_owns_its_files_outside(tmp_path):
    with Session(tmp_path / "first") as session:
        session.execute(f"CREATE TABLE t LOCATION 'file:{tmp_path.as_posix()}/out' AS SELECT 1")
    with Session((tmp_path / "first").rename(tmp_path / "second")) as session:
        session.execute("DROP TABLE t")
    assert not (tmp_path / "out").exists()


def test_a_folder_that_is_gone_is_named(run, root, warnings, tmp_path):
    (tmp_path / "data").mkdir()
    run(f"CREATE EXTERNAL TABLE t (a INT) LOCATION '{tmp_path.as_posix()}/data'; CREATE TABLE empty (a INT)")
    run("CREATE TABLE p (a INT) PARTITIONED BY (k INT); INSERT INTO p PARTITION (k=1) VALUES (1)")
    for folder in (tmp_path / "data", root / "empty", root / "p/k=1"):
        shutil.rmtree(folder)
    assert [run(f"SELECT count(*) FROM {name}") for name in ("t", "empty", "p")] == [["0"]] * 3
    assert [warning.partition(" is gone")[0] for warning in warnings] == [
        f"The folder {tmp_path / 'data'} of default.t",
        f"The folder {root / 'p/k=1'} of default.p",
    ]


@on_posix
@pytest.mark.parametrize(
    "statement",
    [
        "INSERT OVERWRITE TABLE t VALUES (2)",
        "INSERT INTO t VALUES (2)",
        "LOAD DATA LOCAL INPATH '../rows.txt' OVERWRITE INTO TABLE t",
    ],
)
@pytest.mark.parametrize("place", ["project/t", "outside"])
def test_new_files_are_as_private_as_the_old(run, tmp_path, statement, place):
    folder = tmp_path / place
    (tmp_path / "rows.txt").write_text("2\n")
    run(f"CREATE TABLE t LOCATION 'file:{folder.as_posix()}' AS SELECT 1")
    folder.chmod(0o700)
    (folder / "000000_0").chmod(0o600)
    run(statement)
    assert (mode(folder), {mode(file) for file in folder.iterdir()}) == (0o700, {0o600})


@on_posix
def test_an_export_and_a_copy_stay_private(run, root, tmp_path):
    export = f"INSERT OVERWRITE LOCAL DIRECTORY '{tmp_path.as_posix()}/out' SELECT 1"
    run(export)
    (tmp_path / "out").chmod(0o700)
    (tmp_path / "out/000000_0").chmod(0o600)
    run(f"{export}; dfs -put ../out /; dfs -getmerge /out ../all")
    run("CREATE TABLE t (a INT); LOAD DATA LOCAL INPATH '../out' INTO TABLE t")
    files = ["out/000000_0", "project/cluster.fs/out/000000_0", "all", "project/t/000000_0"]
    assert [mode(tmp_path / file) for file in files] == [0o600] * 4
    assert mode(tmp_path / "out") == mode(root / "cluster.fs/out") == 0o700
