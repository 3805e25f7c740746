"""What a path means, and which files hiveplay may delete."""

import os
from types import SimpleNamespace

import pytest

from hiveplay.errors import HiveError


@pytest.fixture
def root(session):
    return session.context.warehouse.root


@pytest.fixture
def notes(session):
    session.context.note = (heard := []).append
    return heard


@pytest.fixture
def outside(tmp_path):
    """A folder of the user's with one file."""
    (tmp_path / "mine.txt").write_text("1\n")
    return tmp_path.as_posix()


def names(folder):
    return sorted(path.name for path in folder.iterdir() if not path.name.startswith("."))


@pytest.mark.parametrize(
    ("location", "folder"),
    [
        ("hdfs://namenode.invalid:8020/data/t", "cluster.fs/data/t"),
        ("hdfs:///data/t", "cluster.fs/data/t"),
        ("s3a://bucket.invalid/data/t", "cluster.fs/s3@bucket.invalid/data/t"),
        ("hdfs:///../../up", "cluster.fs/up"),
        ("s3a://../../up", "cluster.fs/s3@../up"),
        ("hdfs:///user/hive/warehouse/old.db/t", "old.db/t"),
        ("hdfs:///user/hive/warehouse/../up", "cluster.fs/user/hive/up"),
    ],
)
def test_a_cluster_path_lies_in_the_warehouse_and_prints_as_written(run, root, notes, location, folder):
    run(f"CREATE EXTERNAL TABLE t (n INT) LOCATION '{location}'; INSERT INTO t VALUES (1)")
    assert names(root / folder) == ["000000_0"]
    assert f"  '{location}'" in run("SHOW CREATE TABLE t")
    assert notes == []


def test_a_bare_path_is_settled_once_with_a_note(run, notes, tmp_path):
    later = tmp_path / "later"
    run(f"CREATE TABLE t (n INT) LOCATION '{later.as_posix()}'")
    later.mkdir()
    run("INSERT INTO t VALUES (1)")
    assert names(later) == []
    assert "is taken as a path on the cluster" in notes[0]


def test_no_statement_reaches_the_catalog(run, root):
    for location in (
        "hdfs:///user/hive/warehouse/.hiveplay",
        f"file:{root.as_posix()}/x/../.hiveplay/commits",
    ):
        with pytest.raises(HiveError, match=r"own \.hiveplay folder"):
            run(f"CREATE TABLE t (n INT) LOCATION '{location}'")


@pytest.mark.parametrize("location", ["hdfs:///user/hive/warehouse", "hdfs:///"])
def test_neither_root_can_be_overwritten(run, location):
    run("CREATE TABLE t LOCATION 'hdfs:///t' AS SELECT 1")
    with pytest.raises(HiveError, match="Refusing to overwrite"):
        run(f"INSERT OVERWRITE DIRECTORY '{location}' SELECT 2")
    assert run("SELECT * FROM t") == ["1"]


def test_partition_values_stay_in_their_folder(run, root):
    run("CREATE TABLE t (n INT) PARTITIONED BY (k STRING); INSERT INTO t PARTITION (k='../../x') VALUES (1)")
    assert names(root / "t") == ["k=..%2F..%2Fx"]
    with pytest.raises(HiveError, match="cannot lead out"):
        run("ALTER TABLE t ADD PARTITION (k='y') LOCATION '../other'")


def test_load_copies_a_file_from_outside_and_moves_one_on_the_cluster(run, root, outside, tmp_path):
    run(f"CREATE TABLE t (n INT); LOAD DATA INPATH '{outside}/mine.txt' INTO TABLE t")
    run(f"dfs -put {outside}/mine.txt /; LOAD DATA INPATH 'hdfs:///mine.txt' INTO TABLE t")
    assert names(tmp_path) == ["mine.txt"]
    assert names(root / "cluster.fs") == []
    assert names(root / "t") == ["mine.txt", "mine_copy_1.txt"]


def test_a_table_can_be_overwritten_with_one_of_its_own_files(run):
    run("CREATE TABLE t AS SELECT 1; INSERT INTO t VALUES (2)")
    run("LOAD DATA INPATH 'hdfs:///user/hive/warehouse/t/000000_0_copy_1' OVERWRITE INTO TABLE t")
    assert run("SELECT * FROM t") == ["2"]


def test_drop_removes_only_what_hiveplay_wrote(run, notes, outside, tmp_path):
    run(f"CREATE TABLE t (n INT) LOCATION '{outside}'; INSERT INTO t VALUES (2)")
    assert run("SELECT * FROM t") == ["2", "1"]
    run("DROP TABLE t")
    assert [path.name for path in tmp_path.iterdir()] == ["mine.txt"]
    assert "were left" in notes[0]


