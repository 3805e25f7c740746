"""Time writing, listing and querying a table of many partitions.

python benchmarks/partitions.py [COUNT]
"""

import sys
import tempfile
import time

from hiveplay.session import Session


def main(count=10_000):
    numbers = f"SELECT posexplode(split(space({count - 1}), ' ')) AS (i, blank)"
    steps = {
        "write": f"INSERT INTO t PARTITION (k) SELECT i, i FROM ({numbers}) numbers",
        "list": "SHOW PARTITIONS t",
        "query one": f"SELECT n FROM t WHERE k = {count // 2}",
    }
    with tempfile.TemporaryDirectory() as folder, Session(folder) as session:
        session.execute("SET hive.exec.dynamic.partition.mode=nonstrict")
        session.execute(f"SET hive.exec.max.dynamic.partitions={count}")
        session.execute(f"SET hive.exec.max.dynamic.partitions.pernode={count}")
        session.execute("CREATE TABLE t (n INT) PARTITIONED BY (k INT)")
        for name, statement in steps.items():
            clock, cpu = time.perf_counter(), time.process_time()
            rows = len(list(session.execute(statement).rows))
            clock, cpu = time.perf_counter() - clock, time.process_time() - cpu
            print(f"{name:10} {rows:6} rows {clock:7.2f} s, {cpu:6.2f} s of CPU")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
