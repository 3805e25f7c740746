"""--lineage"""

import json
import subprocess
import sys

import pytest

TABLES = """create table raw (id int, price double, qty int, ok boolean);
create table orders (id int, amount double) partitioned by (dt string);
create table report (total double, n bigint);"""


@pytest.fixture
def scripts(write):
    def write_scripts(**texts):
        for name, text in {"z_tables": TABLES, **texts}.items():
            write(f"{name}.sql", text)

    return write_scripts


@pytest.fixture
def columns(cli):
    """Gives each column that is found, with the place of each write and the columns that it reads."""

    def follow(*words):
        outcome = cli("--format", "json", "--lineage", *words)
        assert outcome.status == 0, outcome.err
        found = json.loads(outcome.out)["columns"]
        names = [f"{each['table'].removeprefix('default.')}.{each['column']}" for each in found]
        return [
            (name, {f"{w['file']}:{w['line']}": [names[n] for n in w["sources"]] for w in each["writes"]})
            for name, each in zip(names, found, strict=True)
        ]

    return follow


def test_a_column_is_followed_through_files_in_any_order(scripts, cli):
    scripts(
        a_report="insert overwrite table report\nselect\n  sum(amount),\n  count(*) from paid;",
        b_view="\ncreate view paid as select * from orders where dt > '2024';",
        c_orders="insert into orders partition (dt = '${dt}') select id, price * qty from raw where ok;",
    )
    command = [sys.executable, "-m", "hiveplay", "--lineage", "Report.TOTAL", "."]
    printed = subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout
    assert printed.splitlines() == [
        "report.total",
        "  ← a_report.sql:3  INSERT OVERWRITE",
        "    = sum(paid.amount)",
        "    paid.amount",
        "      ← b_view.sql:2  CREATE VIEW",
        "        Filtered by orders.dt",
        "        orders.amount",
        "          ← c_orders.sql:1  INSERT INTO",
        "            = raw.price * raw.qty",
        "            Filtered by raw.ok",
        "            raw.price: no script writes it (created at z_tables.sql:1)",
        "            raw.qty: no script writes it (created at z_tables.sql:1)",
    ]
    files = ["a_report.sql", "c_orders.sql", "b_view.sql", "z_tables.sql"]
    assert cli("--lineage", "report.total", *files).out == printed
    assert cli("--lineage", "report.n", ".").lines[-2:] == ["    = count(*)", "    the rows of paid"]


def test_the_json(scripts, cli):
    scripts(a="insert into report select price, 1 from raw where ok;\nselec;")
    price = {"table": "default.raw", "column": "price", "created": {"file": "z_tables.sql", "line": 1}}
    write = {"file": "a.sql", "line": 1, "action": "INSERT INTO", "expression": "raw.price", "sources": [1]}
    write |= {"filter": [{"table": "default.raw", "column": "ok"}], "join": [], "expand": [], "group": []}
    total = {"table": "default.report", "column": "total", "created": {"file": "z_tables.sql", "line": 3}}
    answer = json.loads(cli("--lineage", "report.total", "--format", "json", ".").out)
    assert answer["columns"] == [
        {"id": 0, **total, "writes": [write | {"sort": []}], "unread": []},
        {"id": 1, **price, "writes": [], "unread": []},
    ]
    [unread] = answer["unread"]
    assert (unread["file"], unread["line"], unread["reason"].split()[0]) == ("a.sql", 2, "ParseException")


def test_several_writers_and_a_cycle(scripts, cli, columns):
    scripts(
        a="insert overwrite table report select total + price, n from report, raw;",
        b="load data inpath '/in' into table report;\ninsert into report(n, total) select 1, price from raw;",
    )
    assert columns("report.total", ".") == [
        ("report.total", {"a.sql:1": ["report.total", "raw.price"], "b.sql:1": [], "b.sql:2": ["raw.price"]}),
        ("raw.price", {}),
    ]
    assert "    report.total: a cycle, see above" in cli("--lineage", "report.total", ".").lines


@pytest.mark.parametrize(
    "fill",
    [
        "create temporary table work as select {} x from raw",
        "drop table if exists work; create table work as select {} x from raw",
        "create table if not exists work (x double); insert overwrite table work select {} from raw",
    ],
)
def test_scripts_keep_their_scratch_tables_apart(scripts, columns, fill):
    scripts(
        a=f"{fill.format('price')};\ninsert into report select x, 1 from work;",
        b=f"{fill.format('qty')};\ninsert into orders partition (dt) select 1, x, 'd' from work;",
    )
    assert [name for name, _ in columns("report.total", ".")] == ["report.total", "work.x", "raw.price"]
    assert [name for name, _ in columns("orders.amount", ".")] == ["orders.amount", "work.x", "raw.qty"]
    assert list(columns("work.x", ".")[0][1]) == ["a.sql:1", "b.sql:1"]


