"""The open sessions and their operations, which clients name by random handles."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable

from hiveplay.errors import CommandError
from hiveplay.server import limits
from hiveplay.server.portal import Portal
from hiveplay.session import Session


class RequestError(CommandError):
    """A request that is refused before any statement runs."""


class Sessions:
    """Any thread may call it."""

    def __init__(self, open_session: Callable[[], Session]) -> None:
        self._open_session = open_session
        self._slots = threading.Semaphore(limits.SESSIONS)
        self._lock = threading.Lock()
        self._sessions: dict[bytes, tuple[Session, dict[bytes, Portal]]] = {}
        #: The handle of each operation's session.
        self._owners: dict[bytes, bytes] = {}

    def __len__(self) -> int:
        return len(self._sessions)

    def open(self) -> bytes:
        if not self._slots.acquire(blocking=False):
            raise RequestError(f"hiveplay has {limits.SESSIONS} open sessions already")
        handle = _new_handle()
        try:
            self._sessions[handle] = self._open_session(), {}
        except BaseException:
            self._slots.release()
            raise
        return handle

    def close(self, handle: bytes) -> None:
        """Cancel the session's operations and drop its temporary objects, unless that has been done."""
        with self._lock:
            if handle not in self._sessions:
                return
            session, portals = self._sessions.pop(handle)
            for name, portal in portals.items():
                del self._owners[name]
                portal.operation.cancel()
        try:
            session.close()
        finally:
            self._slots.release()

    def session(self, handle: bytes) -> Session:
        return self._entry(handle)[0]

    def add(self, session_handle: bytes, portal: Portal) -> bytes:
        """Many programs never close their cursors, so at the limit the oldest spent operation makes room."""
        with self._lock:
            _, portals = self._entry(session_handle)
            if len(portals) >= limits.OPERATIONS:
                spent = next((name for name, old in portals.items() if old.is_spent), None)
                if spent is None:
                    problem = f"This session has {limits.OPERATIONS} operations that run or have unread rows"
                    raise RequestError(problem, hint="Close the cursors that you no longer need.")
                del portals[spent], self._owners[spent]
            handle = _new_handle()
            portals[handle], self._owners[handle] = portal, session_handle
            return handle

    def portal(self, handle: bytes) -> Portal:
        with self._lock:
            if handle not in self._owners:
                raise RequestError("Invalid OperationHandle: the operation is closed")
            return self._entry(self._owners[handle])[1][handle]

    def remove(self, handle: bytes) -> None:
        """Cancel an operation and forget it, unless that has been done."""
        with self._lock:
            if handle in self._owners:
                self._entry(self._owners.pop(handle))[1].pop(handle).operation.cancel()

    def _entry(self, handle: bytes) -> tuple[Session, dict[bytes, Portal]]:
        if (entry := self._sessions.get(handle)) is None:
            raise RequestError("Invalid SessionHandle: the session is closed")
        return entry


def _new_handle() -> bytes:
    """Thrift's handle is two UUIDs: an id and a secret."""
    return os.urandom(32)
