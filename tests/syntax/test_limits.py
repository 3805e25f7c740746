"""Generated SQL parses up to the limits, and is refused by name past them."""

import re
import sys
from pathlib import Path

import pytest

from hiveplay.conf import limits
from hiveplay.errors import UnsupportedError
from hiveplay.syntax.parser import parse_expression, parse_query, parse_statement


@pytest.fixture(autouse=True)
def sessions_recursion_limit():
    usual = sys.getrecursionlimit()
    sys.setrecursionlimit(limits.PYTHON_FRAMES)
    yield
    sys.setrecursionlimit(usual)


def test_nesting_up_to_the_limit():
    depth = limits.NESTING.maximum
    assert parse_expression("(" * depth + "a" + ")" * depth).name == "a"
    assert parse_expression("struct(" * depth + "a" + ")" * depth).name == "struct"
    assert parse_query("SELECT * FROM (" * depth + "SELECT 1" + ") t" * depth).source.alias.name == "t"


def test_a_chain_of_ors_is_flat_and_so_has_no_limit_of_depth():
    terms = limits.EXPRESSION_DEPTH.maximum + 1
    assert len(parse_expression(" OR ".join("a" * terms)).arguments) == terms


@pytest.mark.parametrize(
    ("limit", "build"),
    [
        (limits.NESTING, lambda n: "SELECT " + "(" * n + "1" + ")" * n),
        (limits.NESTING, lambda n: "SELECT " + "CASE WHEN a THEN " * n + "1" + " END" * n),
        (limits.EXPRESSION_DEPTH, lambda n: "SELECT " + "+".join("a" * n)),
        (limits.TYPE_DEPTH, lambda n: "CREATE TABLE t (a " + "array<" * n + "int" + ">" * n + ")"),
        (limits.JOINED_TABLES, lambda n: "SELECT 1 FROM " + " JOIN ".join("t" * n)),
        (limits.SET_BRANCHES, lambda n: " UNION ALL ".join(["SELECT 1"] * n)),
        (limits.COLUMNS, lambda n: "SELECT " + ",".join("*" * n)),
        (limits.STATEMENT_SIZE, lambda n: " " * n),
    ],
)
def test_past_a_limit_comes_a_refusal_that_names_it(limit, build):
    with pytest.raises(UnsupportedError, match=f"more than {limit.maximum:,} {limit.unit}"):
        parse_statement(build(limit.maximum + 1))


def test_the_manual_states_every_limit():
    page = (Path(__file__).parents[2] / "docs" / "limits.md").read_text(encoding="utf-8")
    stated = set(re.findall(r"^\| ([\d,]+) \| (.*?) \|$", page, re.MULTILINE))
    assert stated == {
        (f"{limit.maximum:,}", limit.unit)
        for limit in vars(limits).values()
        if isinstance(limit, limits.Limit)
    }
