"""--check"""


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
