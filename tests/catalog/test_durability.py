"""What is on the disk before each step of a commit, so that a power cut leaves the old state or the new."""

import json
import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

from hiveplay.catalog.store import Catalog
from hiveplay.session import Session

pytestmark = pytest.mark.skipif(os.name == "nt", reason="Windows cannot flush a folder")


class Disk:
    """Knows what each file and folder held when it was last flushed."""

    def __init__(self, monkeypatch):
        self.flushed = {}
        self.renamed = []
        self.commits = 0
        self._rename, self._count_commit = os.rename, Catalog.count_commit
        monkeypatch.setattr(os, "fsync", self._flush)
        monkeypatch.setattr(os, "rename", self._check_rename)
        monkeypatch.setattr(Catalog, "count_commit", lambda catalog: self._check_commit(catalog))

    def has(self, path):
        return self.flushed.get(path.stat().st_ino) == self._content(path)

    def _content(self, place):
        return sorted(os.listdir(place)) if os.path.isdir(place) else os.stat(place).st_size

    def _flush(self, descriptor):
        self.flushed[os.fstat(descriptor).st_ino] = self._content(descriptor)

    def _check_rename(self, source, target):
        journals = list(self.root.glob(".hiveplay/commits/*/journal"))
        assert len(journals) == 1 and self.has(journals[0])
        assert "journal" in self.flushed[journals[0].parent.stat().st_ino]
        assert self.has(journals[0].parent.parent)
        steps = [json.loads(line) for line in journals[0].read_text().splitlines()]
        assert [source, target] in [[self.root / path for path in paths] for _, *paths in steps]
        self._rename(source, target)
        self.renamed.append(Path(target))

    def _check_commit(self, catalog):
        for path in self.renamed:
            if path.exists() and ".hiveplay" not in str(path.parent):
                assert path.is_dir() or self.has(path), f"{path} may be empty"
                assert self.has(path.parent) and self.has(path.parent.parent), f"{path} may lose its name"
        self.commits += 1
        self._count_commit(catalog)


@pytest.mark.parametrize(
    "statement",
    [
        "INSERT OVERWRITE TABLE t SELECT n + 10 FROM t",
        "INSERT INTO p PARTITION (k=2) VALUES (2)",
        "INSERT OVERWRITE LOCAL DIRECTORY '{top}/export' SELECT * FROM t",
        "LOAD DATA LOCAL INPATH '{top}/rows.txt' OVERWRITE INTO TABLE t",
        "ALTER TABLE p RENAME TO q",
        "dfs -put {top}/rows.txt /",
    ],
)
def test_journal_files_and_folders_are_flushed_before_the_catalog_commits(tmp_path, monkeypatch, statement):
    (tmp_path / "rows.txt").write_text("7\n")
    disk = Disk(monkeypatch)
    disk.root = tmp_path / "warehouse"
    with monkeypatch.context() as patch:
        patch.setattr(os, "rename", disk._rename)
        session = Session(disk.root)
    with session:
        session.execute("CREATE TABLE t AS SELECT 1 AS n")
        session.execute("CREATE TABLE p (n INT) PARTITIONED BY (k INT)")
        disk.renamed.clear()
        session.execute(statement.format(top=tmp_path.as_posix()))
    assert disk.renamed and disk.commits == 3


def test_a_temporary_warehouse_waits_for_no_disk(run, monkeypatch):
    disk = Disk(monkeypatch)
    monkeypatch.setattr(os, "rename", disk._rename)
    monkeypatch.setattr(Catalog, "count_commit", disk._count_commit)
    assert run("CREATE TABLE t AS SELECT 1; INSERT OVERWRITE TABLE t SELECT 2; SELECT * FROM t") == ["2"]
    assert disk.flushed == {}


@pytest.mark.parametrize("statement", ["DROP TABLE t", "TRUNCATE TABLE t"])
def test_on_a_full_disk_the_reserve_makes_room_for_deleting(tmp_path, monkeypatch, statement):
    reserve, reserve_at_rename, rename = tmp_path / ".hiveplay/reserve", [], os.rename
    with Session(tmp_path) as session:
        session.execute("CREATE TABLE t AS SELECT 1")
        assert reserve.stat().st_size > (tmp_path / ".hiveplay/catalog.db").stat().st_size
        monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=0))
        monkeypatch.setattr(
            os, "rename", lambda *paths: (reserve_at_rename.append(reserve.exists()), rename(*paths))
        )
        session.execute(statement)
    assert reserve_at_rename == [False]
    assert reserve.exists()
