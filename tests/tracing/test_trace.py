import re

import pytest
from rich.cells import cell_len

from hiveplay.errors import HiveError

LEFT_JOIN = "select c.name, o.amount from customers c left join orders o on c.id = o.customer"
TOTALS = (
    "select region, sum(amount) total from customers c join orders o on c.id = o.customer"
    " join phones p on p.customer = c.id group by region"
)


@pytest.mark.parametrize(
    ("condition", "query", "verdict"),
    [
        (
            "id = 3",
            f"{LEFT_JOIN} where o.amount > 10",
            "✗ dropped by WHERE o.amount > 10: LEFT JOIN found no match for c.id = 3 in orders (o)"
            " that passes it, and the NULLs of a padded row would not",
        ),
        (
            "id = 3",
            f"select * from ({LEFT_JOIN} order by c.name limit 9) t where amount > 10",
            "amount is NULL, because LEFT JOIN found no match for c.id = 3",
        ),
        (
            "id = 3",
            f"{LEFT_JOIN} where o.amount > 10 or c.name = 'Ann'",
            "o.amount is NULL, c.name is Cy. o.amount is NULL because LEFT JOIN found no match for c.id = 3",
        ),
        (
            "id = 3",
            "select id from customers intersect select customer from phones",
            "✗ dropped by INTERSECT: not every side has the row",
        ),
        (
            "no = 13",
            LEFT_JOIN,
            "✗ dropped by LEFT JOIN: no match for o.customer = 9 in customers (c)",
        ),
        (
            "id is null",
            "select 1 from customers join phones on id = customer",
            "✗ dropped before the join, where NULL matches nothing: id is NULL",
        ),
        (
            "id = 2",
            "select 1 from customers join orders on id = customer and amount > 20",
            "orders has 1 such row, but it fails ON amount > 20 (amount is 15)",
        ),
        (
            "id = 2",
            "select 1 from customers join phones on id = customer where customer = 1",
            "✗ dropped by ON id = customer, here id = 1: id is 2",
        ),
        (
            "no = 13",
            "select no from orders where day = 'mon' and amount > 0",
            "✗ never read: its partition was pruned by WHERE day = 'mon': day is tue",
        ),
        ("id = 1", "select id from customers where 1 = 0", "✗ dropped by WHERE 1 = 0: it is true of no row"),
        (
            "no = 13",
            "select no from orders limit 2",
            "✗ dropped by LIMIT 2: it was full before this row came",
        ),
        (
            "no = 10",
            "select no from orders order by no desc limit 2",
            "✗ dropped by LIMIT 2: the row came as number 5",
        ),
        ("id = 3", "select * from customers tablesample (1 rows)", "✗ never read: TABLESAMPLE left it out"),
        ("no = 11", "select no from orders where code > 8", "code is x, and 'x' becomes NULL as double"),
        ("no = 13", "select no from orders where code > '8'", "code is 10 (compared as text)"),
        (
            "no = 11",
            "select * from (select cast(code as int) n from orders limit 9) t where n > 0",
            "n is NULL, because CAST(code AS int) gave NULL for code = x",
        ),
        ("no = 10", "select no from orders where rand() < 0", "✗ dropped by WHERE rand() < 0: by chance"),
        (
            "phone is null",
            "select customer, part from phones lateral view explode(split(phone, ',')) t as part",
            "explode gave no rows for NULL. LATERAL VIEW OUTER would keep the row",
        ),
        (
            "phone is null",
            "select part from phones lateral view outer explode(split(phone, ',')) t as part where part > ''",
            "part is NULL, because explode gave no rows for NULL and OUTER padded the row",
        ),
        (
            "id = 2",
            "select region from customers group by region having count(*) > 1",
            "✗ dropped by HAVING count(*) > 1: count(*) is 1",
        ),
        (
            "id = 3",
            "select name from customers where id not in (select customer from orders)",
            "the subquery gave a NULL, which might be any value, so the test is NULL",
        ),
        (
            "id = 1",
            "select name from customers c where not exists (select 1 from phones p where p.customer = c.id)",
            "the subquery has a match",
        ),
        (
            "no = 13",
            "select name from customers where id in (select customer from orders)",
            "· it is only there for IN to look up",
        ),
        (
            "id = 1",
            "select transform(id) using 'cat' as x from customers",
            "? it cannot be followed through the TRANSFORM script",
        ),
    ],
)
def test_verdict_names_the_cause(shop, condition, query, verdict):
    assert shop.words(f"trace where {condition} {query}").endswith(verdict)


