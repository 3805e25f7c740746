"""Compare hiveplay with real Hive on edge values: every function, and every pair of types.

    python tools/grid.py                  everything
    python tools/grid.py cast 'date_*'    some topics: cast, compare, add or a function's name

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
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from fnmatch import fnmatchcase
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from grid_cases import Case, all_cases, table_definition, table_text
from realhive import HOME, RealHive

from hiveplay.datatypes.printing import format_value
from hiveplay.errors import HiveError
from hiveplay.session import Session

BATCH = 40
WITHOUT_JOBS = {"hive.fetch.task.conversion": "more"}


class Answer(NamedTuple):
    error: str | None
    #: None where Hive does not tell.
    type: str | None = None
    values: Sequence[str] = ()


#: Runs cases that have the same rows in one statement. A failure comes back as a single answer.
Engine = Callable[[Sequence[Case]], list[Answer]]


def select(cases: Sequence[Case]) -> str:
    columns = ", ".join(f"{case.sql} AS c{place}" for place, case in enumerate(cases))
    return f"SELECT {columns} FROM edges WHERE n < {cases[0].rows}"


def ask_hiveplay(session: Session, cases: Sequence[Case]) -> list[Answer]:
    try:
        result = session.execute(select(cases))
        columns = list(zip(*result.rows, strict=True))
    except HiveError as error:
        return [Answer(str(error))]
    return [
        Answer(None, str(column.type), [format_value(value, column.type) for value in values])
        for column, values in zip(result.columns, columns, strict=True)
    ]


def ask_hive(hive: RealHive, cases: Sequence[Case]) -> list[Answer]:
    # A marker after each value keeps the columns apart, whatever tabs and line breaks they hold.
    ok, lines = hive.run(re.sub(r"( AS c\d+)", r"\1, '¦'", select(cases)))
    if not ok:
        return [Answer(lines[0])]
    values = re.split("\t¦[\t\n]", "\n".join(lines) + "\n")[:-1]
    types: list[str | None] = [None] * len(cases)
    if cases[0].rows > 1 and hive.run(f"CREATE OR REPLACE VIEW typed AS {select(cases)}")[0]:
        types = [line.split("\t")[1].strip() for line in hive.run("DESCRIBE typed")[1]]
    return [Answer(None, type, values[place :: len(cases)]) for place, type in enumerate(types)]


def ask_all(engine: Engine, cases: Sequence[Case], size: int) -> Iterator[tuple[Case, Answer]]:
    """Ask `size` cases at a time, and in smaller batches where one of them fails."""
    for _, alike in groupby(sorted(cases, key=lambda case: case.rows), lambda case: case.rows):
        group = list(alike)
        for start in range(0, len(group), size):
            batch = group[start : start + size]
            answers = engine(batch)
            if len(answers) == len(batch):
                yield from zip(batch, answers, strict=True)
            else:
                yield from ask_all(engine, batch, max(len(batch) // 6, 1))


def hive_answers(
    expected: dict[Case, Answer], folder: str, cache: Path, settings: dict[str, str]
) -> dict[Case, Answer]:
    """Return Hive's answers. `expected` only tells which cases are likely to fail, and so are asked alone."""
    version = hashlib.sha1((table_definition("") + table_text() + "".join(settings)).encode()).hexdigest()
    keys = {case: f"{version} {case.rows} {case.sql}" for case in expected}
    with ExitStack() as stack:
        database = stack.enter_context(closing(sqlite3.connect(cache, timeout=60, isolation_level=None)))
        database.execute("PRAGMA synchronous = OFF")
        database.execute("CREATE TABLE IF NOT EXISTS answers (key PRIMARY KEY, answer)")
        known = dict(database.execute("SELECT key, answer FROM answers"))
        if missing := [case for case in expected if keys[case] not in known]:
            hive = stack.enter_context(closing(RealHive(settings=WITHOUT_JOBS | settings)))
            hive.run(table_definition(folder))
            for fails, size in ((False, BATCH), (True, 1)):
                cases = [case for case in missing if bool(expected[case].error) == fails]
                for case, answer in ask_all(lambda batch: ask_hive(hive, batch), cases, size):
                    known[keys[case]] = json.dumps(answer)
                    database.execute("REPLACE INTO answers VALUES (?, ?)", (keys[case], known[keys[case]]))
    return {case: Answer(*json.loads(known[key])) for case, key in keys.items()}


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
    wrong = {
        f"{inputs(case, row)}: hive {a[:80]!r}, ours {b[:80]!r}": None
        for row, (a, b) in enumerate(zip(theirs.values, ours.values, strict=False))
        if a != b
    }
    if len(theirs.values) != len(ours.values):
        return f"hive {len(theirs.values)} rows, ours {len(ours.values)}"
    return "\n    ".join(list(wrong)[:3]) or None


_COLUMNS = ["n", *re.findall(r"\b[xy]_\w+", table_definition(""))]
_ROWS = [dict(zip(_COLUMNS, line.split("|"), strict=True)) for line in table_text().splitlines()]


def inputs(case: Case, row: int) -> list[str]:
    return [_ROWS[row][column] for column in re.findall(r"\b[xy]_\w+", case.sql)]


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
    cases = [case for case in all_cases() if any(fnmatchcase(case.topic, topic) for topic in options.topics)]
    with tempfile.TemporaryDirectory() as folder, Session() as session:
        Path(folder, "edges.txt").write_text(table_text(), encoding="utf-8")
        for key, value in WITHOUT_JOBS.items():
            session.settings.set(key, value)
        session.execute(table_definition(folder))
        ours = dict(ask_all(lambda batch: ask_hiveplay(session, batch), cases, BATCH))
        stock = hive_answers(ours, folder, options.cache, {})
        doubted = {case: ours[case] for case in cases if difference(case, stock[case], ours[case])}
        rule_based = hive_answers(doubted, folder, options.cache, {"hive.cbo.enable": "false"})
    wrong: Counter[str] = Counter()
    for case in sorted(doubted, key=lambda case: case.topic):
        if difference(case, rule_based[case], ours[case]):
            wrong[case.topic] += 1
            if wrong[case.topic] <= options.show:
                print(f"{case.sql}\n    {difference(case, stock[case], ours[case])}")
    print("Differing:", ", ".join(f"{topic} {count}" for topic, count in wrong.most_common()) or "none")
    for label, count in (("a stock Hive", len(doubted)), ("one of its two planners", wrong.total())):
        agreeing = len(cases) - count
        print(
            f"{agreeing} of {len(cases)} expressions ({agreeing / max(len(cases), 1):.2%}) agree with {label}"
        )


if __name__ == "__main__":
    main()
