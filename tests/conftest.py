"""Fixtures for all tests, and the replay of real Hive's transcripts in tests/scripts/.

A transcript is what `python tools/realhive.py SCRIPT.sql` prints, after a first line `-- purpose`. It runs
on an empty warehouse in UTC, and `${hiveconf:data}` names tests/data. Rows must come in Hive's order,
errors must have Hive's first line (a ParseException only up to its position), and plans may differ in
paths, ids and trailing space. A line before a statement's `hive>` loosens the check:

    -- any order        the same rows in any order
    -- words            the same text apart from padding
    -- unstamped        the same words apart from paths, times and the user
    -- kind             the same class and number of error
    -- no statistics    the same plan apart from its `Statistics:` lines
    -- runs             no error, whatever the output
"""

import os
import re
import time
from dataclasses import dataclass
from difflib import unified_diff
from pathlib import Path

import pytest

from hiveplay.datatypes.printing import format_value
from hiveplay.errors import HiveError, InternalError
from hiveplay.session import Session
from hiveplay.syntax.script import split_script

DATA = Path(__file__).parent / "data"
SCRIPTS = Path(__file__).parent / "scripts"

MARKS = ("any order", "words", "unstamped", "kind", "no statistics", "runs")
PROMPT = re.compile(rf"^(?:-- ({'|'.join(MARKS)})\n)?hive> ", re.MULTILINE)
STATEMENT = re.compile(r"""(?:'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|`[^`]*`|\\;|[^;])*+""", re.DOTALL)
STAMP = re.compile(r"file:/[^\s,']*|\d{10,13}|CreateTime:.*|(?:[Oo]wner:|last_modified_by\W+)\s*\w+")
#: In a plan: paths, the names of Tez's graphs, and the numbers in operators' ids.
ARBITRARY = re.compile(r"file:/\S*|(?<=DagId:).*|(?<=DagName:).*|(?<=[A-Z]{2}_)\d+(?=[].])")


def pytest_configure():
    os.environ["TZ"] = "UTC"
    for name in ("HIVE_CONF_DIR", "HIVE_HOME", "HIVEPLAY_WAREHOUSE"):
        os.environ.pop(name, None)
    if hasattr(time, "tzset"):
        time.tzset()


def new_session():
    session = Session()
    session.settings.set("data", DATA.as_posix())
    return session


def printed(session, sql):
    """Return the lines that the command line would print for one statement."""
    result = session.execute(sql)
    types = [column.type for column in result.columns]
    return ["\t".join(map(format_value, row, types)) for row in result.rows]


@pytest.fixture
def session():
    """A session on an empty, temporary warehouse."""
    with new_session() as opened:
        yield opened


@pytest.fixture
def run(session):
    """Runs a script on `session` and returns the lines that its last statement prints."""
    return lambda script: [printed(session, statement.text) for statement in split_script(script)][-1]


@dataclass
class Step:
    line: int
    mark: str | None
    sql: str
    answer: list[str]

    def comparable(self, lines):
        """Reduce Hive's lines or ours to what must agree."""
        failure = lines[0].rstrip() if lines and lines[0].startswith("FAILED:") else None
        if failure and self.mark == "kind":
            return [re.match(r"FAILED: \w*( \[Error \d+\])?", failure)[0]]
        if failure:
            # Hive's processors for SET and the like give their errors without the word.
            return [re.sub(r"(ParseException line \d+:\d+).*", r"\1", failure).removeprefix("FAILED: ")]
        if self.mark == "runs":
            return []
        if self.sql.lower().startswith("explain"):
            lines = [ARBITRARY.sub("?", line).rstrip() for line in lines if line.strip()]
        if self.mark == "no statistics":
            return [line for line in lines if not line.lstrip().startswith("Statistics:")]
        if self.mark == "unstamped":
            lines = [STAMP.sub("?", line) for line in lines]
        if self.mark in ("words", "unstamped"):
            return [" ".join(line.split()) for line in lines]
        return sorted(lines) if self.mark == "any order" else lines


