"""What a user is told beside Hive's first line."""

import pytest

from hiveplay.errors import ParseError
from hiveplay.syntax.parser import parse_statement


def failure(text):
    with pytest.raises(ParseError) as caught:
        parse_statement(text)
    return caught.value


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("SELECT a, FROM t", "1:8 missing EOF at ',' near 'a'"),
        ("SELECT a，b FROM t", "1:8 character '，' not supported here"),
        ("SELECT 'a", "1:9 character '<EOF>' not supported here"),
        (
            "SELECT date FROM t",
            "1:12 cannot recognize input near 'date' 'FROM' 't' in expression specification",
        ),
        (
            "SELECT a AS numeric FROM t",
            "1:12 cannot recognize input near 'AS' 'numeric' 'FROM' in selection target",
        ),
        (
            "SELECT * FROM (SELECT 1)",
            "1:24 cannot recognize input near '<EOF>' '<EOF>' '<EOF>' in subquery source",
        ),
    ],
)
def test_common_mistakes_get_hives_words(text, line):
    assert str(failure(text)) == f"FAILED: ParseException line {line}"


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("SELECT a，b FROM t", "Type , instead"),
        ("SELECT “a b” FROM （t）", 'Type " instead'),
        ("SELECT\u00a0a FROM t", "invisible character here (U+00A0)"),
        ("SELECT a AS 名字 FROM t", "backticks"),
        ("SELECT 'a FROM t", "This ' is never closed"),
        ("SELECT a /* FROM t", "comment is never closed"),
        ("SELECT a, FROM t", "Remove the comma before FROM"),
        ("CREATE TABLE t (a INT,)", "Remove the comma before )"),
        ("SELECT * FROM (SELECT 1) WHERE a", "needs an alias"),
        ("SELECT * FROM (SELECT 1) JOIN u ON true", "needs an alias"),
        ("SELECT * FROM (SELECT 1) ORDER BY a", "needs an alias"),
        ("SELECT date FROM t", "`date`"),
        ("SELECT a, from, b FROM t", "`from`"),
        ("SELECT a, time FROM t", "`time`"),
        ("SELECT t.user FROM t", "`user`"),
        ("SELECT * FROM order o", "`order`"),
        ("CREATE TABLE t (a INT, timestamp STRING)", "`timestamp`"),
        ("SELECT _c0 FROM t", "underscore"),
        ("SELECT * FROM t LIMIT 1 WHERE a", "The order is WHERE"),
        ("CREATE TABLE t (a INT) STORED AS ORC PARTITIONED BY (b INT)", "The order is COMMENT"),
        ("SELECT a FORM t", "Did you mean FROM"),
        ("selec a", "Did you mean SELECT"),
        ("USE a\nSELECT 1", "needs a semicolon"),
        ("SELECT a::INT", "CAST"),
    ],
)
def test_hint(text, advice):
    assert advice in failure(text).hint


@pytest.mark.parametrize(
    "text", ["SELECT CAST(a AS INT FROM t", "SELECT CASE a END FROM t", "SELECT a FROM t WHERE a = AND b"]
)
def test_a_keyword_in_its_own_role_is_not_taken_for_a_name(text):
    assert failure(text).hint is None


def test_the_caret_finds_a_fault_that_hive_reports_at_the_start_of_its_subquery():
    error = failure("SELECT * FROM t WHERE a IN (SELECT b FROM u WHERE b = > 1)")
    assert str(error).startswith("FAILED: ParseException line 1:28 ")
    assert error.span.text == ">"
