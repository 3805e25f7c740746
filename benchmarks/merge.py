"""Time a MERGE of 10,000 changes into one partition of 100,000 rows, in tables of 1 and of 100 partitions.

python benchmarks/merge.py
"""

import tempfile
import time

from hiveplay.session import Session

MERGE = """
    MERGE INTO t USING changes c ON t.id = c.id AND t.day = c.day
    WHEN MATCHED THEN UPDATE SET note = c.note
    WHEN NOT MATCHED THEN INSERT VALUES (c.id, c.note, c.day)
"""


def numbers(count):
    return f"(SELECT posexplode(split(space({count - 1}), ' ')) AS (i, blank))"


def seconds(partitions):
    with tempfile.TemporaryDirectory() as folder, Session(folder) as session:
        for statement in (
            "SET hive.txn.manager=org.apache.hadoop.hive.ql.lockmgr.DbTxnManager",
            "SET hive.exec.dynamic.partition.mode=nonstrict",
            "CREATE TABLE t (id INT, note STRING) PARTITIONED BY (day INT) STORED AS ORC "
            "TBLPROPERTIES ('transactional'='true')",
            "INSERT INTO t PARTITION (day) SELECT d.i * 100000 + n.i, concat('note ', n.i), d.i "
            f"FROM {numbers(100_000)} n, {numbers(partitions)} d",
            f"CREATE TABLE changes AS SELECT i * 11 id, 'new' note, 0 AS day FROM {numbers(10_000)} n",
        ):
            session.execute(statement)
        times = []
        for _ in range(3):
            start = time.process_time()
            session.execute(MERGE)
            times.append(time.process_time() - start)
        return min(times)


if __name__ == "__main__":
    for count in (1, 100):
        print(f"{count * 100_000:>10,} rows: {seconds(count):.2f} s of CPU")
