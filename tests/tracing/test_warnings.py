import pytest

LEFT_JOIN = "select 1 from customers c left join orders o on c.id = o.customer"
VIEW = "select part from phones lateral view {} explode(split(phone, ',')) t as part"


@pytest.mark.parametrize(
    ("sql", "warning"),
    [
        (
            VIEW.format(""),
            "dropped 1 row for which the function gave nothing. LATERAL VIEW OUTER would keep it.",
        ),
        ("select 1 from customers where id not in (select customer from orders)", "met a NULL"),
        ("select from_unixtime(id, '%Y-%m-%d') from customers", "In '%Y-%m-%d' each % stands for itself."),
        ("select 1 from customers where id not in (7, null)", "WHERE id not in (7, null) met a NULL"),
        (f"{LEFT_JOIN} where o.amount > 10", "WHERE o.amount > 10 removes every row that LEFT JOIN would"),
        (f"select * from ({LEFT_JOIN.replace('1', 'amount')}) t where amount > 10", "removes every row"),
        (
            "select 1 from phones p right join customers c on c.id = p.customer where phone = 'c'",
            "removes every row that RIGHT JOIN would pad",
        ),
        (
            "select 1 from orders o join phones p on o.customer = p.customer",
            "o.customer = 1 has 2 rows in orders (o) and 2 in phones (p), which gives 4",
        ),
        (
            "select 1 from customers c join orders o on o.customer = c.id join phones p on p.customer = c.id",
            "has 2 rows in phones (p) and 2 in orders (o)",
        ),
        ("select 1 from orders o, phones p where o.customer = p.customer", "multiplied rows"),
        ("select cast(code as int) from orders", "Converting code to int turned 1 value into NULL: 'x'."),
        ("select no from orders where code > 8", "Converting code to double turned 1 value into NULL: 'x'."),
        (
            "select 1 from orders where no > 2024-06-01",
            "which gives 2017. Write '2024-06-01'",
        ),
        ("select 1 from orders where customer = null", "Write IS NULL"),
        ("select 1 from orders where code != null or no = 10", "IS NOT NULL"),
        ("select split(code, '|') from orders", r"Write '\\|'."),
        ("select from_unixtime(no, 'yyyy-mm-dd') from orders", "mm is the minute"),
        ("select from_unixtime(no, 'YYYYMMdd') from orders", "YYYY is the year of the week"),
        ("select from_unixtime(no, 'yyyy-MM-DD') from orders", "DD is the day of the year"),
        ("select no from orders where no <> ''", "'' becomes NULL when it is converted to double"),
        (
            "select no from orders where cast(code as int) is not null",
            "is false here for 'x', but true in Hive",
        ),
        (
            "select no from orders where not cast(code as int) is null",
            "is false here for 'x', but true in Hive",
        ),
        ("select 1 from orders o join customers c on int(o.code) = c.id", "Converting o.code to int"),
        ("select id = text from ids t", "was compared as a double, which cannot tell"),
        ("select 1 from ids a join ids b on a.id = b.text", "was compared as a double"),
    ],
)
@pytest.mark.parametrize("map_joins", ["false", "true"])
def test_a_likely_mistake_gets_one_line(shop, sql, warning, map_joins):
    shop.lines(f"set hive.auto.convert.join = {map_joins}")
    shop.lines("set hive.strict.checks.type.safety = false")
    shop.lines(sql)
    (line,) = shop.warnings
    assert warning in line


@pytest.mark.parametrize(
    "sql",
    [
        VIEW.format("outer"),
        VIEW.format("") + " where part = 'a'",
        VIEW.format("") + " where phone is not null",
        "select explode(split(phone, ',')) from phones",
        "select 1 from customers where id not in (select customer from phones)",
        "select 1 from customers where id in (select customer from orders)",
        "select 1 from phones p where not exists (select 1 from orders o where o.customer = p.customer)",
        LEFT_JOIN,
        f"{LEFT_JOIN} and o.amount > 10",
        f"{LEFT_JOIN} where o.no is null",
        f"{LEFT_JOIN} where o.no is not null and o.amount > 10",
        f"{LEFT_JOIN} where nvl(o.amount, 0) < 10",
        f"{LEFT_JOIN} where c.region = 'west'",
        "select 1 from orders o join customers c on o.customer = c.id",
        "select 1 from orders cross join phones",
        "select from_unixtime(no, 'yyyyMMddHHmmss'), from_unixtime(no, 'YYYY-ww') from orders",
        "select 1 from orders where customer <=> null or no = 100 - 6 - 1",
        "select 1 from orders a join orders b on a.customer = b.customer",
        "select 1 from orders o join phones p on o.customer = p.customer where o.code < p.phone",
        "select 1 from orders o left semi join phones p on o.customer = p.customer",
        "select cast(code as int) from orders where day = 'tue'",
        "select nvl(cast(code as int), 0), cast(code as int) is null from orders",
        "select no from orders where cast(code as int) is not null sort by no",
        "select no from orders where cast(no as string) is not null",
        "select id / 2, cast(id as double), id = 5, big = 1 from ids t",
    ],
)
def test_a_correct_query_stays_quiet(shop, sql):
    shop.lines(sql)
    assert shop.warnings == []


def test_the_rule_based_planner_counts_the_padded_rows_that_where_removed(shop):
    shop.lines("set hive.cbo.enable = false")
    shop.lines(f"{LEFT_JOIN} where o.amount > 10")
    (line,) = shop.warnings
    assert "WHERE o.amount > 10 removed all 2 rows that LEFT JOIN padded" in line


def test_a_setting_turns_them_off(shop):
    shop.lines("set hiveplay.warnings = false")
    assert shop.lines(VIEW.format("")) == ["a", "b", "c"]
    assert shop.warnings == []


@pytest.mark.parametrize(
    ("test", "count"),
    [("= '20240131'", 1), ("<= '2024/01/31'", 1), ("in ('20240130', '20240131')", 1), ("= '2024-01-30'", 0)],
)
def test_a_day_that_is_spelled_otherwise_than_the_partitions(session, run, test, count):
    run("create table t (n int) partitioned by (dt string); alter table t add partition (dt = '2024-01-31')")
    session.context.warn = (warnings := []).append
    run(f"select count(*) from t where dt {test}")
    assert ["partitions such as dt=2024-01-31" in line for line in warnings] == [True] * count
