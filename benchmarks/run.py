"""Time hiveplay and its peers on the same files, check that their rows agree, and print Markdown tables.

    pip install -e '.[bench]'
    python benchmarks/run.py                  text, parquet and start: a few minutes, and 1.2 GB of disk
    python benchmarks/run.py large            ten times the scale, with --memory 2G: 40 GB of disk
    python benchmarks/run.py spark hive       the peers that need Java

It runs on Linux and macOS.
"""

import argparse
import compileall
import os
import platform
import pty
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial
from importlib.metadata import version
from pathlib import Path
from statistics import geometric_mean

import peers
from peers import HIVEPLAY, Run, call, check_rows, median, process
from workload import HERE, QUERIES, Dataset

#: The targets are set for these. The sixth query is shown beside them.
THE_FIVE = ("filter", "aggregate", "join", "explode", "window")
SAMPLE = "select c1, upper(c2) from join_d1 where c3 > '1.2'"
FULL_SORT = "SELECT * FROM lineitem ORDER BY l_shipdate, l_extendedprice"

Table = Iterator[Sequence[str]]


def dataset(options: argparse.Namespace, format: str = "text", factor: int = 1) -> Dataset:
    data = Dataset(options.data.resolve(), options.scale * factor, format)
    data.generate()
    return data


def against_duckdb(format: str, options: argparse.Namespace) -> Table:
    data, ratios = dataset(options, format), {}
    yield (
        f"Query over {format}",
        "hiveplay",
        "DuckDB",
        "Ratio",
        "Ratio of CPU time",
        "Peak memory",
        "Warnings on ÷ off",
    )
    for name in options.queries:
        ours, quiet, theirs = median(
            options.repeats,
            partial(peers.hiveplay, data, QUERIES[name]),
            partial(peers.hiveplay, data, QUERIES[name], ["-S"]),
            partial(peers.duckdb, data, name),
        )
        check_rows(name, ours, theirs)
        ratios[name] = ours.seconds / theirs.seconds
        cpu = f"{ours.cpu_seconds / theirs.cpu_seconds:.2f}"
        yield name, seconds(ours), seconds(theirs), ratio(ours, theirs), cpu, memory(ours), ratio(ours, quiet)
    if set(THE_FIVE) <= set(ratios):
        mean = geometric_mean([ratios[name] for name in THE_FIVE])
        yield "geometric mean of the first five", "", "", f"{mean:.2f}", "", "", ""


def start(options: argparse.Namespace) -> Table:
    baseline, *runs = median(
        3 * options.repeats,
        partial(process, [sys.executable, "-c", "import duckdb; duckdb.sql('select 1').fetchall()"]),
        partial(process, [*HIVEPLAY, "-e", f"EXPLAIN {SAMPLE}"]),
        partial(process, [*HIVEPLAY, "-e", SAMPLE]),
        to_prompt,
    )
    yield "From a cold start to", "hiveplay", "DuckDB's `select 1`", "Ratio"
    for name, run in zip(("a sample's EXPLAIN", "a sample's rows", "the prompt"), runs, strict=True):
        yield name, seconds(run), seconds(baseline), ratio(run, baseline)


def to_prompt() -> Run:
    ours, theirs = pty.openpty()
    began, shown = time.perf_counter(), b""
    with tempfile.TemporaryDirectory() as home:
        variables = os.environ | {"HOME": home, "TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"}
        with subprocess.Popen(HIVEPLAY, stdin=theirs, stdout=theirs, stderr=theirs, env=variables) as child:
            os.close(theirs)
            while b"hiveplay>" not in shown:
                shown += os.read(ours, 4096)
            elapsed = time.perf_counter() - began
            child.terminate()
    os.close(ours)
    return Run(elapsed, [])


def large(options: argparse.Namespace) -> Table:
    small, big = dataset(options), dataset(options, factor=10)
    yield (
        "Query",
        *[f"{what} at scale {data.scale:g}" for what in ("Time", "Memory") for data in (small, big)],
        "Ratio of time",
        "Ratio of memory",
    )
    with tempfile.TemporaryDirectory(dir=options.data) as folder:
        queries = {name: QUERIES[name] for name in options.queries}
        queries["full ORDER BY"] = (
            f"INSERT OVERWRITE LOCAL DIRECTORY '{Path(folder).resolve()}/sorted' {FULL_SORT}"
        )
        for name, sql in queries.items():
            run = partial(peers.hiveplay, sql=sql, flags=["--memory", "2G"])
            (before,) = median(options.repeats, partial(run, small))
            # DuckDB goes first, so that the large files are in the system's cache as the small ones are.
            theirs = peers.duckdb(big, name) if name in QUERIES else None
            after = run(big)
            if theirs:
                check_rows(name, after, theirs)
            growth = f"{after.peak_mb / before.peak_mb:.2f}"
            yield (
                name,
                seconds(before),
                seconds(after),
                memory(before),
                memory(after),
                ratio(after, before),
                growth,
            )


