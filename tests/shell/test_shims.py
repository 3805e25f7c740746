"""The launchers. test_manual.py runs the sample warehouse through the files themselves."""

import os
import shutil
import subprocess

import pytest

from hiveplay.shell.shims import launch


@pytest.fixture
def tool(cli):
    return lambda name, *words, **more: cli(name, "--warehouse=w", "--", *words, entry=launch, **more)


@pytest.fixture
def beeline(tool):
    tool(
        "hive", "-e", "create database d; create table d.t as select 1 id, 'a' txt union all select 22, null"
    )
    url = "jdbc:hive2://localhost:10000/d;auth=noSasl"
    return lambda *words: tool("beeline", "-u", url, "-n", "me", "-p", "secret", *words)


def test_only_launchers_are_overwritten(cli, home):
    assert [cli("--warehouse", "w", "--shims", "bin").status for _ in range(2)] == [0, 0]
    (home / "bin" / "hive").unlink()
    (home / "bin" / "hdfs").write_text("the real one")
    outcome = cli("--warehouse", "w", "--shims", "bin")
    assert (outcome.status, "already holds hdfs" in outcome.err) == (1, True)
    assert (home / "bin" / "hdfs").read_text() == "the real one"
    assert not (home / "bin" / "hive").exists()


def test_an_edited_launcher_is_not_overwritten(cli, home):
    cli("--warehouse", "w", "--shims", "bin")
    launcher = home / "bin" / "hive"
    launcher.write_text(launcher.read_text().replace("exec ", "export TZ=UTC\nexec "))
    assert "already holds hive," in cli("--warehouse", "w", "--shims", "bin").err


def test_launchers_need_a_warehouse(cli):
    assert "--shims needs --warehouse" in cli("--shims", "bin").err


@pytest.mark.skipif(os.name == "nt", reason="runs a POSIX script")
def test_a_launcher_keeps_awkward_paths_and_arguments_as_they_are(cli, home):
    cli("--warehouse", "it's $HOME", "--shims", "my bin", "--hivevar", "a=`b` c")
    done = subprocess.run(
        [home / "my bin" / "hive", "-e", "set hivevar:a"], cwd="my bin", capture_output=True
    )
    assert done.stdout == b"hivevar:a=`b` c\n"
    assert sorted(os.listdir(home)) == ["it's $HOME", "my bin"]


def test_hive_takes_the_hive_clis_flags(tool):
    outcome = tool("hive", "--service", "cli", "--auxpath", "x.jar", "-hiveconf", "a=1", "-S", "-e", "set a")
    assert (outcome.status, outcome.out) == (0, "a=1\n")
    assert "Unsupported" in tool("hive", "--service", "metastore").err


def test_beeline_prints_its_table(beeline):
    outcome = beeline("-e", "select * from t order by id")
    assert outcome.lines == [
        "+-------+--------+",
        "| t.id  | t.txt  |",
        "+-------+--------+",
        "| 1     | a      |",
        "| 22    | NULL   |",
        "+-------+--------+",
    ]
    assert outcome.err.startswith("2 rows selected (")


def test_beelines_other_formats(beeline):
    printed = {
        "--outputformat=csv2": ["id,txt", "22,NULL"],
        "--outputformat=tsv2 --showHeader=false --nullemptystring=true": ["22\t"],
        "--outputformat=dsv --delimiterForDSV=; --color=true": ["id;txt", "22;NULL"],
        "--outputformat=csv": ["'id','txt'", "'22','NULL'"],
        "--outputformat=vertical": ["id   22", "txt  NULL", ""],
        "--outputformat=xmlattr": ["<resultset>", '  <result id="22" txt="NULL"/>', "</resultset>"],
    }
    query = "select id, txt from t where id > 1"
    assert {flags: beeline(*flags.split(), "-e", query).lines for flags in printed} == printed


def test_beeline_exports_by_batches_as_by_rows(beeline):
    query = "select cast(n * 500 as timestamp), n / 8.0, n / 3D, array(n), if(n > 3, null, 'x') from"
    query += " (select posexplode(split(space(20), ' ')) as (n, s)) a"
    by_batches, by_rows = [
        beeline("--outputformat=csv2", f"--escapeCRLF={flag}", "-e", query) for flag in ("false", "true")
    ]
    assert by_batches.lines == by_rows.lines
    assert by_batches.lines[1].startswith("1970-01-01 00:00:00.0,")
    assert by_batches.err.startswith("21 rows selected")


