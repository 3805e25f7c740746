"""Spill files outlive neither a failed query nor, for long, a killed process."""

import os
import shutil
import subprocess
import sys
import tempfile
from types import SimpleNamespace

import pytest

from hiveplay.catalog.scratch import ScratchFolder
from hiveplay.errors import HiveError
from hiveplay.session import Session

KILLED = """
import os, pathlib, sys
from hiveplay.catalog.scratch import ScratchFolder

folder = ScratchFolder(pathlib.Path(sys.argv[1]))
(folder.path / "rows").touch()
os._exit(0)
"""


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    (tmp_path / "tmp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "tmp"))
    return tmp_path / "tmp"


def test_the_next_start_removes_what_a_killed_run_left_and_nothing_else(temporary, tmp_path):
    (temporary / "hiveplay-run-mine").mkdir()
    with ScratchFolder() as live:
        subprocess.run([sys.executable, "-c", KILLED, temporary], check=True)
        assert len(os.listdir(temporary)) == 3
        Session(tmp_path / "warehouse").close()
        assert set(os.listdir(temporary)) == {"hiveplay-run-mine", live.parent.name}


def test_a_runaway_query_stops_while_there_is_room_and_frees_its_files(temporary, tmp_path, monkeypatch):
    def usage(folder):
        used = sum([file.stat().st_size for file in temporary.rglob("*") if file.is_file()])
        free.append((4 << 20) - used)
        return SimpleNamespace(total=20 << 20, free=free[-1])

    free = []
    monkeypatch.setattr(shutil, "disk_usage", usage)
    with Session(tmp_path / "warehouse") as session:
        session.execute("SET hiveplay.memory=1M")
        session.execute("SET hiveplay.threads=1")
        with pytest.raises(HiveError, match="MB are left on the disk") as failure:
            session.execute(
                "WITH n AS (SELECT posexplode(split(space(999), ' ')) AS (i, x)) "
                "SELECT a.i, b.i, c.i FROM n a, n b, n c"
            )
        assert failure.traceback and os.listdir(temporary) == []
    assert min(free) > 1 << 20
