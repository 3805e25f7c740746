"""PyHive and impyla, on loopback."""

import gc
import os
import sys
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime
from decimal import Decimal

import pytest
from impala import dbapi as impyla
from pyhive.exc import OperationalError
from TCLIService import ttypes
from TCLIService.ttypes import TOperationState

from hiveplay.server import limits
from hiveplay.server.listener import HOST

EVERY_TYPE = """select true, 1Y, 2S, 3, 4L, cast(0.1 as float), 1e20, cast(0 as decimal(20,10)), '李',
    unhex('ff'), date '2024-01-02', timestamp '2024-01-02 03:04:05.5', array('a', null), null"""
NUMBERS = "select if(pos % 7 = 0, null, pos) from (select posexplode(split(space(4999), ' '))) s"


def rows(connection, sql):
    with connection.cursor() as cursor:
        cursor.execute(sql)
        return cursor.fetchall() if cursor.description else None


def test_pyhive_reads_every_type_in_pages(connect):
    connection = connect()
    moment = datetime(2024, 1, 2, 3, 4, 5, 500000)
    assert rows(connection, EVERY_TYPE) == [
        (True, 1, 2, 3, 4, 0.1, 1e20, Decimal(0), "李", b"\xff", "2024-01-02", moment, '["a",null]', None)
    ]
    assert rows(connection, NUMBERS) == [(n if n % 7 else None,) for n in range(5000)]
    assert rows(connection, "select decode(unhex('fffe'), 'ISO-8859-1'), cast(unhex('ff') as string)") == [
        ("ÿþ", "�")
    ]


def test_impyla_reads_rows_and_metadata(server, password):
    with impyla.connect(
        HOST, server.port, user="ann", password=password, auth_mechanism="PLAIN"
    ) as connection:
        moment = datetime(2024, 1, 2, 3, 4, 5, 500000)
        assert rows(connection, EVERY_TYPE)[0][7:] == (
            Decimal(0),
            "李",
            b"\xff",
            date(2024, 1, 2),
            moment,
            b'["a",null]',
            None,
        )
        cursor = connection.cursor()
        cursor.execute(NUMBERS)
        assert cursor.fetchall() == [(n if n % 7 else None,) for n in range(5000)]
        cursor.execute("create table t (a int) partitioned by (dt string)")
        assert cursor.table_exists("t") and cursor.database_exists("default") and cursor.ping()
        assert cursor.get_table_schema("t") == [("a", "INT"), ("dt", "STRING")]
        cursor.execute("select '${hiveconf:k}', '${x}'", configuration={"k": "v"})
        assert "${x} has no value" in cursor.get_log() and cursor.fetchall() == [("v", "${x}")]
        cursor.execute("set k")
        assert cursor.fetchall() == [("k is undefined",)]
        cursor.close()


def test_each_session_has_its_own_settings_and_temporary_objects(connect):
    one, other = connect(configuration={"k": "1", "set:hivevar:v": "2"}), connect(username="bo")
    rows(one, "create temporary table t as select ${hiveconf:k} + ${v} n, current_user() u")
    assert (rows(one, "select * from t"), rows(other, "show tables")) == ([(3, "ann")], [])
    assert rows(other, "-- A comment\nset k") == [("k is undefined",)]
    with pytest.raises(OperationalError, match="Database does not exist"):
        connect(configuration={"use:database": "nope"})


def test_inspections_come_back_as_rows(connect):
    for statement in ("trace", "explain tree"):
        assert any("Select" in line for (line,) in rows(connect(), f"{statement} select 1"))


@pytest.mark.parametrize(
    ("sql", "state", "code", "message"),
    [
        ("select * from nope", "42S02", 10001, "Error while compiling statement: FAILED: SemanticException"),
        ("select 1;", "42000", 40000, "without a semicolon"),
        ("drop database default", "08S01", 1, "Error while processing statement: FAILED: Execution Error"),
        ("set hive.nope=1", "42000", 1, "hive configuration hive.nope does not exists."),
        ("!touch x", "42000", 40000, "ParseException"),
    ],
)
def test_errors_have_hives_codes(connect, sql, state, code, message):
    with pytest.raises(OperationalError) as failure:
        rows(connect(), sql)
    status = failure.value.args[0].status
    assert (status.sqlState, status.errorCode) == (state, code) and message in status.errorMessage


