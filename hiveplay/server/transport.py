"""A client's connection: the SASL PLAIN handshake (RFC 4616), then Thrift messages with or without frames.

Thrift's Python library has only the client's half of SASL.
"""

from __future__ import annotations

import hmac
import select
import socket
import struct
import sys
import time
from contextlib import suppress
from enum import IntEnum

from thrift.protocol.TBinaryProtocol import TBinaryProtocol
from thrift.Thrift import TApplicationException, TMessageType
from thrift.transport.TTransport import TTransportBase

from hiveplay.server import limits

_SASL_HEADER = struct.Struct(">BI")
_FRAME_HEADER = struct.Struct(">I")
#: The first byte of a message in Thrift's binary protocol.
_THRIFT = 0x80
#: For so many seconds a refused client may go on sending. Closing sooner could keep the refusal from it.
_LINGER = 1.0

_NEEDS_PASSWORD = (
    "hiveplay needs the password that it printed at its start, over SASL PLAIN. "
    "Use auth='CUSTOM' in PyHive, auth_mechanism='PLAIN' in impyla, and no auth=noSasl in a JDBC URL."
)
_WRONG_TRANSPORT = "hiveplay speaks HiveServer2's binary transport: no HTTP, TLS or framed transport."


class _Sasl(IntEnum):
    START = 1
    OK = 2
    BAD = 3
    COMPLETE = 5


class Refusal(Exception):
    """Ends the connection. The client is told why."""


class Channel(TTransportBase):  # type: ignore[misc]
    def __init__(self, connection: socket.socket) -> None:
        #: The name that the client gave in the handshake.
        self.user = ""
        self._socket = connection
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        self._input = connection.makefile("rb")
        self._output: list[bytes] = []
        self._first_byte = 0
        self._is_framed = False
        self._left_in_frame = 0
        self._room = limits.REQUEST_BYTES

    def admit(self, password: str | None, *, has_room: bool) -> None:
        """Return once the client has given the password. Without one, every Thrift client is admitted."""
        deadline = time.monotonic() + limits.HANDSHAKE_SECONDS
        self._socket.settimeout(limits.HANDSHAKE_SECONDS if has_room else _LINGER)
        self._first_byte = next(iter(self._socket.recv(1, socket.MSG_PEEK)), 0)
        if not has_room:
            raise Refusal(f"hiveplay has {limits.CONNECTIONS} connections already.")
        if self._first_byte == _Sasl.START:
            self._authenticate(password, deadline)
        elif self._first_byte != _THRIFT:
            raise Refusal(_WRONG_TRANSPORT)
        elif password is not None:
            raise Refusal(_NEEDS_PASSWORD)
        self._socket.settimeout(None)

    def refuse(self, reason: str) -> None:
        """Give the reason in the form that this client expects."""
        with suppress(OSError):
            if self._is_framed or self._first_byte == _THRIFT:
                self._output.clear()
                protocol = TBinaryProtocol(self)
                protocol.writeMessageBegin("", TMessageType.EXCEPTION, 0)
                TApplicationException(TApplicationException.PROTOCOL_ERROR, reason).write(protocol)
                self.flush()
            elif chr(self._first_byte).isupper():
                self._socket.sendall(f"HTTP/1.0 400 {reason}\r\nContent-Length: 0\r\n\r\n".encode())
            else:
                self._send_sasl(_Sasl.BAD, reason)
            self._socket.shutdown(socket.SHUT_WR)
            deadline = time.monotonic() + _LINGER
            while self._receive_before(deadline, 1 << 20):
                continue

    def has_hung_up(self) -> bool:
        """Tell, without waiting, whether the client has gone."""
        if sys.platform == "linux":
            # This sees the end even behind a request that is still unread.
            (watch := select.poll()).register(self._socket, select.POLLRDHUP)
            return bool(watch.poll(0))
        self._socket.settimeout(0)
        try:
            return not self._socket.recv(1, socket.MSG_PEEK)
        except OSError as error:
            return not isinstance(error, BlockingIOError)
        finally:
            self._socket.settimeout(None)

    def readAll(self, size: int) -> bytes:
        self._room -= size
        if self._room < 0:
            raise _too_large()
        if not self._is_framed:
            return self._receive(size)
        pieces = []
        while size:
            if not self._left_in_frame:
                (self._left_in_frame,) = _FRAME_HEADER.unpack(self._receive(_FRAME_HEADER.size))
                if self._left_in_frame > limits.REQUEST_BYTES:
                    raise _too_large()
            pieces.append(self._receive(min(size, self._left_in_frame)))
            size -= len(pieces[-1])
            self._left_in_frame -= len(pieces[-1])
        return b"".join(pieces)

    def write(self, data: bytes) -> None:
        self._output.append(data)

    def flush(self) -> None:
        """Send the reply, after which a new request starts."""
        header = _FRAME_HEADER.pack(sum(map(len, self._output))) if self._is_framed else b""
        reply, self._output, self._room = b"".join([header, *self._output]), [], limits.REQUEST_BYTES
        self._socket.sendall(reply)

    def close(self) -> None:
        self._input.close()

    def _authenticate(self, password: str | None, deadline: float) -> None:
        if self._receive_sasl(deadline) != b"PLAIN":
            raise Refusal("hiveplay knows only the SASL mechanism PLAIN, and no Kerberos.")
        credentials = self._receive_sasl(deadline).split(b"\0")
        if len(credentials) != 3:
            raise Refusal("These are not SASL PLAIN credentials.")
        _, user, given = credentials
        if password is not None and not hmac.compare_digest(given, password.encode(errors="surrogateescape")):
            raise Refusal(f"Error validating the login. {_NEEDS_PASSWORD}")
        self._send_sasl(_Sasl.COMPLETE, "")
        self.user, self._is_framed = user.decode(errors="replace"), True

    def _receive_sasl(self, deadline: float) -> bytes:
        def exactly(size: int) -> bytes:
            data = b""
            while len(data) < size:
                if not (piece := self._receive_before(deadline, size - len(data))):
                    raise EOFError
                data += piece
            return data

        status, size = _SASL_HEADER.unpack(exactly(_SASL_HEADER.size))
        if status not in (_Sasl.START, _Sasl.OK, _Sasl.COMPLETE) or size > limits.HANDSHAKE_BYTES:
            raise Refusal("This is not a SASL handshake.")
        return exactly(size)

    def _send_sasl(self, status: _Sasl, text: str) -> None:
        self._socket.sendall(_SASL_HEADER.pack(status, len(text.encode())) + text.encode())

    def _receive_before(self, deadline: float, size: int) -> bytes:
        if (seconds := deadline - time.monotonic()) <= 0:
            raise TimeoutError
        self._socket.settimeout(seconds)
        return self._socket.recv(size)

    def _receive(self, size: int) -> bytes:
        data = self._input.read(size)
        if len(data) < size:
            raise EOFError
        return data


def _too_large() -> Refusal:
    return Refusal(f"hiveplay takes requests of up to {limits.REQUEST_BYTES >> 20} MB.")
