"""Compare hiveplay with real Hive on edge values: every function, and every pair of types.

    python tools/grid.py                  everything
    python tools/grid.py cast 'date_*'    some topics: cast, compare, add or a function's name
    python tools/grid.py window           a kind: scalar, pair, aggregate, window or table

An expression agrees if it has the same type and the same value in every row, or fails in both. Where
it does not, Hive is asked again without its cost-based optimiser, which has faults of its own, and those
that agree then are counted apart. Hive's answers are kept in a file, so Hive starts only for new expressions.
"""

from __future__ import annotations

import argparse
import hashlib
import json
import re
import sqlite3
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from fnmatch import fnmatchcase
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from grid_cases import KINDS, ONE_ROW, Case, all_cases, uncovered
from grid_values import inputs, table_definition, table_text
from realhive import HOME, RealHive

from hiveplay.datatypes.printing import format_value
from hiveplay.errors import HiveError
from hiveplay.session import Session

BATCH = 40
#: This is NULL unless the cost-based optimiser has planned the statement.
SENTINEL = "year(concat('2024-06-15T10:30:00', substr(string(n), 9)))"


class Answer(NamedTuple):
    error: str | None
    #: None where Hive does not tell.
    type: str | None = None
    values: Sequence[str] = ()


#: Runs the cases of one batch in one statement. Fewer answers than cases mean: ask in smaller batches.
Engine = Callable[[Sequence[Case]], list[Answer]]


def select(cases: Sequence[Case], *extra: str) -> str:
    """The cases come first, so that an error has the same position whatever follows them."""
    if cases[0].kind == "table":
        return f"SELECT {cases[0].sql} {cases[0].clauses}"
    columns = [case.sql for case in cases] + ["n"] * (cases[0].kind == "window") + list(extra)
    return f"SELECT {', '.join(f'{sql} AS c{place}' for place, sql in enumerate(columns))} {cases[0].clauses}"


def fetch_setting(kind: str) -> str:
    """Hive is quicker without a job, but `stack` then crashes on any column of a text table."""
    return f"SET hive.fetch.task.conversion={'minimal' if kind == 'table' else 'more'}"


def as_answers(cases: Sequence[Case], types: Sequence[str | None], rows: list[list[str]]) -> list[Answer]:
    if cases[0].kind == "table":
        return [Answer(None, ", ".join(filter(None, types)) or None, ["\t".join(row) for row in rows])]
    if cases[0].kind == "window":
        rows.sort(key=lambda row: int(row[len(cases)]))
    return [Answer(None, types[place], [row[place] for row in rows]) for place in range(len(cases))]


def ask_hiveplay(session: Session, cases: Sequence[Case]) -> list[Answer]:
    session.execute(fetch_setting(cases[0].kind))
    try:
        result = session.execute(select(cases))
        types = [column.type for column in result.columns]
        rows = [list(map(format_value, row, types)) for row in result.rows]
    except HiveError as error:
        return [Answer(str(error))]
    return as_answers(cases, list(map(str, types)), rows)


def ask_hive(hive: RealHive, cases: Sequence[Case], *, optimised: bool) -> list[Answer]:
    kind = cases[0].kind
    hive.run(fetch_setting(kind))
    statement = select(cases, f"max({SENTINEL})" if kind == "aggregate" else SENTINEL)
    # A marker after each value keeps the columns apart, whatever tabs and line breaks they hold.
    ok, lines = hive.run(re.sub(r"( AS c\d+)", r"\1, '¦'", statement))
    if not ok:
        return [Answer(lines[0])]
    if kind == "table":
        rows = [[line] for line in lines]
    else:
        width = len(re.findall(r" AS c\d+", statement))
        values = re.split("\t¦[\t\n]", "\n".join(lines) + "\n")[:-1]
        rows = [values[start : start + width] for start in range(0, len(values), width)]
        # If the optimiser gives up on one case, it must still get its chance with the others.
        if optimised and cases[1:] and rows[0][-1] == "NULL" and "n < 0" not in cases[0].clauses:
            return []
    return as_answers(cases, hive_types(hive, cases), rows)


def hive_types(hive: RealHive, cases: Sequence[Case]) -> Sequence[str | None]:
    """A view is made without a job, but has wrong types for such functions as `avg` and `cume_dist`."""
    holder = "TABLE" if cases[0].kind in ("aggregate", "window") else "VIEW"
    if cases[0].clauses == ONE_ROW or not hive.run(f"CREATE {holder} typed AS {select(cases)}")[0]:
        return [None] * len(cases)
    types = [line.split("\t")[1].strip() for line in hive.run("DESCRIBE typed")[1]]
    hive.run(f"DROP {holder} typed")
    return types


