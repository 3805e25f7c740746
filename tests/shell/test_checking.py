"""--check"""

from pathlib import Path

import pytest

from hiveplay.shell.arguments import parse_arguments


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def places(outcome):
    return [line.partition(": ")[0] for line in outcome.lines]


def test_every_error_is_listed_with_its_place(cli, write):
    write("ddl.sql", "create table t (a int);\ncreate table u as select a + 1 b from t;")
    write("etl.sql", "select b from u;\nselect\n  a from u;\nselec 1; set hive.nope=1;\nquit;\nselec;")
    outcome = cli("--check", "ddl.sql", "etl.sql", "nope.sql")
    assert places(outcome) == ["etl.sql:3:3", "etl.sql:4:1", "etl.sql:4:10", "nope.sql:1:1"]
    assert outcome.lines[0].startswith("etl.sql:3:3: SemanticException [Error 10004]")
    assert (outcome.status, outcome.err) == (1, "4 errors\n")


def test_it_needs_no_data_and_changes_and_runs_nothing(cli, write, home):
    cli("--warehouse", "w", "-e", "create table t (a string); insert into t values ('x'); dfs -mkdir /d")
    write("rows.csv", "a,b\n1,2\n")
    script = """
        add file missing.py; add jar missing.jar;
        load data local inpath 'missing.txt' into table t;
        load data inpath '/missing' overwrite into table t;
        insert overwrite table t select transform(a) using 'touch transformed' as a from t;
        trace select transform(a) using 'touch traced' as a from t;
        explain analyze select transform(a) using 'touch analysed' as a from t;
        insert overwrite local directory 'out' select * from t;
        analyze table t compute statistics;
        !touch touched;
        dfs -rm -r /d;
        .output captured
        .page page.html select * from t
        .import rows.csv imported
        select b from imported;
        create external table e (a int) location '/new/place';
        truncate table t; alter table t rename to u; drop table u;
    """
    write("x.sql", script)
    before = contents(home)
    outcome = cli("--warehouse", "w", "--check", "x.sql")
    assert (outcome.status, outcome.out) == (0, "")
    assert contents(home) == before


def test_a_warehouse_that_does_not_exist_is_not_made(cli, home):
    assert cli("--warehouse", "w", "--check", stdin="create table t (a int)").status == 0
    assert contents(home) == {}


def test_a_file_leaves_only_its_tables_to_the_next(cli, write):
    write("init.sql", "set hivevar:n=1;")
    dynamic_insert = "insert into d.p partition (k) select ${n}, 2;"
    write("a.sql", f"""create database d; use d; create table p (a int) partitioned by (k int);
        create temporary table default.tmp (a int); set hive.exec.dynamic.partition.mode=nonstrict;
        {dynamic_insert}""")  # fmt: skip
    write("b.sql", f"create temporary table tmp (a int);\n{dynamic_insert}\nselect * from p;")
    outcome = cli("--check", "-i", "init.sql", "a.sql", "b.sql")
    assert [place.rpartition(":")[0] for place in places(outcome)] == ["b.sql:2", "b.sql:3"]


def repository(home, files):
    for name, text in files.items():
        (home / "repo" / name).parent.mkdir(parents=True, exist_ok=True)
        (home / "repo" / name).write_text(text)


def test_a_folder_is_checked_whatever_the_order_of_its_files(cli, home):
    files = {
        "a/report.hql": "use shop; select total, added from v; select nope from v;",
        "b/view.sql": "create view shop.v as select total, added from shop.sums, shop.orders;",
        "c/migrate.sql": "alter table shop.orders add columns (added int);",
        "d/sums.SQL": "use shop; create temporary table t as select * from orders;\n"
        "create table sums as select sum(amount) total from t;",
        "e/clean.sql": "drop table shop.orders; drop database shop cascade;",
        "f/orders.ddl": "use shop; create external table orders (amount int) location '/data/orders';",
        "g/database.sql": "create database shop;",
        "h/again.sql": "create database shop;",
        ".git/junk.sql": "junk;",
        "notes.txt": "junk;",
    }
    repository(home, files)
    outcome = cli("--check", "repo")
    assert places(outcome) == [str(Path("repo/a/report.hql:1:46"))]
    assert "Line" not in outcome.out
    assert (outcome.status, outcome.err) == (1, "Checked 8 scripts\n1 error\n")