def test_the_rows_of_a_pruned_partition_are_told_once(shop):
    words = shop.words("trace where amount < 35 select no from orders where day = 'wed'")
    assert words.count("never read") == 2
    assert "day is mon and likewise 2 more rows of this partition orders [day=tue] row 2" in words


def test_padding_names_the_part_of_on_that_failed(shop):
    words = shop.words(f"trace where id = 2 {LEFT_JOIN} and c.region = 'east'")
    assert "padded with NULLs: no match, as the row fails ON c.region = 'east' (c.region is west)" in words


def test_a_map_join_is_followed_from_its_small_table(shop):
    shop.lines("set hive.auto.convert.join = true")
    words = shop.words(
        "trace where phone = 'c' select name, phone from customers join phones on id = customer"
    )
    assert "HashTable Sink → Map Join matched customers row 2 → Select (name = 李雷, phone = c)" in words


def test_a_window_shows_its_value_and_partition(shop):
    words = shop.words(
        "trace where no = 10 select rank() over (partition by customer order by -amount) from orders"
    )
    assert re.search(r"PTF rank\(\).* = 2 within customer = 1", words)


def test_the_way_of_a_group_is_told_once(shop):
    words = shop.words("trace where region = 'east' select region, count(*) from customers group by region")
    assert (words.count("ListSink"), words.count("on as for customers row 1"), words.count("✓")) == (1, 1, 2)


def test_only_twenty_rows_are_shown_and_each_table_gets_its_turn(run):
    run(
        "create table n as select posexplode(split(space(29), ' ')) as (i, blank);"
        "create table m as select 1 j"
    )
    lines = run("trace select * from n join m on i = j")
    headings = [line.split("  ")[0] for line in lines if re.match(r"[nm] row", line)]
    assert headings == [*[f"n row {number}" for number in range(1, 20)], "m row 1"]
    assert lines[-1].startswith("TRACE WHERE <condition")
    assert (
        run("trace where i > 4 select * from n")[-1] == "These are 20 of the 25 rows that meet the condition."
    )


def test_a_row_is_found_in_a_later_split_and_named_by_its_line(run, tmp_path, monkeypatch):
    monkeypatch.setattr("hiveplay.formats.model.SPLIT_BYTES", 64)
    (tmp_path / "n.txt").write_text("title\n" + "".join(f"{number}\n" for number in range(1, 201)))
    run(
        f"create external table n (i int) location '{tmp_path.as_posix()}'"
        " tblproperties ('skip.header.line.count'='1')"
    )
    forwards = run("trace where i = 150 select i from n where i > 148")
    assert (forwards[0], forwards[-1]) == ("n row 150  (i = 150)", "  ✓ reached result row 2")
    backwards = run("trace result where i = 150 select i from n where i > 148")
    assert backwards[1:] == ["  n row 150  (i = 150)", f"    line 151 of {tmp_path / 'n.txt'}"]


def test_a_doubled_sum_shows_the_rows_that_count_twice(shop):
    words = shop.words(f"trace result where total = 70 {TOTALS}")
    assert words.startswith("result row 1 (c.region = east, sum(amount) = 70) ← GROUP BY merged 4 rows")
    assert "orders (o) [day=mon] row 2 (customer = 1, amount = 30) used 2 times line 2 of" in words


@pytest.mark.parametrize(
    "condition", ["region = 'west'", "c.region = 'west'", "COUNT( * ) = 1 and region > 'f'"]
)
def test_a_result_column_goes_by_any_of_its_names(shop, condition):
    words = shop.words(
        f"trace result where {condition} select c.region, count(*) from customers c group by c.region"
    )
    assert words.startswith("result row 3 (c.region = west, count(*) = 1)")