def ask_all(engine: Engine, cases: Iterable[Case], size: int) -> Iterator[tuple[Case, Answer]]:
    """Ask `size` cases at a time, and in smaller batches where one of them spoils its batch."""

    def company(case: Case) -> tuple[str, ...]:
        return case.kind, case.clauses, case.batch

    for _, alike in groupby(sorted(cases, key=company), company):
        group = list(alike)
        for start in range(0, len(group), size):
            batch = group[start : start + size]
            answers = engine(batch)
            if len(answers) == len(batch):
                yield from zip(batch, answers, strict=True)
            else:
                yield from ask_all(engine, batch, max(len(batch) // 6, 1))


def hive_answers(
    expected: dict[Case, Answer], edges: Path, cache: Path, *, optimised: bool
) -> dict[Case, Answer]:
    """Return Hive's answers. `expected` only tells which cases are likely to fail, and so are asked alone."""
    version = hashlib.sha1((table_definition("") + table_text()).encode()).hexdigest()
    keys = {case: f"{version} {optimised} {select([case])}" for case in expected}
    with ExitStack() as stack:
        database = stack.enter_context(closing(sqlite3.connect(cache, timeout=60, isolation_level=None)))
        database.execute("PRAGMA synchronous = OFF")
        database.execute("CREATE TABLE IF NOT EXISTS answers (key PRIMARY KEY, answer)")
        known = dict(database.execute("SELECT key, answer FROM answers"))
        if missing := [case for case in expected if keys[case] not in known]:
            settings = {"edges": str(edges), "hive.cbo.enable": str(optimised).lower()}
            hive = stack.enter_context(closing(RealHive(settings=settings)))
            hive.run(table_definition(str(edges.parent)))
            for fails, size in ((False, BATCH), (True, 1)):
                cases = [case for case in missing if bool(expected[case].error) == fails]
                for case, answer in ask_all(partial(ask_hive, hive, optimised=optimised), cases, size):
                    known[keys[case]] = json.dumps(answer)
                    database.execute("REPLACE INTO answers VALUES (?, ?)", (keys[case], known[keys[case]]))
    return {case: Answer(*json.loads(known[key])) for case, key in keys.items()}


def hiveplay_answers(cases: Iterable[Case], edges: Path) -> dict[Case, Answer]:
    with Session() as session:
        session.settings.set("edges", str(edges))
        session.execute(table_definition(str(edges.parent)))
        return dict(ask_all(partial(ask_hiveplay, session), cases, BATCH))


def difference(case: Case, theirs: Answer, ours: Answer) -> str | None:
    """Describe how two answers differ. Of errors, only Hive's numbered ones must match, by their number."""
    if theirs.error or ours.error:
        number = re.search(r"\[Error \d+\]", theirs.error or "")
        is_clean = ours.error and "Internal error" not in ours.error
        if theirs.error and is_clean and (not number or number[0] in ours.error):
            return None
        return f"hive {theirs.error or theirs.values[:6]}\n    ours {ours.error or ours.values[:6]}"
    if theirs.type not in (None, ours.type):
        return f"hive {theirs.type}, ours {ours.type}"
    if len(theirs.values) != len(ours.values):
        return f"hive {len(theirs.values)} rows, ours {len(ours.values)}"
    is_by_row = case.kind not in ("aggregate", "table")
    wrong = {
        f"{inputs(case.sql, row) if is_by_row else f'row {row}'}: hive {a[:80]!r}, ours {b[:80]!r}": None
        for row, (a, b) in enumerate(zip(theirs.values, ours.values, strict=True))
        if a != b
    }
    return "\n    ".join(list(wrong)[:3]) or None


def print_shares(cases: Sequence[Case], differing: Sequence[Case], unexplained: Sequence[Case]) -> None:
    print(f"{'':10}{'cases':>8}{'stock Hive':>18}{'either planner':>18}")
    for kind in (*KINDS, "all"):
        total, *misses = [
            sum(kind in (case.kind, "all") for case in group) for group in (cases, differing, unexplained)
        ]
        if total:
            print(f"{kind:10}{total:8}", *[f"{total - n:9} {(total - n) / total:7.2%}" for n in misses])


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("topics", nargs="*", default=["*"], metavar="TOPIC")
    parser.add_argument(
        "--cache", type=Path, default=HOME / "grid.sqlite", help="where Hive's answers are kept"
    )
    parser.add_argument("--show", type=int, default=5, metavar="N", help="differences to show for each topic")
    options = parser.parse_args()
    cases = all_cases()
    if names := uncovered(cases):
        sys.exit(f"tools/grid_cases.py has no case for: {', '.join(names)}")
    cases = [c for c in cases if any(t == c.kind or fnmatchcase(c.topic, t) for t in options.topics)]
    with tempfile.TemporaryDirectory() as folder:
        edges = Path(folder, "edges.txt")
        edges.write_text(table_text(), encoding="utf-8")
        ours = hiveplay_answers(cases, edges)
        stock = hive_answers(ours, edges, options.cache, optimised=True)
        differing = {case: ours[case] for case in cases if difference(case, stock[case], ours[case])}
        rule_based = hive_answers(differing, edges, options.cache, optimised=False)
    unexplained = [case for case in differing if difference(case, rule_based[case], ours[case])]
    counts: Counter[str] = Counter()
    for case in sorted(differing, key=lambda case: case.topic):
        counts[case.topic] += 1
        if counts[case.topic] <= options.show:
            remark = "" if case in unexplained else "  (only with the optimiser)"
            print(f"{case.sql}{remark}\n    {difference(case, stock[case], ours[case])}")
    print("Differing:", ", ".join(f"{topic} {count}" for topic, count in counts.most_common()) or "none")
    print_shares(cases, list(differing), unexplained)


if __name__ == "__main__":
    main()
