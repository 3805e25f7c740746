"""EXPLAIN LINEAGE"""

import pytest

from hiveplay.errors import UnsupportedError
from hiveplay.syntax.script import split_script

TABLES = """
CREATE TABLE c (id INT, name STRING, tags ARRAY<STRING>, `地区` STRING);
CREATE TABLE o (cid INT, amount DOUBLE, note STRING) PARTITIONED BY (dt STRING);
CREATE VIEW doubled (customer, twice) AS SELECT cid, amount * 2 FROM o WHERE dt > '2024';
SET hive.exec.dynamic.partition.mode=nonstrict;
SET hive.support.concurrency=true;
SET hive.txn.manager=org.apache.hadoop.hive.ql.lockmgr.DbTxnManager;
CREATE TABLE t (id INT, x STRING) STORED AS ORC TBLPROPERTIES ('transactional'='true');
"""
ONLY = "Columns that only decide the rows:"


@pytest.fixture
def lineage(session):
    for statement in split_script(TABLES):
        session.execute(statement.text)
    return lambda sql: [line for (line,) in session.execute(f"EXPLAIN LINEAGE {sql}").rows]


def test_the_layout(lineage):
    sql = """WITH named AS (SELECT * FROM c)
        SELECT name, sum(twice + 1) total, count(*) n, '元' unit FROM named JOIN doubled ON id = customer
        WHERE name <> '' GROUP BY name, `地区`"""
    assert lineage(sql) == [
        "name ← c.name",
        "total ← o.amount",
        "  = sum((o.amount * 2) + 1)",
        "n ← the rows of c, the rows of o",
        "  = count(*)",
        "unit = '元'",
        "",
        ONLY,
        "  Joined on c.id, o.cid",
        "  Filtered by o.dt",
        "  Grouped by c.地区",
    ]


CASES = {
    "SELECT * FROM doubled": f"customer ← o.cid twice ← o.amount = o.amount * 2 {ONLY} Filtered by o.dt",
    "SELECT * FROM (SELECT a.id, b.id FROM c a, t b) x": "id ← c.id",
    "SELECT name FROM c ORDER BY id": f"name ← c.name {ONLY} Sorted by c.id",
    "SELECT id FROM c UNION ALL SELECT cid + 1 FROM o UNION ALL SELECT 0": (
        "id ← c.id, o.cid = c.id UNION (o.cid + 1) UNION 0"
    ),
    "SELECT id FROM c INTERSECT SELECT cid FROM o": "id ← c.id, o.cid = c.id INTERSECT o.cid",
    "SELECT id FROM c EXCEPT SELECT cid FROM o": f"id ← c.id {ONLY} Filtered by o.cid",
    "SELECT p FROM c LATERAL VIEW posexplode(tags) v AS p, tag": "p ← c.tags = posexplode(c.tags).p",
    "SELECT id FROM c LATERAL VIEW explode(tags) v AS tag": f"id ← c.id {ONLY} Expanded by c.tags",
    "SELECT stack(2, id, name, 0, `地区`) AS (k, v) FROM c": (
        "k ← c.id = c.id UNION 0 v ← c.name, c.地区 = c.name UNION c.地区"
    ),
    "SELECT rank() OVER (PARTITION BY cid ORDER BY dt DESC) r FROM o": (
        "r ← o.cid, o.dt = rank() OVER (PARTITION BY o.cid ORDER BY o.dt DESC)"
    ),
    "SELECT sum(amount) OVER (ORDER BY dt ROWS 6 PRECEDING) s FROM o": (
        "s ← o.amount, o.dt = sum(o.amount) OVER (ORDER BY o.dt ROWS BETWEEN 6 PRECEDING AND CURRENT ROW)"
    ),
    "SELECT (SELECT max(amount) FROM o WHERE cid = id) m FROM c": (
        f"m ← o.amount = SELECT max(o.amount) … {ONLY} Filtered by o.cid, c.id"
    ),
    "SELECT name FROM c WHERE id NOT IN (SELECT cid FROM o)": f"name ← c.name {ONLY} Filtered by c.id, o.cid",
    "SELECT id FROM c WHERE EXISTS (SELECT * FROM o WHERE cid = id)": f"id ← c.id {ONLY} Filtered by o.cid",
    "SELECT TRANSFORM(id, name) USING 'cat' AS a FROM c": (
        "a ← c.id, c.name = TRANSFORM(c.id, c.name) USING 'cat'"
    ),
    "CREATE TABLE n AS SELECT name AS `名` FROM c": "CREATE TABLE n 名 ← c.name",
    "INSERT INTO o PARTITION (dt) (dt, cid) SELECT name, id FROM c": (
        "INSERT INTO o cid ← c.id amount = NULL note = NULL dt ← c.name"
    ),
    "FROM c INSERT OVERWRITE TABLE o PARTITION (dt = 'x') SELECT id, 1, name WHERE size(tags) > 1"
    " INSERT OVERWRITE DIRECTORY '/d' SELECT name": (
        f"INSERT OVERWRITE o cid ← c.id amount = 1 note ← c.name dt = 'x' {ONLY} Filtered by c.tags"
        " INSERT OVERWRITE DIRECTORY '/d' _col0 ← c.name"
    ),
    "UPDATE t SET x = upper(x) WHERE id = 1": f"UPDATE t x ← t.x = upper(t.x) {ONLY} Filtered by t.id",
    "DELETE FROM t WHERE id = 1": f"DELETE t {ONLY} Filtered by t.id",
    "MERGE INTO t USING t s ON t.id = s.id WHEN MATCHED THEN UPDATE SET x = s.x": (
        f"UPDATE t x ← t.x {ONLY} Joined on t.id Filtered by t.id"
    ),
}


def test_each_kind_of_query(lineage):
    assert {sql: " ".join(" ".join(lineage(sql)).split()) for sql in CASES} == CASES


def test_an_expression_that_doubles_at_each_level_is_cut(lineage):
    sql = "SELECT id FROM c"
    for _ in range(60):
        sql = f"SELECT id + id AS id FROM ({sql}) x"
    first, *expression = lineage(sql)
    assert first == "id ← c.id" and len(expression) < 10


def test_users_text_cannot_steer_the_terminal(lineage):
    assert lineage("SELECT '\\u001b[2J' AS `a\x07`") == ["a\\x07 = '\\x1b[2J'"]


def test_a_statement_without_a_query(lineage):
    with pytest.raises(UnsupportedError, match="EXPLAIN LINEAGE of a statement without a query"):
        lineage("DROP TABLE c")
