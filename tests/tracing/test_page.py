"""The page, used in a real Chromium: a script appended to it clicks around and reports what it sees."""

import html
import json
import re
import shutil
import subprocess

import pytest

from hiveplay.commands.explain.inspection import page as page_of
from hiveplay.errors import HiveError
from hiveplay.session import Session

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
FLAGS = ["--headless", "--no-sandbox", "--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND", "--dump-dom"]
FLAGS += ["--window-size=1600,900"]

VISIT = """<script>
const all = selector => [...document.querySelectorAll(selector)];
const texts = selector => all(selector).map(element => element.textContent);
const seen = {sql: texts("#sql")[0], counts: texts(".count"), samples: [], ways: []};
for (const box of all(".box")) {
  box.click();
  seen.samples.push([texts("#operator")[0], texts("#samples td"), texts("#sql mark")]);
}
for (const option of all("#trace option")) {
  option.selected = true;
  option.parentNode.dispatchEvent(new Event("change"));
  const way = [];
  for (let next = all("#next")[0]; ; next.click()) {
    way.push([texts(".here b")[0], texts("#event")[0], texts("#row td"), all(".walked").length]);
    if (next.disabled) break;
  }
  seen.ways.push(way);
}
const places = all(".box").map(box => box.getBoundingClientRect());
const overlap = (a, b) =>
  a !== b && a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
seen.overlaps = places.filter(a => places.some(b => overlap(a, b))).length;
seen.cut = all(".detail").filter(text => text.scrollWidth > text.clientWidth).length;
seen.fills = [...new Set(all(".box").map(box => getComputedStyle(box).backgroundColor))];
seen.shuffles = texts("#shuffles p");
seen.foreign = all("img, script:not(body > script)").length;
const report = Object.assign(document.createElement("output"), {textContent: JSON.stringify(seen)});
document.body.replaceChildren(report);
</script>"""


def page_text(session, sql):
    ((text,),) = session.call(lambda context: page_of(sql, context)).rows
    return text


@pytest.fixture
def visit(shop, tmp_path):
    if not CHROMIUM:
        pytest.skip("needs Chromium")

    def open_page(sql):
        page = tmp_path / "page.html"
        page.write_text(page_text(shop.session, sql) + VISIT, encoding="utf-8")
        command = [CHROMIUM, *FLAGS, f"--user-data-dir={tmp_path / 'profile'}", page.as_uri()]
        document = subprocess.run(
            command, capture_output=True, encoding="utf-8", timeout=120, check=True
        ).stdout
        return json.loads(html.unescape(re.search(r"<output>(.*)</output>", document, re.DOTALL)[1]))

    return open_page


def test_a_lateral_view_can_be_clicked_and_played(visit):
    seen = visit("select customer, part from phones lateral view explode(split(phone, ',')) t as part;")
    assert seen["counts"] == ["3 rows"] * 10 and seen["overlaps"] == 0
    assert ["UDTF", ["a", "b", "c"], ["lateral view explode(split(phone, ',')) t as part"]] in seen["samples"]
    assert seen["ways"][0][-1] == ["ListSink", "", ["1", "b"], 10]
    operator, event, row, walked = seen["ways"][1][-1]
    assert (operator, row, walked) == ("UDTF", ["NULL"], 5) and "OUTER would keep the row" in event


def test_values_stay_text_in_a_three_way_join(visit):
    sql = (
        "trace where h.id < 3 select name, text from hostile h join customers c on h.id = c.id"
        " join phones p on p.customer = c.id where '😀</script><!--' <> name"
    )
    seen = visit(sql)
    assert (seen["sql"], seen["foreign"], seen["overlaps"], len(seen["ways"])) == (sql, 0, 0, 2)
    assert [
        *["1", "'</script><img src=x onerror=a()>'"],
        *["2", "'\\x1b[2J\"'\\r\\n\\u202e'"],
        *["3", "{{data}}"],
    ] in [sample[1] for sample in seen["samples"]]
    assert any("'😀</script><!--' <> name" in marks for _, _, marks in seen["samples"])
    assert "3 rows shuffled" in seen["counts"]