def test_a_table_that_is_swapped_in(scripts, columns):
    scripts(
        a="create table fresh as select price total, 1L n from raw;\ndrop table report;\n"
        "alter table fresh rename to report;"
    )
    assert columns("report.total", ".")[:2] == [
        ("report.total", {"a.sql:3": ["fresh.total"]}),
        ("fresh.total", {"a.sql:1": ["raw.price"]}),
    ]


def test_an_update_writes_only_what_it_sets(scripts, columns):
    scripts(
        a="""set hive.support.concurrency=true;
        set hive.txn.manager=org.apache.hadoop.hive.ql.lockmgr.DbTxnManager;
        create table t (id int, x double) stored as orc tblproperties ('transactional'='true');
        update t set x = id;
        merge into t using raw r on t.id = r.id
        when matched then update set x = r.price
        when not matched then insert values (r.id, r.qty);"""
    )
    assert columns("t.id", ".")[0][1] == {"a.sql:7": ["raw.id"]}
    assert columns("t.x", ".")[0][1] == {
        "a.sql:4": ["t.id"],
        "a.sql:6": ["raw.price"],
        "a.sql:7": ["raw.qty"],
    }


def test_a_sourced_script_counts_once(scripts, cli):
    scripts(a="source c.sql;", b="source c.sql;", c="insert into report select price, 1 from raw;")
    assert cli("--lineage", "report.total", ".").out.count("c.sql:1") == 1


def test_statements_that_cannot_be_read_are_named_where_they_matter(scripts, cli, columns):
    scripts(
        a="insert into ${db}.report select price, 1 from raw;\ninsert into orders select {{ x }};",
        b="insert into report\nselect nope, 1 from raw;",
    )
    outcome = cli("--lineage", "report.total", ".")
    assert outcome.lines[:4] == [
        "report.total",
        "  ? a.sql:1  may write it, and could not be read:",
        "    ${db} without a value. Add --hivevar db=VALUE.",
        "  ? b.sql:2  may write it, and could not be read:",
    ]
    assert "a.sql:2" not in outcome.out
    assert "{{ template }}" in outcome.err and "Left out 1 statement with an error" in outcome.err
    assert columns("report.total", ".", "--hivevar", "db=default")[0][1] == {"a.sql:1": ["raw.price"]}


def test_secrets_stay_out(scripts, cli):
    scripts(
        a="insert into report select length(aes_encrypt(string(price), '${secret}')), 1 from raw;",
        b="load data inpath 's3a://me:hunter2@bucket/in' into table report;",
    )
    outcome = cli("--lineage", "report.total", ".", "--hivevar", "secret=hunter2_hunter2_")
    assert "raw.price" in outcome.out and "b.sql:1" in outcome.out
    assert "hunter2" not in outcome.out + outcome.err


def test_chinese_names_and_text(write, cli):
    script = "create table s (`金额` int);\ncreate table t as select concat(`金额`, '元') `合计` from s;"
    write("日报.sql", script.encode("gbk"))
    assert cli("--encoding", "gbk", "--lineage", "t.`合计`", ".").lines == [
        "t.合计",
        "  ← 日报.sql:2  CREATE TABLE",
        "    = concat(s.金额, '元')",
        "    s.金额: no script writes it (created at 日报.sql:1)",
    ]
    assert "s.金额" in cli("--encoding", "gbk", "--lineage", "t.合计", "--format", "json", ".").out


def test_a_view_of_the_warehouse_is_followed_and_nothing_changes(write, cli):
    cli("--warehouse", "w", "-e", f"{TABLES} create view v (p) as select -price from raw")
    write("a.sql", "create table u as select p from v; drop table raw;")
    assert cli("--warehouse", "w", "--lineage", "u.p", "a.sql").lines[2:] == [
        "    v.p",
        "      ← the warehouse  CREATE VIEW",
        "        = - raw.price",
        "        raw.price: no script writes it",
    ]
    assert cli("--warehouse", "w", "-e", "show tables").lines == ["orders", "raw", "report", "v"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("reprot.total .", "Did you mean report?"),
        ("report.totl .", "default.report has no column totl"),
        ("report.zzz .", "It has total, n."),
        ("twin.a .", "Write one of x.twin, y.twin."),
        ("late.a .", "a.sql:2 may write it"),
        ("report.total . nope.sql", "nope.sql"),
        ("report .", "TABLE.COLUMN"),
        ("report.total", "scripts or folders"),
        ("report.total . --check", "does not go with"),
        ("report.total . --format csv", "--format json"),
    ],
)
def test_bad_input(scripts, cli, words, message):
    scripts(a="create table x.twin (a int); create table y.twin (a int);\ncreate table late (a ${type});")
    outcome = cli("--lineage", *words.split())
    assert outcome.status and message in outcome.err


def test_a_table_without_a_column_gets_its_columns(scripts, cli):
    scripts()
    assert "Add one of its columns: total, n." in cli("--lineage", "default.report", ".").err
