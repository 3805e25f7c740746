import random

import pytest

from hiveplay.errors import HiveError, UnsupportedError
from hiveplay.syntax.script import command_name, split_script
from hiveplay.syntax.variables import substitute


@pytest.mark.parametrize(
    ("script", "texts"),
    [
        ("a; b ;;\n c", ["a", "b", "c"]),
        ("-- only; a comment", []),
        (
            r"""select ';', ";", `;`, 'a\';', "it's"; b""",
            [r"""select ';', ";", `;`, 'a\';', "it's" """[:-1], "b"],
        ),
        (r"select '\\'; b", [r"select '\\'", "b"]),
        ("-- it's\nselect 1 -- one; two\n, 2 /* ; */; b", ["select 1 -- one; two\n, 2 /* ; */", "b"]),
        ("select '--'; b", ["select '--'", "b"]),
        (r"set a=x\;y; b", ["set a=x;y", "b"]),
        ("set a=1 -- why\n; b", ["set a=1", "b"]),
        ("dfs -ls /a/*; !ls --all; b", ["dfs -ls /a/*", "!ls --all", "b"]),
        (".mode csv\nselect a\n.b;\n  .tables;", [".mode csv", "select a\n.b", ".tables"]),
        (".page a.html\nselect 1\nfrom t; b", [".page a.html\nselect 1\nfrom t", "b"]),
        ("\u3000a\u00a0;", ["\u3000a\u00a0"]),
        ("select 'open; b", ["select 'open; b"]),
    ],
)
def test_splitting(script, texts):
    assert [statement.text for statement in split_script(script)] == texts


def test_statements_know_their_place():
    statements = split_script("a;  b;\n-- c\n\n  d\ne;\n.f\ng", "x.sql")
    assert [s.locate() for s in statements] == [f"x.sql:{p}" for p in ("1:1", "1:5", "4:3", "6:1", "7:1")]


def test_a_warning_comes_where_the_hive_cli_would_cut_elsewhere():
    differs = [
        """select "it's";""",
        "select a -- it's\nfrom t;",
        "select a -- b; c\nfrom t;",
        "  -- a; b\nselect 1;",
    ]
    agrees = ["-- it's; so\nselect ';';", "  -- select 2;\nselect 1;", r"""select "it\'s";""", "a;; b;"]
    assert [text for text in differs + agrees if any(s.warning for s in split_script(text))] == differs


def test_commands_are_told_from_sql():
    commands = {"SET a": "set", "set": "set", "delete jar x": "delete", "!ls": "!", "reload": "reload"}
    sql = ["set role admin", "delete from t", "settle", "reload function", "select 1"]
    assert {text: command_name(text) for text in [*commands, *sql]} == commands | dict.fromkeys(sql)


def test_any_text_splits_into_statements_that_start_where_they_say():
    generator = random.Random(1)
    pieces = [*"'\"`\\;\n !.", "--", "/*", "*/", "set ", ".page ", "a", "数"]
    for _ in range(3000):
        script = "".join(generator.choices(pieces, k=generator.randrange(20)))
        for statement in split_script(script):
            start = script.split("\n")[statement.line - 1][statement.column :]
            assert start.replace("\\;", ";")[0] == statement.text[0], script


def test_variables_nest_and_unknown_ones_stay():
    values = {"a": "${b}", "b": "1", "n1": "x"}
    assert substitute("'${a}' ${n${a}} ${nope} ${a b}", values.get, 40) == "'1' x ${nope} ${a b}"


def test_variables_that_refer_to_themselves_are_refused():
    with pytest.raises(HiveError, match="depth is deeper than 40"):
        substitute("${a}", {"a": "${a}x"}.get, 40)
    with pytest.raises(UnsupportedError, match="characters that variables add"):
        substitute("${a}", {"a": "${a}" * 2000}.get, 40)
