"""The shell inside another program, whose session is also a DB-API connection's."""

from __future__ import annotations

from hiveplay.commands.result import Result
from hiveplay.session import Session
from hiveplay.shell.frontend import Preferences
from hiveplay.shell.runner import Shell


class EmbeddedShell(Shell):
    """It runs scripts with their dot commands, but prints no status and no progress."""

    def __init__(self, session: Session) -> None:
        super().__init__(session, Preferences())

    @property
    def prints_as_hive_cli(self) -> bool:
        return False

    @property
    def shows_progress(self) -> bool:
        return False

    def report(self, result: Result, seconds: float) -> None:
        self.show(result)
