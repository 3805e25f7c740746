"""Scripts from the command line: streams, flags, encodings and exit statuses."""

import os
import re
import subprocess
import sys

import pytest

from hiveplay.api.samples import sample_folder
from hiveplay.shell.cli import main

FIRST_EXAMPLE = "select c1, upper(c2) from join_d1 where c3 > '1.2';"
FIRST_ROWS = "3\tC\n4\tD\n2\tE\n3\tF\n"
HIVEPLAY = [sys.executable, "-m", "hiveplay"]


def test_rows_go_to_stdout_and_the_rest_to_stderr(cli):
    outcome = cli("-e", FIRST_EXAMPLE)
    assert (outcome.status, outcome.out) == (0, FIRST_ROWS)
    assert re.fullmatch(r"OK\nTime taken: [\d.]+ seconds, Fetched: 4 row\(s\)\n", outcome.err)


def test_every_way_in_runs_the_script(cli, write):
    write("x.sql", FIRST_EXAMPLE)
    for outcome in cli("-S", "x.sql"), cli("-f", "x.sql", "-S"), cli("-S", stdin=FIRST_EXAMPLE):
        assert (outcome.status, outcome.out, outcome.err) == (0, FIRST_ROWS, "")


def test_the_tour_runs(cli):
    outcome = cli("-S", "-v", stdin=(sample_folder() / "tour.sql").read_text(encoding="utf-8"))
    assert (outcome.status, outcome.err) == (0, "")
    assert f"'1.2'\n{FIRST_ROWS}" in outcome.out


@pytest.mark.parametrize(
    ("words", "status"),
    [
        (["-e", "selec 1"], 64),
        (["-e", "select * from nope"], 17),
        (["-e", "select nope from join_d1"], 20),
        (["-e", "select nope(1)"], 27),
        (["-e", "select c2, count(*) from join_d1 group by c1"], 41),
        (["-e", "select assert_true(c1 < 2) from join_d1"], 2),
        (["-e", "create table t (a int); create table t (a int)"], 1),
        (["-e", "set hive.nope=1"], 1),
        (["-e", "source nope.sql"], 1),
        (["-e", "quit; selec 1"], 0),
        (["-e", ""], 0),
        (["--nope"], 1),
        (["--encoding", "nope"], 1),
        (["--encoding", "base64"], 1),
        (["--master", "local"], 1),
        (["--warehouse", ""], 1),
        (["--warehouse", "w", "--shims", "bin", "x.sql"], 1),
        (["--memory", "lots", "-e", ""], 1),
        (["-e", "set hiveplay.warnings=no"], 1),
        (["-e", "set hiveplay.engine=tez"], 1),
        (["-e", "set hiveplay.threads=-1"], 1),
        (["-f", "~nobody-at-all/x.sql"], 3),
        (["--help"], 0),
        (["-H"], 2),
        (["-e", "select 1", "-f", "x.sql"], 2),
        (["-f", "nope.sql"], 3),
        (["-f", "."], 3),
        (["--database", "nope", "-e", "select 1"], 10072 % 256),
    ],
)
def test_exit_status_is_the_hive_clis(cli, words, status):
    assert cli(*words).status == status


def test_a_file_stops_at_its_first_failure_and_a_pipe_goes_on(cli, write):
    script = "select 1; select * from nope; select 2;"
    write("x.sql", script)
    ignoring = ["--hiveconf", "hive.cli.errors.ignore=true"]
    outcomes = [cli("x.sql", "x.sql"), cli(stdin=script), cli("x.sql", *ignoring)]
    assert [(o.status, o.lines) for o in outcomes] == [(17, ["1"]), (17, ["1", "2"]), (0, ["1", "2"])]


def test_variables_come_from_flags_and_the_environment(cli, monkeypatch):
    monkeypatch.setenv("CITY", "Oslo")
    flags = ["-hiveconf", "a=1=2", "--hivevar", "b=${c}", "-d", "c=3"]
    assert cli(*flags, "-e", "select '${hiveconf:a} ${b} ${env:CITY}'").out == "1=2 3 Oslo\n"


def test_an_unknown_variable_stays_and_gets_a_warning(cli):
    outcome = cli("-e", "select '${hiveconf:dt}'")
    assert outcome.out == "${hiveconf:dt}\n"
    assert "--hiveconf dt=VALUE" in outcome.err


