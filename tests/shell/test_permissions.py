"""Files and folders that the user may not read or write. Root may do anything, so it acts as nobody here."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(not hasattr(os, "seteuid"), reason="needs POSIX permissions")

NOBODY = 65534


@pytest.fixture
def restricted(cli, monkeypatch):
    """Runs a command line among paths that cannot be read (`hidden…`) or changed (`fixed…`)."""
    folder = Path(tempfile.mkdtemp())
    monkeypatch.chdir(folder)

    def prepare():
        for name in ("hidden", "fixed", "open"):
            Path(name).mkdir(exist_ok=True)
        for name in ("hidden.sql", "hidden.csv", "hidden/a.csv"):
            Path(name).write_text("SELECT 1")
        for name in ("hidden-warehouse", "fixed-warehouse"):
            cli("--warehouse", name, "-e", "CREATE TABLE t AS SELECT 7 AS n")

    def run_command(*words):
        # The first run loads the modules, which nobody may be unable to reach.
        prepare()
        cli(*words)
        for path in folder.iterdir():
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        prepare()
        cli("-e", "selec")
        folder.chmod(0o755)
        Path("open").chmod(0o777)
        for path in [*folder.glob("fixed*"), *folder.glob("fixed*/**/*")]:
            path.chmod(0o555)
        for path in folder.glob("hidden*"):
            path.chmod(0)
        user = os.geteuid()
        os.seteuid(user or NOBODY)
        try:
            return cli("-S", *words)
        finally:
            os.seteuid(user)

    yield run_command
    for parent, folders, _ in os.walk(folder):
        for name in folders:
            Path(parent, name).chmod(0o755)
    shutil.rmtree(folder)


@pytest.mark.parametrize(
    ("script", "path"),
    [
        ("source hidden.sql", "hidden.sql"),
        (".import hidden.csv", "hidden.csv"),
        (".output fixed/rows", "fixed/rows"),
        ("CREATE TABLE t (n INT); LOAD DATA LOCAL INPATH 'hidden.csv' INTO TABLE t", "hidden.csv"),
        ("CREATE EXTERNAL TABLE e (n INT) LOCATION 'hidden'", "hidden"),
        ("INSERT OVERWRITE LOCAL DIRECTORY 'fixed' SELECT 1", "fixed"),
        ("dfs -put hidden.csv /", "hidden.csv"),
    ],
)
def test_the_message_names_the_path_and_the_cause(restricted, script, path):
    outcome = restricted("--warehouse", "open", "-e", script)
    first_line = outcome.err.splitlines()[0]
    assert outcome.status
    assert path in first_line and "Permission denied" in first_line and "Internal" not in first_line


def test_a_read_only_warehouse_answers_queries_and_refuses_changes(restricted):
    outcome = restricted("--warehouse", "fixed-warehouse", "-e", "SELECT * FROM t; DROP TABLE t")
    assert outcome.out == "7\n"
    assert "fixed-warehouse is read-only" in outcome.err


@pytest.mark.parametrize("folder", ["hidden-warehouse", "fixed"])
def test_a_warehouse_that_cannot_be_opened_or_made(restricted, folder):
    assert f"{folder} is read-only or unreadable" in restricted("--warehouse", folder, "-e", "SELECT 1").err
