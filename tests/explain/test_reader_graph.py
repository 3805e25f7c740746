"""Reading hiveplay's own EXPLAIN finds the operators and the links that the plan has."""

import pytest

from hiveplay.commands.dml.queries import plan_statement
from hiveplay.explain.reader.own_plan import as_printed
from hiveplay.explain.reader.reading import read_plan
from hiveplay.syntax.parser import parse_statement

TABLES = """
CREATE TABLE sales (item INT, shop INT, price DOUBLE, tags ARRAY<STRING>);
ALTER TABLE sales UPDATE STATISTICS SET ('numRows'='9000000', 'rawDataSize'='900000000');
CREATE TABLE items (id INT, name STRING);
INSERT INTO items VALUES (1, 'a'), (2, 'b'), (3, 'c');
CREATE TABLE shops (id INT, city STRING);
INSERT INTO shops VALUES (1, 'x'), (2, 'y');
CREATE TABLE totals (name STRING, total DOUBLE)
"""
QUERIES = [
    "SELECT name FROM items WHERE id > 1",
    "SELECT shop, count(DISTINCT item) FROM sales GROUP BY shop ORDER BY shop LIMIT 3",
    "SELECT name, city, sum(price) FROM sales JOIN items i ON item = i.id LEFT JOIN shops s ON shop = s.id"
    " GROUP BY name, city",
    "SELECT a.item, a.n, b.p FROM (SELECT item, count(*) n FROM sales GROUP BY item) a"
    " JOIN (SELECT item, max(price) p FROM sales WHERE shop = 1 GROUP BY item) b ON a.item = b.item",
    "SELECT x, count(*) FROM (SELECT name x FROM items UNION ALL SELECT max(city) FROM shops) u GROUP BY x",
    "SELECT name FROM items WHERE id NOT IN (SELECT shop FROM sales)",
    "SELECT item, rank() OVER (PARTITION BY shop ORDER BY price) FROM sales",
    "SELECT tag, name FROM (SELECT item, tag FROM sales LATERAL VIEW explode(tags) t AS tag) s"
    " JOIN items ON item = id",
    "CREATE TABLE made AS SELECT shop, count(*) n FROM sales GROUP BY shop",
    "FROM sales INSERT INTO totals SELECT 'a', sum(price) GROUP BY shop"
    " INSERT INTO shops SELECT item, 'b' GROUP BY item",
]
FORMS = {
    "mr": "SET hive.execution.engine=mr",
    "map joins": "SET hive.auto.convert.join=true",
    "tez": "SET hive.execution.engine=tez; SET hive.explain.user=false; SET hive.auto.convert.join=true",
    "short": "SET hive.execution.engine=tez; SET hive.explain.user=true; SET hive.auto.convert.join=true",
}
#: Tez prints no Union, and its short form no ListSink.
UNPRINTED = ("Union", "ListSink")


def paths(plan):
    """Return every way of a row from a scan to a sink, as the titles and the estimates on it."""
    ways = {}
    for node in plan.nodes:
        rows = node.estimate.rows if node.estimate and not node.title.endswith("Output") else None
        own = () if node.title in UNPRINTED else ((node.title, rows),)
        ways[node] = {way + own for source in node.inputs for way in ways[source]} or {own}
    return {way for node, consumers in plan.consumers().items() if not consumers for way in ways[node]} - {()}


@pytest.mark.parametrize("form", FORMS)
def test_the_graph_that_is_read_is_the_plans(session, run, form):
    run(f"{TABLES}; {FORMS[form]}")
    for query in QUERIES:
        planned = paths(as_printed(plan_statement(parse_statement(query), session.context)))
        plan = read_plan("\n".join(run(f"EXPLAIN {query}")), "plan")
        assert not plan.is_cut_short, query
        if form == "short" and "LATERAL" in query:
            # Of the two branches of a lateral view, Hive may print only one before a shuffle.
            assert paths(plan) <= planned
        else:
            assert paths(plan) == planned, query
