"""Measure what warnings and traces cost, in CPU seconds, on a GROUP BY over a join of generated text files.

python benchmarks/tracing.py
"""

import resource
import tempfile
import time
from pathlib import Path

from hiveplay.session import Session

ORDERS, CUSTOMERS = 3_000_000, 190_000
QUERY = "SELECT region, sum(amount) FROM o LEFT JOIN c ON o.c = c.id WHERE region <> 'r1' GROUP BY region"


def load(session: Session, folder: Path) -> None:
    tables = {
        "o (id BIGINT, c INT, amount INT)": (f"{n}\1{n * 7 % 200_000}\1{n % 997}\n" for n in range(ORDERS)),
        "c (id INT, name STRING, region STRING)": (f"{n}\1name{n}\1r{n % 9}\n" for n in range(CUSTOMERS)),
    }
    for definition, lines in tables.items():
        (home := folder / definition[0]).mkdir()
        with (home / "rows.txt").open("w") as file:
            file.writelines(lines)
        session.execute(f"CREATE EXTERNAL TABLE {definition} LOCATION '{home.as_posix()}'")


def seconds(session: Session, sql: str) -> float:
    start = time.process_time()
    list(session.execute(sql).rows)
    return time.process_time() - start


def main() -> None:
    runs = [
        ("without warnings", "false", QUERY),
        ("with warnings", "true", QUERY),
        ("TRACE WHERE", "true", f"TRACE WHERE o.id = {ORDERS - 2} {QUERY}"),
        ("TRACE RESULT WHERE", "true", f"TRACE RESULT WHERE region = 'r2' {QUERY}"),
    ]
    with tempfile.TemporaryDirectory() as folder, Session() as session:
        load(session, Path(folder))
        for name, warnings, sql in runs:
            session.settings.set("hiveplay.warnings", warnings)
            best = min(seconds(session, sql) for _ in range(3))
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
            print(f"{name:20} {best:5.1f} s   peak so far {peak:,} (KB on Linux, bytes on macOS)")


if __name__ == "__main__":
    main()
