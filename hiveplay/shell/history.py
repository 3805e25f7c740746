"""The prompt's history, which only its owner may read, and which never holds a secret."""

from __future__ import annotations

from pathlib import Path

from prompt_toolkit.history import FileHistory, History, InMemoryHistory

from hiveplay.conf.secrets import masked
from hiveplay.conf.settings import Settings


class _DiscreetHistory(FileHistory):
    """An entry with a secret lasts only for this session. Masked, it would set a wrong one when recalled."""

    def __init__(self, path: Path, settings: Settings) -> None:
        super().__init__(path)
        self._settings = settings

    def store_string(self, string: str) -> None:
        if masked(string, self._settings) == string:
            super().store_string(string)


def open_history(settings: Settings) -> History:
    try:
        path = Path.home() / ".hiveplay_history"
        path.touch(0o600)
    except (OSError, RuntimeError):
        return InMemoryHistory()
    return _DiscreetHistory(path, settings)
