"""Run mutated statements, and report each place that raises an Internal error or takes too long.

    python tools/fuzz.py [--seed N] [--mutants N] [--warehouse DIR] [SCRIPT…]

A script is a .sql file or a transcript; the default is every transcript in tests/scripts. Each runs in a
session of its own, with every statement followed by its mutants.
"""

import _thread
import argparse
import random
import re
import shutil
import sys
import tempfile
import threading
import traceback
from collections import defaultdict
from collections.abc import Iterator
from contextlib import chdir, contextmanager, redirect_stderr
from dataclasses import dataclass
from io import StringIO
from itertools import pairwise
from pathlib import Path

from hiveplay.errors import HiveError, InternalError
from hiveplay.session import Session
from hiveplay.syntax.keywords import KEYWORDS, RESERVED
from hiveplay.syntax.script import command_name, split_script

ROOT = Path(__file__).resolve().parent.parent
SECONDS = 20

TOKEN = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|`[^`]*`|\d[\w.]*|\w+|<=>|[<>!=]=|<>|\|\||\S""")
#: Statements that name a path or a program are never mutated, and no mutant may become one.
REACHES_OUTSIDE = re.compile(
    r"\b(location|directory|inpath|transform|reflect2?|java_method|in_file)\b|using\s*['\"]", re.I
)

VALUES = [
    *("NULL", "0", "-1", "2147483647", "-9223372036854775807", "1e308", "0.5", "1Y", "9" * 38, "true", "''"),
    *(
        "'中'",
        "'%'",
        "'('",
        "'\\\\'",
        "'2024-02-30'",
        "'NaN'",
        "DATE '9999-12-31'",
        "current_timestamp",
        "1 DAY",
    ),
    *("array()", "array(1, NULL)", "map('a', 1)", "struct(1, 'a')", "binary('a')", "CAST(NULL AS INT)", "*"),
    *("CAST('a' AS CHAR(3))", "CAST('NaN' AS DOUBLE)", "(SELECT 1)", "count(*)", "rank() OVER (ORDER BY 1)"),
]
WRAPPERS = [
    *(
        "max({})",
        "count(DISTINCT {})",
        "sum({}) OVER ()",
        "array({})",
        "explode(array({}))",
        "({})[0]",
        "({}).a",
    ),
    *("CAST({} AS DATE)", "CAST({} AS DECIMAL(5, 2))", "({} IS NULL)", "({} + 1)", "({} IN (SELECT 1))"),
    *("if(rand(1) < 2, {}, NULL)", "coalesce({}, 'a')", "grouping({})"),
]
NOISE = [*sorted(KEYWORDS), *"'`，\\("]
INSPECTIONS = [
    "EXPLAIN",
    "EXPLAIN FORMATTED",
    "EXPLAIN TREE",
    "EXPLAIN STEPS",
    "EXPLAIN MERMAID",
    "PROFILE",
    "TRACE",
]
FAMILIES = [
    ["+", "-", "*", "/", "%", "DIV", "&", "||", "=", "<", ">=", "<=>", "<>", "LIKE", "RLIKE", "AND", "OR"],
    ["JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN", "LEFT SEMI JOIN", "CROSS JOIN"],
    ["UNION", "INTERSECT", "EXCEPT"],
    ["ORDER", "SORT", "CLUSTER", "DISTRIBUTE", "GROUP"],
    ["SELECT", "SELECT DISTINCT"],
    ["WHERE", "HAVING"],
    ["INT", "STRING", "DOUBLE", "BOOLEAN", "DATE", "TIMESTAMP", "BINARY", "DECIMAL", "CHAR(2)", "ARRAY<INT>"],
]


@dataclass
class Finding:
    place: str
    detail: str
    script: str
    sql: str


class Mutator:
    """Most changes keep a statement grammatical, so that it gets as far as the planner and the executor."""

    def __init__(self, statements: list[str], seed: int) -> None:
        self.random = random.Random(seed)
        self.donors = [TOKEN.findall(sql) for sql in statements if can_mutate(sql)]
        self.functions = [a for tokens in self.donors for a, b in pairwise(tokens) if b == "(" and is_name(a)]

    def mutate(self, sql: str) -> str:
        tokens = TOKEN.findall(sql)
        for _ in range(self.random.choice([1, 1, 2, 3])):
            change = self.replace if self.random.random() < 0.8 else self.scramble
            change(tokens)
        if tokens[0].upper() in ("SELECT", "WITH", "FROM") and self.random.random() < 0.3:
            tokens.insert(0, self.random.choice(INSPECTIONS))
        return " ".join(tokens)

    def replace(self, tokens: list[str]) -> None:
        choose = self.random.choice
        index = self.random.randrange(len(tokens))
        token, following = tokens[index], tokens[index + 1 : index + 2]
        families = [family for family in FAMILIES if token.upper() in family]
        if families:
            tokens[index] = choose(families[0])
        elif is_name(token) and following == ["("]:
            tokens[index] = choose(self.functions or [token])
        elif is_name(token) or token[0] in "0123456789'\"":
            names = [name for name in tokens if is_name(name)] or [token]
            tokens[index] = choose([choose(VALUES), choose(names), choose(WRAPPERS).format(token)])

    def scramble(self, tokens: list[str]) -> None:
        donor = self.random.choice(self.donors)
        start, index = self.random.randrange(len(donor)), self.random.randrange(len(tokens)) + 1
        insertion = self.random.choice(
            [
                [],
                donor[start : start + self.random.randint(1, 6)],
                [self.random.choice(NOISE)],
            ]
        )
        tokens[index : index + self.random.randint(0, 3)] = insertion


def is_name(token: str) -> bool:
    return token.isidentifier() and token.upper() not in RESERVED


def can_mutate(sql: str) -> bool:
    return not command_name(sql) and not sql.startswith(".") and not REACHES_OUTSIDE.search(sql)


def read_statements(path: Path) -> list[str]:
    text = path.read_text(encoding="utf-8")
    if path.suffix == ".sql":
        return [statement.text for statement in split_script(text)]
    return [next(split_script(part)).text for part in re.split(r"^hive> ", text, flags=re.M)[1:]]


def attempt(session: Session, sql: str) -> tuple[str, str] | None:
    """Return where and how the statement broke hiveplay, if it did."""
    timer = threading.Timer(SECONDS, _thread.interrupt_main)
    timer.start()
    try:
        list(session.execute(sql).rows)
    except InternalError as error:
        return innermost_place(error.__cause__ or error), error.message
    except HiveError:
        pass
    except KeyboardInterrupt as interrupt:
        if timer.is_alive() and not timer.finished.wait(1):
            raise
        return innermost_place(interrupt), f"still running after {SECONDS} s"
    finally:
        timer.cancel()
    return None


def innermost_place(error: BaseException) -> str:
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if "hiveplay" in frame.filename]
    return f"{frames[-1].filename.rpartition('hiveplay')[2][1:]}:{frames[-1].lineno}"


