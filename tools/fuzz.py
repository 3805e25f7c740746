"""Feed hiveplay bad input, and report each place that raises an Internal error or takes too long.

statements  follows each statement of the scripts with mutants of it. A script is a .sql file or a
            transcript, and the default is every transcript in tests/scripts.
calls       calls every function on extreme values.
files       reads damaged files of each format.
plans       reads and compares mutants of the plans in the transcripts, as `--plan` does.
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

from hiveplay.commands.explain.printed_plans import describe_printed_plans
from hiveplay.commands.result import Result
from hiveplay.errors import HiveError, InternalError
from hiveplay.session import Session
from hiveplay.syntax.keywords import KEYWORDS, RESERVED
from hiveplay.syntax.script import command_name, split_script

ROOT = Path(__file__).resolve().parent.parent
SECONDS = 20

TOKEN = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|`[^`]*`|\d[\w.]*|\w+|<=>|[<>!=]=|<>|\|\||\S""")
PLAN = re.compile(r"^(?:STAGE DEPENDENCIES|Plan .*optimized|Vertex dep).*?(?=^hive> |\Z)", re.M | re.S)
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
NOISE = [*sorted(KEYWORDS), *[*"'\"`，\\();\n", "--", "/*", "*/", "${"] * 3]
INSPECTIONS = [
    *[f"EXPLAIN {form}" for form in ("", "FORMATTED", "LOGICAL", "ANALYZE")],
    *[f"EXPLAIN {form}" for form in ("TREE", "STEPS", "CBO", "LINEAGE", "MERMAID")],
    *("PROFILE", "TRACE", "TRACE", "TRACE WHERE {}", "TRACE RESULT WHERE {}", "TRACE RESULT WHERE true"),
]
#: Queries around a query `q`, which may have a column `c`.
NESTINGS = [
    "SELECT * FROM ({q}) s ORDER BY 1 LIMIT 2",
    "SELECT DISTINCT {c} FROM ({q}) s WHERE {c} IS NOT NULL",
    "SELECT {c}, count(*), rank() OVER (ORDER BY {c}) FROM ({q}) s GROUP BY {c} WITH ROLLUP",
    "SELECT e FROM ({q}) s LATERAL VIEW OUTER explode(array({c})) v AS e WHERE e = {c}",
    *[f"({{q}}) {operator} ({{q}})" for operator in ("UNION ALL", "UNION", "EXCEPT ALL", "INTERSECT")],
    *[
        f"WITH w AS ({{q}}) SELECT a.* FROM w a {rest}"
        for rest in (
            "LEFT JOIN w b ON a.{c} = b.{c} AND b.{c} IS NULL",
            "FULL JOIN (SELECT * FROM w LIMIT 1) b ON a.{c} <=> b.{c} WHERE b.{c} IS NULL",
            "WHERE {c} NOT IN (SELECT {c} FROM w LIMIT 1)",
            "WHERE EXISTS (SELECT 1 FROM w b WHERE a.{c} = b.{c})",
            "WHERE {c} < (SELECT max(b.{c}) FROM w b WHERE a.{c} <> b.{c})",
        )
    ],
]
SWITCHES = [
    *[f"hive.{name}" for name in ("auto.convert.join", "map.aggr", "groupby.skewindata", "optimize.ppd")],
    *[f"hive.optimize.{name}" for name in ("reducededuplication", "constant.propagation")],
]
CONDITIONS = ["{} IS NOT NULL", "{} IS NULL", "{} > 1", "{} LIKE '%1%'", "{}"]
FAMILIES = [
    ["+", "-", "*", "/", "%", "DIV", "&", "||", "=", "<", ">=", "<=>", "<>", "LIKE", "RLIKE", "AND", "OR"],
    ["JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN", "LEFT SEMI JOIN", "CROSS JOIN"],
    ["UNION", "INTERSECT", "EXCEPT"],
    ["ORDER", "SORT", "CLUSTER", "DISTRIBUTE", "GROUP"],
    ["SELECT", "SELECT DISTINCT"],
    ["WHERE", "HAVING"],
    ["INT", "STRING", "DOUBLE", "BOOLEAN", "DATE", "TIMESTAMP", "BINARY", "DECIMAL", "CHAR(2)", "ARRAY<INT>"],
]

