"""Properties of generated queries. `SEEDS=500 pytest tests/executor/test_generated_queries.py` tries more."""

import os
import random
import re
import sqlite3
from collections import Counter
from contextlib import closing
from importlib import import_module
from itertools import product
from unittest.mock import Mock

import pytest

from hiveplay.errors import HiveError
from hiveplay.executor.run import execute
from hiveplay.explain.lineage.targets import targets_of
from hiveplay.planner.binder.statements import bind_statement
from hiveplay.planner.cbo.phases import PHASES
from hiveplay.planner.planning import plan_query
from hiveplay.planner.watching import Watcher
from hiveplay.session import Session
from hiveplay.syntax.parser import parse_statement

SEEDS = range(int(os.environ.get("SEEDS", "6")))
TABLES = {"t": 23, "u": 14, "v": 6, "vacant": 0}


class Generator:
    """Writes queries whose columns are `a INT, b INT, s STRING`, in SQL that means the same to SQLite."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.aliases = 0

    def number(self, tables, depth=2):
        if not depth or self.random.random() < 0.6:
            return f"{self.pick(tables)}.{self.pick('ab')}"
        x, y = self.number(tables, depth - 1), self.pick([self.number(tables, depth - 1), "2"])
        test = self.condition(tables, depth - 1)
        forms = [f"({x} + {y})", f"({x} * {y})", f"abs({x} - {y})", f"coalesce({x}, {y})"]
        return self.pick([*forms, f"CASE WHEN {test} THEN {x} ELSE {y} END", f"CASE {x} WHEN 1 THEN {y} END"])

    def text(self, tables):
        s = f"{self.pick(tables)}.s"
        return self.pick([s, s, s, f"upper({s})", f"coalesce({s}, 'x')"])

    def condition(self, tables, depth=2):
        if depth and self.random.random() < 0.4:
            p, q = self.condition(tables, depth - 1), self.condition(tables, depth - 1)
            return self.pick([f"({p} AND {q})", f"({p} OR {q})", f"({p} OR {q})", f"(NOT {p})"])
        x, y, k = self.number(tables, depth), self.number(tables, 0), self.random.randrange(5)
        sign = self.pick(["=", "<>", "<", "<=", ">", ">="])
        tests = [
            f"{x} {sign} {y}",
            f"{x} {sign} {k}",
            f"{x} IS NULL",
            f"{x} IS NOT NULL",
            f"{x} IN ({k}, 1, 3)",
        ]
        return f"({self.pick([*tests, f'{x} BETWEEN 1 AND {k}', f'{self.text(tables)} {sign} {chr(98)!r}'])})"

    def source(self, depth):
        self.aliases += 1
        alias = f"x{self.aliases}"
        if depth and self.random.random() < 0.5:
            return f"({self.query(depth - 1)}) {alias}", alias
        return f"{self.pick([*'tttuuuvv', 'vacant'])} {alias}", alias

    def joined(self, depth):
        sql, first = self.source(depth)
        tables = [first]
        for _ in range(self.pick([0, 0, 1, 1, 2])):
            source, alias = self.source(depth and depth - 1)
            on = [f"{self.pick(tables)}.{self.pick('aab')} = {alias}.{self.pick('aab')}"]
            tables.append(alias)
            on += [
                self.condition(self.pick([tables, [alias], [first]]), 1) for _ in range(self.pick([0, 0, 1]))
            ]
            sql += f" {self.pick(['', 'LEFT', 'RIGHT', 'FULL'])} JOIN {source} ON {' AND '.join(on)}"
        where = self.pick(["", f" WHERE {self.condition(tables)}"])
        return sql + where, tables

    def query(self, depth=2):
        kind = self.pick(["plain", "plain", "distinct", "group", "group", "window", "union", "limit"])
        if kind == "union" and depth:
            (left, _), (right, _) = self.source(depth), self.source(depth)
            word = self.pick(["UNION ALL", "UNION ALL", "UNION", "INTERSECT", "EXCEPT"])
            return f"SELECT a, b, s FROM {left} {word} SELECT a, b, s FROM {right}"
        source, tables = self.joined(depth)
        a, b, s = self.number(tables), self.number(tables), self.text(tables)
        if kind == "group":
            call = self.pick([f"sum({b})", f"max({b})", f"count({b})", "count(*)", f"count(DISTINCT {b})"])
            having = self.pick(["", "", " HAVING count(*) > 1"])
            return (
                f"SELECT {a} AS a, cast({call} AS INT) AS b, min({s}) AS s FROM {source} GROUP BY {a}{having}"
            )
        if kind == "window":
            call = self.pick(["rank()", "dense_rank()", f"count({b})", f"max({b})", f"min({a})"])
            b = f"cast({call} OVER (PARTITION BY {tables[0]}.s ORDER BY {tables[-1]}.a) AS INT)"
        select = f"SELECT {'DISTINCT ' * (kind == 'distinct')}{a} AS a, {b} AS b, {s} AS s FROM {source}"
        return f"SELECT * FROM ({select}) y ORDER BY a, b DESC, s LIMIT 7" if kind == "limit" else select


class OptimiserGenerator(Generator):
    """Adds what gives the cost-based optimiser work: subqueries, constants, and joins that it may reorder."""

    def number(self, tables, depth=2):
        number = super().number(tables, depth)
        return self.pick([*[number] * 9, "(1 + 1)"]) if depth == 2 else number

    def condition(self, tables, depth=2):
        key = f"{self.pick(tables)}.{self.pick('ab')}"
        test, k = super().condition(tables, depth), self.random.randrange(4)
        if depth < 2:
            return test
        other = super().condition(tables, 0)
        return self.pick(
            [
                test,
                f"({key} = {k} AND {test})",
                f"({key} > {k} AND {key} <= 3)",
                f"({key} = {k} OR {key} = 1 OR {key} = 4)",
                f"({other} AND {key} = {k} OR {other} AND {test})",
            ]
        )

    def subquery_test(self, tables):
        source, alias = self.source(0)
        sign, outer = self.pick([*"===<", "<>"]), self.pick(tables)
        correlation = f"{alias}.a {sign} {outer}.{self.pick('ab')}"
        tests = [self.pick([correlation, correlation, f"{alias}.a > 0"])]
        tests += [self.condition([alias], 0)] * self.pick([0, 1])
        rest = f"FROM {source} WHERE {' AND '.join(tests)}"
        value, negation = f"{outer}.{self.pick('ab')}", self.pick(["", "NOT "])
        forms = [f"{value} {negation}IN (SELECT {alias}.b {rest})", f"{negation}EXISTS (SELECT * {rest})"]
        if sign == "=":
            forms += [f"{value} >= (SELECT {self.pick(['min', 'max', 'count'])}({alias}.b) {rest})"]
        return self.pick(forms)

    def joined(self, depth):
        if self.random.random() < 0.5:
            return super().joined(depth)
        sources, tables = zip(
            *[self.source(depth and depth - 1) for _ in range(self.pick([1, 1, 3]))], strict=True
        )
        tests = [f"{self.pick(tables[:n])}.a = {tables[n]}.{self.pick('ab')}" for n in range(1, len(tables))]
        subquery, test = self.subquery_test(tables), self.condition(tables)
        tests += self.pick([[test], [subquery], [subquery, test], [f"({subquery} OR {test})"]])
        return f"{', '.join(sources)} WHERE {' AND '.join(tests)}", tables


def table_rows(name):
    pick = random.Random(name).choice
    return [
        (pick([None, 0, 1, 2, 3]), pick([None, 1, 2, 3, 4]), pick([None, *"abc"]))
        for _ in range(TABLES[name])
    ]


def fill(execute, string_type):
    for name in TABLES:
        execute(f"CREATE TABLE {name} (a INT, b INT, s {string_type})")
        rows = table_rows(name)
        # Two files, so that small splits make several tasks.
        for half in filter(None, (rows[::2], rows[1::2])):
            execute(f"INSERT INTO {name} VALUES {str(half)[1:-1].replace('None', 'NULL')}")


@pytest.fixture(scope="module")
def hive():
    with Session() as session:
        fill(session.execute, "STRING")
        yield session


def queries(seed, kind=Generator):
    generator = kind(seed)
    return [generator.query() for _ in range(3)]


def rows_of(session, sql, settings=(), **planning):
    for key, value in dict(settings).items():
        session.settings.set(key, value)
    try:
        plan = plan_query(parse_statement(sql), session.context.planning(), **planning)
        return list(execute(plan, session.context.execution()).rows())
    finally:
        for key in dict(settings):
            session.settings.reset(key)


@pytest.mark.skipif(sqlite3.sqlite_version_info < (3, 39), reason="FULL JOIN came with SQLite 3.39")
@pytest.mark.parametrize("kind", [Generator, OptimiserGenerator])
@pytest.mark.parametrize("seed", SEEDS)
def test_rows_are_those_of_sqlite(hive, seed, kind):
    with closing(sqlite3.connect(":memory:")) as sqlite:
        fill(sqlite.execute, "TEXT")
        for sql in queries(seed, kind):
            assert Counter(rows_of(hive, sql)) == Counter(sqlite.execute(sql)), sql


@pytest.mark.parametrize("seed", SEEDS)
def test_rows_do_not_change_with_the_rules_off(hive, seed):
    for sql in queries(seed):
        assert Counter(rows_of(hive, sql, rules=())) == Counter(rows_of(hive, sql)), sql


@pytest.mark.parametrize("seed", SEEDS)
def test_rows_do_not_change_with_the_optimiser_off(hive, seed):
    for sql in queries(seed) + queries(seed, OptimiserGenerator):
        try:
            rows = rows_of(hive, sql, {"hive.cbo.enable": "false"})
        except HiveError as error:
            assert "only with hive.cbo.enable=true" in error.hint, sql
        else:
            assert Counter(rows) == Counter(rows_of(hive, sql)), sql


@pytest.mark.parametrize("seed", SEEDS)
def test_rows_do_not_change_with_any_one_rewrite_left_out(hive, seed):
    rewrites = {rewrite.name: rewrite for phase in PHASES for rewrite in phase.rewrites}
    for sql in queries(seed, OptimiserGenerator)[:2]:
        watcher = Mock(Watcher)
        rows = Counter(rows_of(hive, sql, watcher=watcher))
        assert not watcher.declined.called, sql
        for name in dict.fromkeys(call.args[0] for call in watcher.rewritten.call_args_list):
            if not rewrites[name].is_required:
                phases = [p._replace(rewrites=[r for r in p.rewrites if r.name != name]) for p in PHASES]
                phases = [phase for phase in phases if phase.rewrites]
                assert Counter(rows_of(hive, sql, phases=phases)) == rows, (name, sql)


@pytest.mark.parametrize("seed", SEEDS)
def test_rows_and_their_order_do_not_change_with_the_batch_size(hive, seed):
    for sql in queries(seed):
        assert rows_of(hive, sql, {"hiveplay.batch.size": str(1 + seed % 5)}) == rows_of(hive, sql), sql


@pytest.mark.parametrize("seed", SEEDS)
def test_rows_do_not_change_with_many_tasks_and_neither_does_their_order_with_threads_or_memory(hive, seed):
    tiny = {"hiveplay.split.size": "40", "hiveplay.shuffle.range.size": "150"}
    sql = queries(seed)[0]
    serial = rows_of(hive, sql, tiny | {"hiveplay.threads": "1"})
    assert Counter(serial) == Counter(rows_of(hive, sql)), sql
    assert rows_of(hive, sql, tiny | {"hiveplay.threads": "3", "hiveplay.memory": "0"}) == serial, sql


@pytest.mark.parametrize("seed", SEEDS)
def test_short_cuts_change_no_row_and_late_libraries_no_order(hive, seed, monkeypatch):
    import_module("polars")
    settings = {"hiveplay.split.size": "40", "hiveplay.shuffle.range.size": str(3000 + seed % 3 * 2000)}
    settings["hive.auto.convert.join"] = str(seed % 4 == 3)
    for sql in queries(seed)[1], queries(seed, OptimiserGenerator)[0]:
        by_arrow = rows_of(hive, sql, settings)
        assert Counter(by_arrow) == Counter(rows_of(hive, sql)), sql
        with monkeypatch.context() as patch:
            patch.setattr("hiveplay.vectors.late_libraries.NUMPY.few_rows", 1)
            patch.setattr("hiveplay.vectors.late_libraries.POLARS.few_rows", 0)
            patch.setattr("hiveplay.vectors.key_index._MANY_TEXTS", 1)
            assert rows_of(hive, sql, settings) == by_arrow, sql


@pytest.mark.parametrize("seed", SEEDS)
def test_rows_do_not_change_with_the_way_of_joining_and_grouping(hive, seed):
    settings = {"hive.auto.convert.join": "true", "hive.map.aggr": "false" if seed % 2 else "true"}
    for sql in queries(seed):
        assert Counter(rows_of(hive, sql, settings)) == Counter(rows_of(hive, sql)), sql


def printed_text(session, sql):
    return re.sub(r"\s+", " ", " ".join(line for (line,) in session.execute(sql).rows))


@pytest.mark.parametrize("seed", SEEDS)
def test_lineage_names_every_column_that_a_trace_shows_in_use(hive, seed):
    for sql in queries(seed)[0], queries(seed, OptimiserGenerator)[0]:
        named = set(re.findall(r"\b([tuv])\.([abs])\b", printed_text(hive, f"EXPLAIN LINEAGE {sql}")))
        rows = re.findall(r"\b([tuv]) (?:\([^)]*\) )?row \d+ \(([^)]*)\)", printed_text(hive, f"TRACE {sql}"))
        assert {(table, name) for table, cells in rows for name in re.findall(r"(\w) =", cells)} <= named, sql


@pytest.mark.parametrize("seed", SEEDS)
def test_a_changed_column_changes_only_what_lineage_derives_from_it(hive, seed):
    for sql in queries(seed)[:2]:
        [target] = targets_of(bind_statement(parse_statement(sql), hive.context.planning()), "default")
        rows, deciding = rows_of(hive, sql), {source for each in target.uses.values() for source in each}
        for table, column in product(set(re.findall(r"\b([tuv]) x\d", sql)), "abs"):
            if (source := (f"default.{table}", column)) in deciding:
                continue
            value = "'z'" if column == "s" else f"nvl({column}, 7) + 9"
            items = ", ".join(f"{value} AS {name}" if name == column else name for name in "abs")
            changed = rows_of(hive, re.sub(rf"\b{table} (?=x\d)", f"(SELECT {items} FROM {table}) ", sql))
            others = [n for n, (_, derived) in enumerate(target.columns) if source not in derived.sources]
            before, after = (Counter(tuple(row[n] for n in others) for row in r) for r in (rows, changed))
            assert before == after, (source, sql)


@pytest.fixture(scope="module")
def laid_out():
    """The same rows in buckets and partitions, and with skewed keys, for the plans that need those."""
    with Session() as session:
        fill(session.execute, "STRING")
        session.execute("SET hive.exec.dynamic.partition.mode=nonstrict")
        for name, layout in [
            ("t", "(a INT, b INT, s STRING) CLUSTERED BY (a) SORTED BY (a) INTO 2 BUCKETS"),
            ("u", "(b INT, s STRING) PARTITIONED BY (a INT)"),
            ("v", "(a INT, b INT, s STRING) SKEWED BY (a) ON (1, 2)"),
        ]:
            session.execute(f"ALTER TABLE {name} RENAME TO flat_{name}")
            session.execute(f"CREATE TABLE {name} {layout}")
            columns = "PARTITION (a) SELECT b, s, a" if name == "u" else "SELECT *"
            session.execute(f"INSERT INTO {name} {columns} FROM flat_{name}")
        yield session


@pytest.mark.parametrize("cluster", ["tez", "mr"])
@pytest.mark.parametrize("seed", SEEDS)
def test_rows_are_the_same_on_a_cluster_and_with_several_reducers(hive, laid_out, cluster, seed):
    pick = random.Random(seed).choice
    first, second, twice = queries(seed)
    shared = f"""WITH c AS ({twice}) SELECT x.*, y.b
        FROM (SELECT a, count(*) b FROM c GROUP BY a) x JOIN (SELECT a, max(b) b FROM c GROUP BY a) y
        ON x.{pick("ab")} = y.a"""
    for sql in (first, second, shared):
        settings = {
            "hiveplay.cluster": cluster,
            "hive.auto.convert.join.noconditionaltask.size": pick(["1", "400", "10000000"]),
            "hive.optimize.skewjoin": pick(["true", "false"]),
            "hive.optimize.skewjoin.compiletime": pick(["true", "false"]),
            "mapreduce.job.reduces": pick(["-1", "3"]),
            "hiveplay.shuffle.range.size": pick(["150", "1M"]),
        }
        assert Counter(rows_of(laid_out, sql, settings)) == Counter(rows_of(hive, sql)), (sql, settings)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_condition_is_true_false_or_null(hive, seed):
    generator = Generator(seed)
    whole, p = f"SELECT * FROM ({generator.query(1)}) z", generator.condition(["z"])
    parts = [rows_of(hive, f"{whole} WHERE {test}") for test in (p, f"NOT {p}", f"{p} IS NULL")]
    assert Counter([row for part in parts for row in part]) == Counter(rows_of(hive, whole)), (whole, p)
