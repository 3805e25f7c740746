"""`.output` and `.page` replace only their own earlier file, and only with a whole result."""

import os
import stat
import sys
from datetime import datetime

import openpyxl
import pytest

EXPORTS = [".output out.html\nselect {};", ".page out.html select {}"]


def visible(folder):
    return sorted(path.name for path in folder.iterdir() if path.name != ".hiveplay-files.json")


@pytest.mark.parametrize("export", EXPORTS)
def test_someone_elses_file_is_left_alone(cli, write, home, export):
    write("out.html", "mine")
    outcome = cli("-e", export.format(1))
    assert (outcome.status, (home / "out.html").read_text()) == (1, "mine")
    assert "Refusing to overwrite out.html: it is no earlier export" in outcome.err


@pytest.mark.parametrize("export", EXPORTS)
def test_an_export_runs_again_until_its_file_is_edited(cli, home, export):
    assert [cli("-e", export.format(n)).status for n in (123456, 654321)] == [0, 0]
    text = (home / "out.html").read_text(encoding="utf-8")
    assert "654321" in text and "123456" not in text
    (home / "out.html").write_text(text + "my remark", encoding="utf-8")
    assert "it was changed after hiveplay wrote it" in cli("-e", export.format(1)).err
    assert visible(home) == ["out.html"]


@pytest.mark.parametrize("export", EXPORTS)
@pytest.mark.parametrize("failing", ["nope", "assert_true(c1 < 3) from join_d1"])
def test_a_failed_query_keeps_the_earlier_export(cli, home, export, failing):
    cli("-e", export.format(1))
    before = (home / "out.html").read_bytes()
    assert cli("-v", "-e", export.format(failing)).status
    assert ((home / "out.html").read_bytes(), visible(home)) == (before, ["out.html"])


def test_the_query_may_read_the_file_that_it_replaces(cli, home):
    (home / "d").mkdir()
    cli("-e", ".output d/o.csv\nselect 1; select 2;")
    table = f"create external table t (n int) location '{(home / 'd').as_uri()}';"
    cli("-e", f"{table}\n.output d/o.csv\nselect n + 10 from t;")
    assert (home / "d" / "o.csv").read_text() == "11\n12\n"


def test_a_file_that_changes_between_two_results_is_not_claimed(cli, write, home):
    write("edit.py", "open('o.tsv', 'a').write('mine')")
    outcome = cli("-e", f".output o.tsv\nselect 1;\n!{sys.executable} edit.py;\nselect 2;")
    assert (outcome.status, (home / "o.tsv").read_text()) == (1, "1\nmine")


def test_a_copied_export_is_still_one(cli, home):
    cli("-e", ".output o.tsv\nselect 1; select 2;")
    os.utime(home / "o.tsv", (0, 0))
    assert cli("-e", ".output o.tsv\nselect 3;").status == 0


def test_a_tables_file_is_no_export(cli, home):
    cli("--warehouse", "w", "-e", f"create table t location '{(home / 't').as_uri()}' as select 1 n")
    assert "Refusing" in cli("-e", ".output t/000000_0\nselect 2;").err


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX permissions, links and devices")
def test_permissions_links_and_devices(cli, home):
    cli("-e", ".output o.tsv\nselect 1;")
    (home / "o.tsv").chmod(0o600)
    (home / "link.tsv").symlink_to("o.tsv")
    cli("-e", ".output link.tsv\nselect 2;")
    assert (home / "link.tsv").is_symlink() and (home / "o.tsv").read_text() == "2\n"
    assert {stat.S_IMODE((home / name).stat().st_mode) for name in ("o.tsv", ".hiveplay-files.json")} == {
        0o600
    }
    assert cli("-S", "-e", ".output /dev/null\nselect 1;\n.output\nselect 2;").lines == ["2"]


@pytest.mark.parametrize(("name", "message"), [("a.sql", "must end in .html"), ("no/a.html", "Cannot write")])
def test_a_bad_name_for_a_page_is_refused(cli, home, name, message):
    assert message in cli("-e", f".page {name} select 1").err
    assert visible(home) == []


def test_a_workbook_keeps_text_as_text(cli, home):
    texts = ["=1+1", "007", "#N/A", "2024-01-31", "9007199254740993", "1899-12-31", "NaN", "[1]"]
    script = """.output out.xlsx
        SELECT '=1+1' AS `=a`, '007', '#N/A', '2024-01-31', 9007199254740993, DATE '1899-12-31',
            double('NaN'), array(1), 1.50BD, 7, true, NULL, TIMESTAMP '2024-01-31 08:15:00';
        SELECT 'a\\033b' AS s, 1 AS n;"""
    assert [cli("-e", script).status for _ in range(2)] == [0, 0]
    first, second = openpyxl.load_workbook(home / "out.xlsx").worksheets
    assert [cell.value for cell in first[2]] == [*texts, 1.5, 7, True, None, datetime(2024, 1, 31, 8, 15)]
    assert {cell.data_type for cell in first[1] + first[2][: len(texts)]} == {"s"}
    again = cli("-S", "-e", f".import --sheet '{second.title}' out.xlsx t\nSELECT hex(s) FROM t")
    assert again.lines[-1] == "611B62"


def test_a_workbook_is_not_cut_short(cli, home):
    outcome = cli("-e", ".output out.xlsx\nSELECT space(40000)")
    assert "at most 32,767 characters" in outcome.err
    assert visible(home) == []


def test_the_flags_of_import(cli, write):
    write("a.csv", "n,s\n1,茶\n".encode("gbk"))
    script = ".import a.csv --encoding=gbk\n.import --encoding GBK a.csv a\nSELECT s FROM a"
    assert cli("-S", "-e", script).lines[-2:] == ["茶", "茶"]
    assert "Usage: .import [--encoding NAME]" in cli("-e", ".import --encodin gbk a.csv").err


def test_stdout_names_no_file(cli, home):
    assert cli("-e", ".output a.csv\nselect 1, 2;\n.output stdout\nselect 3;").lines == ["3"]
    assert (home / "a.csv").read_text() == "1\t2\n" and visible(home) == ["a.csv"]


def test_text_is_not_saved_under_the_name_of_a_binary_format(cli, home):
    assert "STORED AS PARQUET" in cli("-e", ".output a.parquet\nselect 1").err
    assert visible(home) == []


def test_help_stays_out_of_an_export(cli, home):
    outcome = cli("-e", ".output a.txt\n.help read\n.mode\nselect 1;")
    assert (home / "a.txt").read_text() == "1\n" and outcome.lines[1:] == ["tsv"]


def test_an_empty_name_does_not_import_the_current_folder(cli, write):
    write("a.csv", "n\n1\n")
    assert "Usage: .import" in cli("--hivevar", "file=", "-e", '.import "${file}" t').err
