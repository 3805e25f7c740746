"""The `hive` fixture, which the installed package gives to pytest."""

import subprocess
import sys
from datetime import date, datetime
from decimal import Decimal

import numpy
import pandas
import pyarrow
import pytest

import hiveplay


def test_it_starts_empty(hive):
    assert hive.query("show tables") == []
    assert hive.query("create table t (a int)") == []


@pytest.mark.parametrize("stored_as", ["textfile", "orc", "parquet"])
def test_insert_takes_every_type_and_its_null(hive, stored_as):
    hive.run(
        """create table t (b boolean, i tinyint, f double, d decimal(5,2), s varchar(5), x binary, dt date,
        ts timestamp, l array<int>, m map<string,decimal(3,1)>, `date` struct<`end`:string,n:int>)
        stored as ${how}""",
        how=stored_as,
    )
    simple = (True, 1, 1.5, Decimal("2.50"), "数据", b"\x00\xff", date(2024, 1, 31), datetime(2024, 1, 31, 8))
    rows = [(*simple, [1, 2], {"a": Decimal("1.5")}, {"end": "x", "n": None}), (None,) * 11]
    hive.insert("t", rows)
    assert hive.query("select * from t") == rows


def test_insert_fills_partitions_and_leaves_no_trace(hive):
    hive.run("create database d; create table d.t (a int) partitioned by (dt string, hr int)")
    hive.insert("d.t", [(1, date(2024, 1, 31), 8), {"DT": "x", "hr": "9"}])
    hive.insert("d.t", [])
    assert hive.query("select * from d.t") == [(1, "2024-01-31", 8), (None, "x", 9)]
    assert hive.query("show tables") == []
    assert hive.query("set hive.exec.dynamic.partition.mode") == [
        ("hive.exec.dynamic.partition.mode=strict",)
    ]


def test_insert_takes_data_frames(hive):
    hive.run("create table t (n int, ts timestamp, l array<int>)")
    times = pandas.to_datetime(["2024-01-31", None])
    hive.insert("t", pandas.DataFrame({"ts": times, "n": [1, None], "l": [numpy.array([7]), None]}))
    hive.insert("t", pyarrow.table({"n": [2]}))
    assert hive.query("select * from t") == [(1, datetime(2024, 1, 31), [7]), (None,) * 3, (2, None, None)]


@pytest.mark.parametrize("row", [("x", "a"), (1.5, "a"), (300, "a"), (1,), (1, ["a"]), {"m": 1}])
def test_insert_refuses_what_does_not_fit(hive, row):
    hive.run("create table t (n tinyint, s string)")
    with pytest.raises(hiveplay.DataError, match="Cannot insert into t"):
        hive.insert("t", [(1, "fine"), row])
    assert hive.query("select * from t") == []


@pytest.mark.filterwarnings("ignore::hiveplay.Warning")
def test_variables_last_for_one_script(hive, tmp_path):
    script = tmp_path / "x.sql"
    script.write_text(
        "create table t as select '${path} ${hivevar:path} ${hiveconf:path}' s; quit; nonsense;"
    )
    hive.run_file(script, path=7)
    assert hive.query("select s, '${path}' from t") == [("7 7 7", "${path}")]


def test_a_failure_names_the_file_and_line(hive, tmp_path):
    (tmp_path / "x.sql").write_text("select 1;\nselect * from nope;")
    with pytest.raises(hiveplay.ProgrammingError, match=r"(?s)Error 10001.*x\.sql:2:15"):
        hive.run_file(tmp_path / "x.sql")


def test_freezing_the_clock(hive):
    hive.freeze(datetime(2024, 1, 31, 8))
    hive.run("reset")
    assert hive.query("select current_date, current_timestamp, from_unixtime(unix_timestamp())") == [
        (date(2024, 1, 31), datetime(2024, 1, 31, 8), "2024-01-31 08:00:00")
    ]


def test_the_plugin_loads_nothing_until_it_is_used():
    program = "import sys, hiveplay.api.pytest_plugin; print(*[m for m in sys.modules if 'hiveplay' in m])"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout
    assert loaded.split() == ["hiveplay", "hiveplay.api", "hiveplay.api.pytest_plugin"]


def test_scripts_may_hold_dot_commands(hive, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.csv").write_text("a,b\n1,x\n")
    (tmp_path / "export.sql").write_text(".mode csv\n.output out.csv\nselect b, a from t;\n.output\n.tables")
    hive.run(".import in.csv t\n.read export.sql\n.quit\nnonsense;")
    assert (tmp_path / "out.csv").read_text() == "b,a\nx,1\n"
    assert hive.query("describe t") == [("a", "int", ""), ("b", "string", "")]
    assert capsys.readouterr() == ("", "")


def test_warnings_point_at_the_test_and_at_the_script(hive):
    with pytest.warns(hiveplay.Warning, match=r"\$\{day\} has no value.*<script>:2:1") as issued:
        hive.run("select 1;\nselect '${day}'", dya=1)
    with pytest.warns(hiveplay.Warning, match="has no value") as issued_by_query:
        hive.query("select '${day}'")
    assert [warning.filename for warning in (*issued, *issued_by_query)] == [__file__] * 2


def test_warnings_are_in_pytests_report_and_can_be_errors(tmp_path):
    (tmp_path / "test_it.py").write_text(
        "import pytest\n"
        "def test_lenient(hive): hive.run(\"select '${one}'\")\n"
        "@pytest.mark.filterwarnings('error::hiveplay.Warning')\n"
        "def test_strict(hive): hive.run(\"select '${two}'\")\n"
    )
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]
    report = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    assert "test_it.py:2: Warning: ${one} has no value" in report
    assert "Warning: ${two} has no value" in report and "1 failed, 1 passed, 1 warning" in report