def test_scripts_may_need_each_other_and_share_a_scratch_tables_name(cli, home):
    files = {
        "a.sql": "create table a (x int); create table tmp as select y from b; "
        "select y from tmp; drop table tmp;",
        "b.sql": "create table b (y int); create table tmp as select x from a; select x from tmp;",
        "c.sql": "create table n like a; drop table a; alter table n rename to a; select x from a;",
        "d.sql": "select * from late;\ncreate table late (z int);\ncreate table late (z int);",
        "e.sql": "source repo/d.sql;",
    }
    repository(home, files)
    assert [place.partition(".")[2] for place in places(cli("--check", "repo"))] == ["sql:1:15", "sql:3:1"]


def test_a_folders_ddl_replaces_the_warehouses(cli, home):
    cli("--warehouse", "w", "-e", "create table t (old int)")
    repository(home, {"a.sql": "select new from t;", "b.sql": "drop table t; create table t (new int);"})
    assert cli("--warehouse", "w", "--check", "repo").status == 0
    assert cli("--warehouse", "w", "-e", "select old from t").status == 0


def test_a_database_that_no_script_creates_gets_one_warning(cli, home):
    repository(home, {"a.sql": "select a from ods.t;", "b.sql": "use ods; create table t (a int);"})
    outcome = cli("--check", "repo")
    assert (outcome.status, outcome.err.count("No script creates the database ods")) == (0, 1)


def test_what_cannot_be_judged_is_skipped_once_with_its_cure(cli, home):
    files = {
        "a.sql": "select a from made;\nselect a from t where dt = '${dt}';\n"
        "select nope from t where dt = '${dt}';",
        "b.sql": "create table ${db}.made (a int); create table t (a int, dt string);\nselect date '${dt}';",
        "c.sql": "select {{ params.column }} from t; {% if x %} select 1; {% endif %}",
    }
    repository(home, files)
    outcome = cli("--check", "repo")
    assert places(outcome) == [str(Path("repo/a.sql:3:8"))]
    assert outcome.err.replace("\\", "/").splitlines()[1:] == [
        "Skipped 2 statements, the first at repo/a.sql:1:1: ${db} without a value. Add --hivevar db=VALUE.",
        "Skipped 1 statement, at repo/b.sql:2:1: ${dt} without a value. Add --hivevar dt=VALUE.",
        "Skipped 3 statements, the first at repo/c.sql:1:1: a {{ template }}. "
        "Render the scripts, and check the result.",
        "1 error",
    ]
    assert cli("--check", "repo/c.sql").status == 0


def test_a_folder_without_scripts_does_not_pass(cli, home):
    assert cli("--check", ".").status == 3


def test_a_partition_that_data_would_make_is_no_error(cli):
    script = "create table p (a int) partitioned by (k int);"
    script += "describe p partition (k = 1)"
    outcome = cli("--check", "-e", script)
    assert (outcome.status, outcome.err.startswith("Skipped 1 statement")) == (0, True)


def test_a_variable_in_a_string_hides_no_error_that_has_no_place(cli):
    outcome = cli("--check", "-e", "create table t (a int); select a from t x, t y where 'a' = '${dt}'")
    assert outcome.status == 1 and "more than One Tables" in outcome.out


def test_a_view_above_its_own_scripts_table_is_an_error(cli, write):
    write("a.sql", "create view v as select * from t;\ncreate table t (a int);")
    assert cli("--check", ".").out.startswith("a.sql:1:32: SemanticException [Error 10001]")


def test_at_a_terminal_it_does_not_wait_for_a_script(monkeypatch, capfd):
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    with pytest.raises(SystemExit):
        parse_arguments(["--check"])
    assert "--check needs scripts" in capfd.readouterr().err


def test_sql_inside_a_shell_script_is_named_as_unread(cli, write):
    write("a.sql", "select 1")
    write("inline.sh", '$hive -S -e "select nope"')
    write("files.sh", "set -e\nhive -f a.sql")
    assert cli("--check", ".").err.endswith("The SQL inside shell scripts is not read: inline.sh\n")