EXTREMES = {
    "tinyint": ["127Y", "-127Y - 1Y", "0Y", "tinyint(NULL)"],
    "int": ["0", "1", "-1", "2", "2147483647", "-2147483647 - 1", "int(NULL)", "40"],
    "bigint": ["9223372036854775807", "-9223372036854775807 - 1", "3L", "bigint(NULL)"],
    "float": ["float(3.4e38)", "float('NaN')", "float(0.1)"],
    "double": ["1e308", "-1e308", "double('NaN')", "1e999", "-0e0", "0.5e0", "4.9e-324", "double(NULL)"],
    "decimal": [f"CAST({value} AS DECIMAL(38, 10))" for value in ("9" * 28, "-0.0000000001", "0", "NULL")],
    "boolean": ["true", "false", "boolean(NULL)"],
    "string": [
        *("''", "' '", "'中😀'", "'%'", "'(['", "'\\\\'", "'$9'", "'-1'", "'1e999'", "'yyyy-MM'", "'UTF-8'"),
        *("'9999-12-31 23:59:59'", "'0000-00-00'", """'{"a":[1]}'""", "'$.a[0]'", "'<a>'", "string(NULL)"),
    ],
    "char": ["CAST('a' AS CHAR(3))", "CAST('' AS CHAR(3))"],
    "binary": ["unhex('FF00')", "binary('')", "binary(NULL)"],
    "date": ["DATE '9999-12-31'", "DATE '0001-01-01'", "DATE '2024-02-29'", "date(NULL)"],
    "timestamp": ["TIMESTAMP '9999-12-31 23:59:59.999999'", "TIMESTAMP '0001-01-01 00:00:00'"],
    "array": ["array('a', NULL)", "split('', 'a')", "split(string(NULL), 'a')"],
    "map": ["map('a', 1)", "map('a', int(NULL))"],
    "struct": ["named_struct('a', array(0.5e0))", "named_struct('a', array(double(NULL)))"],
}
WINDOWS = [
    "OVER ()",
    "OVER (ORDER BY {})",
    "OVER (ORDER BY {} RANGE BETWEEN 1 PRECEDING AND 2147483647 FOLLOWING)",
]
STORAGES = [
    *("STORED AS TEXTFILE", "STORED AS ORC", "STORED AS PARQUET"),
    "STORED AS ORC TBLPROPERTIES ('orc.compress' = 'NONE')",
    "ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' ESCAPED BY '\\\\'",
    "ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.JsonSerDe'",
    "ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.OpenCSVSerde'",
]

#: Statements to try, each with its session and where it comes from.
Trials = Iterator[tuple[Session, str, str]]


@dataclass
class Finding:
    place: str
    detail: str
    origin: str
    sql: str


