"""An operation as its client sees it, with how far the client has read its rows and its log."""

from __future__ import annotations

import logging
import re
import threading
from collections.abc import Callable, Mapping
from typing import Any

from hiveplay.api.operation import Operation, Remark, State
from hiveplay.api.sql_states import Diagnosis, diagnose
from hiveplay.commands.result import Result, ResultKind
from hiveplay.commands.session.configuration import overlaid
from hiveplay.conf.secrets import masked
from hiveplay.errors import ParseError
from hiveplay.server.row_sets import Pager
from hiveplay.session import Session
from hiveplay.syntax.script import QUOTED_OR_COMMENT, command_name

_LEADING_COMMENTS = re.compile(r"\A(?:\s|--[^\n]*+)*+")
#: A client is told whether a statement has rows even while it waits for a lock, before it is parsed.
_HAS_ROWS = re.compile(
    r"[\s(]*(?:(?:select|with|from)\b(?!.*\binsert\b)|set\b(?!.*=|\s+time\s+zone\b)"
    r"|(?:explain|trace|profile|compare|show|describe|desc|dfs|list)\b)",
    re.IGNORECASE | re.DOTALL,
)


class Portal:
    def __init__(self, session: Session, work: Callable[[], Result], statement: str = "") -> None:
        self.operation = Operation(session, work, self._log_wait)
        self.has_timed_out = False
        self._remarks_read = 0
        self._session = session
        self._statement = statement
        self._pager: Pager | None = None
        self._lock = threading.Lock()

    @staticmethod
    def of_statement(session: Session, text: str, settings: Mapping[str, str]) -> Portal:
        """`settings` hold for this statement alone."""
        # A command such as SET may follow comments. SQL keeps them, for its errors' line numbers.
        if command_name(command := _LEADING_COMMENTS.sub("", text)):
            text = command

        def work() -> Result:
            with overlaid(session.settings, settings):
                return session.execute(text)

        return Portal(session, work, text)

    def time_out_after(self, seconds: float) -> None:
        def watch() -> None:
            if not self.operation.wait(min(seconds, threading.TIMEOUT_MAX)):
                self.has_timed_out = True
                self.operation.cancel()

        threading.Thread(target=watch, name="hiveplay-timeout", daemon=True).start()

    @property
    def has_rows(self) -> bool:
        if self.operation.state is State.FINISHED:
            return self.operation.result().kind is not ResultKind.NONE
        return _HAS_ROWS.match(QUOTED_OR_COMMENT.sub(" ", self._session.expand(self._statement))) is not None

    @property
    def is_spent(self) -> bool:
        """Tell whether the client has had all that there is to have."""
        is_read = self._pager is not None and self._pager.is_at_end
        return self.operation.wait(0) and (is_read or bool(self.operation.error) or not self.has_rows)

    def diagnosis(self) -> Diagnosis:
        """Describe the operation's error. The hint follows Hive's message, on a line of its own."""
        error = self.operation.error
        assert error
        if error.__cause__:
            logging.getLogger("hiveplay").debug("A statement failed", exc_info=error.__cause__)
        message, state, code = diagnose(error, self._statement)
        hint = error.hint
        if isinstance(error, ParseError) and error.span and error.span.text == ";":
            hint = "HiveServer2 takes one statement at a time, without a semicolon."
        return Diagnosis(
            masked(message, self._session.settings) + (f"\nHint: {hint}" if hint else ""), state, code
        )

    def read_page(self, count: int, *, from_start: bool) -> tuple[Any, bool]:
        """Return the next rows as a `TRowSet`, and whether more follow."""
        with self._lock:
            if self._pager is None or from_start:
                self._pager = Pager(self.operation.result())
            return self._pager.page(count), not self._pager.is_at_end

    def read_log(self, count: int, *, from_start: bool) -> list[str]:
        start = 0 if from_start else self._remarks_read
        remarks = self.operation.remarks[start : start + count]
        self._remarks_read = start + len(remarks)
        return [remark.log_line for remark in remarks]

    def _log_wait(self) -> None:
        self.operation.remarks.append(Remark("Waiting for another session's statement", is_warning=False))
