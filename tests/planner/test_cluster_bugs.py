"""Where a stock Hive 3.1.3 gives wrong rows. The right ones are its own with the faulty rule switched off."""

import pytest

TABLES = """
    CREATE TABLE p (x INT) PARTITIONED BY (dt STRING);
    INSERT INTO p PARTITION (dt = '1') VALUES (1), (2);
    CREATE TABLE t (k STRING, i BIGINT, f DOUBLE, big DECIMAL(38, 0));
    INSERT INTO t VALUES
        ('1', 9223372036854775807, 0.1, 100000000000000000000000), ('x', 2, 0.1, 1), ('4', 4, 0.1, 2)
"""


@pytest.fixture
def warnings(session, run):
    run(TABLES)
    given = []
    session.context.warn = given.append
    return given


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
    (warning,) = warnings
    assert "The cluster will differ" in warning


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


def test_reset_leaves_the_optimiser_on(run, warnings):
    assert run("SET hive.cbo.enable=true; RESET; SELECT x FROM p WHERE x = (SELECT max(x) FROM p)") == ["2"]
