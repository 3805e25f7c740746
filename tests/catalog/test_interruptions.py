"""A real process is stopped at every step of every kind of commit. What remains is the old or the new."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from hiveplay.catalog.ownership import MARKER, read_marker
from hiveplay.session import Session

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="the runs are forked, to be quick")

TRANSACTIONS = "SET hive.txn.manager=org.apache.hadoop.hive.ql.lockmgr.DbTxnManager"
SETUP = [
    "CREATE TABLE t (n INT)",
    "INSERT INTO t VALUES (1), (2)",
    "CREATE TABLE p (n INT) PARTITIONED BY (k INT)",
    "INSERT INTO p PARTITION (k=1) VALUES (10)",
    "CREATE DATABASE d",
    "CREATE TABLE d.q LIKE p",
    "INSERT INTO d.q PARTITION (k=5) VALUES (50)",
    "INSERT OVERWRITE LOCAL DIRECTORY '{run}/export' SELECT 'old'",
    "dfs -put {run}/rows.txt /",
    TRANSACTIONS,
    "CREATE TABLE acid (n INT, v INT) PARTITIONED BY (k INT) STORED AS ORC "
    "TBLPROPERTIES ('transactional'='true')",
    "INSERT INTO acid PARTITION (k=1) VALUES (1, 1), (2, 2), (3, 3)",
    "CREATE MATERIALIZED VIEW stale DISABLE REWRITE STORED AS TEXTFILE AS SELECT * FROM t",
    "INSERT INTO t VALUES (4)",
    "EXPORT TABLE p TO 'hdfs:///dump'",
]
MULTI_INSERT = (
    "FROM t INSERT OVERWRITE TABLE t SELECT n + 1 INSERT OVERWRITE TABLE p PARTITION (k=1) SELECT n"
)
STATEMENTS = {
    "create": "CREATE TABLE new (n INT)",
    "create as": "CREATE TABLE new AS SELECT * FROM t",
    "append": "INSERT INTO t VALUES (3)",
    "multi-insert": MULTI_INSERT,
    "export": "INSERT OVERWRITE LOCAL DIRECTORY '{run}/export' SELECT * FROM t",
    "load by copying": "LOAD DATA LOCAL INPATH '{run}/rows.txt' INTO TABLE p PARTITION (k=2)",
    "load by moving": "LOAD DATA INPATH 'hdfs:///rows.txt' OVERWRITE INTO TABLE t",
    "truncate": "TRUNCATE TABLE p",
    "rename": "ALTER TABLE p RENAME TO d.renamed",
    "rename partition": "ALTER TABLE p PARTITION (k=1) RENAME TO PARTITION (k=2)",
    "exchange": "ALTER TABLE p EXCHANGE PARTITION (k=5) WITH TABLE d.q",
    "drop partition": "ALTER TABLE p DROP PARTITION (k=1)",
    "drop database": "DROP DATABASE d CASCADE",
    "update": "UPDATE acid SET v = 0 WHERE n = 1",
    "delete": "DELETE FROM acid WHERE n = 1",
    "merge": "MERGE INTO acid a USING t ON a.n = t.n WHEN MATCHED AND t.n = 1 THEN DELETE "
    "WHEN MATCHED THEN UPDATE SET v = 0 WHEN NOT MATCHED THEN INSERT VALUES (t.n, 0, 2)",
    "rebuild": "ALTER MATERIALIZED VIEW stale REBUILD",
    "export table": "EXPORT TABLE t TO 'hdfs:///again'",
    "import": "IMPORT TABLE new FROM 'hdfs:///dump'",
    "dfs": "dfs -mv /rows.txt /user/hive/warehouse/t",
}


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    folder = tmp_path_factory.mktemp("template")
    (folder / "rows.txt").write_text("7\n8\n")
    with Session(folder / "warehouse") as session:
        for statement in SETUP:
            session.execute(statement.replace("{run}", folder.as_posix()))
    return folder


def state(folder):
    """Return the rows of every table, and every file and folder but the warehouse's private ones."""
    with Session(folder / "warehouse") as session:
        warehouse = session.context.warehouse
        names = [f"{d}.{t}" for d in warehouse.database_names() for t in warehouse.table_names(d)]
        rows = {name: list(session.execute(f"SELECT * FROM {name}").rows) for name in names}
        # The next writer clears away what a finished commit has put aside.
        with warehouse.writing():
            pass
    paths = [path for path in folder.rglob("*") if ".hiveplay" not in path.parts]
    assert not list(folder.glob("warehouse/.hiveplay/*/*"))
    return rows, {path.relative_to(folder): path.is_file() and content(path) for path in paths}


def content(file):
    if file.name == MARKER:
        # The times in it differ from run to run.
        return {name: mark.digest for name, mark in read_marker(file.parent).items()}
    # An export names the place of its table, which differs too.
    return re.sub(rb"file:/[^\\]*", b"", file.read_bytes())


@pytest.fixture(scope="module")
def interrupt():
    """Stops a statement at each step in turn, and returns the folders that the runs left."""
    command = [sys.executable, "-W", "ignore", Path(__file__).with_name("interrupter.py")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:

        def interrupt(template, runs, how, statement):
            print(json.dumps([str(template), str(runs), how, statement]), file=process.stdin, flush=True)
            assert process.stdout.readline() == "\n"
            return sorted(runs.iterdir(), key=lambda folder: int(folder.name))

        yield interrupt


@pytest.mark.parametrize(
    ("how", "kind"),
    [*[("kill", kind) for kind in STATEMENTS], ("ctrl-c", "multi-insert"), ("full", "export")],
)
def test_a_stopped_statement_leaves_the_old_state_or_the_new(interrupt, template, tmp_path, how, kind):
    states = [state(folder) for folder in interrupt(template, tmp_path, how, STATEMENTS[kind])]
    old, new = state(template), states[-1]
    assert old != new
    assert all(found in (old, new) for found in states)
    assert old in states and states.count(new) > 1


def test_recovery_can_itself_be_killed_and_the_warehouse_moved_meanwhile(interrupt, template, tmp_path):
    crashed = interrupt(template, tmp_path / "first", "kill", MULTI_INSERT)
    old = state(template)
    unfinished = [
        run for run in crashed if state(shutil.copytree(run, tmp_path / "copies" / run.name)) == old
    ]
    recovered = interrupt(unfinished[-1], tmp_path / "second", "kill", "SHOW TABLES")
    assert len(recovered) > 4
    assert all(state(folder) == old for folder in recovered)