class Mutator:
    """Most changes keep a statement grammatical, so that it gets as far as the planner and the executor."""

    def __init__(self, statements: list[str], seed: int) -> None:
        self.random = random.Random(seed)
        self.donors = [TOKEN.findall(sql) for sql in statements if can_mutate(sql)]
        self.functions = [a for tokens in self.donors for a, b in pairwise(tokens) if b == "(" and is_name(a)]

    def mutate(self, sql: str) -> str:
        tokens = TOKEN.findall(sql)
        if tokens[0].upper() == "EXPLAIN" and tokens[1:] and self.random.random() < 0.5:
            del tokens[0]
        is_query = tokens[0].upper() == "SELECT"
        is_nested = is_query and self.random.random() < 0.3
        is_inspected = self.random.random() < (0.4 if "SELECT" in sql.upper() else 0.05)
        for _ in range(self.random.choice([0, 0, 1, 2] if is_nested or is_inspected else [1, 1, 2, 3])):
            change = self.replace if self.random.random() < 0.8 else self.scramble
            change(tokens)
        choose, mutant = self.random.choice, " ".join(tokens)
        name = choose([a for a, b in pairwise(tokens) if is_name(a) and b.upper() in (",", "FROM")] or ["a"])
        if is_nested:
            mutant = choose(NESTINGS).format(q=mutant, c=name)
        return (
            f"{choose(INSPECTIONS).format(choose(CONDITIONS).format(name))} {mutant}"
            if is_inspected
            else mutant
        )

    def switch(self) -> str:
        return f"SET {self.random.choice(SWITCHES)}={self.random.choice(['true', 'false'])}"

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


def perform(session: Session, sql: str) -> Result:
    if not sql.startswith(".plan "):
        return session.execute(sql)
    texts = [(name, Path(name).read_text("utf-8")) for name in sql.split()[1:]]
    return session.call(lambda context: describe_printed_plans(texts, context))


def attempt(session: Session, sql: str) -> tuple[str, str] | None:
    """Return where and how the statement broke hiveplay, if it did."""
    timer = threading.Timer(SECONDS, _thread.interrupt_main)
    timer.start()
    try:
        list(perform(session, sql).rows)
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
def scratch_session(warehouse: Path | None = None) -> Iterator[Session]:
    with (
        tempfile.TemporaryDirectory() as folder,
        chdir(folder),
        redirect_stderr(StringIO()),
        Session(shutil.copytree(warehouse, "warehouse") if warehouse else "warehouse") as session,
    ):
        session.settings.set("data", (ROOT / "tests" / "data").as_posix())
        yield session


def mutated_scripts(scripts: list[Path], seed: int, rounds: int, warehouse: Path | None = None) -> Trials:
    loaded = {script: read_statements(script) for script in scripts}
    mutator = Mutator([sql for statements in loaded.values() for sql in statements], seed)
    for script, statements in loaded.items():
        with scratch_session(warehouse) as session:
            for sql in statements:
                mutants = [mutator.mutate(sql) for _ in range(rounds)] if can_mutate(sql) else []
                pieces = [piece.text for mutant in mutants for piece in split_script(mutant)]
                switches = [mutator.switch()] if mutator.random.random() < 0.1 else []
                for text in [*switches, sql, *filter(can_mutate, pieces)]:
                    yield session, script.name, text


def random_calls(seed: int, rounds: int) -> Trials:
    """Call every function on extreme values, as columns and as constants."""
    dice = random.Random(seed)
    with scratch_session() as session:
        create_extremes(session)
        names = [name for (name,) in session.execute("SHOW FUNCTIONS").rows]
        for name in names * rounds:
            # Arguments of one type are the likeliest to get past a function's checks.
            kinds = [dice.choice(list(EXTREMES)), "string", "int"]
            columns = [dice.choice(kinds) for _ in range(dice.choice([1, 1, 2, 2, 2, 3, 3, 4]))]
            arguments = [dice.choice([f"c_{column}", dice.choice(EXTREMES[column])]) for column in columns]
            window = dice.choice(WINDOWS).format(f"c_{kinds[0]}") if dice.random() < 0.15 else ""
            sql = f"SELECT `{name}`({', '.join(arguments)}) {window} FROM extremes"
            if can_mutate(sql):
                yield session, "calls", sql