@pytest.mark.parametrize(
    "prefix", ["trace", "trace result where phone = 'Ann'", "profile", "explain analyze"]
)
def test_a_traced_insert_writes_nothing(shop, prefix):
    assert shop.lines(f"{prefix} insert overwrite table phones select id, name from customers")
    assert shop.lines(f"{prefix} create table copy as select name phone from customers")
    assert shop.lines("select phone from phones") == ["a,b", None, "c"]
    assert "copy" not in shop.lines("show tables")


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("trace where total = 1 select 1 total from customers", "use TRACE RESULT WHERE"),
        ("trace result where id = 1 select name from customers", "the result's columns: name."),
        ("trace where id select * from customers", "must be a boolean, not int"),
        ("trace drop table customers", "TRACE takes a SELECT"),
        ("profile create table if not exists customers as select 1", "exists already"),
    ],
)
def test_a_misuse_is_explained(shop, sql, message):
    with pytest.raises(HiveError) as failure:
        shop.lines(sql)
    assert message in f"{failure.value} {failure.value.hint}"


@pytest.mark.parametrize(
    "prefix",
    ["trace", "trace result where true", "profile", "explain tree", "explain steps", "explain mermaid"],
)
def test_every_view_fits_a_terminal_and_cannot_command_it(shop, prefix):
    query = (
        "select a.text, count(*) from hostile a"
        " join hostile b on a.text = b.text"
        f" where a.text not in ('\x1b[31m', '{'很长的中文' * 20}') group by a.text"
    )
    lines = shop.lines(f"{prefix} {query}")
    assert all(line.isprintable() for line in lines)
    assert not re.search(r"_col\d|KEY\.|VALUE\.", "".join(lines))
    assert (
        "mermaid" in prefix or max(cell_len(line) for line in lines if not line.startswith("    line ")) <= 80
    )


@pytest.mark.parametrize("verb", ["trace", "trace result where n > 0", "profile"])
def test_a_run_that_outgrows_the_memory_is_refused_and_not_kept(shop, verb):
    query = "select pos n from (select posexplode(split(space({}), ' '))) t distribute by n".format
    shop.session.execute("SET hiveplay.memory=1M")
    assert shop.lines(f"{verb} {query(1_000)}")
    with pytest.raises(HiveError, match=r"Unsupported: .* more than 1 MB of rows in memory"):
        shop.lines(f"{verb} {query(300_000)}")


def test_a_views_condition_is_quoted_without_hives_backticks(shop):
    shop.session.execute("create view east as select id from customers where region = 'east'")
    try:
        assert "dropped by WHERE customers.region = 'east'" in shop.words(
            "trace where id = 2 select * from east"
        )
    finally:
        shop.session.execute("drop view east")


def test_a_row_that_goes_the_same_way_in_two_scans_is_told_once(shop):
    sql = "select id from customers where id not in (select customer from orders where day = 'mon')"
    assert shop.words(f"trace where no = 13 {sql}").count("never read") == 1


def test_a_row_shows_the_columns_that_the_query_or_the_condition_uses(shop):
    lines = shop.lines("trace where code = 'x' select no from orders where amount > 9")
    assert lines[0] == "orders [day=mon] row 2  (no = 11, amount = 30, code = x)"
    columns = ", ".join(f"id + {n} c{n}" for n in range(19))
    assert "c17 = 18, c18 = 19)" in shop.words(f"trace where id = 1 select {columns} from customers")


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("orders where amount > 99", "Filter amount > 99 left none of the 5 rows from orders"),
        ("orders where day = 'sun'", "no partition of orders meets the condition"),
        ("orders join customers on no = id", "no row of orders matched one of customers"),
    ],
)
def test_a_result_without_source_rows_says_where_they_ran_out(shop, source, cause):
    words = shop.words(f"trace result where n = 0 select count(*) n from {source}")
    assert words.endswith(f"no source row is behind it: {cause}")


def test_an_empty_input_is_named(run):
    run("create table few (a int); insert into few values (1); create table blank (b int)")
    assert run("trace result where n = 0 select count(*) n from few join blank on a = b")[-1].endswith(
        "blank is empty"
    )
    assert run("trace result where true select a from few join blank on a = b") == [
        "The result has no rows: blank is empty."
    ]


def test_a_condition_on_a_field_or_an_element_shows_that_part(run):
    values = "named_struct('code', 47) home, map('art', 72) scores, array('sql') skills"
    run(f"create table pupils as select {values}")
    query = "select 1 from pupils where home.code > 50 or scores['art'] > 80 or skills[0] = 'x'"
    text = " ".join(" ".join(run(f"trace {query}")).split())
    assert "47 > 50 OR 72 > 80 OR sql = x" in text
    assert "home.code is 47, scores['art'] is 72, skills[0] is sql" in text
