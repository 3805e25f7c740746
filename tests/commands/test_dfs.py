import gzip
import io

import pytest

from hiveplay.commands.dfs.running import run_dfs_words
from hiveplay.errors import HiveError


@pytest.fixture
def local(tmp_path):
    (tmp_path / "a.txt").write_text("1\n2\n")
    (tmp_path / "b.txt").write_text("3\n")
    return tmp_path.as_posix()


def test_files_are_put_listed_moved_copied_and_removed(run, local):
    run(f"dfs -mkdir -p /in/day=1; dfs -put {local}/*.txt /in/day=1; dfs -cp /in/day=1 /in/day=2")
    run("dfs -mv /in/day=2/a.txt /in/day=2/c.txt; dfs -touchz /in/_SUCCESS")
    assert run("dfs -rm /in/*/b.txt") == ["Deleted /in/day=1/b.txt", "Deleted /in/day=2/b.txt"]
    assert run("dfs -ls -R -C /in") == [
        "/in/_SUCCESS",
        "/in/day=1",
        "/in/day=1/a.txt",
        "/in/day=2",
        "/in/day=2/c.txt",
    ]
    assert run("dfs -cat hdfs://anywhere.invalid/in/day=2/*") == ["1", "2"]
    assert run("dfs -du -s /in") == ["8  8  /in"]
    heading, line = run("dfs -ls /in/day=1")
    assert (heading, line.split()[0], line.split()[4], line.split()[-1]) == (
        "Found 1 items",
        "-rw-r--r--",
        "4",
        "/in/day=1/a.txt",
    )


def test_files_are_fetched_and_a_merge_can_be_run_again(run, local, tmp_path):
    run(f"dfs -mkdir /in; dfs -put {local}/*.txt /in; dfs -get /in {local}/out")
    assert (tmp_path / "out/b.txt").read_text() == "3\n"
    run(f"dfs -getmerge /in {local}/all")
    assert (tmp_path / "all").read_text() == "1\n2\n3\n"
    run(f"dfs -getmerge -nl /in {local}/all; dfs -get -f /in/a.txt {local}/out/b.txt")
    assert (tmp_path / "all").read_text() == "1\n2\n\n3\n\n"
    assert (tmp_path / "out/b.txt").read_text() == "1\n2\n"


@pytest.mark.parametrize(("size", "shown"), [(0, "0"), (1023, "1023"), (1536, "1.5 K"), (2 << 20, "2 M")])
def test_sizes_for_people(run, local, tmp_path, size, shown):
    (tmp_path / "a.txt").write_bytes(bytes(size))
    assert run(f"dfs -put {local}/a.txt /; dfs -du -h /") == [f"{shown}  {shown}  /a.txt"]


def test_text_is_unpacked_unless_it_is_cut_short(run, local, tmp_path):
    (tmp_path / "whole.gz").write_bytes(gzip.compress(b"tea\n"))
    (tmp_path / "cut.gz").write_bytes(gzip.compress(b"tea\n")[:14])
    assert run(f"dfs -put {local}/*.gz /; dfs -text /whole.gz") == ["tea"]
    with pytest.raises(HiveError, match=r"Cannot read .*cut\.gz"):
        run("dfs -text /cut.gz")


def test_an_empty_cluster_lists_as_nothing(run):
    assert run("dfs -ls /") == []


