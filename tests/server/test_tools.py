"""Hive's JDBC driver, Beeline and dbt-hive. They are large, so `tools/test_clients.sh` installs them."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from hiveplay.server.listener import HOST

HERE = Path(__file__).parent
JARS, DBT = os.environ.get("HIVEPLAY_TEST_JDBC"), os.environ.get("HIVEPLAY_TEST_DBT")


@pytest.fixture
def java(server, password, tmp_path):
    """Runs a Java program, with the server's URL in the place of `URL`."""
    if not JARS:
        pytest.skip("needs Hive's JDBC driver")
    url = f"jdbc:hive2://{HOST}:{server.port}/default;user=ann;password={password}"

    def run(*words):
        options = ["-cp", f"{JARS}/*", "-Dfile.encoding=UTF-8", f"-Duser.home={tmp_path}"]
        command = ["java", *options, *[word.replace("URL", url) for word in words]]
        return subprocess.run(
            command, cwd=tmp_path, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8"
        )

    return run


def test_jdbc_sees_what_it_sees_of_real_hive(java):
    done = java(str(HERE / "jdbc" / "Probe.java"), "URL")
    assert done.stdout == (HERE / "jdbc" / "probe.txt").read_text(encoding="utf-8"), done.stderr


def test_beeline(java):
    statements = "select '${a}' a, '${b}' b, '${c}' c; select * from nope"
    done = java(
        "org.apache.hive.beeline.BeeLine",
        "-u",
        "URL#a=1",
        "--hivevar",
        "b=2",
        "--outputformat=csv2",
        "-e",
        statements,
    )
    assert (done.returncode, done.stdout) == (1, "a,b,c\n1,2,${c}\n"), done.stderr
    assert "WARN  : ${c} has no value" in done.stderr
    assert "Table not found 'nope' (state=42S02,code=10001)" in done.stderr


@pytest.mark.skipif(not DBT, reason="needs dbt-hive")
def test_dbt_builds_a_project_and_builds_on_it(server, password, connect, tmp_path):
    project = shutil.copytree(HERE / "dbt", tmp_path / "project")
    login = {"HIVEPLAY_PORT": str(server.port), "HIVEPLAY_PASSWORD": password, "DO_NOT_TRACK": "1"}

    def dbt(*words):
        done = subprocess.run(
            [DBT, *words], cwd=project, env=os.environ | login, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr

    def rows(table):
        cursor = connect().cursor()
        cursor.execute(f"select * from shop.{table} order by 1, 2")
        return cursor.fetchall()

    dbt("build")
    assert rows("revenue") == [("OSLO", 12.75), ("ROME", 1), ("北京", 7)]
    assert rows("daily") == [(2, "2024-06-13")]
    dbt("build")
    assert rows("daily") == [(2, "2024-06-13"), (2, "2024-06-14")]
    dbt("docs", "generate")
    assert '"revenue"' in (project / "target" / "catalog.json").read_text(encoding="utf-8")
