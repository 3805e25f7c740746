"""Hints that need the session: translations from other engines, and tables in other databases."""

import pytest

from hiveplay.errors import HiveError


@pytest.fixture
def hint(session):
    session.execute("CREATE TABLE t (a INT, b INT, s STRING, d DATE, xs ARRAY<INT>)")

    def hint_for(sql):
        with pytest.raises(HiveError) as caught:
            session.execute(sql)
        return caught.value.hint or ""

    return hint_for


@pytest.mark.parametrize(
    ("sql", "part"),
    [
        ("SELECT a::STRING FROM t", "CAST(a AS STRING)"),
        ("SELECT a FROM t WHERE a > 1 && b > 1", "a > 1 AND b > 1"),
        ("SELECT a FROM t WHERE s ILIKE 'a%'", "LOWER(s) LIKE"),
        ("SELECT ifnull(a, 0), now() FROM t", "COALESCE(a, 0), CURRENT_TIMESTAMP()"),
        ("SELECT d + INTERVAL '1 day' FROM t", "INTERVAL '1' DAY"),
        ("SELECT date_add(d, INTERVAL 1 DAY) FROM t", "DATE_ADD(d, 1)"),
        ("SELECT x FROM t CROSS JOIN UNNEST(xs) AS v (x)", "LATERAL VIEW EXPLODE(xs) v AS x"),
        ("SELECT a FROM t QUALIFY row_number() OVER (ORDER BY b) = 1", "`_w` = 1"),
        ("SELECT x.a FROM t x LEFT ANTI JOIN t y ON x.a = y.b", "NOT EXISTS"),
        ("TRACE SELECT left(s, 2) FROM t", "TRACE SELECT SUBSTRING(s, 1, 2)"),
        ("CREATE TABLE u (a INT) USING parquet", "STORED AS PARQUET"),
        (
            "CREATE TABLE `u` (`id` int(11) unsigned NOT NULL AUTO_INCREMENT COMMENT '编号', j json,"
            " x longtext, d datetime(3) DEFAULT NULL, PRIMARY KEY (`id`), KEY k (d)) ENGINE=InnoDB",
            "(id BIGINT COMMENT '编号', j STRING, x STRING, d TIMESTAMP)",
        ),
        ("CREATE TABLE u (p decimal(9,2) unsigned)", "(p DECIMAL(9, 2))"),
        ("INSERT OVERWRITE t SELECT * FROM t", "INSERT OVERWRITE TABLE t"),
    ],
)
def test_sql_from_another_engine_gets_a_translation_that_runs(hint, session, sql, part):
    heading, translation = hint(sql).split("\n", 1)
    assert heading.endswith("HiveQL it is:")
    assert part in translation
    session.execute(translation)


def test_a_foreign_function_is_not_taken_for_a_typo(hint):
    assert "collect_list" in hint("SELECT group_concat(s) FROM t")
    assert "another engine's function" in hint("SELECT max_by(a, b) FROM t")
    assert "Did you mean upper?" in hint("SELECT uper(s) FROM t")
    assert "nvl" in hint("SELECT ifnull(a, 0), no_such_function(a) FROM t")


def test_the_engine_is_named_where_it_decides_the_meaning(hint):
    assert hint("""SELECT strpos("s", 'x') FROM t""") == (
        "If this is Presto, in HiveQL it is:\n  SELECT LOCATE('x', s) FROM t"
    )


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT nope::STRING FROM t",
        "SELECT a, FROM t",
        "SELECT element_at(xs, 1) FROM t",
        "SELECT cardinality(xs), strpos(s, 'x'), xs[1] FROM t",
        "SELECT a::STRING, array_agg(a ORDER BY b) FROM t GROUP BY a",
        "SELECT a::INT FROM t " + " ".join(f"JOIN t t{n}" for n in range(40)),
        "SELECT ifnull(s, '${hivevar:password}') FROM t",
    ],
)
def test_no_translation_that_fails_misleads_hangs_or_leaks(hint, session, sql):
    session.execute("SET hivevar:password=hunter2")
    assert "HiveQL" not in hint(sql)


def test_trying_a_translation_changes_nothing(hint, run):
    assert "HiveQL" in hint("CREATE TABLE u SELECT 1 a")
    assert "HiveQL" in hint("INSERT INTO t (a) VALUE (1)")
    assert (run("SHOW TABLES"), run("SELECT * FROM t")) == (["t"], [])


@pytest.mark.parametrize(
    "sql", ["SELECT * FROM Orders", "DESCRIBE orders", "INSERT INTO `orders` VALUES (1)"]
)
def test_a_table_in_another_database_is_named(hint, run, sql):
    run("CREATE DATABASE shop; CREATE TABLE shop.orders (a INT); CREATE TABLE order1 (a INT)")
    assert hint(sql) == "orders is in the database shop. Write shop.orders."


def test_grouping_by_position_names_its_setting(hint):
    assert "SET hive.groupby.position.alias=true" in hint("SELECT a, count(*) FROM t GROUP BY 1")


@pytest.mark.parametrize(
    ("sql", "part"),
    [
        ("select upper(a) u from (select 'x' a) t where u = 'X'", "only HAVING and ORDER BY know an alias"),
        ("select a + 1 AS b, count(*) from (select 1 a) t group by b", "only HAVING and ORDER BY"),
        ("create table `成绩` (n int)", "Only a column's name"),
        ("select s['a'] from (select named_struct('a', 1) s) t", "s.name for a struct"),
        ("select m.a from (select map('a', 1) m) t", "m['key'] for a map"),
        ("select t.zip from (select 1 a, 2 b) t", "t has a, b."),
        ("trace where u = 1 select abs(a) u from t", "TRACE RESULT WHERE"),
        ("create table u partitioned by (a) as select * from t", "takes no partitions"),
        ("select now(), curdate()", "current_timestamp"),
        ("select * from 'orders.csv'", ".import FILE"),
        ("compare (select 1 a) with (select 1 a) on a", "ON (column, …)"),
    ],
)
def test_habits_from_other_prompts(hint, sql, part):
    assert part in hint(sql)