def read_steps(transcript):
    prompts = list(PROMPT.finditer(transcript))
    for prompt, end in zip(prompts, [*(p.start() for p in prompts[1:]), len(transcript)], strict=True):
        sql = STATEMENT.match(transcript, prompt.end())[0]
        answer = transcript[prompt.end() + len(sql) + len(";\n") : end].split("\n")[:-1]
        if answer[-1:] == [""]:
            answer.pop()
        yield Step(transcript.count("\n", 0, prompt.end()) + 1, prompt[1], sql, answer)


def answer_of(session, sql):
    try:
        return [line for row in printed(session, sql) for line in row.split("\n")]
    except InternalError:
        raise
    except HiveError as error:
        return str(error).split("\n")[:1]


class TranscriptFile(pytest.File):
    def collect(self):
        yield Transcript.from_parent(self, name=self.path.stem)


class Transcript(pytest.Item):
    def runtest(self):
        steps = list(read_steps(self.path.read_bytes().decode()))
        assert steps, "The transcript has no `hive>` line."
        differences = []
        with new_session() as session:
            for step in steps:
                want, have = step.comparable(step.answer), step.comparable(answer_of(session, step.sql))
                if want != have:
                    diff = unified_diff(want, have, "hive", "hiveplay", lineterm="", n=2)
                    differences += [f"{self.path.name}:{step.line}: {step.sql}", *diff, ""]
        if differences:
            pytest.fail("\n".join(differences), pytrace=False)

    def repr_failure(self, excinfo):
        return super().repr_failure(excinfo, style="short")

    def reportinfo(self):
        return self.path, 0, self.path.relative_to(SCRIPTS).as_posix()


def pytest_collect_file(file_path, parent):
    if file_path.suffix == ".txt" and file_path.is_relative_to(SCRIPTS):
        return TranscriptFile.from_parent(parent, path=file_path)
    return None


SHOP = r"""
CREATE TABLE customers (id INT, name STRING, region STRING);
INSERT INTO customers VALUES
  (1, 'Ann', 'east'), (2, '李雷', 'west'), (3, 'Cy', 'east'), (NULL, 'Nobody', NULL);
CREATE TABLE orders (no INT, customer INT, amount INT, code STRING) PARTITIONED BY (day STRING);
INSERT INTO orders PARTITION (day = 'mon') VALUES (10, 1, 5, '7'), (11, 1, 30, 'x'), (12, 2, 15, '9');
INSERT INTO orders PARTITION (day = 'tue') VALUES (13, 9, 40, '10'), (14, NULL, 8, '');
CREATE TABLE phones (customer INT, phone STRING);
INSERT INTO phones VALUES (1, 'a,b'), (1, NULL), (2, 'c');
CREATE TABLE ids AS SELECT 9007199254740993 id, '9007199254740992' text, 1e300 big;
CREATE TABLE hostile (id INT, text STRING) STORED AS ORC;
INSERT INTO hostile VALUES
  (1, '</script><img src=x onerror=a()>'), (2, '\u001b[2J"\'\r\n\u202e'), (3, '{{data}}');
"""


class Shop:
    """A few small tables, with NULL keys, repeated keys and dirty text."""

    def __init__(self, session):
        self.session = session
        self.warnings = []
        session.context.warn = self.warnings.append

    def lines(self, sql):
        self.warnings.clear()
        return [row[0] for row in self.session.execute(sql).rows]

    def words(self, sql):
        """Return the output without its layout."""
        return " ".join(" ".join(self.lines(sql)).split())


@pytest.fixture(scope="session")
def shop_tables():
    with Session() as session:
        for statement in split_script(SHOP):
            session.execute(statement.text)
        yield Shop(session)


@pytest.fixture
def shop(shop_tables):
    yield shop_tables
    shop_tables.session.execute("RESET")


@pytest.fixture(params=[1, 1 << 30], ids=["numpy", "arrow"])
def with_and_without_numpy(request, monkeypatch):
    monkeypatch.setattr("hiveplay.vectors.late_libraries.NUMPY.few_rows", request.param)


@pytest.fixture
def end_of():
    """Return what polls an asynchronous cursor, PyHive's or ours, and gives its last status."""
    from TCLIService.ttypes import TOperationState

    def wait(cursor):
        under_way = TOperationState.PENDING_STATE, TOperationState.RUNNING_STATE
        while (status := cursor.poll()).operationState in under_way:
            continue
        return status

    return wait
