"""`hiveplay --serve` as a process."""

import os
import re
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest
from pyhive import hive

from hiveplay.shell.cli import main

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs SIGINT")
ENDLESS = "select count(*) from n a, n b, n c, n d where a.i + b.i + c.i + d.i > 0"


@contextmanager
def serving(folder, *flags):
    """Yield what the server prints. Then press Ctrl-C, after which nothing may be left."""
    (folder / "tmp").mkdir()
    process = subprocess.Popen(
        [sys.executable, "-m", "hiveplay", "--serve", "0", "-S", *flags],
        cwd=folder,
        env=os.environ | {"TMPDIR": str(folder / "tmp"), "HOME": str(folder)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    try:
        yield "".join([process.stdout.readline() for _ in range(4)])
    finally:
        process.send_signal(signal.SIGINT)
        _, errors = process.communicate()
    assert (process.returncode, errors, list((folder / "tmp").iterdir())) == (0, "", [])


def pasted(printed):
    return eval(re.search(r"PyHive: +(.*)", printed)[1], {"hive": hive, "os": os})


def test_the_printed_line_connects_and_ctrl_c_ends_a_busy_server(tmp_path):
    (tmp_path / "init.sql").write_text("set hivevar:b=2")
    table = "create table n as select pos i from (select posexplode(split(space(300), ' '))) s"
    with serving(tmp_path, "--hivevar", "a=1", "-i", "init.sql", "-e", table) as printed:
        assert re.search(r"jdbc:hive2://127.0.0.1:\d+/default;user=.*;password=\w{24}\n", printed)
        cursor = pasted(printed).cursor()
        cursor.execute("select ${a}, ${b}, count(*) from people")
        assert cursor.fetchall() == [(1, 2, 4)]
        cursor.execute(ENDLESS, async_=True)


def test_a_fixed_password_is_not_printed(tmp_path, monkeypatch):
    monkeypatch.setenv("HIVEPLAY_PASSWORD", "sesame")
    with serving(tmp_path, "--warehouse", "w") as printed, pasted(printed) as connection:
        cursor = connection.cursor()
        cursor.execute("select '${env:HIVEPLAY_PASSWORD}'")
        assert "sesame" not in printed + str(cursor.fetchall())


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--no-password", "needs --serve"),
        ("--serve x.sql", "put -f before it"),
        ("--serve --check", "does not go with"),
    ],
)
def test_flags_that_do_not_fit(capfd, flags, message):
    with pytest.raises(SystemExit):
        main(flags.split())
    assert message in capfd.readouterr().err


def test_a_port_that_is_taken(server, capfd):
    assert main(["--serve", str(server.port)]) == 1
    assert f"Cannot listen on 127.0.0.1:{server.port}" in capfd.readouterr().err
