import csv
import io
import json
from decimal import Decimal
from random import Random

from rich.cells import cell_len

from hiveplay.shell import tables
from hiveplay.shell.tables import draw_table

AWKWARD = r"""select 'a,"b"\nc' t, '' e, cast(null as int) n, array(1, 2) l"""


def test_tsv_follows_hives_settings(cli):
    settings = "set hive.cli.print.header=true; set hive.cli.print.escape.crlf=true;"
    assert cli("-e", settings + AWKWARD).lines == ["t\te\tn\tl", 'a,"b"\\nc\t\tNULL\t[1,2]']
    header = cli("-e", settings + "select * from window_test_table w").lines[0]
    assert header == "w.id\tw.sq"


def test_csv_tells_null_from_the_empty_string(cli):
    out = cli("--format", "csv", "-e", AWKWARD).out
    assert list(csv.reader(io.StringIO(out))) == [["t", "e", "n", "l"], ['a,"b"\nc', "", "", "[1,2]"]]
    assert ',"",,' in out


def test_json_nests_and_keeps_digits(cli):
    sql = """select 12345678901234567890.10 d, map(1, named_struct('x', true)) m, date '2024-01-31' t,
        cast('NaN' as double) n, 1e10 f, null z from join_d1 limit 2"""
    row = {"d": Decimal("12345678901234567890.1"), "m": {"1": {"x": True}}, "t": "2024-01-31", "n": "NaN"}
    assert json.loads(cli("--format", "json", "-e", sql).out, parse_float=Decimal) == 2 * [
        row | {"f": 1e10, "z": None}
    ]
    assert cli("--format", "json", "-e", "select 1 from join_d1 limit 0").out == "[]\n"


def test_columns_keep_their_table_only_where_names_clash(cli):
    sql = "select a.*, b.*, 1 x from window_test_table a join (select 1 id) b on a.id = b.id"
    assert cli("--format", "csv", "-e", sql).lines[0] == "a.id,sq,b.id,x"


def test_markdown_escapes_the_data(cli):
    lines = cli("--format", "markdown", "-e", r"select '<b>|*x*\ny' a_b, 1 n").lines
    assert lines == ["| a_b | n |", "| --- | ---: |", r"| \<b>\|\*x\*<br>y | 1 |"]


def test_vertical(cli):
    lines = cli("--format", "vertical", "-e", "select name, home.code c from people limit 1").lines
    assert lines == ["─ row 1 ────────", "name │ ann", "c    │ 47"]


def test_a_grid_shortens_its_widest_text_and_says_so():
    assert list(draw_table(["n", "text"], [True, False], [["1", "数据仓库与数据湖"]], width=19)) == [
        "┌───┬─────────────┐",
        "│ n │ text        │",
        "├───┼─────────────┤",
        "│ 1 │ 数据仓库与… │",
        "└───┴─────────────┘",
        "Shortened: text.",
    ]


def test_shortened_names_keep_the_ends_that_tell_them_apart():
    lines = list(
        draw_table(["order_count_last_7d", "最近三十天下单次数"], [True] * 2, [["1", "2"]], width=29)
    )
    assert lines[1] == "│ order…st_7d │ 最近三…次数 │"


def test_a_grid_leaves_out_middle_columns_and_names_them():
    moment = "2024-01-31 08:00:00"
    lines = list(draw_table(["a", "b", "c", "d"], [False] * 4, [[moment] * 4], width=50))
    assert lines[3:] == [f"│ {moment} │ … │ {moment} │", lines[4], "2 of 4 columns left out: b, c."]


def test_a_grid_fits_any_terminal_and_splits_no_number_or_date():
    random = Random(1)
    whole = ["-1234567890.12345", "2024-01-31 08:00:00.123", "1.0E10", "7"]
    for _ in range(300):
        row = random.choices([*whole, "word " * 9, "数据" * 20], k=random.randint(1, 12))
        names = [f"c{n}" + "_name" * random.randint(0, 5) for n in range(len(row))]
        width = random.randint(40, 120)
        lines = list(draw_table(names, [False] * len(row), [row], width))
        assert max(map(cell_len, lines)) <= width
        assert {cell for cell in lines[3].split() if cell[0] in "-0123456789"} <= set(" ".join(whole).split())


def test_descriptions_are_text_and_other_formats_keep_their_rows(cli):
    script = "create table t (id int comment 'the key', tags map<string,int>) partitioned by (dt string);"
    lines = cli("--format", "table", "-e", f"{script} describe formatted t; show create table t").lines
    assert lines[:3] == [
        "# col_name  data_type        comment",
        "id          int              the key",
        "tags        map<string,int>",
    ]
    assert "CREATE TABLE `t`(" in lines
    assert not [line for line in lines if "NULL" in line or "│" in line]
    assert cli("--format", "csv", "-e", f"{script} describe t").lines[1] == "id,int,the key"


def test_a_long_result_is_drawn_in_blocks_and_loses_no_row(monkeypatch):
    monkeypatch.setattr(tables, "BLOCK_ROWS", 2)
    lines = draw_table(["n"], [True], [[str(n)] for n in range(5)], width=None)
    assert "".join(line[2] for line in lines if line.startswith("│")) == "n01n23n4"


def test_csv_keeps_a_spreadsheet_from_running_text(cli):
    query = "select '=1+1' `=a`, '@SUM(1)' b, ' -1+1' c, '＝1,2' d, '-1.5e3' e, -1 f, '-' g, 'a=b' h"
    outcome = cli("--format", "csv", "-e", query)
    assert outcome.lines == ["'=a,b,c,d,e,f,g,h", """'=1+1,'@SUM(1),' -1+1,"'＝1,2",-1.5e3,-1,-,a=b"""]
    assert "Note: 5 fields got a leading '" in outcome.err
    exact = cli("--format", "csv", "-e", f"set hiveplay.csv.escape.formulas=false; {query}")
    assert "'" not in exact.out + exact.err + cli("-e", query).out + cli("--format", "json", "-e", query).out


def test_json_gives_each_column_a_name_of_its_own(cli):
    outcome = cli("--format", "json", "-e", "select 1 a, 2 a, 3 a_1")
    assert outcome.lines[1] == '  {"a": 1, "a_2": 2, "a_1": 3}'


def test_a_lone_text_is_wrapped_and_loses_nothing():
    lines = list(draw_table(["json"], [False], [["abcdefgh" * 5]], width=20))
    assert [line[2:-2].strip() for line in lines[3:-1]] == ["abcdefgh" * 2] * 2 + ["abcdefgh"]