def test_the_tables_lie_where_a_cluster_has_them(run, local):
    run("CREATE TABLE t (n INT) PARTITIONED BY (day INT); dfs -mkdir /user/hive/warehouse/t/day=7")
    run(f"dfs -put {local}/b.txt /user/hive/warehouse/t/day=7/; MSCK REPAIR TABLE t")
    assert run("SELECT * FROM t") == ["3\t7"]
    assert run("dfs -ls -C /user/hive/warehouse") == ["/user/hive/warehouse/t"]
    run("dfs -rm -r /user/hive/warehouse/t/day=7; MSCK REPAIR TABLE t SYNC PARTITIONS")
    assert run("SHOW PARTITIONS t") == []


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("-ls /missing", "ls: `/missing': No such file or directory"),
        ("-cat /in", "cat: `/in': Is a directory"),
        ("-rm /in", "rm: `/in': Is a directory"),
        ("-rmdir /in", "rmdir: `/in': Directory is not empty"),
        ("-mkdir /in", "mkdir: `/in': File exists"),
        ("-put {local}/a.txt /in", "put: `/in/a.txt': File exists"),
        ("-mv /in /in/deeper", "is a subdirectory of itself"),
        ("-mkdir /x/y/z", "mkdir: `/x/y/z': No such file or directory"),
        ("-put {local}/b.txt /x/b", "put: `/x/b': No such file or directory: `hdfs:///x/b'"),
        ("-put {local}/b.txt /x/", "put: `/x/': No such file or directory"),
        ("-mv /in/a.txt /x/a", "mv: `/x/a': No such file or directory"),
        ("-cp /in/a.txt /x/a", "cp: `/x/a': No such file or directory"),
        ("-touchz /x/a", "touchz: `/x/a': No such file or directory"),
        ("-get /in/a.txt {local}/x/a", "x/a': No such file or directory"),
        ("-rm -r /", "Permission denied"),
        ("-rm -r /user/hive/warehouse", "Permission denied"),
        ("-rm file:{local}/a.txt", "Permission denied"),
        ("-mv file:{local}/b.txt /in", "Permission denied"),
        ("-cp /in/a.txt file:{local}/c.txt", "Permission denied"),
        ("-rm {local}/a.txt", "No such file or directory"),
        ("-get /in/a.txt {local}", "a.txt': File exists"),
        ("-get -f /in/a.txt {local}/b.txt", "replaces none that it did not write"),
        ("-getmerge /in {local}/b.txt", "replaces none that it did not write"),
        ("-getmerge /in /missing {local}/c.txt", "No such file or directory"),
        ("-appendToFile {local}/b.txt /in/a.txt", "Unsupported: dfs -appendToFile"),
        ("-ls -t /in", "Unsupported: dfs -ls -t"),
        ("-test -d /in/a.txt", "failed with exit code = 1"),
        ("-put 'unclosed", "No closing quotation"),
    ],
)
def test_a_refused_command_changes_nothing(run, local, tmp_path, command, message):
    run(f"dfs -mkdir /in; dfs -put {local}/a.txt /in")
    with pytest.raises(HiveError) as failure:
        run(f"dfs {command.format(local=local)}\n")
    assert message in str(failure.value)
    assert run("dfs -ls -R -C /") == ["/in", "/in/a.txt"]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.txt", "b.txt"]


def test_bytes_pass_unchanged_and_a_test_gives_a_status(session):
    def dfs(*words, given=b""):
        out = io.BytesIO()
        return run_dfs_words(words, session.context, out, io.BytesIO(given)), out.getvalue()

    dfs("-put", "-", "/raw", given=b"\xff\r\n")
    assert dfs("-cat", "/raw") == (0, b"\xff\r\n")
    assert [dfs("-test", flag, "/raw")[0] for flag in ("-e", "-f", "-d", "-z")] == [0, 0, 1, 1]


@pytest.mark.parametrize(
    ("command", "printed", "left"),
    [
        ("-rm -r /a /nope /b", b"Deleted /a\nDeleted /b\n", ["/in"]),
        ("-cat /a /nope /b", b"1\n2\n3\n", ["/a", "/b", "/in"]),
        ("-mv /a /nope /b /in", b"", ["/in", "/in/a", "/in/b"]),
        (
            "-put {local}/a.txt {local}/nope {local}/b.txt /in",
            b"",
            ["/a", "/b", "/in", "/in/a.txt", "/in/b.txt"],
        ),
        ("-mkdir /c /nope/deeper /d", b"", ["/a", "/b", "/c", "/d", "/in"]),
    ],
)
def test_a_command_goes_on_past_a_bad_path_and_then_fails(session, run, local, command, printed, left):
    run(f"dfs -mkdir /in; dfs -put {local}/a.txt /a; dfs -put {local}/b.txt /b")
    out = io.BytesIO()
    with pytest.raises(HiveError, match=r"nope(/deeper)?': No such file or directory"):
        run_dfs_words(command.format(local=local).split(), session.context, out, io.BytesIO())
    assert out.getvalue() == printed
    assert run("dfs -ls -R -C /") == left