def test_sql_may_start_with_a_comment(cli):
    assert cli("-e", "--first\nselect 1 -- one", "-e", "--second\nselect(2)").lines == ["1", "2"]


def test_hiverc_runs_silently_unless_another_file_is_named(cli, write):
    write(".hiverc", "set x=rc; create table t (a int);")
    write("other.sql", "set x=other;")
    outcome = cli("-e", "set x")
    assert (outcome.out, outcome.err) == ("x=rc\n", "")
    assert cli("-i", "other.sql", "-e", "set x").out == "x=other\n"


def test_a_failing_init_file_ends_the_run(cli, write):
    outcome = cli("-i", write("bad.sql", "selec;"), "-e", "select 1")
    assert (outcome.status, outcome.out) == (64, "")


def test_hive_site_gives_the_settings_that_reset_returns_to(cli, write, home, monkeypatch):
    entry = "<property><name>hive.map.aggr</name><value>false</value></property>"
    write("hive-site.xml", f"<configuration>{entry}</configuration>")
    monkeypatch.setenv("HIVE_CONF_DIR", str(home))
    script = "set hive.map.aggr=true; reset; set hive.map.aggr; reset -d hive.map.aggr; set hive.map.aggr"
    assert cli("-e", script).lines == ["hive.map.aggr=false", "hive.map.aggr=true"]
    write("hive-site.xml", "<configuration>")
    assert cli("-e", script).err.startswith("FAILED: Cannot read")


def test_only_a_warehouse_keeps_tables_and_only_a_temporary_one_has_samples(cli, monkeypatch):
    assert cli("-e", "create table people (a int); select count(*) from people").out == "0\n"
    cli("--warehouse", "w", "-e", "create table t (a int)")
    assert "--warehouse DIR" in cli("-e", "select * from t").err
    monkeypatch.setenv("HIVEPLAY_WAREHOUSE", "w")
    assert cli("-e", "show tables").out == "t\n"


