"""Time a few hundred kinds of work on a million rows against DuckDB, and list the worst ratio first.

    pip install -e '.[bench]'
    python benchmarks/broad.py                        everything
    python benchmarks/broad.py joins 'strings/*pad'   the cases with one of these in their names

Both engines run in this process, in turns, on the same files, and their rows must agree. Cases live in
`broad_cases/`, a family to a file, and `broad_data.py` describes the tables. In a `.sql` file a line
`-- name` starts a case, and a line `-- duckdb` its spelling for DuckDB, if that differs. A `.txt` file has
an expression over `t` to a line: `name :: Hive's :: DuckDB's`, the last again only if it differs.
"""

import argparse
import math
import re
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from fnmatch import fnmatch
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import duckdb
from broad_data import ACID_DELETED, FORMATS, Tables
from peers import HIVEPLAY, process
from workload import HERE

import hiveplay

#: An expression is timed under an aggregate, and also compared value by value on so many rows.
_COMPARED_ROWS = 20_000
_SCAN = "SELECT count(id), sum(k), max(x), max(word), max(sentence), max(day) FROM {}"
_PLAIN = "SELECT id, k, x, word, sentence, day FROM t"
_DUCKDB_COPY = "import duckdb, sys; duckdb.sql('SET enable_progress_bar = false;' + sys.argv[1])"

Work = Callable[[], Any]


@dataclass(frozen=True)
class Case:
    name: str
    ours: Work
    theirs: Work
    #: Gives both engines' rows, where the timed work does not return all that is to be compared.
    rows: Callable[[], tuple[Any, Any]] | None = None
    prepare: Work = lambda: None


def query_cases(tables: Tables, path: Path) -> Iterator[Case]:
    parts = re.split(r"^-- (\w+)\n", path.read_text(), flags=re.MULTILINE)[1:]
    named = list(zip(parts[::2], parts[1::2], strict=True))
    for (name, sql), (next_name, next_sql) in zip(named, [*named[1:], ("", "")], strict=True):
        if name != "duckdb":
            theirs = next_sql if next_name == "duckdb" else sql
            yield Case(f"{path.stem}/{name}", partial(tables.ours, sql), partial(tables.theirs, theirs))


def expression_cases(tables: Tables, path: Path) -> Iterator[Case]:
    timed = "SELECT count(v), max(v) FROM (SELECT {} AS v FROM t) s".format
    compared = f"SELECT id, {{}} FROM t WHERE id < {_COMPARED_ROWS}".format
    for line in path.read_text().splitlines():
        name, *spellings = [part.strip() for part in line.split(" :: ")]
        ours, theirs = spellings[0], spellings[-1]
        yield Case(
            f"{path.stem}/{name}",
            partial(tables.ours, timed(ours)),
            partial(tables.theirs, timed(theirs)),
            lambda a=ours, b=theirs: (tables.ours(compared(a)), tables.theirs(compared(b))),
        )


def format_cases(tables: Tables, scratch: Path) -> Iterator[Case]:
    yield Case(
        "reading/acid",
        partial(tables.ours, _SCAN.format("stored_acid")),
        partial(tables.theirs, _SCAN.format(f"t WHERE NOT {ACID_DELETED}")),
        prepare=tables.store_acid,
    )
    for name, format in FORMATS.items():
        yield Case(
            f"reading/{name}",
            partial(tables.ours, _SCAN.format(f"stored_{name}")),
            partial(tables.theirs, _SCAN.format(tables.duckdb_source(name))),
            prepare=partial(tables.store, name),
        )
        if format.is_writable:
            peer, copy = FORMATS[format.peer or name], scratch / f"copy{format.suffix}"
            yield Case(
                f"writing/{name}",
                partial(tables.write, name, f"written_{name}"),
                partial(tables.theirs, f"COPY ({_PLAIN}) TO '{copy}' ({peer.copy_options})"),
                lambda name=name: (
                    tables.ours(_SCAN.format(f"written_{name}")),
                    tables.theirs(_SCAN.format("t")),
                ),
                partial(tables.declare, name, f"written_{name}", scratch / name),
            )


