"""Several processes or threads on one warehouse."""

import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import hiveplay
from hiveplay.session import Session

WRITERS, INSERTS, ROWS = 4, 5, 3

WRITER = f"""
import sys
from hiveplay.session import Session

with Session(sys.argv[1]) as session:
    for number in range({INSERTS}):
        select = f"SELECT '{{sys.argv[2]}}-{{number}}'"
        session.execute(
            "FROM (SELECT explode(split(space({ROWS - 1}), ' '))) s "
            f"INSERT INTO flat {{select}} INSERT INTO parts PARTITION (k={{number % 2}}) {{select}}"
        )
"""


def test_four_writers_all_arrive_and_a_reader_never_sees_half_an_insert(tmp_path):
    with Session(tmp_path) as reader:
        reader.execute("CREATE TABLE flat (id STRING)")
        reader.execute("CREATE TABLE parts (id STRING) PARTITIONED BY (k INT)")

        def counts():
            return Counter(reader.execute("SELECT id FROM flat UNION ALL SELECT id FROM parts").rows)

        writers = [subprocess.Popen([sys.executable, "-c", WRITER, tmp_path, str(n)]) for n in range(WRITERS)]
        for writer in writers:
            while writer.returncode is None:
                assert set(counts().values()) <= {2 * ROWS}
                try:
                    writer.wait(0.05)
                except subprocess.TimeoutExpired:
                    continue
        assert [writer.returncode for writer in writers] == [0] * WRITERS
        assert counts() == {(f"{w}-{n}",): 2 * ROWS for w in range(WRITERS) for n in range(INSERTS)}
        [(counted, _)] = reader.execute("SHOW TBLPROPERTIES flat('numRows')").rows
        assert int(counted) == WRITERS * INSERTS * ROWS


def test_unread_rows_block_no_writer(tmp_path):
    with Session(tmp_path) as reader, Session(tmp_path) as writer:
        reader.execute("CREATE TABLE t AS SELECT 1")
        pending = reader.execute("SELECT * FROM t")
        writer.execute("DROP TABLE t")
        assert list(pending.rows) == [(1,)]


def test_a_temporary_table_belongs_to_its_session(tmp_path):
    with Session(tmp_path) as first, Session(tmp_path) as second:
        first.execute("CREATE TEMPORARY TABLE t AS SELECT 1")
        second.execute("CREATE TABLE t AS SELECT 2")
        folder = first.context.warehouse.files(first.context.warehouse.find_table("default", "t"))[
            0
        ].path.parent
        assert [list(session.execute("SELECT * FROM t").rows) for session in (first, second)] == [
            [(1,)],
            [(2,)],
        ]
    assert not folder.exists()


def test_threads_that_share_a_connection_take_turns(tmp_path):
    def repeat(statement):
        return [connection.execute(statement).messages for _ in range(10)]

    with hiveplay.connect(tmp_path) as connection, ThreadPoolExecutor(4) as pool:
        connection.execute("CREATE TABLE t AS SELECT 1 AS v; CREATE TABLE u (v STRING)")
        rewrite, insert = "INSERT OVERWRITE TABLE t SELECT v FROM t", "INSERT INTO u VALUES ('${unset}')"
        messages = list(pool.map(repeat, [rewrite, rewrite, insert, insert]))
        assert connection.execute("SELECT v, n FROM t, (SELECT count(*) n FROM u) c").fetchall() == [(1, 20)]
    assert [{len(heard) for heard in thread} for thread in messages] == [{0}, {0}, {1}, {1}]


CHANGER = f"""
import sys
from hiveplay.session import Session

with Session(sys.argv[1]) as session:
    session.execute("SET hive.txn.manager=org.apache.hadoop.hive.ql.lockmgr.DbTxnManager")
    for number in range({INSERTS}):
        session.execute("UPDATE counts SET n = n + 1 WHERE id = 0")
        session.execute(
            f"MERGE INTO counts c USING (SELECT explode(array({{number + 1}}, 10 + {{sys.argv[2]}})) id) s "
            "ON c.id = s.id WHEN MATCHED THEN UPDATE SET n = n + 1 "
            "WHEN NOT MATCHED THEN INSERT VALUES (s.id, 1)"
        )
        session.execute(f"DELETE FROM counts WHERE id = 10 + {{sys.argv[2]}}")
"""


def test_writers_that_change_the_same_rows_lose_no_change(tmp_path):
    with Session(tmp_path) as session:
        session.execute("SET hive.txn.manager=org.apache.hadoop.hive.ql.lockmgr.DbTxnManager")
        session.execute(
            "CREATE TABLE counts STORED AS ORC TBLPROPERTIES ('transactional'='true') AS SELECT 0 id, 0 n"
        )
        writers = [subprocess.Popen([sys.executable, "-c", CHANGER, tmp_path, str(n)]) for n in range(3)]
        assert [writer.wait() for writer in writers] == [0] * 3
        expected = [(0, 3 * INSERTS), *[(number + 1, 3) for number in range(INSERTS)]]
        assert sorted(session.execute("SELECT * FROM counts").rows) == expected
