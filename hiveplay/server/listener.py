"""Accepts clients on the loopback interface, and serves each on a thread of its own."""

from __future__ import annotations

import os
import socket
import socketserver
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from typing import Any

from TCLIService.TCLIService import Processor
from thrift.protocol.TBinaryProtocol import TBinaryProtocol
from thrift.Thrift import TException, TType

from hiveplay.server import limits
from hiveplay.server.service import Service
from hiveplay.server.sessions import Sessions
from hiveplay.server.transport import Channel, Refusal
from hiveplay.session import Session

#: A client can run programs and read files as this user, so no other machine may connect.
HOST = "127.0.0.1"


class _Protocol(TBinaryProtocol):  # type: ignore[misc]
    def skip(self, ttype: int, *depth: int) -> None:
        """Thrift's own fails on bytes that are not UTF-8, as in the calls that impyla tries for Impala."""
        if ttype == TType.STRING:
            self.readBinary()
        else:
            super().skip(ttype, *depth)


class Server(socketserver.ThreadingTCPServer):
    """`serve_forever` runs it. Closing it cancels every statement and ends every session."""

    # On Windows this option would let another program take the port.
    allow_reuse_address = os.name != "nt"
    request_queue_size = limits.CONNECTIONS

    def __init__(self, port: int, password: str | None, open_session: Callable[[], Session]) -> None:
        """Port 0 takes a free one. `open_session` gives each client its session, all on one warehouse."""
        self.sessions = Sessions(open_session)
        self._password = password
        self._connections: set[socket.socket] = set()
        self._slots = threading.Semaphore(limits.CONNECTIONS)
        super().__init__((HOST, port), socketserver.BaseRequestHandler)

    @property
    def port(self) -> int:
        return self.server_address[1]

    def process_request(self, request: Any, client_address: object) -> None:
        self._connections.add(request)
        super().process_request(request, client_address)

    def finish_request(self, request: Any, client_address: object) -> None:
        has_slot = self._slots.acquire(blocking=False)
        try:
            with suppress(EOFError, OSError), closing(Channel(request)) as channel:
                try:
                    channel.admit(self._password, has_room=has_slot)
                    self._converse(channel)
                except Refusal as refusal:
                    channel.refuse(str(refusal))
        finally:
            self._connections.discard(request)
            if has_slot:
                self._slots.release()

    def server_close(self) -> None:
        for connection in list(self._connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        super().server_close()

    def _converse(self, channel: Channel) -> None:
        protocol = _Protocol(
            channel,
            strictRead=True,
            string_length_limit=limits.REQUEST_BYTES,
            container_length_limit=limits.ELEMENTS,
        )
        with closing(Service(self.sessions, channel)) as service:
            processor = Processor(service)
            try:
                while True:
                    processor.process(protocol, protocol)
            except (TException, ValueError, RecursionError) as error:
                raise Refusal(f"This is not a request that hiveplay can read: {error}") from None
