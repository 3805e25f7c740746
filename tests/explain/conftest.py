import pytest

from hiveplay.session import Session
from hiveplay.syntax.script import split_script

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
