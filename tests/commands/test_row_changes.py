"""UPDATE, DELETE and MERGE, beyond what the transcripts in scripts/transactions show."""

import random
from collections import Counter

import pytest

import hiveplay
from hiveplay.errors import HiveError
from hiveplay.session import Session

ON = "SET hive.txn.manager=org.apache.hadoop.hive.ql.lockmgr.DbTxnManager"
ACID = "STORED AS ORC TBLPROPERTIES ('transactional'='true')"
MERGE = """
    MERGE INTO t USING s ON t.id = s.id
    WHEN MATCHED AND s.v = 'gone' THEN DELETE
    WHEN MATCHED THEN UPDATE SET v = s.v
    WHEN NOT MATCHED THEN INSERT VALUES (s.id, s.v)
"""


@pytest.fixture
def run(run):
    run(f"{ON}; CREATE TABLE t (id INT, v STRING) {ACID}")
    run("INSERT INTO t VALUES (1, 'a'), (2, 'b'), (NULL, 'n')")
    run("CREATE TABLE s (id INT, v STRING); INSERT INTO s VALUES (1, 'gone'), (2, 'B'), (3, 'c')")
    return run


@pytest.fixture
def warnings(session):
    session.context.warn = (heard := []).append
    return heard


def files(session):
    root = session.context.warehouse.root
    found = [path for path in root.rglob("0*") if path.is_file()]
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in found}


def sql(value):
    return "NULL" if value is None else repr(value)


#: Each in SQL, and in Python on a row (id, n, p), where None stands for NULL.
CONDITIONS = [
    ("true", lambda id, n, p: True),
    ("n > 4", lambda id, n, p: n is not None and n > 4),
    ("n IS NULL OR p = 1", lambda id, n, p: n is None or p == 1),
    ("NOT (id % 3 = 0) AND p <> 2", lambda id, n, p: id % 3 != 0 and p not in (None, 2)),
    ("id BETWEEN 3 AND 5", lambda id, n, p: 3 <= id <= 5),
]


@pytest.mark.parametrize(
    ("seed", "layout", "setting"),
    [
        (1, "(id INT, n INT, p INT)", "hive.execution.engine=mr"),
        (2, "(id INT, n INT) PARTITIONED BY (p INT)", "mapreduce.job.reduces=3"),
        (
            3,
            "(id INT, n INT) PARTITIONED BY (p INT) CLUSTERED BY (id) INTO 3 BUCKETS",
            "hive.auto.convert.join=true",
        ),
        (4, "(id INT, n INT, p INT) CLUSTERED BY (id) INTO 2 BUCKETS", "hive.execution.engine=tez"),
    ],
)
def test_generated_statements_change_the_table_as_they_change_a_list(session, run, seed, layout, setting):
    run(f"SET {setting}; CREATE TABLE m {layout} {ACID}")
    chance, model = random.Random(seed), []
    for _ in range(25):
        text, holds = chance.choice(CONDITIONS)
        match chance.choice(["update", "delete", "merge", "merge"]):
            case "update":
                statement = f"UPDATE m SET n = coalesce(n, 0) + 1 WHERE {text}"
                count = sum([holds(*row) for row in model])
                model = [(id, (n or 0) + 1, p) if holds(id, n, p) else (id, n, p) for id, n, p in model]
            case "delete":
                statement, count = f"DELETE FROM m WHERE {text}", sum([holds(*row) for row in model])
                model = [row for row in model if not holds(*row)]
            case _:
                statement, count, model = generated_merge(chance, model)
        assert sum(session.execute(statement).changed.values()) == count, statement
        assert Counter(session.execute("SELECT * FROM m").rows) == Counter(model), statement


def generated_merge(chance, model):
    source = {
        id: (chance.choice([None, *range(9)]), chance.choice([None, 1, 2]))
        for id in chance.sample(range(12), 6)
    }
    rows = " UNION ALL ".join(
        [f"SELECT {id} i, int({sql(n)}) k, int({sql(p)}) q" for id, (n, p) in source.items()]
    )
    deletes, inserts = chance.random() < 0.5, chance.random() < 0.8
    statement = (
        f"MERGE INTO m USING ({rows}) s ON m.id = s.i "
        + "WHEN MATCHED AND k < 3 THEN DELETE " * deletes
        + "WHEN MATCHED THEN UPDATE SET n = k "
        + "WHEN NOT MATCHED AND i <> 7 THEN INSERT VALUES (i, k, q)" * inserts
    )
    known = {id for id, _, _ in model}
    result = [(id, *row) for id, row in source.items() if inserts and id not in known and id != 7]
    count = len(result)
    for id, n, p in model:
        if id not in source or (deletes and source[id][0] is None):
            result.append((id, n, p))
            continue
        count += 1
        if not (deletes and source[id][0] < 3):
            result.append((id, source[id][0], p))
    return statement, count, result


def test_only_the_files_with_changed_rows_are_written(session, run):
    run(f"CREATE TABLE p (id INT) PARTITIONED BY (k INT) {ACID}")
    for k, id in [(1, 1), (1, 2), (2, 3)]:
        run(f"INSERT INTO p PARTITION (k={k}) VALUES ({id}), ({id + 10})")
    before = files(session)
    run("DELETE FROM p WHERE id = 2; UPDATE p SET id = 0 WHERE id = 99")
    after = files(session)
    assert [name for name in before | after if before.get(name) != after.get(name)] == [
        "p/k=1/000000_0_copy_1"
    ]