@pytest.mark.parametrize(
    "statement",
    [
        "INSERT OVERWRITE TABLE t VALUES (2)",
        "INSERT OVERWRITE LOCAL DIRECTORY '{outside}' SELECT 2",
        "INSERT OVERWRITE LOCAL DIRECTORY '{outside}/mine.txt' SELECT 2",
        "LOAD DATA LOCAL INPATH '{outside}/mine.txt' OVERWRITE INTO TABLE t",
        "TRUNCATE TABLE t",
    ],
)
def test_wiping_a_file_of_the_users_is_refused(run, outside, tmp_path, statement):
    run(f"CREATE TABLE t (n INT) LOCATION '{outside}'")
    with pytest.raises(HiveError, match=r"Refusing to overwrite .*mine\.txt"):
        run(statement.format(outside=outside))
    assert [path.name for path in tmp_path.iterdir()] == ["mine.txt"]


def test_an_export_can_be_run_again_until_someone_edits_it(run, tmp_path):
    export = f"INSERT OVERWRITE LOCAL DIRECTORY '{tmp_path.as_posix()}/out' SELECT "
    run(f"{export} 1; {export} 2")
    assert (tmp_path / "out/000000_0").read_text() == "2\n"
    (tmp_path / "out/000000_0").write_text("3\n")
    with pytest.raises(HiveError, match="which hiveplay did not write"):
        run(f"{export} 4")


def test_a_link_does_not_bring_a_folder_into_the_warehouse(run, root, outside, tmp_path):
    (root / "t").symlink_to(tmp_path, target_is_directory=True)
    run("CREATE TABLE t (n INT); DROP TABLE t")
    assert names(tmp_path) == ["mine.txt"]


def test_an_external_table_keeps_its_files_unless_it_purges(run, root):
    run("CREATE EXTERNAL TABLE t (n INT); INSERT INTO t VALUES (1); DROP TABLE t")
    assert run("CREATE EXTERNAL TABLE t (n INT); SELECT * FROM t") == ["1"]
    run("ALTER TABLE t SET TBLPROPERTIES ('external.table.purge'='true'); DROP TABLE t")
    assert not (root / "t").exists()


def test_a_location_that_is_a_file_is_refused_as_in_hive(run, outside):
    with pytest.raises(HiveError, match=r"is not a directory: .*mine\.txt"):
        run(f"CREATE EXTERNAL TABLE t (n INT) LOCATION '{outside}/mine.txt'")


@pytest.mark.parametrize("name", ["a\\000b", "a" * 300])
def test_a_name_that_no_folder_can_have_leaves_the_warehouse_usable(run, name):
    run("CREATE TABLE t (n INT) PARTITIONED BY (k INT)")
    with pytest.raises(HiveError, match=r"NUL|too long"):
        run(f"ALTER TABLE t ADD PARTITION (k=1) PARTITION (k=2) LOCATION '{name}'")
    assert run("SHOW PARTITIONS t") == []


def test_values_that_differ_in_case_get_two_folders_where_case_does_not_count(run, root, monkeypatch):
    run("CREATE TABLE t (n INT) PARTITIONED BY (k STRING); ALTER TABLE t ADD PARTITION (k='a')")
    exists = os.path.exists
    monkeypatch.setattr(
        os.path, "exists", lambda path: exists(path) or exists(str(path).replace("k=A", "k=a"))
    )
    run("ALTER TABLE t ADD PARTITION (k='A')")
    assert names(root / "t") == ["k=%41", "k=a"]
    assert run("SHOW PARTITIONS t") == ["k=A", "k=a"]


def test_on_windows_no_folder_gets_a_name_that_it_forbids(run, root, monkeypatch):
    for module in ("hiveplay.catalog.names", "hiveplay.commands.partitions.specs"):
        monkeypatch.setattr(f"{module}.os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    run("CREATE DATABASE con; CREATE TABLE con.aux (n INT) PARTITIONED BY (k STRING)")
    assert run("INSERT INTO con.aux PARTITION (k='<a|b:c>.') VALUES (1); SELECT * FROM con.aux") == [
        "1\t<a|b:c>."
    ]
    assert names(root / "con-.db/aux-") == ["k=%3Ca%7Cb%3Ac%3E%2E"]


def test_values_can_be_written_to_a_directory(run, tmp_path):
    run(f"INSERT OVERWRITE LOCAL DIRECTORY '{tmp_path.as_posix()}' VALUES (1, 'a'), (2, NULL)")
    assert (tmp_path / "000000_0").read_bytes() == b"1\x01a\n2\x01\\N\n"