def spark(options: argparse.Namespace) -> Table:
    data = dataset(options)
    yield "Query over text", "hiveplay", "Local Spark SQL", "Times faster", "hiveplay `--engine spark`"
    for name in options.queries:
        ours, theirs = peers.hiveplay(data, QUERIES[name]), peers.spark(data, name)
        on_spark = peers.hiveplay(data, QUERIES[name], ["--engine", "spark"])
        check_rows(name, ours, theirs)
        check_rows(name, on_spark, theirs)
        yield name, seconds(ours), seconds(theirs), ratio(theirs, ours), seconds(on_spark)


def hive(options: argparse.Namespace) -> Table:
    """Both are running and warm, so no start is counted."""
    sys.path.append(str(HERE.parent / "tools"))
    from realhive import RealHive, split_statements

    from hiveplay.datatypes.printing import format_value
    from hiveplay.session import Session

    def on_hiveplay(sql: str) -> list[str]:
        result = session.execute(sql)
        return ["\t".join(map(format_value, row, [c.type for c in result.columns])) for row in result.rows]

    def on_hive(sql: str) -> list[str]:
        succeeded, lines = real.run(sql)
        return lines if succeeded else sys.exit(f"Hive refuses {sql}: {lines}")

    def race(sql: str, repeats: int) -> list[Run]:
        return median(repeats, partial(call, partial(on_hiveplay, sql)), partial(call, partial(on_hive, sql)))

    with Session() as session, closing(RealHive()) as real:
        yield "In a running session", "hiveplay", "Hive 3.1.3", "Times faster"
        rows = ", ".join(f"({n}, '{c}', '1.{n}', '{c}')" for n, c in enumerate("abcd", 1))
        race("CREATE TABLE join_d1 (c1 INT, c2 STRING, c3 STRING, c4 STRING)", 1)
        for sql in (f"INSERT INTO join_d1 VALUES {rows}", *dataset(options).hive_tables()):
            race(sql, 1)
        for name, sql in {
            "a sample query": SAMPLE,
            **{name: QUERIES[name] for name in options.queries},
        }.items():
            ours, theirs = race(sql, 9 * options.repeats if sql == SAMPLE else 1)
            check_rows(name, ours, theirs)
            yield name, seconds(ours), seconds(theirs), ratio(theirs, ours)
        if options.plans:
            statements = split_statements(options.plans.read_text())
            pairs = [(sql.lower().startswith("explain"), sql) for sql in statements]
            timed = [(is_plan, race(sql, 3 if is_plan else 1)) for is_plan, sql in pairs]
            columns = zip(*[runs for is_plan, runs in timed if is_plan], strict=True)
            ours, theirs = (sorted(runs, key=lambda run: run.seconds)[len(runs) // 2] for runs in columns)
            yield (
                f"the median EXPLAIN of {options.plans.name}",
                seconds(ours),
                seconds(theirs),
                ratio(theirs, ours),
            )


def seconds(run: Run) -> str:
    return f"{run.seconds:.2f} s" if run.seconds >= 0.1 else f"{run.seconds * 1000:.1f} ms"


def memory(run: Run) -> str:
    return f"{run.peak_mb:.0f} MB"


def ratio(a: Run, b: Run) -> str:
    return f"{a.seconds / b.seconds:.2f}"


PARTS = {
    "text": partial(against_duckdb, "text"),
    "parquet": partial(against_duckdb, "parquet"),
    "start": start,
    "large": large,
    "spark": spark,
    "hive": hive,
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--scale", type=float, default=1, help="TPC-H's scale factor (default: 1)")
    parser.add_argument("--repeats", type=int, default=3, help="take the median of so many runs (default: 3)")
    parser.add_argument("--queries", nargs="+", choices=QUERIES, default=list(QUERIES))
    parser.add_argument("--data", type=Path, default=HERE / "data", help="where the generated files are kept")
    parser.add_argument("--plans", type=Path, help="for `hive`: a script of tables and EXPLAINs to time too")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"no part is called {', '.join(unknown)}")
    # An installed package has its bytecode, which a checkout lacks where Python is told to write none.
    compileall.compile_dir(HERE.parent / "hiveplay", quiet=1)
    versions = ", ".join(f"{name} {version(name)}" for name in ("hiveplay", "pyarrow", "duckdb"))
    machine = f"{platform.system()} on {platform.machine()}, {os.cpu_count()} cores"
    print(f"Scale {options.scale:g}. {machine}, Python {platform.python_version()}, {versions}.")
    for part in options.parts or ("text", "parquet", "start"):
        print()
        for index, cells in enumerate(PARTS[part](options)):
            print(f"| {' | '.join(cells)} |", flush=True)
            if not index:
                print("|---" + "|--:" * (len(cells) - 1) + "|")


if __name__ == "__main__":
    main()
