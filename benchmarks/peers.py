"""Runs a query on hiveplay or on one of its peers, and measures it."""

import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from workload import DUCKDB_QUERIES, QUERIES, SCRIPTS, TABLES, Dataset

HIVEPLAY = [str(SCRIPTS / "hiveplay"), "-i", os.devnull]

_DUCKDB = """
import sys, duckdb
duckdb.execute("SET enable_progress_bar = false")
for row in duckdb.execute(sys.argv[1]).fetchall():
    print(*row, sep="\\t")
"""
_SPARK = """
import os, sys
os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
from pyspark.sql import SparkSession
settings = {"spark.ui.enabled": "false", "spark.driver.host": "127.0.0.1"}
spark = SparkSession.builder.config(map=settings).getOrCreate()
for row in [spark.sql(statement) for statement in sys.argv[1:]][-1].collect():
    print(*row, sep="\\t")
"""


@dataclass(frozen=True)
class Run:
    seconds: float
    lines: list[str]
    #: Of a whole process only.
    cpu_seconds: float = math.nan
    peak_mb: float = math.nan


def process(command: Sequence[str]) -> Run:
    """Time a whole process, from its start to its exit."""
    with tempfile.TemporaryDirectory() as folder:
        out, err = Path(folder, "out"), Path(folder, "err")
        with out.open("w") as stdout, err.open("w") as stderr:
            start = time.perf_counter()
            child = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr, cwd=folder
            )
            _, child.returncode, usage = os.wait4(child.pid, 0)
            seconds = time.perf_counter() - start
        if child.returncode:
            sys.exit(f"{command[0]} failed:\n{err.read_text()}")
        peak = usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10)
        return Run(seconds, out.read_text().splitlines(), usage.ru_utime + usage.ru_stime, peak)


def call(function: Callable[[], list[str]]) -> Run:
    start = time.perf_counter()
    lines = function()
    return Run(time.perf_counter() - start, lines)


def median(repeats: int, *contenders: Callable[[], Run]) -> list[Run]:
    """Run the contenders in turns, so that a slow minute hits all alike, and return each one's median run.

    Every other round goes backwards, so that none always follows the same one.
    """
    runs: list[list[Run]] = [[] for _ in contenders]
    turns = list(zip(contenders, runs, strict=True))
    for _ in range(repeats):
        for contender, own in turns:
            own.append(contender())
        turns.reverse()
    return [sorted(own, key=lambda run: run.seconds)[repeats // 2] for own in runs]


def hiveplay(data: Dataset, sql: str, flags: Sequence[str] = ()) -> Run:
    """As for the peers, declaring the tables is part of the time."""
    return process([*HIVEPLAY, *flags, "-e", ";".join([*data.hive_tables(), sql])])


def duckdb(data: Dataset, name: str) -> Run:
    views = [f"CREATE VIEW {table} AS FROM {data.duckdb_source(table)}" for table in TABLES]
    return process([sys.executable, "-c", _DUCKDB, ";".join([*views, DUCKDB_QUERIES[name]])])


def spark(data: Dataset, name: str) -> Run:
    return process([sys.executable, "-c", _SPARK, *map(data.spark_view, TABLES), QUERIES[name]])


def check_rows(name: str, ours: Run, theirs: Run) -> None:
    """Stop unless the rows agree. Sums of doubles may differ in their last digits."""
    mine, other = ([value for line in run.lines for value in line.split("\t")] for run in (ours, theirs))
    if not mine or len(mine) != len(other) or not all(map(_agree, mine, other)):
        sys.exit("\n".join([f"The rows of {name} differ.", *ours.lines, "against", *theirs.lines]))


def _agree(a: str, b: str) -> bool:
    try:
        return a == b or math.isclose(float(a), float(b), rel_tol=1e-9)
    except ValueError:
        return False
