"""Where a stock Hive 3.1.3 gives wrong rows. Each case was seen to go wrong there, or to be right."""

import pytest

TABLES = """
    CREATE TABLE p (x INT) PARTITIONED BY (dt STRING);
    INSERT INTO p PARTITION (dt = '1') VALUES (1), (2);
    CREATE TABLE t (k STRING, i BIGINT, f DOUBLE, big DECIMAL(38, 0));
    INSERT INTO t VALUES
        ('1', 9223372036854775807, 0.1, 100000000000000000000000), ('x', 2, 0.1, 1), ('4', 4, 0.1, 2);
    CREATE TABLE n (a INT, b BIGINT, s STRING, d DECIMAL(10, 2), f DOUBLE, arr ARRAY<INT>);
    INSERT INTO n SELECT 1, 2L, '1', 1.10, 2.5D, array(1)
        UNION ALL SELECT 2, 0L, 'x', 2.25, 0.1D, if(false, array(1), NULL)
        UNION ALL SELECT cast(NULL AS INT), 4L, '2020-01-01', 99999999.00, 2D, array(2);
    CREATE TABLE u (k INT, v INT);
    INSERT INTO u VALUES (1, 1), (2, NULL), (5, 5);
    CREATE TABLE old (k INT) TBLPROPERTIES ('bucketing_version'='1');
    INSERT INTO old VALUES (1), (2), (5)
"""


@pytest.fixture
def warnings(session, run):
    run(TABLES)
    given = []
    session.context.warn = given.append
    return given


def cluster_warnings(warnings):
    return [each for each in warnings if each.startswith("The cluster will differ: ")]


@pytest.mark.parametrize("optimiser", ["true", "false"])
@pytest.mark.parametrize(
    ("sql", "rows"),
    [
        (
            "SELECT dt, x, count(*) FROM p WHERE dt = '1' GROUP BY dt, x WITH ROLLUP",
            ["1 1 1", "1 2 1", "1 NULL 2", "NULL NULL 2"],
        ),
        ("SELECT x, grouping__id FROM p WHERE x = 1 GROUP BY x WITH CUBE", ["1 0", "NULL 1"]),
        (
            "SELECT k, x, count(*) FROM (SELECT 'all' k, x FROM p) z GROUP BY k, x GROUPING SETS (k, x)",
            ["NULL 1 1", "NULL 2 1", "all NULL 2"],
        ),
    ],
)
def test_a_constant_key_is_null_in_a_subtotal(run, warnings, optimiser, sql, rows):
    found = run(f"SET hive.cbo.enable={optimiser}; {sql}")
    assert sorted(line.replace("\t", " ") for line in found) == rows
    (warning,) = cluster_warnings(warnings)
    assert "in the subtotals too" in warning


@pytest.mark.parametrize(
    ("call", "value"),
    [
        ("avg(k)", "2.5"),
        ("variance(k)", "2.25"),
        ("avg(i)", "3.0744573456182584E18"),
        ("variance(f)", "0.0"),
        ("stddev(f)", "0.0"),
        ("variance(big)", "2.2222222222222217E45"),
    ],
)
def test_an_average_or_a_spread_is_not_computed_from_unsafe_sums(run, warnings, call, value):
    assert run(f"SELECT {call} FROM t") == [value]
    assert len(cluster_warnings(warnings)) == (call != "variance(big)")


VECTORISED = "SET hive.vectorized.execution.enabled=true;"
MIXED = "SELECT k, k = 2 AS f FROM u"
REDUCERS = "SET mapreduce.job.reduces=3;"


@pytest.mark.parametrize(
    ("sql", "rows", "words"),
    [
        ("SELECT count(*) FROM (SELECT a FROM n LIMIT 1, 2) z", "2", "skips the offset"),
        ("SELECT a FROM n WHERE (a, b) IN ((1, 2L))", "1", "matches no bigint"),
        ("SELECT a FROM n WHERE (a, f) IN ((1, 2.5)) SORT BY a", "1", "matches no double"),
        ("SELECT a FROM n WHERE EXISTS (SELECT * FROM u WHERE k = a OR v = 5)", "1 2 NULL", "n.a is NULL"),
        ("SELECT (SELECT count(*) FROM u WHERE k IN (a, 9)) FROM n", "0 1 1", "NULL, and not 0"),
        ("SELECT a FROM n WHERE (a IN (SELECT v FROM u)) IS NULL", "2 NULL", "never to be NULL"),
        ("SELECT a IN (SELECT max(v) FROM u WHERE k = a) FROM n", "NULL NULL true", "IN is false"),
        ("SELECT sum(lag(lag(k))) OVER (ORDER BY k) FROM u", "1 NULL NULL", "applies only one"),
        ("SELECT r = r FROM (SELECT rand() r FROM p) z", "true true", "anew for each use"),
        (f"SELECT count(*) FROM ({MIXED} DISTRIBUTE BY f SORT BY f, k) z GROUP BY f", "1 2", "splits groups"),
        (f"SELECT count(DISTINCT k) FROM ({MIXED} CLUSTER BY f) z GROUP BY f", "1 2", "splits groups"),
        (
            f"SELECT row_number() OVER (PARTITION BY f ORDER BY k) FROM ({MIXED} DISTRIBUTE BY f) z",
            "1 1 2",
            "splits groups",
        ),
        ("SELECT count(arr) FROM n", "2", "counts NULLs"),
        ("SELECT a FROM n WHERE arr IS NULL", "2", "takes no array to be NULL"),
        ("SELECT a FROM n WHERE (a / b) IS NOT NULL", "1", "only the operands of /"),
        ("SELECT b FROM n WHERE year(s) IS NOT NULL", "4", "only the operands of year"),
        ("SELECT a IN (1, 2.5) FROM n", "NULL false true", "cuts the fraction"),
        ("SELECT sum(d) > avg(d) FROM n", "true", "Write the avg first"),
        ("""SELECT json_tuple('{"1":5,"x":6}', s) FROM n""", "5 6 NULL", "from the first row"),
        (f"{VECTORISED} SELECT CAST(b * 10L - b * 2L AS INT) FROM n", "0 16 32", "vectorised"),
        (f"{REDUCERS} SELECT count(*) FROM old JOIN u ON old.k = u.k", "3", "loses matches"),
        (
            f"{REDUCERS} SELECT count(*) FROM u a JOIN u b ON a.k = b.k JOIN u c ON a.v = c.k",
            "2",
            "loses matches",
        ),
    ],
)
def test_the_rows_are_right_and_one_warning_names_the_bug(run, warnings, sql, rows, words):
    assert sorted(run(sql)) == rows.split()
    (warning,) = cluster_warnings(warnings)
    assert words in warning