def test_an_updated_row_stays_in_a_partition_whose_name_is_padded(session, run):
    run(f"CREATE TABLE p (id INT) PARTITIONED BY (h INT) {ACID}; INSERT INTO p PARTITION (h=7) VALUES (1)")
    run("dfs -mv /user/hive/warehouse/p/h=7 /user/hive/warehouse/p/h=07; MSCK REPAIR TABLE p SYNC PARTITIONS")
    assert run("UPDATE p SET id = 2; SELECT * FROM p") == ["2\t7"]
    assert len(run("SHOW PARTITIONS p")) == 1


def test_a_broken_constraint_changes_nothing_and_its_hint_cures_a_false_alarm(session, run):
    run(f"CREATE TABLE c (id INT NOT NULL, n INT CHECK (n > 0)) {ACID}; INSERT INTO c VALUES (1, 1), (2, 5)")
    with pytest.raises(HiveError, match="constraint violated"):
        run("UPDATE c SET n = n - 1")
    run("UPDATE c SET n = n - 1 WHERE id = 2")
    assert run("SELECT * FROM c ORDER BY id") == ["1\t1", "2\t4"]
    run("SET hive.optimize.ppd=false")
    run(
        MERGE.replace("INTO t", "INTO c t").replace("v = s.v", "n = 7").replace("s.id, s.v", "s.id, s.id - 2")
    )
    assert run("SELECT * FROM c ORDER BY id") == ["2\t7", "3\t1"]


def test_an_ordinary_merge_draws_no_warning(run, warnings):
    run(MERGE.replace("t.id = s.id", "t.id = s.id AND t.v < 'x'"))
    assert (run("SELECT * FROM t ORDER BY id"), warnings) == (["NULL\tn", "2\tB", "3\tc"], [])


def test_a_subquery_that_needs_the_optimiser_is_refused_with_advice_that_helps(run):
    with pytest.raises(HiveError, match="Only SubQuery expressions that are top level") as failure:
        run("SET hive.cbo.enable=true; DELETE FROM t WHERE id = (SELECT max(id) FROM s)")
    assert "USING" in failure.value.hint


def test_a_null_key_that_matches_is_not_inserted_as_well(run, warnings):
    run("INSERT INTO s VALUES (NULL, 'N')")
    run(MERGE.replace("t.id = s.id", "t.id <=> s.id"))
    assert run("SELECT * FROM t ORDER BY id") == ["NULL\tN", "2\tB", "3\tc"]
    assert "the cluster will differ for NULL keys" in warnings[0]


@pytest.mark.parametrize(
    ("condition", "warns"), [("s.id = 3 OR s.id = 2", True), ("(s.id = 3 OR s.id = 2)", False)]
)
def test_an_or_stays_within_its_clause(run, warnings, condition, warns):
    run(
        f"MERGE INTO t USING s ON t.id = s.id WHEN NOT MATCHED AND {condition} THEN INSERT VALUES (s.id, s.v)"
    )
    assert run("SELECT id FROM t ORDER BY id") == ["NULL", "1", "2", "3"]
    assert any("Put that condition in parentheses" in warning for warning in warnings) == warns


def test_trace_says_which_clause_took_a_row_and_changes_nothing(session, run):
    before = files(session)
    for id, clause in enumerate(["DELETE from t", "UPDATE of t", "INSERT into t"], 1):
        assert f"✓ reached the {clause}" in "\n".join(run(f"TRACE WHERE s.id = {id} {MERGE}"))
    assert files(session) == before


def test_trace_shows_the_source_rows_that_break_the_cardinality_check(run):
    run("INSERT INTO s VALUES (2, 'again')")
    with pytest.raises(HiveError, match="Cardinality Violation in Merge statement") as failure:
        run(MERGE)
    assert "TRACE" in failure.value.hint
    shown = " ".join(run(f"TRACE WHERE s.id = 3 {MERGE}"))
    assert "several source rows match 1 row of the target" in shown
    assert "s row 2 " in shown and "s row 4 " in shown and "again" in shown and "v = gone" not in shown


def test_checking_finds_errors_and_changes_nothing(tmp_path):
    with Session(tmp_path) as session:
        for statement in (ON, f"CREATE TABLE t {ACID} AS SELECT 1 id, 'a' v", "CREATE TABLE s LIKE t"):
            session.execute(statement)
        before = files(session)
        with Session(tmp_path, check_only=True) as checker:
            for statement in (ON, MERGE, "DELETE FROM t", "UPDATE t SET v = 'b'"):
                checker.execute(statement)
            with pytest.raises(HiveError, match="Invalid table alias or column reference 'w'"):
                checker.execute("UPDATE t SET v = w")
        assert files(session) == before


def test_a_cursor_counts_the_changed_rows():
    with hiveplay.connect() as connection:
        connection.execute(f"{ON}; CREATE TABLE t {ACID} AS SELECT explode(array(1, 2, 3)) AS n")
        assert [connection.execute(f"DELETE FROM t WHERE n > {n}").rowcount for n in (1, 1)] == [2, 0]


def test_a_users_file_outside_the_warehouse_is_not_rewritten(session, run, tmp_path):
    (tmp_path / "mine.orc").write_bytes(content := files(session)["t/000000_0"])
    run(f"CREATE TABLE o (id INT, v STRING) {ACID.replace('TBL', f'LOCATION {tmp_path.as_posix()!r} TBL')}")
    with pytest.raises(HiveError, match=r"Refusing to change rows of .*mine\.orc"):
        run("UPDATE o SET v = 'x' WHERE id = 1")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [content]
