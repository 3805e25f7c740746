"""Opening a warehouse: moved, newer, damaged, read-only, or in a folder that held other things."""

import os
import shutil
import sqlite3
from contextlib import closing

import pytest

from hiveplay.catalog import warehouse as warehouses
from hiveplay.errors import HiveError
from hiveplay.session import Session


@pytest.fixture
def folder(tmp_path):
    with Session(tmp_path / "warehouse") as session:
        session.execute("CREATE DATABASE d")
        session.execute("CREATE TABLE d.t (n INT) PARTITIONED BY (k STRING)")
        session.execute("INSERT INTO d.t PARTITION (k='a/b') VALUES (1)")
    return tmp_path / "warehouse"


def rows(folder, query):
    with Session(folder) as session:
        return list(session.execute(query).rows)


def change_catalog(folder, sql):
    with closing(sqlite3.connect(folder / ".hiveplay/catalog.db", isolation_level=None)) as catalog:
        catalog.execute(sql)


def write_journal(commit, content):
    commit.mkdir(parents=True)
    (commit / "journal").write_bytes(content)


def test_folders_are_laid_out_as_in_hive(folder):
    assert (folder / "d.db/t/k=a%2Fb/000000_0").read_text() == "1\n"


def test_a_moved_warehouse_works_and_a_copy_is_independent(folder, tmp_path):
    moved = folder.rename(tmp_path / "moved")
    rows(shutil.copytree(moved, tmp_path / "copy"), "DROP TABLE d.t")
    assert rows(moved, "SELECT * FROM d.t") == [(1, "a/b")]


def test_a_newer_format_is_refused(folder):
    change_catalog(folder, "PRAGMA user_version = 2")
    with pytest.raises(HiveError, match="has format version 2, and this hiveplay knows only up to 1"):
        Session(folder)


@pytest.mark.parametrize(
    "damage",
    [
        lambda catalog: catalog.unlink(),
        lambda catalog: catalog.write_bytes(b""),
        lambda catalog: catalog.write_bytes(b"not a catalog" * 99),
        lambda catalog: os.truncate(catalog, 5000),
        lambda catalog: change_catalog(catalog.parent.parent, "DROP TABLE partitions"),
        lambda catalog: change_catalog(catalog.parent.parent, "DELETE FROM warehouse"),
        lambda catalog: change_catalog(catalog.parent.parent, "UPDATE tables SET record = '{'"),
        lambda catalog: change_catalog(catalog.parent.parent, "UPDATE partitions SET record = '[]'"),
        lambda catalog: change_catalog(catalog.parent.parent, "UPDATE tables SET record = '7'"),
        lambda catalog: change_catalog(
            catalog.parent.parent, "UPDATE tables SET record = CAST(x'ff' AS TEXT)"
        ),
        lambda catalog: change_catalog(catalog.parent.parent, "UPDATE warehouse SET foreign_names = '['"),
        lambda catalog: catalog.write_bytes(
            catalog.read_bytes().replace(b"CREATE TABLE", b"CREATE \xffABLE")
        ),
        lambda catalog: write_journal(catalog.parent / "commits/4", b"\0\0\n"),
    ],
)
def test_a_damaged_catalog_is_named_and_the_files_are_left(folder, damage):
    damage(folder / ".hiveplay/catalog.db")
    with pytest.raises(HiveError, match=r"The warehouse .* is damaged"):
        rows(folder, "SELECT * FROM d.t")
    assert (folder / "d.db/t/k=a%2Fb/000000_0").exists()


@pytest.mark.parametrize("room", [0, 100, 3000, 20_000])
def test_a_disk_that_fills_at_any_point_leaves_the_old_rows(folder, room):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with Session(folder) as session:
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
        try:
            with pytest.raises(HiveError, match=r"File too large|was not changed"):
                session.execute("INSERT OVERWRITE TABLE d.t PARTITION (k='a/b') VALUES (2)")
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert rows(folder, "SELECT * FROM d.t") == [(1, "a/b")]


def test_a_file_is_no_warehouse(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(HiveError, match="is not a folder"):
        Session(tmp_path / "file")


def test_what_the_folder_held_before_is_never_deleted(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/mine.txt").write_text("7\n")
    with Session(tmp_path) as session:
        session.execute("CREATE TABLE data (n INT)")
        assert list(session.execute("SELECT * FROM data").rows) == [(7,)]
        session.execute("DROP TABLE data")
    assert (tmp_path / "data/mine.txt").exists()


def test_nor_is_it_deleted_under_another_spelling_of_its_name(tmp_path):
    (tmp_path / "Data").mkdir()
    with Session(tmp_path) as session:
        # On macOS and Windows this is the same folder.
        (tmp_path / "data").mkdir(exist_ok=True)
        (tmp_path / "data/mine.txt").touch()
        session.execute("CREATE TABLE data (n INT)")
        session.execute("DROP TABLE data")
    assert (tmp_path / "data/mine.txt").exists()


def test_the_folder_may_start_at_home_but_must_have_a_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    Session("~/w").close()
    with pytest.raises(HiveError, match="is empty"):
        Session("")
    assert [path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob(".hiveplay")] == [
        "home/w/.hiveplay"
    ]


def test_checking_changes_nothing(folder):
    before = {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}
    with Session(folder, check_only=True) as session:
        session.execute("CREATE TABLE copy AS SELECT * FROM d.t")
        session.execute("LOAD DATA LOCAL INPATH 'no such file' OVERWRITE INTO TABLE copy")
        session.execute("INSERT OVERWRITE TABLE d.t PARTITION (k='a/b') SELECT n FROM copy")
        session.execute("ALTER TABLE d.t RENAME TO t")
        session.execute("DROP DATABASE d")
        assert list(session.execute("SHOW TABLES").rows) == [("copy",), ("t",)]
    assert {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")} == before


def test_a_failed_statement_changes_none_of_its_targets(run, tmp_path):
    (tmp_path / "mine.txt").touch()
    run("CREATE TABLE t AS SELECT 1 AS n")
    with pytest.raises(HiveError, match="Refusing to overwrite"):
        run(
            "FROM t INSERT OVERWRITE TABLE t SELECT 2 "
            f"INSERT OVERWRITE LOCAL DIRECTORY '{tmp_path.as_posix()}' SELECT 3"
        )
    assert run("SELECT * FROM t") == ["1"]


def test_many_partitions_are_written_and_listed_and_a_query_opens_one(session, run, monkeypatch):
    run("""
        SET hive.exec.dynamic.partition.mode=nonstrict;
        SET hive.exec.max.dynamic.partitions.pernode=1000;
        CREATE TABLE t (n INT) PARTITIONED BY (k INT);
        INSERT INTO t PARTITION (k)
        SELECT 2 * i, i FROM (SELECT posexplode(split(space(499), ' ')) AS (i, x)) s
    """)
    assert len(run("SHOW PARTITIONS t")) == 500
    listed, data_files = [], warehouses.data_files
    monkeypatch.setattr(warehouses, "data_files", lambda path: listed.append(path.name) or data_files(path))
    assert run("SELECT n FROM t WHERE k = 321") == ["642"]
    assert listed == ["k=321"]