@contextmanager
def scratch_session(warehouse: Path | None) -> Iterator[Session]:
    with (
        tempfile.TemporaryDirectory() as folder,
        chdir(folder),
        redirect_stderr(StringIO()),
        Session(warehouse and shutil.copytree(warehouse, Path(folder, "warehouse"))) as session,
    ):
        session.settings.set("data", (ROOT / "tests" / "data").as_posix())
        yield session


def fuzz(
    scripts: list[Path], seed: int, mutants: int, warehouse: Path | None = None
) -> tuple[int, list[Finding]]:
    """Return how many mutants ran, and what they found."""
    loaded = {script: read_statements(script) for script in scripts}
    mutator = Mutator([sql for statements in loaded.values() for sql in statements], seed)
    count, findings = 0, []
    for script, statements in loaded.items():
        with scratch_session(warehouse) as session:
            for sql in statements:
                variants = [mutator.mutate(sql) for _ in range(mutants)] if can_mutate(sql) else []
                variants = [variant for variant in variants if can_mutate(variant)]
                count += len(variants)
                for text in [sql, *variants]:
                    if found := attempt(session, text):
                        findings.append(Finding(*found, script.name, text))
    return count, findings


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("scripts", nargs="*", type=Path, metavar="SCRIPT")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--mutants", type=int, default=10, help="for each statement")
    parser.add_argument("--warehouse", type=Path, help="start each script on a copy of this warehouse")
    options = parser.parse_args()
    scripts = options.scripts or sorted((ROOT / "tests" / "scripts").rglob("*.txt"))
    count, findings = fuzz(
        scripts, options.seed, options.mutants, options.warehouse and options.warehouse.resolve()
    )
    places = defaultdict(list)
    for finding in findings:
        places[finding.place].append(finding)
    for place, group in sorted(places.items()):
        shortest = min(group, key=lambda finding: len(finding.sql))
        print(f"{place} ({len(group)} times): {shortest.detail}\n    {shortest.script}: {shortest.sql}")
    print(f"{count} mutants, {len(places)} faulty places")
    return 1 if findings else 0


if __name__ == "__main__":
    sys.exit(main())