@pytest.mark.parametrize(
    ("encoding", "flags"),
    [("utf-8", []), ("utf-8-sig", []), ("gbk", ["--encoding", "gbk"]), ("utf-16", ["--encoding", "utf-16"])],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_scripts_in_any_encoding_and_with_any_line_ends(cli, write, encoding, flags, line_end):
    write("x.sql", f"-- 注释{line_end}select '数据';{line_end}.tables{line_end}".encode(encoding))
    assert cli("x.sql", *flags).lines[:2] == ["数据", "join_d1"]


def test_an_undecodable_script_names_its_line_and_the_flag(cli, write):
    outcome = cli(write("x.sql", "select 1;\r\n\r\n-- 注释\r\n".encode("gbk")))
    assert (outcome.status, outcome.out) == (1, "")
    assert outcome.err.startswith("FAILED: Line 3 of x.sql is not utf-8")
    assert "--encoding" in outcome.err


@pytest.mark.skipif(os.name == "nt", reason="arguments are text on Windows")
def test_arguments_that_the_locale_cannot_read_are_in_the_scripts_encoding(cli):
    value = os.fsdecode("数据".encode("gbk"))
    words = ["-d", f"a={value}", "-e", f"select '${{a}}', '{value}'"]
    assert cli(*words, "--encoding", "gbk").out == "数据\t数据\n"
    assert "--encoding" in cli(*words).err
    assert cli("--encoding", "gbk", "-e", "select '数据'").out == "数据\n"


def test_closed_streams_do_no_harm(monkeypatch):
    for name in ("stdin", "stdout", "stderr"):
        monkeypatch.setattr(sys, name, None)
    assert [main([]), main(["-e", "select 1; select nope"])] == [0, 20]


@pytest.mark.skipif(os.name == "nt", reason="needs signals")
def test_a_terminated_run_removes_its_temporary_warehouse(home):
    command = [*HIVEPLAY, "-e", "set a; !sleep 60"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | {"TMPDIR": str(home)}) as process:
        process.stdout.readline()
        assert os.listdir(home)
        process.terminate()
        assert (process.wait(), os.listdir(home)) == (143, [])


def test_source_runs_a_script_and_its_errors_name_it(cli, write):
    write("inner.sql", "select ${n};\n  select * from nope;")
    outcome = cli("-S", "-e", "set hivevar:n=7; set hivevar:f=inner; source ${f}.sql; select 8")
    assert (outcome.status, outcome.out) == (17, "7\n")
    assert "at inner.sql:2\n" in outcome.err


def test_a_script_that_sources_itself_is_refused(cli, write):
    outcome = cli(write("x.sql", "source x.sql; source x.sql;"), "--hiveconf", "hive.cli.errors.ignore=true")
    assert outcome.err.count("runs itself") == 2


@pytest.mark.skipif(os.name == "nt", reason="runs POSIX programs")
def test_a_bang_runs_a_program_without_a_shell(cli, home):
    outcome = cli("-e", "set a; !echo --x (1) > f; set b; !false; set c")
    assert (outcome.status, outcome.lines) == (1, ["a is undefined", "--x (1) > f", "b is undefined"])
    assert "without a shell" in outcome.err
    assert not (home / "f").exists()
    assert "Cannot run program" in cli("-e", "!no-such-program").err


def test_debug_adds_the_traceback_of_an_internal_error(cli, monkeypatch):
    monkeypatch.setattr("hiveplay.session.run_set", lambda *arguments: 1 / 0)
    plain = cli("-e", "set a").err
    assert plain.startswith("FAILED: Internal error: ZeroDivisionError")
    assert "Traceback" not in plain
    assert "Traceback" in cli("--debug", "-e", "set a").err


def test_a_script_runs_to_its_end_after_its_reader_has_left(home):
    command = [*HIVEPLAY, "-S", "--warehouse", "w", "-e", "set -v;" * 50 + "create table t (a int)"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)
    assert (home / "w" / "t").is_dir()


def test_pipes_get_utf8_in_any_locale():
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = subprocess.run(
        [*HIVEPLAY, "-e", "set a=数据; set a"], env=os.environ | locale, capture_output=True
    )
    assert (done.stdout.decode().strip(), done.stderr) == ("a=数据", b"")


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere, file names do not follow the locale")
def test_a_folder_that_the_locale_cannot_spell_is_named_and_the_warehouse_stays_usable():
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    script = """
        create table t (n int) partitioned by (k string);
        alter table t add partition (k='a') partition (k='文');
        alter table t add partition (k='b');
        show partitions t;"""
    done = subprocess.run(
        [*HIVEPLAY, "-S", "--warehouse", "w"],
        input=script.encode(),
        env=os.environ | locale,
        capture_output=True,
    )
    assert done.stdout == b"k=b\n"
    assert "The locale's encoding, ascii, cannot spell" in done.stderr.decode()
    assert "PYTHONUTF8=1" in done.stderr.decode()


def test_the_command_runs_as_if_numpy_and_pandas_were_not_installed():
    """PySpark looks for them with `find_spec`, which must not raise."""
    program = """if True:
        import importlib.util, hiveplay.__main__
        hiveplay.__main__.main()
        print(*map(importlib.util.find_spec, ["numpy", "pandas"]))"""
    done = subprocess.run(
        [sys.executable, "-c", program, "-e", FIRST_EXAMPLE], capture_output=True, text=True
    )
    assert done.stdout == f"{FIRST_ROWS}None None\n"


def test_explain_loads_no_heavy_library():
    program = (
        "import sys, hiveplay.shell.cli as c; c.main(sys.argv[1:]); print(*sys.modules, file=sys.stderr)"
    )
    command = [sys.executable, "-c", program, "-S", "-e", f"explain {FIRST_EXAMPLE}"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.stdout.startswith("STAGE DEPENDENCIES")
    assert not {"pyarrow", "prompt_toolkit", "lxml", "cryptography", "regex"} & set(done.stderr.split())


def test_a_difference_that_compare_finds_ends_a_script(cli):
    outcome = cli(
        "-S", "-e", "COMPARE (SELECT 1) WITH (SELECT 1); COMPARE (SELECT 1) WITH (SELECT 2); SELECT 7"
    )
    assert (outcome.status, outcome.lines[0], outcome.lines[-1]) == (1, "Same rows (1)", "  _c0 = 2")
