"""Over generated queries, tracing changes no result, and every verdict agrees with the result.

Each source row has an id of its own, and each query carries the ids into its result. So the result itself
says which source rows are behind which of its rows, without any help from lineage.
"""

import random
import re

import pytest

from hiveplay.commands.dml.queries import plan_statement
from hiveplay.executor.run import execute
from hiveplay.session import Session
from hiveplay.syntax.parser import parse_statement
from hiveplay.tracing.recording import Recording

CONDITIONS = ["k > 1", "v <> 'x'", "k is null", "k = 1 or v = 'x,y'", "k is not null and v > 'a'", "1 = 0"]
ON_EXTRAS = ["", "", " and l.v = 'x'", " and r.k > 1", " and l.v < r.v"]
SETTINGS = {
    "hive.auto.convert.join": ["false", "false", "true"],
    "hive.execution.engine": ["mr", "tez"],
    "mapreduce.job.reduces": ["-1", "-1", "3"],
    "hive.map.aggr": ["true", "true", "false"],
    "hive.fetch.task.conversion": ["minimal", "more"],
    "hiveplay.batch.size": ["2", "1000"],
    "hiveplay.split.size": ["20", "8M"],
}


class Generator:
    """Makes queries of the columns `ids`, `k` and `v`, in which no table is read twice."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.tables = ["a", "b", "c"]
        self.random.shuffle(self.tables)

    def query(self, depth):
        if not depth:
            table = self.tables.pop()
            pruning = " where p = 1" if table == "c" and self.random.random() < 0.5 else ""
            return f"select id as ids, k, v from {table}{pruning}"
        inner, pick = self.query(depth - 1), self.random.choice
        kind = pick(
            ["where", "view", "group", "window", "limit", *["join", "join", "union"] * bool(self.tables)]
        )
        other = self.query(0) if kind in ("join", "union") else ""
        ids = "concat_ws(' ', sort_array(collect_list(ids)))"
        return {
            "where": f"select * from ({inner}) t where {pick(CONDITIONS)}",
            "view": f"select ids, k, e as v from ({inner}) t"
            f" lateral view {pick(['', 'outer'])} explode(split(v, ',')) x as e",
            "group": f"select {ids} as ids, k, max(v) as v from ({inner}) t group by k"
            + pick(["", " having count(*) > 1", " grouping sets (k, ())"]),
            "window": "select ids, k, v from (select *, row_number() over (partition by k order by ids, v) n"
            f" from ({inner}) t) w where n = 1",
            "limit": f"select * from ({inner}) t {pick(['', 'order by ids, v, k'])}"
            f" limit {pick([1, 3, '1, 2'])}",
            "union": f"select * from ({inner}) t union all {other}",
            "join": "select concat_ws(' ', l.ids, r.ids) as ids, nvl(l.k, r.k) as k, r.v"
            f" from ({inner}) l {pick(['', 'left', 'right', 'full'])} join ({other}) r"
            f" on l.k {pick(['=', '=', '<=>'])} r.k{pick(ON_EXTRAS)}",
        }[kind]


@pytest.fixture(scope="module")
def warehouse():
    chance = random.Random(7)

    def rows(table, numbers):
        keys, texts = ["1", "1", "2", "3", "null"], ["'x'", "'x,y'", "'b'", "''", "null"]
        return ", ".join(f"('{table}{n}', {chance.choice(keys)}, {chance.choice(texts)})" for n in numbers)

    with Session() as session:
        for table in "ab":
            session.execute(f"create table {table} (id string, k int, v string)")
            session.execute(f"insert into {table} values {rows(table, range(1, 7))}")
        session.execute("create table c (id string, k int, v string) partitioned by (p int)")
        session.execute(f"insert into c partition (p = 1) values {rows('c', range(1, 5))}")
        session.execute(f"insert into c partition (p = 2) values {rows('c', range(5, 8))}")
        yield session


def paragraphs(session, sql):
    text = "\n".join(line for (line,) in session.execute(sql).rows)
    return [" ".join(paragraph.split()) for paragraph in text.split("\n\n")]


@pytest.mark.parametrize("seed", range(25))
def test_traces_tell_the_truth(warehouse, seed):
    generator = Generator(seed)
    sql = generator.query(generator.random.randint(1, 3))
    for key, values in SETTINGS.items():
        warehouse.settings.set(key, generator.random.choice(values))
    if "grouping sets" in sql:
        warehouse.settings.set("hive.map.aggr", "true")
    rows = list(warehouse.execute(sql).rows)

    plan = plan_statement(parse_statement(sql), warehouse.context)
    assert list(execute(plan, warehouse.context.execution(observer=Recording(plan, 1 << 30))).rows()) == rows

    traces = paragraphs(warehouse, f"trace {sql}")
    told = len(traces) + sum(map(int, re.findall(r"and likewise (\d+) more", " ".join(traces))))
    assert told == sum({"a": 6, "b": 6, "c": 7}[t] for t in "abc" if t not in generator.tables)
    for trace in traces:
        source = re.search(r"\(id = ([abc]\d)", trace)[1]
        reached = [str(number) for number, row in enumerate(rows, 1) if source in row[0].split()]
        if reached:
            more = f" and {len(reached) - 8} more" if len(reached) > 8 else ""
            assert trace.endswith(f"result row{'s' * (len(reached) > 1)} {', '.join(reached[:8])}{more}")
        else:
            assert "✗" in trace and "✓" not in trace
        assert "dropped by LIMIT" not in trace or " limit " in sql

    for trace in paragraphs(warehouse, f"trace result where true {sql}")[: min(len(rows), 5)]:
        behind = rows[int(re.match(r"result row (\d+)", trace)[1]) - 1][0].split()
        told = re.findall(r"(?<!result) row \d \(id = ([abc]\d)[^)]*\)(?: used (\d+) times)?", trace)
        assert sorted(source for source, uses in told for _ in range(int(uses or 1))) == sorted(behind)


@pytest.mark.parametrize("seed", range(25))
def test_a_value_comes_from_the_rows_that_trace_names_and_the_columns_that_lineage_names(warehouse, seed):
    generator = Generator(seed)
    sql = generator.query(generator.random.randint(1, 3))
    warehouse.execute("reset")
    [lineage, *_] = paragraphs(warehouse, f"explain lineage {sql}")
    sources = {
        name: re.findall(r"(\w)\.(\w+)", text)
        for name, text in re.findall(r"(\w+) ← ((?:\w\.\w+,? ?)+)", lineage)
    }
    stored = {
        row[0]: dict(zip(["id", "k", "v"], row, strict=True))
        for table in "abc"
        for row in warehouse.execute(f"select id, k, v from {table}").rows
    }
    assert {name: {column for _, column in each} for name, each in sources.items()} == {
        "ids": {"id"},
        "k": {"k"},
        "v": {"v"},
    }

    rows = list(warehouse.execute(sql).rows)
    for trace in paragraphs(warehouse, f"trace result where true {sql}")[: min(len(rows), 5)]:
        row = rows[int(re.match(r"result row (\d+)", trace)[1]) - 1]
        behind = re.findall(r"(?<!result) row \d \(id = ([abc]\d)", trace)
        for name, value in zip(["ids", "k", "v"], row, strict=True):
            given = [
                stored[key][column] for table, column in sources[name] for key in behind if key[0] == table
            ]
            assert value is None or pieces([value]) <= pieces(given), (name, sql)


def pieces(values):
    """The queries only split texts at commas, and join them with spaces."""
    return {piece for value in values for piece in re.split("[, ]", str(value))}
