import pytest
from prompt_toolkit.completion import CompleteEvent
from prompt_toolkit.document import Document

from hiveplay.api.samples import add_samples
from hiveplay.shell.completion import HiveCompleter
from hiveplay.shell.highlighting import HiveLexer
from hiveplay.shell.repl import is_complete


@pytest.fixture
def offers(session, run):
    """What Tab offers at the `|`."""
    add_samples(session.context.warehouse)
    run("create database d; create table d.t (`date` string) partitioned by (dt string)")
    run("create temporary function zebra as 'com.example.Zebra'")

    def complete(text):
        document = Document(text.replace("|", ""), text.index("|"))
        return [offer.text for offer in HiveCompleter(session).get_completions(document, CompleteEvent())]

    return complete


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("sele|", ["select"]),
        ("trac|", ["trace"]),
        ("SELE|", ["SELECT"]),
        ("select * from |", ["join_d1", "people", "window_test_table"]),
        ("select * from d.|", ["d.t"]),
        ("describe pe|", ["people"]),
        ("select | from window_test_table", ["id", "sq"]),
        ("select * from people; select | from d.t; select * from join_d1", ["`date`", "dt"]),
        ("select w.| from people p join window_test_table as w", ["w.id", "w.sq"]),
        ("select t.`da| from d.t", ["t.`date`"]),
        ("select `订| from (select 1 `订单号`) o", ["`订单号`"]),
        ("select `订单`.| from (select 1 n) `订单`", ["`订单`.n"]),
        (".cluster t|", ["tez"]),
        ("select home.| from people", ["home.city", "home.code"]),
        ("select p.home.ci| from people p", ["p.home.city"]),
        ("select ';', skil| from people", ["skills"]),
        ("with a as (select c1 k, 'x;' v from join_d1) select a.| from a", ["a.k", "a.v"]),
        ("with a as (select * from d.t), b as (select dt day from a) select x.| from b x", ["x.day"]),
        ("with a as (select 1 first_one), b as (select first_o| from a", ["first_one"]),
        ("with a as (select 1 first_one), b as (select a.| from a) select 1", ["a.first_one"]),
        ("with a as (select sq s from window_test_table), b as (select 1 n) select | from a", ["s"]),
        ("select * from (select | from (select id from window_test_table) t) u", ["id"]),
        ("with mine as (select 1) select * from mi|", ["mine"]),
        ("select s.| from (select name n, home from people) s", ["s.n", "s.home"]),
        ("select s.home.ci| from join_d1 join (select home from people) as s", ["s.home.city"]),
        ("select s.| from (select nope from people) s", []),
        ("select v.| from people lateral view explode(scores) v as course, mark", ["v.course", "v.mark"]),
        (".help tra|", ["trace", "translate"]),
        ("select regexp_ex|", ["regexp_extract"]),
        ("select zeb|", ["zebra"]),
        ("select 'sele|", []),
        ("select 1 -- sele|", []),
        ("use |", ["d", "default"]),
        ("set hive.fetch.task.conversion.|", ["hive.fetch.task.conversion.threshold"]),
        ("update pe|", ["people"]),
        ("drop table if exists pe|", ["people"]),
        ("merge into d.t using pe|", ["people"]),
        ("select * from join_d1 j, d.t, pe|", ["people"]),
        ("select * from people order by url, ev|", ["event"]),
        ("explain t|", ["tree"]),
        (".timer |", ["on", "off"]),
        (".sc|", [".schema"]),
        (".mode m|", ["markdown"]),
    ],
)
def test_offers(offers, text, expected):
    assert offers(text) == expected


def test_file_names(offers, write):
    write("script.sql", "")
    assert offers(".read scr|") == offers("load data local inpath 'scr|") == ["ipt.sql"]


def test_enter_runs_only_what_is_complete():
    complete = [
        "",
        "select 1;",
        "select 1; -- done",
        "help",
        "QUIT",
        "exit()",
        ". tables",
        r"\d orders",
        r"\q",
        ".tables",
        "!ls",
        "select 1；",
        "-- only a comment",
    ]
    unfinished = ["select 1", "select ';", "select 1 -- ;", "select 1; select", "select /* ;", ".page a.html"]
    assert [text for text in complete + unfinished if is_complete(text)] == complete


def test_highlighting_follows_a_string_over_lines():
    line = HiveLexer().lex_document(Document("select 'a\nfrom' from"))
    assert [(text, style) for style, text in line(1) if style] == [
        ("from'", "ansigreen"),
        ("from", "ansicyan bold"),
    ]


@pytest.mark.parametrize("lead", [".import --encoding GBK", ".plan", ".plan old.txt"])
def test_a_file_is_offered_after_flags_and_for_plans(offers, tmp_path, monkeypatch, lead):
    (tmp_path / "订单.txt").touch()
    monkeypatch.chdir(tmp_path)
    assert offers(f"{lead} 订|") == ["单.txt"]


def test_an_opening_backtick_is_replaced_with_the_name(session):
    text = "select `订 from (select 1 `订单号`) o"
    (offer,) = HiveCompleter(session).get_completions(Document(text, len("select `订")), CompleteEvent())
    assert (offer.text, offer.start_position) == ("`订单号`", -2)