def test_beelines_failures(beeline, write):
    script = "select * from nope; select 1"
    outcome = beeline("-e", script)
    assert (outcome.status, outcome.out) == (1, "")
    assert outcome.err.startswith("Error: Error while compiling statement: FAILED: SemanticException")
    assert beeline("--force=true", "-e", script).out == ""
    outcome = beeline("-e", script, "-e", "select 2", "-e", "selec")
    assert (outcome.status, outcome.lines[3]) == (2, "| 2    |")
    assert beeline("-f", write("x.sql", script)).status == 2
    outcome = beeline("--force", "-f", "x.sql")
    assert (outcome.status, outcome.lines[3]) == (0, "| 1    |")
    outcome = beeline("-e", "select 1", "-f", "x.sql")
    assert (outcome.status, outcome.out) == (1, "")
    assert beeline("-x", "-e", "select 1").status == 255


def test_beeline_ignores_the_options_that_it_does_not_know(beeline):
    outcome = beeline("--nope=1", "--outputformat=nope", "--headerInterval=x", "-e", "select 1")
    assert (outcome.status, outcome.lines[3], outcome.err.count("Beeline ignores")) == (0, "| 1    |", 3)
    assert "Unsupported" in beeline("--numberFormat=0.0", "-e", "select 1").err


def test_beeline_prints_javas_timestamps_and_decimals(beeline):
    cells = {
        "timestamp '2024-01-02 03:04:05'": "2024-01-02 03:04:05.0",
        "timestamp '2024-01-02 03:04:05.25'": "2024-01-02 03:04:05.25",
        "cast(0 as decimal(20,10))": "0E-10",
        "cast(0.0000001 as decimal(20,10))": "1.000E-7",
        "cast(0 as decimal(20,6))": "0.000000",
        "unhex('01ff')": "[1, -1]",
    }
    flags = ["--outputformat=tsv2", "--convertBinaryArrayToString=false"]
    script = f"create table v stored as orc as select {', '.join(cells)}; select * from v"
    assert beeline(*flags, "-e", script).lines[1].split("\t") == list(cells.values())


def test_beeline_takes_settings_and_variables_from_the_url(tool):
    url = "jdbc:hive2://localhost/default;auth=noSasl?k=v;j=a%20b#dt=2024;n=1"
    query = "select '${hiveconf:k}', '${hiveconf:j}', '${dt}', '${n}'"
    flags = ["--outputformat=csv2", "-e", query]
    assert tool("beeline", "-u", url, "--hivevar", "n=2", *flags).lines[1] == "v,a b,2024,2"
    assert tool("beeline", "-e", f"!connect {url}", *flags).lines[1] == "v,a b,2024,1"


def test_hive_runs_a_script_at_a_uri(tool, write, home):
    tool("hdfs", "dfs", "-put", write("x.sql", "select 1;"), "/x.sql")
    assert (
        tool("hive", "-i", "hdfs://namenode/x.sql", "-f", f"file:///{home.as_posix()}/x.sql").lines
        == ["1"] * 2
    )
    assert tool("hive", "-f", "hdfs:/nope.sql").status == 3


def test_beelines_scripts(beeline, write):
    script = """# Don't stop here
        !connect jdbc:hive2://localhost:10000/default;auth=noSasl me secret
        !set outputformat csv2
        select current_database() db, '
        # text' txt;
        !quit
        select 2;
    """
    assert beeline("-f", write("x.sql", script)).lines == ["db,txt", "default,", "        # text"]


def test_hdfs_and_hadoop(tool):
    assert tool("hadoop", "fs", "-mkdir", "-p", "/a b").status == 0
    assert tool("hdfs", "dfs", "-put", "-", "/a b/f", stdin="数据\r\n").status == 0
    assert tool("hdfs", "dfs", "-cat", "/a b/*").out == "数据\r\n"
    missing = tool("hdfs", "dfs", "-test", "-e", "/nope")
    assert (missing.status, missing.err) == (1, "")
    assert tool("hdfs", "dfs", "-ls", "/nope").err == "ls: `/nope': No such file or directory\n"
    assert (
        tool("hadoop", "jar", "lzo.jar", "com.hadoop.compression.lzo.DistributedLzoIndexer", "/a").status == 0
    )
    assert "Unsupported" in tool("hadoop", "jar", "job.jar", "Main").err


@pytest.mark.skipif(os.name == "nt" or not shutil.which("bash"), reason="runs a bash script")
def test_a_wrapper_keeps_the_launchers_after_a_profile_has_reset_its_path(cli, write, home):
    cli("--warehouse", "w", "--shims", "my $(bin)")
    write("profile", "export PATH=/usr/bin:/bin\n")
    function = 'main() { source ./profile; env hive -S -e "select 6 * 7"; }'
    write("wrapper.sh", f"set -eu\n{function}\nmain\n(exit 3) || echo $?")
    command = ". './my $(bin)/hiveplay-env.sh'; bash wrapper.sh"
    done = subprocess.run(["sh", "-c", command], capture_output=True)
    assert (done.stdout, done.stderr) == (b"42\n3\n", b"")
