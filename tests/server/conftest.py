import threading
from contextlib import ExitStack

import pytest
from pyhive import hive as pyhive

import hiveplay
from hiveplay.server.listener import HOST, Server
from hiveplay.session import Session


@pytest.fixture
def password():
    return "sesame"


@pytest.fixture
def begun():
    """Is set once a statement calls the function of this name."""
    return threading.Event()


@pytest.fixture
def server(tmp_path, password, begun):
    """Serves an empty warehouse on a free port."""

    def open_session():
        session = Session(tmp_path / "warehouse")
        session.functions.add(hiveplay.udf("INT", name="begun")(lambda n: begun.set() or n)._adapter)
        return session

    with Server(0, password, open_session) as running:
        threading.Thread(target=running.serve_forever, args=[0.01]).start()
        yield running
        running.shutdown()
    assert len(running.sessions) == 0


@pytest.fixture
def connect(server, password):
    """Opens PyHive connections, which are dropped without a goodbye after the test."""
    with ExitStack() as stack:

        def open_connection(**options):
            options = {"username": "ann", "password": password, "auth": "CUSTOM"} | options
            connection = pyhive.connect(HOST, server.port, **options)
            stack.callback(connection._transport.close)
            return connection

        yield open_connection


@pytest.fixture
def endless(connect):
    """A query that calls `begun` and never ends, on a table `n` of 301 rows."""
    with connect() as connection:
        connection.cursor().execute(
            "create table n as select pos i from (select posexplode(split(space(300), ' '))) s"
        )
    return "select count(*) from n a, n b, n c, n d where begun(a.i + b.i + c.i + d.i) > 0"
