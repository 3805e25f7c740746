"""sqlglot reads all that it can: each method of its parser that we replace is one that Hive needs replaced.

The statements come from the transcripts, which hold our own reading of them to Hive's.
"""

import inspect
import re
from dataclasses import fields, is_dataclass
from pathlib import Path

import pytest
from sqlglot import parse_one
from sqlglot.errors import SqlglotError
from sqlglot.parsers.hive import HiveParser

from hiveplay.errors import HiveError
from hiveplay.syntax.dialect.queries import QueryParser
from hiveplay.syntax.parser import parse_statement

TRANSCRIPT = (Path(__file__).parents[1] / "scripts/syntax/unlike_sqlglot.txt").read_text(encoding="utf-8")
STATEMENTS = re.findall(r"^hive> (.*);$", TRANSCRIPT, re.MULTILINE)
OVERRIDES = [
    name
    for name, method in inspect.getmembers(HiveParser, inspect.isfunction)
    if name.startswith("_parse") and getattr(QueryParser, name) is not method
]


def contents(node):
    if is_dataclass(node):
        return type(node), [contents(getattr(node, field.name)) for field in fields(node)]
    if isinstance(node, dict):
        return {key: contents(value) for key, value in node.items()}
    return [contents(each) for each in node] if isinstance(node, list | tuple) else node


def reading(sql):
    try:
        return contents(parse_statement(sql))
    except HiveError as error:
        return error.span and error.span.start
    except Exception as error:
        return type(error)


@pytest.mark.parametrize("name", OVERRIDES)
def test_without_an_override_a_statement_is_misread(name, monkeypatch):
    ours = list(map(reading, STATEMENTS))
    monkeypatch.setattr(QueryParser, name, getattr(HiveParser, name))
    assert list(map(reading, STATEMENTS)) != ours


@pytest.mark.parametrize(
    "part",
    [
        "CAST(a AS ARRAY",
        "FLOOR(a, 1)",
        "INTERVAL '1 day'",
        "collect_list(a ORDER",
        "(a AS x, b)",
        "ROWS 1 FOLLOWING",
        "SELECT a, FROM",
        "LIMIT 1 WHERE",
        "LIMIT 1 + 1",
        "SORT BY (a + b) * 2",
        "FROM (SELECT 1)",
        "BUCKET 1 OUT OF 2 ON a, b",
        "explode(xs) AS x",
        "INSERT INTO t WITH",
        "PARTITION (a = 1 + 1)",
        "FROM t MAP a",
    ],
)
def test_a_production_of_our_own_is_one_that_sqlglot_judges_otherwise(part):
    [sql] = [sql for sql in STATEMENTS if part in sql]
    hive_rejects = f"{sql};\nFAILED: ParseException" in TRANSCRIPT
    if hive_rejects:
        assert parse_one(sql, dialect="hive")
    else:
        with pytest.raises(SqlglotError):
            parse_one(sql, dialect="hive")