def damaged_files(seed: int, rounds: int) -> Trials:
    dice = random.Random(seed)
    with scratch_session() as session:
        create_extremes(session)
        for number, storage in enumerate(STORAGES):
            columns = "c_string, string(c_int) n" if "CSV" in storage else "*"
            session.execute(f"CREATE TABLE stored{number} {storage} AS SELECT {columns} FROM extremes")
            (path,) = Path("warehouse").glob(f"**/stored{number}/0*")
            whole = path.read_bytes()
            for _ in range(rounds):
                data = bytearray(whole)
                start = dice.randrange(len(data))
                end = start + dice.choice([0, 1, 1, 1, 8, len(data)])
                data[start:end] = dice.randbytes(dice.choice([0, 1, 1, 8]))
                path.write_bytes(data)
                yield session, f"{storage}, bytes {start} to {end}", f"SELECT * FROM stored{number}"


def damaged_plans(seed: int, rounds: int) -> Trials:
    dice = random.Random(seed)
    pages = [path.read_text("utf-8") for path in sorted((ROOT / "tests" / "scripts").rglob("*.txt"))]
    plans = [plan.splitlines() for page in pages for plan in PLAN.findall(page)]
    with scratch_session() as session:
        for _ in range(rounds * 50):
            whole = dice.choice(plans)
            lines = list(whole)
            for _ in range(dice.choice([1, 1, 3, 20])):
                start, line = (
                    dice.randrange(len(lines)),
                    dice.choice(dice.choice([lines, dice.choice(plans)])),
                )
                cut = dice.randrange(len(line) + 1)
                odd = dice.choice([*"0|(['\",:{\x1b", "9" * 30, "_col", "-1", " <- "])
                changes = [line, f"  {line}", line[2:], line[:cut], line[:cut] + odd + line[cut:]]
                changes.append(re.sub(r"\d+", lambda _: str(dice.randrange(9)), lines[start]))
                lines[start : start + dice.choice([0, 1, 1, 9, len(lines)])] = [dice.choice(changes)]
            Path("whole").write_text("\n".join(whole), "utf-8")
            Path("mutant").write_text(text := "\n".join(lines), "utf-8")
            yield session, text, dice.choice([".plan mutant", ".plan mutant", ".plan whole mutant"])


def create_extremes(session: Session) -> None:
    rows = [
        "SELECT " + ", ".join(f"{values[row % len(values)]} c_{kind}" for kind, values in EXTREMES.items())
        for row in range(max(map(len, EXTREMES.values())))
    ]
    session.execute(f"CREATE TABLE extremes AS {' UNION ALL '.join(rows)} ORDER BY c_int")


def run(trials: Trials) -> tuple[int, list[Finding]]:
    """Return how many statements ran, and what they found."""
    outcomes = [(attempt(session, sql), origin, sql) for session, origin, sql in trials]
    return len(outcomes), [Finding(*fault, origin, sql) for fault, origin, sql in outcomes if fault]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("target", choices=["statements", "calls", "files", "plans"])
    parser.add_argument("scripts", nargs="*", type=Path, metavar="SCRIPT")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--rounds", type=int, default=10, help="for each statement, function or format")
    parser.add_argument("--warehouse", type=Path, help="start each script on a copy of this warehouse")
    options = parser.parse_intermixed_args()
    if options.target == "statements":
        scripts = options.scripts or sorted((ROOT / "tests" / "scripts").rglob("*.txt"))
        warehouse = options.warehouse and options.warehouse.resolve()
        trials = mutated_scripts(scripts, options.seed, options.rounds, warehouse)
    else:
        trials = {"calls": random_calls, "files": damaged_files, "plans": damaged_plans}[options.target](
            options.seed, options.rounds
        )
    count, findings = run(trials)
    places = defaultdict(list)
    for finding in findings:
        places[finding.place].append(finding)
    for place, group in sorted(places.items()):
        shortest = min(group, key=lambda finding: len(finding.sql))
        print(f"{place} ({len(group)} times): {shortest.detail}\n    {shortest.origin}: {shortest.sql}")
    print(f"{count} statements, {len(places)} faulty places")
    return 1 if findings else 0


if __name__ == "__main__":
    sys.exit(main())