def output_cases(tables: Tables, scratch: Path) -> Iterator[Case]:
    """The cases that print or import are whole processes, for both engines."""
    ours, theirs = tables.hiveplay.execute, tables.duckdb.sql
    for name, sql in {"fetchall": _PLAIN, "fetchall_nested": "SELECT id, amount, ts, tags FROM t"}.items():
        yield Case(f"output/{name}", partial(tables.ours, sql), partial(tables.theirs, sql))
    to_arrow = lambda: ours(_PLAIN).fetch_arrow_table(), lambda: theirs(_PLAIN).to_arrow_table()
    yield Case(
        "output/arrow",
        *to_arrow,
        lambda: tuple([list(zip(*f().to_pydict().values(), strict=True)) for f in to_arrow]),
    )

    def printed(*command: str, start: int = 0) -> list[str]:
        return process(command).lines[start:]

    plain = _PLAIN.replace("FROM t", f"FROM '{tables.folder}/t/*.parquet'")
    for name, format, order, options in (
        ("tsv", "tsv", "", "DELIMITER '\t', HEADER false, NULLSTR 'NULL'"),
        ("sorted", "tsv", " ORDER BY x, id", "DELIMITER '\t', HEADER false, NULLSTR 'NULL'"),
        ("csv", "csv", "", "HEADER true"),
        ("json", "json", "", "FORMAT json, ARRAY true"),
    ):
        script = f"{tables.definition('t')}; {_PLAIN}{order}"
        copy = f"COPY ({plain}{order}) TO '/dev/stdout' ({options})"
        yield Case(
            f"output/print_{name}",
            partial(printed, *HIVEPLAY, "--format", format, "-e", script),
            partial(printed, sys.executable, "-c", _DUCKDB_COPY, copy),
        )
    count = "SELECT count(*), sum(k) FROM imported"
    for file in (scratch / "import.csv", scratch / "import.json"):
        load = f"CREATE TABLE imported AS FROM '{file}'; COPY ({count}) TO '/dev/stdout' (HEADER false)"
        yield Case(
            f"output/import_{file.suffix[1:]}",
            partial(printed, *HIVEPLAY, "-S", "-e", f".import {file} imported\n{count}", start=-1),
            partial(printed, sys.executable, "-c", _DUCKDB_COPY, load),
            prepare=partial(tables.theirs, f"COPY ({_PLAIN}) TO '{file}'"),
        )


def all_cases(tables: Tables, scratch: Path) -> Iterator[Case]:
    for path in sorted((HERE / "broad_cases").iterdir()):
        yield from (query_cases if path.suffix == ".sql" else expression_cases)(tables, path)
    yield from format_cases(tables, scratch)
    yield from output_cases(tables, scratch)


def difference(ours: list[Any], theirs: list[Any]) -> str | None:
    """Describe the first rows that differ. Their order does not count."""
    if ours == theirs:
        return None if ours else "no rows"
    if len(ours) != len(theirs):
        return f"{len(ours)} rows against {len(theirs)}"
    if isinstance(ours[0], str):
        ours, theirs = ([re.findall(r"[\w.-]+", line) for line in lines] for lines in (ours, theirs))
    pairs = zip(*[sorted(rows, key=lambda row: str(row[:1])) for rows in (ours, theirs)], strict=True)
    return next((f"{a} against {b}" for a, b in pairs if not _agree(a, b)), None)


def _agree(a: Any, b: Any) -> bool:
    if isinstance(a, list | tuple) and isinstance(b, list | tuple):
        return len(a) == len(b) and all(map(_agree, a, b))
    if isinstance(a, float | Decimal) and isinstance(b, int | float | Decimal):
        return math.isclose(a, b, rel_tol=1e-6, abs_tol=1e-6)
    return a == b or str(a) == str(b)


def race(case: Case, repeats: int, clock: Callable[[], float]) -> tuple[float, float]:
    """Return each engine's best time. Raises ValueError if their rows differ."""
    case.prepare()
    best, results = [math.inf, math.inf], [None, None]
    for _ in range(repeats):
        for side, work in enumerate((case.ours, case.theirs)):
            start = clock()
            results[side] = work()
            best[side] = min(best[side], clock() - start)
        if best[0] > 3:
            break
    if problem := difference(*(case.rows() if case.rows else results)):
        raise ValueError(f"the rows differ: {problem}")
    return best[0], best[1]


def cpu_time() -> float:
    import resource

    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("patterns", nargs="*", default=[""], metavar="PATTERN")
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=3, help="take the best of so many runs (default: 3)")
    parser.add_argument("--cpu", action="store_true", help="compare CPU time, as a busy machine needs")
    parser.add_argument("--data", type=Path, default=HERE / "data", help="where the generated files are kept")
    options = parser.parse_args()
    tables, times, failures = Tables(options.data.resolve(), options.rows), {}, []
    clock = cpu_time if options.cpu else time.perf_counter
    with tempfile.TemporaryDirectory(dir=options.data) as scratch:
        for case in all_cases(tables, Path(scratch).resolve()):
            if any(fnmatch(case.name, f"*{pattern}*") for pattern in options.patterns):
                try:
                    times[case.name] = race(case, options.repeats, clock)
                except (hiveplay.Error, duckdb.Error, ValueError) as error:
                    failures.append(f"{case.name}: {str(error).splitlines()[0]}")
    ratios = {name: ours / theirs for name, (ours, theirs) in times.items()}
    print("| Case | hiveplay | DuckDB | Ratio |\n|---|--:|--:|--:|")
    for name in sorted(ratios, key=ratios.get, reverse=True):
        ours, theirs = times[name]
        print(f"| {name} | {ours * 1000:.0f} ms | {theirs * 1000:.0f} ms | {ratios[name]:.2f} |")
    for family in sorted({name.partition("/")[0] for name in ratios}):
        own = [ratio for name, ratio in ratios.items() if name.startswith(f"{family}/")]
        print(f"| geometric mean of {len(own)} in {family} | | | {geometric_mean(own):.2f} |")
    if ratios:
        print(f"| geometric mean of all {len(ratios)} | | | {geometric_mean(ratios.values()):.2f} |")
    sys.exit("\n".join(failures) or None)


if __name__ == "__main__":
    main()