def test_an_asynchronous_statement_has_a_status_and_a_log(connect, end_of):
    cursor = connect().cursor()
    cursor.execute("select '${x}'", async_=True)
    assert end_of(cursor).operationState == TOperationState.FINISHED_STATE
    assert [line[:25] for line in cursor.fetch_logs() + cursor.fetch_logs()] == ["WARN  : ${x} has no value"]
    cursor.execute("drop database default", async_=True)
    assert (end_of(cursor).operationState, cursor.poll().sqlState) == (TOperationState.ERROR_STATE, "08S01")


@pytest.mark.parametrize(("before", "has_rows"), [("", True), ("insert overwrite table n ", False)])
def test_a_slow_statement_holds_up_no_query_and_is_cancelled(
    connect, endless, begun, before, has_rows, end_of
):
    cursor = connect().cursor()
    cursor.execute(before + endless, async_=True)
    begun.wait()
    assert cursor._operationHandle.hasResultSet == has_rows
    assert rows(connect(), "select count(*) from n") == [(301,)]
    cursor.cancel()
    assert end_of(cursor).operationState == TOperationState.CANCELED_STATE
    assert rows(connect(), "select count(*) from n") == [(301,)]


@pytest.mark.skipif(os.name == "nt", reason="there a commit waits for queries")
def test_a_slow_query_holds_up_no_write(connect, endless, begun):
    connect().cursor().execute(endless, async_=True)
    begun.wait()
    rows(other := connect(), "insert into n values (0)")
    assert rows(other, "select count(*) from n") == [(302,)]


def test_a_timeout(connect, endless, end_of):
    connection = connect()
    request = ttypes.TExecuteStatementReq(connection.sessionHandle, endless, runAsync=True, queryTimeout=1)
    cursor = connection.cursor()
    cursor._state, cursor._operationHandle = None, connection.client.ExecuteStatement(request).operationHandle
    assert end_of(cursor).operationState == TOperationState.TIMEDOUT_STATE


@pytest.mark.parametrize("is_async", [True, False])
def test_a_client_that_vanishes_takes_its_statement_along(server, connect, endless, begun, is_async):
    connection = connect()
    statement = f"insert overwrite table n {endless}"
    connection.client.send_ExecuteStatement(
        ttypes.TExecuteStatementReq(connection.sessionHandle, statement, runAsync=is_async)
    )
    begun.wait()
    if sys.platform == "linux":
        connection.client.send_GetInfo(ttypes.TGetInfoReq(connection.sessionHandle, 13))
    connection._transport.close()
    while len(server.sessions):
        time.sleep(0.01)
    rows(other := connect(), "insert into n values (0)")
    assert rows(other, "select count(*) from n") == [(302,)]


def test_clients_that_write_at_once_lose_nothing(connect):
    rows(connect(), "create table t (n int)")

    def work(n):
        rows(connection := connect(), f"insert into t values ({n})")
        rows(connection, "insert overwrite table t select * from t")
        return rows(connection, f"select count(*) from t where n = {n}")

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(8))) == [[(1,)]] * 8
    assert rows(connect(), "select n from t order by n") == [(n,) for n in range(8)]


def test_a_closed_operation_is_freed_without_the_garbage_collector(server, connect):
    cursor = connect().cursor()
    cursor.execute(NUMBERS)
    cursor.fetchone()
    (handle,) = server.sessions._owners
    portal = weakref.ref(server.sessions.portal(handle))
    gc.disable()
    try:
        cursor.close()
        assert portal() is None
    finally:
        gc.enable()


def test_only_operations_with_unread_rows_count_against_the_limit(connect, monkeypatch):
    monkeypatch.setattr(limits, "OPERATIONS", 2)
    connection = connect()
    unread = connection.cursor()
    unread.execute("select 1")
    for _ in range(3):
        connection.cursor().execute("set a=1")
    connection.cursor().execute("select 2")
    with pytest.raises(OperationalError, match="Close the cursors"):
        connection.cursor().execute("select 3")
    assert unread.fetchall() == [(1,)]
