"""Measure `--serve` on loopback. Needs the extras `bench` and `test`.

python benchmarks/server.py [latency] [rows] [crowd]
"""

import os
import re
import secrets
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from types import SimpleNamespace

import psutil
from impala import dbapi as impyla
from pyhive import hive as pyhive

import hiveplay

NUMBERS = "CREATE TABLE n AS SELECT pos i FROM (SELECT posexplode(split(space(999), ' '))) s"
SMALL = "SELECT i % 3, count(*) FROM n WHERE i < 100 GROUP BY i % 3"
ENDLESS = "SELECT count(*) FROM n a, n b, n c, n d WHERE soundex(concat(a.i, b.i, c.i, d.i)) > ''"
SHAPES = {
    "one INT": "i",
    "numbers and text": "i, i / 7, concat('customer ', i), if(i % 9 = 0, NULL, i % 2 = 0)",
    "dates": "date_add('2000-01-01', i % 9999)",
    "decimals and timestamps": "CAST(i / 100 AS DECIMAL(12,2)), CAST(i * 1001001L AS TIMESTAMP)",
    "floats": "CAST(i / 7 AS FLOAT)",
    "arrays": "array(i, i + 1)",
}
CLIENTS, SECONDS = 20, 60


@contextmanager
def serving():
    login = {"host": "127.0.0.1", "password": secrets.token_hex()}
    with tempfile.TemporaryDirectory() as folder:
        command = [
            sys.executable,
            "-m",
            "hiveplay",
            "--serve",
            "0",
            "--warehouse",
            folder,
            "-S",
            "-e",
            NUMBERS,
        ]
        environment = os.environ | {"HIVEPLAY_PASSWORD": login["password"]}
        with psutil.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
            try:
                login["port"] = int(re.search(r":(\d+)\. ", process.stdout.readline())[1])
                yield SimpleNamespace(
                    process=process,
                    folder=folder,
                    pyhive=lambda: pyhive.connect(**login, auth="CUSTOM"),
                    impyla=lambda: impyla.connect(**login, user="bench", auth_mechanism="PLAIN"),
                )
            finally:
                process.terminate()


def run(cursor, sql):
    cursor.execute(sql)
    return cursor.fetchall() if cursor.description else None


def latency(server):
    """A small query's median time and the mean CPU time of both sides, taking turns between the ways in."""

    def cpu():
        return time.process_time() + sum(server.process.cpu_times()[:2])

    def medians(cursors):
        times = {name: [] for name in cursors}
        for _ in range(200):
            for name, cursor in cursors.items():
                start = time.perf_counter()
                run(cursor, SMALL)
                times[name].append(time.perf_counter() - start)
        return ", ".join(f"{name} {statistics.median(each) * 1000:.1f} ms" for name, each in times.items())

    def cpu_time(cursor):
        start = cpu()
        for _ in range(200):
            run(cursor, SMALL)
        return f"{(cpu() - start) / 200 * 1000:.1f} ms"

    with hiveplay.connect(server.folder) as local, server.pyhive() as remote, server.pyhive() as busy:
        print("A small query:", medians({"DB-API": local.cursor(), "PyHive": remote.cursor()}))
        print(f"  In CPU time: DB-API {cpu_time(local.cursor())}, PyHive {cpu_time(remote.cursor())}")
        busy.cursor().execute(ENDLESS, async_=True)
        print("Beside a query that never ends:", medians({"PyHive": remote.cursor()}))


def rows(server):
    """Each side's CPU time from the first fetch to the last."""
    print("A million rows, in seconds of CPU:")
    for shape, columns in SHAPES.items():
        figures = []
        for client in ("pyhive", "impyla"):
            with getattr(server, client)() as connection, connection.cursor() as cursor:
                cursor.execute(f"SELECT {columns} FROM (SELECT a.i * 1000 + b.i i FROM n a, n b) numbers")
                ours, theirs = sum(server.process.cpu_times()[:2]), time.process_time()
                assert len(cursor.fetchall()) == 1_000_000
                ours, theirs = sum(server.process.cpu_times()[:2]) - ours, time.process_time() - theirs
                figures.append(f"server {ours:5.2f}, {client} {theirs:5.2f}")
        print(f"  {shape:25}{'    '.join(figures)}")


def crowd(server):
    """Every client appends, overwrites and counts its own rows, and now and then connects anew."""
    with server.pyhive() as connection:
        run(connection.cursor(), "CREATE TABLE log (client INT, n INT)")
    end = time.monotonic() + SECONDS

    def work(client):
        written = statements = 0
        while time.monotonic() < end:
            with server.pyhive() as connection, connection.cursor() as cursor:
                run(cursor, f"INSERT INTO log VALUES ({client}, {written})")
                written += 1
                if rewrites := (client + written) % 4 == 0:
                    run(cursor, "INSERT OVERWRITE TABLE log SELECT * FROM log")
                for _ in range(3):
                    seen = run(cursor, f"SELECT n FROM log WHERE client = {client} ORDER BY n")
                    assert seen == [(n,) for n in range(written)], (client, written, seen)
                statements += 4 + rewrites
        return written, statements

    memory = []
    with ThreadPoolExecutor(CLIENTS) as pool:
        outcomes = pool.map(work, range(CLIENTS))
        for _ in range(6):
            time.sleep(SECONDS / 6)
            memory.append(server.process.memory_info().rss >> 20)
        written, statements = zip(*outcomes, strict=True)
    with server.pyhive() as connection:
        ((found,),) = run(connection.cursor(), "SELECT count(*) FROM log")
    print(f"{CLIENTS} clients for {SECONDS} s: {sum(statements)} statements")
    print(f"  {sum(written)} rows were written, and {found} are there.")
    print(f"  Each wrote {min(written)} to {max(written)}. The server's MB, every {SECONDS // 6} s:", *memory)


if __name__ == "__main__":
    for name in sys.argv[1:] or ["latency", "rows", "crowd"]:
        with serving() as started:
            {"latency": latency, "rows": rows, "crowd": crowd}[name](started)