def test_what_hive_gets_right_stays_quiet(run, warnings):
    for sql in [
        "SELECT a FROM n LIMIT 1, 2",
        "SELECT count(*) FROM (SELECT a FROM n ORDER BY a LIMIT 1, 2) z",
        "SELECT a FROM n WHERE (a, s) IN ((1, '1'), (2, 'x'))",
        "SELECT (SELECT count(*) FROM u WHERE k = abs(a)) FROM n",
        "SELECT k FROM u LEFT JOIN n ON k = a WHERE arr IS NULL",
        "SELECT a FROM n WHERE a = 1 AND array(b) IS NOT NULL",
        "SELECT a FROM n WHERE (a / b) IS NULL OR (a / f) IS NOT NULL OR a IN (1, 2.5)",
        "SELECT avg(d), sum(d), avg(b), stddev(b), variance(f) FROM n",
        "SET hive.cbo.enable=false; SELECT stddev(f), avg(i), avg(k) FROM t; RESET",
        "SELECT CAST(b * 10L AS INT) FROM n",
        f"{VECTORISED} SELECT CAST(b * 10L AS INT) + 1, CAST(b AS INT) FROM n",
        "SELECT count(*) FROM old JOIN u ON old.k = u.k",
        "SELECT count(*) FROM (SELECT * FROM u CLUSTER BY k) z GROUP BY k",
        "SELECT count(*) FROM (SELECT * FROM u DISTRIBUTE BY k) z GROUP BY v",
        "SELECT rank() OVER (PARTITION BY k ORDER BY v) FROM (SELECT * FROM u CLUSTER BY k) z",
        "SET hive.optimize.reducededuplication=false;"
        "SELECT count(*) FROM (SELECT * FROM u DISTRIBUTE BY k) z GROUP BY k; RESET",
        f"{REDUCERS} SELECT count(*) FROM (SELECT v FROM u GROUP BY v) a JOIN u ON a.v = u.k",
    ]:
        run(sql)
        assert cluster_warnings(warnings) == [], sql


def test_reset_leaves_the_optimiser_on(run, warnings):
    assert run("SET hive.cbo.enable=true; RESET; SELECT x FROM p WHERE x = (SELECT max(x) FROM p)") == ["2"]


@pytest.mark.parametrize(
    ("sql", "is_ignored"),
    [
        ("SELECT a FROM n ORDER BY 1", False),
        ("SELECT a FROM n TABLESAMPLE (2 ROWS) ORDER BY 1", True),
        ("SELECT a FROM n WHERE a <=> 1 ORDER BY 1", True),
        ("SELECT a, a FROM n ORDER BY 1", True),
        ("SELECT DISTINCT s, count(*) OVER (PARTITION BY s) FROM n ORDER BY 2 DESC, 1", True),
        ("SELECT DISTINCT s, count(*) OVER (PARTITION BY s) c FROM n ORDER BY c", False),
        ("SELECT * FROM (SELECT DISTINCT s, count(*) OVER () FROM n) z ORDER BY 1", False),
        ("SELECT * FROM (SELECT DISTINCT s, count(*) OVER () FROM n ORDER BY 1 LIMIT 1) z", True),
        ("SELECT s, count(*) OVER () FROM n ORDER BY 1", False),
        ("SELECT DISTINCT s FROM n ORDER BY 1", False),
        ("SELECT explode(arr) FROM n ORDER BY 1", True),
        ("SELECT explode(arr) x FROM n ORDER BY x", False),
        ("SELECT a, b FROM n ORDER BY 1, 7", True),
        ("SELECT a FROM n LATERAL VIEW explode(arr) e ORDER BY 7", True),
        ("SET hive.cbo.enable=false; SELECT a, a FROM n ORDER BY 1", False),
        ("FROM (SELECT * FROM n) z INSERT INTO u SELECT a, 1 ORDER BY 1 INSERT INTO old SELECT a", True),
    ],
)
def test_only_the_optimiser_reads_numbers_in_order_by(run, warnings, sql, is_ignored):
    run(sql)
    assert ["ignores numbers" in each for each in cluster_warnings(warnings)] == [True] * is_ignored
