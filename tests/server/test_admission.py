"""Who gets in, and what the others are told."""

import random
import socket
import struct

import pytest
from pyhive.exc import OperationalError
from TCLIService import ttypes
from thrift.Thrift import TException

from hiveplay.server import limits
from hiveplay.server.listener import HOST

WITHOUT_SASL = {"auth": "NOSASL", "password": None}
WITHOUT_PASSWORD = {"auth": "NONE", "password": None}


def sasl(status, payload):
    return struct.pack(">BI", status, len(payload)) + payload


LOGIN = sasl(1, b"PLAIN") + sasl(5, b"\0ann\0sesame")


def answer(server, data, *, hangs_up=False):
    """Return all that the server says before it hangs up."""
    with socket.create_connection((HOST, server.port)) as connection, connection.makefile("rb") as stream:
        connection.sendall(data)
        if hangs_up:
            connection.shutdown(socket.SHUT_WR)
        return stream.read()


@pytest.fixture
def small_limits(monkeypatch):
    monkeypatch.setattr(limits, "SESSIONS", 2)
    monkeypatch.setattr(limits, "CONNECTIONS", 3)


def test_it_listens_on_loopback_only(server):
    assert server.socket.getsockname()[0] == "127.0.0.1"


@pytest.mark.parametrize(
    "options", [{"password": "sesam"}, {"password": "芝麻"}, WITHOUT_PASSWORD, WITHOUT_SASL]
)
def test_the_password_is_needed(server, connect, options):
    with pytest.raises(TException, match="needs the password"):
        connect(**options)
    assert len(server.sessions) == 0


@pytest.mark.parametrize("password", [None])
@pytest.mark.parametrize("options", [{"password": "any"}, WITHOUT_PASSWORD, WITHOUT_SASL])
def test_without_one_all_get_in(connect, options):
    cursor = connect(**options).cursor()
    cursor.execute("select current_user()")
    assert cursor.fetchall() == [("ann",)]


@pytest.mark.parametrize(
    ("data", "reply"),
    [
        (b"POST /cliservice HTTP/1.1\r\n\r\n", b"HTTP/1.0 400 hiveplay speaks"),
        (b"\x16\x03\x01\x00\xa5", b"no HTTP, TLS or framed"),
        (b"\x00\x00\x00\x20\x80\x01", b"no HTTP, TLS or framed"),
        (sasl(1, b"GSSAPI"), b"only the SASL mechanism PLAIN"),
        (sasl(1, b"PLAIN") + sasl(2, b"sesame"), b"not SASL PLAIN credentials"),
        (b"\x01\xff\xff\xff\xff", b"not a SASL handshake"),
        (LOGIN + b"\x7f\xff\xff\xff", b"requests of up to 32 MB"),
        (LOGIN + b"\x00\x00\x00\x08nonsense", b"not a request"),
    ],
)
def test_a_wrong_transport_is_refused_at_once(server, data, reply):
    assert reply in answer(server, data)


def test_a_silent_client_is_dropped(server, monkeypatch):
    monkeypatch.setattr(limits, "HANDSHAKE_SECONDS", 0.05)
    assert answer(server, b"") == answer(server, b"\x01\x00") == b""


def test_nonsense_costs_nothing(server, connect, capfd):
    chance = random.Random(0)
    for call in [b"OpenSession", b"ExecuteStatement", b"FetchResults", b"Unknown"] * 25:
        body = bytes(chance.choices(b"\0\0\0\1\2\x08\x0b\x0c\x0d\x0f\xff", k=chance.randrange(40)))
        message = struct.pack(">II", 0x80010001, len(call)) + call + b"\0\0\0\0\x0c\0\1" + body
        answer(server, LOGIN + struct.pack(">I", len(message)) + message, hangs_up=True)
    connect().cursor().execute("select 1")
    assert (len(server.sessions), capfd.readouterr().err) == (1, "")


def test_the_limits_on_sessions_and_connections(small_limits, server, connect):
    first, _ = connect(), connect()
    with socket.create_connection((HOST, server.port)) as idle:
        idle.sendall(LOGIN)
        idle.recv(5)
        with pytest.raises(TException, match="3 connections already"):
            connect()
    request = ttypes.TOpenSessionReq()
    assert "2 open sessions already" in first.client.OpenSession(request).status.errorMessage
    first.client.CloseSession(ttypes.TCloseSessionReq(first.sessionHandle))
    assert first.client.OpenSession(request).sessionHandle
    with pytest.raises(OperationalError, match="Invalid SessionHandle"):
        first.cursor().execute("select 1")
