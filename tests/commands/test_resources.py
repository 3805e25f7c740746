import pytest

from hiveplay.errors import HiveError


def test_jars_are_recorded_without_their_files(run):
    assert run("add jar /a.jar hdfs:///b.jar; add jars /a.jar; list jars") == ["/a.jar", "hdfs:///b.jar"]
    assert run("list jar /a.jar /c.jar") == ["/a.jar"]
    assert run("delete jar /a.jar; list jars") == ["hdfs:///b.jar"]
    assert run("delete jars; list jars") == []


def test_a_file_must_exist_here_or_on_the_cluster(run, session, tmp_path):
    (tmp_path / "a.py").write_text("")
    run(f"dfs -put {tmp_path / 'a.py'} /b.py; add files {tmp_path / 'a.py'} hdfs:///b.py")
    assert [path.name for path in session.context.resources.values()] == ["a.py", "b.py"]
    with pytest.raises(HiveError, match=r"/no/such\.py does not exist"):
        run("add file /no/such.py")
    run("delete file hdfs:///b.py")
    assert list(session.context.resources) == ["a.py"]


@pytest.mark.parametrize("command", ["add", "add jar", "add thing x", "list"])
def test_usage(run, command):
    with pytest.raises(HiveError, match="Usage"):
        run(command)
