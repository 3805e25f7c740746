import re

import pytest

from hiveplay.explain.captions import title
from hiveplay.plan import operators
from hiveplay.plan.operators import Operator


def test_branches_of_a_wide_union_share_a_lane(shop):
    lines = shop.lines(
        "explain tree " + " union all ".join(f"select id + {n} from customers" for n in range(50))
    )
    assert max(line.index("●") for line in lines if "●" in line) == len("map 1  │ ")
    assert sum("Union" in line for line in lines) == 1


def test_a_multi_insert_forks(shop):
    sql = "from customers insert into phones select id, name insert overwrite directory 'x' select name"
    assert [line[7:] for line in shop.lines(f"explain tree {sql}")[:5]] == [
        "●─╮ TableScan  customers",
        "● │ Select  id, name",
        "● │ File Output  into table phones",
        "  ● Select  name",
        "  ● File Output  into directory 'x'",
    ]


@pytest.mark.parametrize(
    ("query", "verdict"),
    [
        ("select name from customers where id > 1", "No shuffle"),
        ("select distinct region from customers", "for DISTINCT: by region"),
        ("select count(*) from customers", "for count: to one reducer"),
        (
            "select name from customers order by name desc",
            "for ORDER BY: to one reducer, sorted by name DESC",
        ),
        ("select id, name from customers distribute by id sort by name", "by id, sorted by name"),
        (
            "select rank() over (partition by region order by id) from customers",
            "for OVER: by region, sorted by id",
        ),
        ("select 1 from customers left join phones on id = customer", "for LEFT JOIN: by id = customer"),
    ],
)
def test_verdict_gives_clause_and_keys(shop, query, verdict):
    assert shop.lines(f"explain tree {query}")[-1].endswith(verdict)


def test_profile_counts_rows_and_finds_the_heaviest_key(shop):
    lines = shop.lines("profile select name from customers join orders on id = customer where amount > 5")
    counts = [re.search(r"● +(\S+).*? (\d+) +(\d+) +[\d.,]+$", line.replace("─╯", "")) for line in lines]
    assert [match.groups() for match in counts if match and match[1] in ("Filter", "Join")] == [
        ("Filter", "4", "3"),
        ("Filter", "5", "3"),
        ("Join", "6", "2"),
    ]
    words = shop.words("profile select name from customers join orders on id = customer")
    assert "7 rows shuffled, the heaviest keys: 2 (29%) under customer = 1" in words


def test_explain_analyze_puts_actual_rows_beside_estimates(shop):
    lines = shop.lines("explain analyze select id from customers where id > 1")
    assert re.findall(r"Num rows: \d+/(\d+)", "".join(lines)) == ["4", "2", "2", "2"]


MONDAY = (
    "explain steps select name from customers join (select * from orders where day = 'mon') o"
    " on id = customer where amount > 1 + 1"
)


def test_steps_show_what_each_rewrite_changed(shop):
    words = shop.words(MONDAY)
    assert "Filter o.amount > (1 + 1) Inner Join customers.id = o.customer Scan customers" in words
    assert "add key checks + Filter on Scan customers.id is not null" in words
    assert "push filter into join - Filter on Inner Join orders.amount > (1 + 1) + Filter on" in words
    assert "prune partitions ~ TableScan orders → orders, 1 of 2 partitions" in words


def test_steps_show_what_each_rule_changed(shop):
    shop.lines("set hive.cbo.enable=false")
    words = shop.words(MONDAY)
    assert "The optimiser declines the statement, because of hive.cbo.enable=false." in words
    assert "~ Filter amount > (1 + 1) → amount > 2" in words
    assert "- Filter after Join amount > 2" in words


def test_steps_say_why_the_optimiser_declined(shop):
    words = shop.words("explain steps select p from phones lateral view explode(array(phone)) t as p")
    assert "The optimiser declines the statement, because of LATERAL VIEW." in words


def test_cbo_prints_only_the_optimised_plan(shop):
    lines = shop.lines(MONDAY.replace("steps", "cbo"))
    assert all(re.match(r" *[A-Z][\w ]+ \(rows=\d+\)", line) for line in lines)
    assert "\n".join(lines) in "\n".join(shop.lines(MONDAY))
    titles = [line.split()[0] for line in lines]
    assert titles.index("Inner") < titles.index("Filter")


def test_cbo_prints_the_bound_plan_where_the_optimiser_declines(shop):
    assert shop.lines("explain cbo select p from phones lateral view explode(array(phone)) t as p") == [
        "The optimiser declines the statement, because of LATERAL VIEW.",
        "",
        "Project  t.p",
        "  LateralView  explode(array(phones.phone))",
        "    Scan  phones",
    ]


def test_mermaid_keeps_text_inside_its_labels(shop):
    lines = shop.lines("""explain mermaid select 1 from customers where name = '"]-->x<b>%%{init}`'""")
    (label,) = [line for line in lines if "Filter" in line]
    assert re.fullmatch(r"""    n1\["Filter<br/>name = '(#\d+;|[\w-])*'"\]""", label)


@pytest.mark.parametrize(
    ("test", "caption"),
    [
        ("id not in (select no from orders)", "id not in (select no from orders)"),
        ("id = (select no from orders)", "(select no from orders) has at most one row"),
    ],
)
def test_a_test_on_a_subquery_reads_as_it_was_written(shop, test, caption):
    assert f"Filter {caption}" in shop.words(f"explain tree select name from customers where {test}")


@pytest.mark.parametrize("verb", ["explain tree", "explain steps", "profile"])
def test_lines_are_cut_at_the_width_that_is_set(shop, verb):
    sql = f"{verb} select id from customers where name <> '{'x' * 30}' and region <> '{'y' * 30}z'"
    assert max(map(len, shop.lines(sql))) == 80
    shop.session.execute("SET hiveplay.tree.width=60")
    assert not any("yz'" in line for line in shop.lines(sql) if "Filter" in line)
    shop.session.execute("SET hiveplay.tree.width=0")
    assert any("Filter" in line and "yz'" in line for line in shop.lines(sql))


def test_steps_show_a_change_that_lies_far_along_a_line(shop):
    columns = ", ".join(f"upper(name) c{number}" for number in range(9))
    assert "name), 3" in shop.words(f"explain steps select {columns}, id from customers where id = 3")


def test_steps_spell_out_a_frame(shop):
    sql = "select sum(id) over (order by id rows between 2 preceding and current row) from customers"
    assert "frame: ROWS BETWEEN 2 PRECEDING AND CURRENT ROW" in shop.words(f"explain steps {sql}")


def test_every_operator_has_a_name():
    kinds = [
        kind for kind in vars(operators).values() if isinstance(kind, type) and issubclass(kind, Operator)
    ]
    assert all(title(object.__new__(kind)) for kind in kinds if kind is not Operator)
