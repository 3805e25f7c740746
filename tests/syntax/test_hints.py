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
        ("SELECT\u00a0a FROM t", "no plain space, but U+00A0"),
        ("SELECT\u200ba FROM t", "invisible character here (U+200B)"),
        ("SELECT a FROM t WHERE a ≥ 1", "Type >= instead"),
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
        ("CREATE TABLE t (a INT, constraint STRING)", "`constraint`"),
        ("CREATE TABLE t (constraint DECIMAL(9,2), b INT)", "`constraint`"),
        ("CREATE TABLE t (constraint ARRAY<INT>)", "`constraint`"),
        ("SELECT * FROM explode(array(1))", "goes in a LATERAL VIEW"),
        ("SELECT _c0 FROM t", "underscore"),
        ("SELECT * FROM t LIMIT 1 WHERE a", "The order is WHERE"),
        ("CREATE TABLE t (a INT) STORED AS ORC PARTITIONED BY (b INT)", "The order is COMMENT"),
        ("SELECT a FORM t", "Did you mean FROM"),
        ("selec a", "Did you mean SELECT"),
        ("USE a\nSELECT 1", "needs a semicolon"),
        ("SELECT a,, b FROM t", "Remove the second comma"),
        ("SELECT a FROM t WHERE AND b", "Remove the AND after WHERE"),
        ("SELECT a FROM t WHERE b AND GROUP BY a", "Remove the AND before GROUP"),
        ("SELECT CAST(a AS INT FROM t", "A ( lacks its )"),
        ("SELECT sum(a)) FROM t", "one ) too many"),
        ("SELECT CASE WHEN a THEN 1 ELSE 2 AS x FROM t", "A CASE lacks its END"),
        ("SELECT a, f(b) x sum(c) FROM t", "A comma may be missing before sum"),
        ("SELECT a t.b FROM t", "A comma may be missing before t"),
        ("CREATE TABLE t (a INT b INT)", "A comma may be missing before b"),
        ("SELECT a FROM t WHERE a IN (SELECT b FROM u) c = 2", "AND or OR may be missing before c"),
        ("CREATE TABLE t (key INT value STRING)", "A comma may be missing before value"),
        ("CREATE TABLE t (a INT ROW FORMAT DELIMITED", "A ( lacks its )"),
        ("SELECT a FROM t WHERE a IS NOT NULL key > 1", "AND or OR may be missing before key"),
        ("SELECT a FROM t WHERE a NOT NULL", "IS NOT NULL"),
        ("SELECT CAST(a AS LONG)", "Write BIGINT"),
    ],
)
def test_hint(text, advice):
    assert advice in failure(text).hint


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("SELECT d + INTERVAL '1 day'", "INTERVAL 7 DAY"),
        ("SELECT collect_list(a ORDER BY b) FROM t", "sort_array"),
        ("SELECT a AS 7d FROM t", "backticks"),
        ("SELECT a FROM t LIMIT ALL", "Leave the LIMIT out"),
        ("SELECT * FROM t OUTER JOIN u ON true", "LEFT, RIGHT or FULL"),
        ("WITH x AS (SELECT 1), SELECT * FROM x", "Remove the comma"),
        ("INSERT INTO t PARTITION (day = 2024-01-31) SELECT 1", "quotes"),
        ("CREATE TABLE t (a INT) USING parquet", "STORED AS"),
        ("ALTER TABLE t ADD COLUMN a INT", "ADD COLUMNS"),
        ("ALTER TABLE t RENAME COLUMN a TO b", "CHANGE"),
        ("SHOW TABLE", "SHOW TABLES"),
        ("EXPLAIN TRE SELECT 1", "TREE, STEPS"),
        ("REFRESH TABLE t", "does not need"),
        ("TRACE RESULT SELECT 1", "TRACE RESULT WHERE condition query"),
    ],
)
def test_a_habit_from_another_database_gets_hives_way(text, advice):
    assert advice in failure(text).hint


@pytest.mark.parametrize(
    "text",
    [
        "SELECT CASE a END FROM t",
        "SELECT a FROM t WHERE a = AND b",
        "SELECT a FROM t GROUP BY a DESC",
        "SELECT * FROM (SELECT 1) x(a)",
    ],
)
def test_no_hint_is_better_than_a_wrong_one(text):
    assert failure(text).hint is None


def test_the_caret_finds_a_fault_that_hive_reports_at_the_start_of_its_subquery():
    error = failure("SELECT * FROM t WHERE a IN (SELECT b FROM u WHERE b = > 1)")
    assert str(error).startswith("FAILED: ParseException line 1:28 ")
    assert error.span.text == ">"
