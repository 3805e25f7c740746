import io
import sys
from dataclasses import dataclass

import pytest

from hiveplay.shell.cli import main


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def lines(self):
        return self.out.splitlines()


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """An empty folder that is the current one and the user's home."""
    monkeypatch.chdir(tmp_path)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    return tmp_path


@pytest.fixture
def write(home):
    def write_file(name, text):
        (home / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return name

    return write_file


@pytest.fixture
def cli(capfd, monkeypatch):
    """Runs a command line in this process."""

    def run_command(*words, stdin="", entry=main):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        try:
            status = entry(list(map(str, words)))
        except SystemExit as stop:
            status = stop.code
        return Outcome(status, *capfd.readouterr())

    return run_command
