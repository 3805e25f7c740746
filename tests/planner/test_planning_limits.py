"""Small text that multiplies as it is planned is refused by name. The limits are lowered, to be quick."""

import pytest

from hiveplay.conf import limits
from hiveplay.errors import UnsupportedError

LEVELS = 30


def doubling_tables(columns):
    steps = [f"c{n + 1} AS (SELECT * FROM c{n} UNION ALL SELECT * FROM c{n})" for n in range(LEVELS)]
    return f"WITH c0 AS (SELECT {columns} FROM t), {', '.join(steps)} SELECT * FROM c{LEVELS}"


def chained_joins(count):
    joins = [f"JOIN t t{n + 1} ON t{n + 1}.a = t{n}.a + 1" for n in range(count - 1)]
    return f"SELECT t0.a FROM t t0 {' '.join(joins)}"


DOUBLING_VIEWS = "CREATE VIEW v0 AS SELECT a FROM t;" + "".join(
    f"CREATE VIEW v{n + 1} AS SELECT a FROM v{n} UNION ALL SELECT a FROM v{n};" for n in range(LEVELS)
)
DOUBLING_CASES = "CASE WHEN a > 1 THEN true WHEN a > 0 THEN false END = (" * LEVELS + "a = 1" + ")" * LEVELS
LATERAL_VIEWS = " ".join(f"LATERAL VIEW explode(array(a)) v{n} AS c{n}" for n in range(LEVELS))
PARTITIONS = """
    SET hive.exec.dynamic.partition.mode=nonstrict;
    CREATE TABLE p (a INT) PARTITIONED BY (n INT);
    INSERT INTO p PARTITION (n) SELECT a, a FROM t
"""


@pytest.fixture(autouse=True)
def table(run):
    run("CREATE TABLE t (a INT); INSERT INTO t VALUES (1), (2), (3), (4), (5), (6), (7), (8), (9)")


@pytest.mark.parametrize(
    ("name", "maximum", "script"),
    [
        ("OPERATORS", 200, doubling_tables("a")),
        ("OPERATORS", 200, DOUBLING_VIEWS),
        ("VIEW_DEPTH", 20, doubling_tables("a")),
        ("PLAN_COLUMNS", 2_000, doubling_tables(", ".join(f"a AS a{n}" for n in range(100)))),
        ("EXPRESSION_SIZE", 1_000, f"SELECT {DOUBLING_CASES} FROM t"),
        ("COPIED_TERMS", 500, f"SET hive.cbo.enable=false; {chained_joins(LEVELS)}"),
        ("PLAN_LINES", 1_000, f"EXPLAIN SELECT * FROM t {LATERAL_VIEWS}"),
        ("PARTITIONS", 8, PARTITIONS),
    ],
    ids=["common tables", "views", "depth", "width", "cases", "join keys", "lateral views", "partitions"],
)
def test_past_a_limit_comes_a_refusal_that_names_it(run, monkeypatch, name, maximum, script):
    limit = getattr(limits, name)._replace(maximum=maximum)
    monkeypatch.setattr(limits, name, limit)
    with pytest.raises(UnsupportedError, match=f"more than {maximum:,} {limit.unit}"):
        run(script)


def test_conditions_that_grow_down_a_chain_of_joins_keep_its_rows(run):
    assert run(chained_joins(8)) == ["1", "2"]


def test_joins_do_not_hand_a_unions_conditions_back_without_end(run):
    run("CREATE TABLE u (id INT, k INT, e INT); INSERT INTO u VALUES (1, 1, 20), (2, NULL, 20)")
    query = """SELECT a.id FROM (SELECT * FROM u INTERSECT SELECT * FROM u WHERE k IS NULL) a
        JOIN u g ON a.k = g.k AND a.e = g.e
        JOIN (SELECT * FROM u WHERE e BETWEEN 16 AND 25) h ON a.k = h.k AND a.e = h.e"""
    assert run(query) == []