def test_tezs_vertices_are_coloured_by_their_kind(shop, visit):
    shop.lines("set hive.execution.engine = tez")
    fills = visit("select region, count(*) from customers group by region")["fills"]
    assert len(fills) == 3 and "rgba(0, 0, 0, 0)" not in fills


def test_a_page_of_another_inspection_says_what_it_takes(shop):
    with pytest.raises(HiveError, match="takes the query alone"):
        page_text(shop.session, "profile select 1")


@pytest.mark.parametrize(
    "query",
    [
        "select count(*) from users",
        "select name from users",
        "select name from users limit 1",
        "select name from (select * from users) u where id > 1",
        "select a.name from users a left join users b on a.id = b.id",
        "select name from (select *, rank() over (order by id) r from users) u where r = 1",
        "select name from (select * from users union all select * from users) u",
        "select name from (select * from users order by id limit 1) u",
        "select x from (select * from users lateral view explode(array(id)) v as x) u",
        "select name from users a where exists (select * from users b where a.id = b.id)",
        "trace where password like 'h%' select name from users",
    ],
)
def test_a_page_holds_only_the_columns_that_the_query_uses(users, query):
    page = page_text(users, query)
    assert "hunter" not in page and ("Annika" in page) == ("name" in query)


@pytest.mark.parametrize("cluster", ["off", "tez"])
@pytest.mark.parametrize("optimiser", ["true", "false"])
@pytest.mark.parametrize(
    "query",
    [
        "select login.name from accounts",
        "select extra['name'] from accounts where login is not null",
        "select id from accounts where login.name = 'nobody'",
        "select earlier.name from accounts",
        "select earlier[0].name from accounts",
        "select e.name from accounts lateral view explode(earlier) v as e",
        "select login.name from accounts lateral view explode(array(1, 2)) v as e",
        "select deep.sites['a'].name from accounts",
        "select a.login.name from accounts a join accounts b on a.id = b.id join users c on b.id + 0 = c.id",
        "select a.id from accounts a left join accounts b on a.id = b.id and a.login.name > b.login.name",
        "select login.name, rank() over (order by id) from accounts",
        "select u.login.name from (select * from accounts union all select * from accounts) u",
        "select max(u.login.name) from (select * from accounts order by id limit 1) u group by id",
    ],
)
def test_a_page_holds_only_the_fields_and_keys_that_the_query_reads(users, query, optimiser, cluster):
    users.execute(f"set hiveplay.cluster={cluster}")
    users.execute(f"set hive.cbo.enable={optimiser}")
    page = page_text(users, query)
    users.execute("reset")
    assert "hunter" not in page and "Annika" in page


@pytest.mark.parametrize("value", ["login", "extra", "earlier[0]", "map_values(extra)", "deep.sites['a']"])
def test_a_page_holds_all_of_a_value_that_is_used_whole(users, value):
    assert "hunter" in page_text(users, f"select {value} from accounts order by id")


@pytest.fixture(scope="module")
def users():
    with Session() as session:
        session.execute(
            "create table users (id int, name string, password string) partitioned by (pin string)"
        )
        session.execute(
            "insert into users partition (pin='hunter3') values (1, 'Annika', 'hunter2'), (2, 'Bo', '')"
        )
        session.execute(
            "create table accounts as select 1 id, login, map('name', 'Annika', 'hunter4', 'hunter5') extra,"
            " array(login) earlier, named_struct('sites', map('a', login, 'b', login), 'pin', 'hunter6') deep"
            " from (select named_struct('pin', array('hunter2'), 'name', 'Annika') login) one"
        )
        yield session


def test_join_keys_show_whole_and_a_shuffle_is_one_paragraph(visit):
    seen = visit(
        "select 1 from customers one left join orders other on one.id = other.customer "
        "and one.region = other.code order by other.amount, other.no, other.day, one.name, one.region"
    )
    assert (seen["cut"], seen["overlaps"]) == (0, 0)
    assert [text.split(",")[0] for text in seen["shuffles"]] == ["2 shuffles:", "Stage-1", "Stage-2"]
