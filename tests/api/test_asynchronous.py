"""A cursor's `async_`, `poll`, `cancel` and `fetch_logs`, which are PyHive's."""

import threading

import pytest
from TCLIService.ttypes import TOperationState

import hiveplay

ENDLESS = "select count(*) from n a, n b, n c, n d where begun(a.i + b.i + c.i + d.i) > 0"


@pytest.fixture
def connection(tmp_path):
    with hiveplay.connect(tmp_path) as opened:
        opened.execute("create table n as select pos i from (select posexplode(split(space(300), ' '))) s")
        yield opened


@pytest.fixture
def begun(connection):
    """Is set once a statement calls the function of this name."""
    event = threading.Event()
    connection.register(hiveplay.udf("INT", name="begun")(lambda n: event.set() or n))
    return event


def test_rows_and_logs(connection, end_of):
    cursor = connection.cursor().execute("select '${x}', count(*) from n", async_=True)
    assert end_of(cursor).operationState == TOperationState.FINISHED_STATE
    assert [line[:25] for line in cursor.fetch_logs()] == ["WARN  : ${x} has no value"]
    assert (cursor.fetch_logs(), next(cursor), next(cursor, "end")) == ([], ("${x}", 301), "end")
    assert len(cursor.messages) == 1


def test_an_error_comes_with_the_status_and_with_every_fetch(connection, end_of):
    cursor = connection.cursor().execute("select * from nope", async_=True)
    status = end_of(cursor)
    assert (status.operationState, status.sqlState, status.errorCode) == (
        TOperationState.ERROR_STATE,
        "42S02",
        10001,
    )
    for _ in range(2):
        with pytest.raises(hiveplay.ProgrammingError, match="Table not found"):
            cursor.fetchall()


def test_a_cancelled_insert_changes_nothing(connection, begun, end_of):
    cursor = connection.cursor().execute(f"insert overwrite table n {ENDLESS}; drop table n", async_=True)
    begun.wait()
    waiting = connection.cursor().execute("drop table n", async_=True)
    assert waiting.poll().operationState == TOperationState.PENDING_STATE
    waiting.cancel()
    cursor.cancel()
    assert {end_of(each).operationState for each in (cursor, waiting)} == {TOperationState.CANCELED_STATE}
    assert cursor.execute("select count(*) from n").fetchall() == [(301,)]


def test_another_thread_cancels_a_synchronous_statement(connection, begun):
    cursor = connection.cursor()
    threading.Thread(target=lambda: begun.wait() and cursor.cancel()).start()
    with pytest.raises(hiveplay.OperationalError, match="cancelled"):
        cursor.execute(ENDLESS)


def test_a_wait_for_another_writer_is_cancelled_and_closing_cancels(connection, begun, tmp_path):
    connection.cursor().execute(f"insert overwrite table n {ENDLESS}", async_=True)
    begun.wait()
    with hiveplay.connect(tmp_path) as other:
        cursor = other.cursor().execute("drop table n", async_=True)
        while cursor.poll().operationState == TOperationState.PENDING_STATE:
            continue
        cursor.cancel()
        connection.close()
        assert other.execute("select count(*) from n").fetchall() == [(301,)]


def test_before_any_statement(connection):
    with pytest.raises(hiveplay.ProgrammingError, match="No query yet"):
        connection.cursor().poll()
