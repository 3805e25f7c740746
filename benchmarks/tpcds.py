"""Time TPC-DS on hiveplay and on DuckDB over the same Parquet files, and compare their rows.

    pip install -e '.[bench]'
    python benchmarks/tpcds.py SCRIPT [QUERY ...]

SCRIPT holds TPC-DS's CREATE TABLE statements and its queries in HiveQL, each query after a line `-- query3`.
Hive's sources have both, under `ql/src/test/queries/clientpositive/perf` and `data/scripts`.

Each query runs in a fresh process for each engine, after one query that loads what the engine needs. Only
the query is timed, planning included. One that fails or runs out of time counts as taking the whole limit.
Under ORDER BY ... LIMIT, ties can rightly give other rows.
"""

import argparse
import json
import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from decimal import Decimal
from pathlib import Path
from statistics import geometric_mean

from workload import HERE, run_duckdb_apart

WARM_UP = """SELECT cd_dep_count, count(*) FROM customer_demographics JOIN store ON cd_dep_count = s_store_sk
GROUP BY cd_dep_count"""
_TABLE = re.compile(r"(?is)create table (\w+)\s*\((.*?)\)\s*(?:row format|stored as|;)")
_DATE_COLUMN = re.compile(r"d_date|.*_rec_.*_date|p_.*_date")


def read_script(path: Path) -> tuple[dict[str, dict[str, str]], dict[str, str]]:
    """Return each table's column types, and each query. Hive's script declares dates as strings."""
    text, tables = path.read_text(), {}
    for table, declared in _TABLE.findall(text):
        columns = re.findall(r"(\w+)\s+(\w+(?:\([\d, ]+\))?)", declared)
        tables[table] = {name: "date" if _DATE_COLUMN.fullmatch(name) else kind for name, kind in columns}
    queries = re.findall(r"(?ims)^-- (query\w+)\n(?:explain\s+)?(.*?);$", text)
    return tables, {name: sql.replace("d_date + 5", "d_date + 5 days") for name, sql in queries}


def generate(data: Path, tables: dict[str, dict[str, str]], scale: str) -> None:
    for name, columns in tables.items():
        if not (data / name).exists():
            generator = [
                Path(sys.executable).with_name("tpcgen-cli"),
                "tpcds",
                "-s",
                scale,
                "-o",
                data,
                "--tables",
                name,
            ]
            subprocess.run(generator, check=True, capture_output=True)
            (data / name).mkdir()
            types = columns | {"rest": "string"}
            options = f"delim='|', header=false, quote='', auto_detect=false, columns={types}"
            rows = f"select * exclude rest from read_csv('{data / name}.dat', {options})"
            run_duckdb_apart(f"copy ({rows}) to '{data / name}/0.parquet'")
            for text in data.glob("*.dat"):
                text.unlink()


def for_duckdb(sql: str) -> str:
    import sqlglot

    sql = re.sub(r"(?i)([-+])\s*(\d+)\s+days\b", r"\1 interval \2 day", sql)
    return sqlglot.transpile(re.sub(r"(?i)\b(at|returns)\b", r"`\1`", sql), read="hive", write="duckdb")[0]


def run_here(engine: str, data: Path, tables: dict[str, dict[str, str]], sql: str, memory: str) -> None:
    if engine == "duckdb":
        import duckdb

        connection, sql = duckdb.connect(), for_duckdb(sql)
        connection.execute("set enable_progress_bar = false")
        for name in tables:
            connection.execute(f"create view {name} as from '{data / name}/*.parquet'")
    else:
        import hiveplay

        connection = hiveplay.connect()
        connection.execute(f"set hiveplay.memory={memory}")
        for name, columns in tables.items():
            declared = ", ".join(f"{column} {kind}" for column, kind in columns.items())
            place = f"stored as parquet location 'file:{data / name}'"
            connection.execute(f"create external table {name} ({declared}) {place}")
    connection.execute(WARM_UP).fetchall()
    began, cpu = time.perf_counter(), time.process_time()
    rows = connection.execute(sql).fetchall()
    figures = {"seconds": time.perf_counter() - began, "cpu": time.process_time() - cpu}
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    figures["mb"] = peak >> (20 if sys.platform == "darwin" else 10)
    cells = sorted(
        [
            f"{float(cell):.4g}" if isinstance(cell, (int, float, Decimal)) else str(cell).rstrip()
            for cell in row
        ]
        for row in rows
    )
    print(json.dumps(figures | {"rows": cells}))


def run_apart(engine: str, query: str, options: argparse.Namespace) -> dict:
    command = [sys.executable, __file__, options.script, query, "--engine", engine]
    command += ["--data", options.data, "--scale", options.scale, "--memory", options.memory]
    failure = {"seconds": options.limit, "cpu": options.limit, "mb": 0, "rows": None}
    # A query that is killed can leave gigabytes behind.
    with tempfile.TemporaryDirectory() as spills:
        try:
            environment = os.environ | {"TMPDIR": spills}
            done = subprocess.run(
                command, capture_output=True, text=True, timeout=options.limit, env=environment
            )
        except subprocess.TimeoutExpired:
            return failure | {"why": "out of time"}
    last_line = done.stderr.strip().rpartition("\n")[2]
    return failure | {"why": last_line[:90]} if done.returncode else json.loads(done.stdout)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("script", type=Path)
    parser.add_argument("queries", nargs="*")
    parser.add_argument("--data", type=Path, default=HERE / "data", help="where the generated files are kept")
    parser.add_argument("--scale", default="1")
    parser.add_argument("--memory", default="4G", help="hiveplay's --memory (default: 4G)")
    parser.add_argument("--limit", type=float, default=60, help="seconds for one query")
    parser.add_argument("--engine", help=argparse.SUPPRESS)
    options = parser.parse_args()
    (tables, queries), data = read_script(options.script), options.data.resolve() / f"tpcds-{options.scale}"
    if options.engine:
        return run_here(options.engine, data, tables, queries[options.queries[0]], options.memory)
    data.mkdir(parents=True, exist_ok=True)
    generate(data, tables, options.scale)
    ratios: dict[str, list[float]] = {"seconds": [], "cpu": []}
    print(
        "| Query | hiveplay | DuckDB | Ratio | Ratio of CPU time | Peak memory | |",
        "|---|--:|--:|--:|--:|--:|---|",
        sep="\n",
    )
    for query in options.queries or queries:
        if "why" in (theirs := run_apart("duckdb", query, options)):
            print(f"| {query} | | | | | | left out, since DuckDB fails: {theirs['why']} |", flush=True)
            continue
        ours = run_apart("hiveplay", query, options)
        for clock, found in ratios.items():
            found.append(ours[clock] / theirs[clock])
        cells = [f"{run['seconds']:.2f} s" for run in (ours, theirs)] + [
            f"{r[-1]:.2f}" for r in ratios.values()
        ]
        note = ours.get("why") or ("" if ours["rows"] == theirs["rows"] else "rows differ")
        print(f"| {query} | {' | '.join(cells)} | {ours['mb']} MB | {note} |", flush=True)
    for name, summary in {"geometric mean": geometric_mean, "worst": max}.items():
        print(f"| {name} | | | {summary(ratios['seconds']):.2f} | {summary(ratios['cpu']):.2f} | | |")


if __name__ == "__main__":
    main()
