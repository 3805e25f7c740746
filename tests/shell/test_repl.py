"""The prompt, through a real pseudo-terminal and a terminal emulator."""

import os
import re
import shutil
import sys
import time
from unittest.mock import Mock

import pexpect
import pyte
import pytest

from hiveplay.catalog.warehouse import Warehouse
from hiveplay.shell import pager
from hiveplay.shell.frontend import Preferences
from hiveplay.shell.repl import Repl

pytestmark = [
    pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal"),
    # The child only starts another program.
    pytest.mark.filterwarnings("ignore:.*use of forkpty"),
]


class Terminal:
    def __init__(self, *flags):
        self.screen = pyte.Screen(80, 24)
        self._stream = pyte.ByteStream(self.screen)
        environment = {
            name: value
            for name, value in os.environ.items()
            if name not in ("PAGER", "NO_COLOR", "COLUMNS", "LINES")
        }
        environment |= {"TERM": "xterm", "PYTHONUTF8": "1"}
        self.child = pexpect.spawn(
            sys.executable, ["-m", "hiveplay", *flags], env=environment, dimensions=(24, 80)
        )
        self.child.delaybeforesend = None
        self.screen.write_process_input = self.child.send
        self.wait_for_prompt()

    @property
    def lines(self):
        return "\n".join(line.rstrip() for line in self.screen.display).rstrip().split("\n")

    def wait_until(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline, "\n".join(self.lines)
            try:
                self._stream.feed(self.child.read_nonblocking(65536, timeout=0.05))
            except pexpect.TIMEOUT:
                continue

    def wait_for(self, text):
        self.wait_until(lambda: text in "\n".join(self.lines))

    def wait_for_prompt(self):
        self.wait_until(lambda: self.lines[-1] == "hiveplay>")

    def type(self, keys, until):
        """Press the keys, and wait for some text and then for the next prompt."""
        self.child.send(keys)
        self.wait_for(until)
        self.wait_for_prompt()

    def colour_of(self, text):
        row = max(number for number, line in enumerate(self.lines) if text in line)
        return self.screen.buffer[row][self.lines[row].index(text)].fg

    def exit_status(self):
        self.child.expect(pexpect.EOF, timeout=60)
        self.child.close()
        return self.child.exitstatus


@pytest.fixture
def terminal():
    opened = Terminal()
    yield opened
    opened.child.close(force=True)


def test_a_first_visit(terminal, home):
    banner = "\n".join(terminal.lines)
    assert "Hive 3.1" in banner
    assert "--warehouse" in banner

    terminal.child.send("select name, home.code\r")
    terminal.wait_for("        >")
    terminal.child.send("from peo\t")
    terminal.wait_for("from people")
    terminal.type(" where home.code > 50;\r", until="2 rows")
    assert terminal.lines[-10:-2] == [
        "hiveplay> select name, home.code",
        "        > from people where home.code > 50;",
        "┌──────┬──────┐",
        "│ name │ code │",
        "├──────┼──────┤",
        "│ bo   │   51 │",
        "│ 李雷 │   86 │",
        "└──────┴──────┘",
    ]
    assert terminal.colour_of("select name") == "cyan"

    terminal.type("select nope from people;\r", until="^^^^")
    assert terminal.colour_of("FAILED") == "red"
    terminal.type("explain select * from people;\r", until="ListSink")
    assert terminal.colour_of("TableScan") == "cyan"

    terminal.child.send("\x12home.code >")
    terminal.wait_for("from people where")
    terminal.type("\r\r", until="2 rows")

    terminal.child.send("quit\r")
    assert terminal.exit_status() == 0
    assert "select nope" in (home / ".hiveplay_history").read_text(encoding="utf-8")


def test_ctrl_c_drops_the_input_or_cancels_the_statement_and_keeps_the_tables(terminal):
    terminal.type(
        "create table n as select posexplode(split(space(3000), ' ')) as (i, s);\r", until="written"
    )
    terminal.type("select never\x03", until="never")
    terminal.child.send("select max(a.i + b.i + c.i) from n a, n b, n c;\r")
    terminal.wait_for("Ctrl-C cancels")
    terminal.wait_for("Stage-")
    terminal.type("\x03", until="Cancelled")
    assert "Ctrl-C cancels" not in "\n".join(terminal.lines)
    terminal.child.send("select concat(repeat('a', 200), s) rlike '(a|aa)+\\\\1[bc]' from n;\r")
    terminal.wait_for("Ctrl-C cancels")
    terminal.child.send("\x03")
    terminal.wait_for_prompt()
    terminal.type("select count(*) from n;\r", until="3001")
    terminal.child.sendeof()
    assert terminal.exit_status() == 0


def test_escapes_in_data_and_errors_are_shown_and_not_obeyed(terminal, write):
    write("x.sql", "select * from `\x1b[2J`;")
    terminal.type(".mode tsv\rselect '\\033]0\\073title\\007';\r", until="\\x1b]0;title\\x07")
    terminal.type(".read x.sql\r", until="FAILED")
    assert terminal.screen.title == ""
    assert "\\x1b[2J" in "\n".join(terminal.lines)


@pytest.mark.skipif(not shutil.which("less"), reason="needs less")
def test_long_output_goes_through_the_pager(terminal):
    terminal.child.send("set -v;\r")
    terminal.wait_for("q to stop")
    terminal.type("q", until="hiveplay>")
    terminal.type("select 6 * 7;\r", until="42")


WIDE = (
    "select i id, repeat('long text ', 9) note, timestamp '2024-01-31 08:00:00' made, "
    "timestamp '2024-02-01 09:30:00' sent, '2024-02-02 10:00:00' paid, 'the far end' last "
    "from (select posexplode(split(space({}), ' ')) as (i, s)) t;\r"
)


@pytest.mark.skipif(not shutil.which("less"), reason="needs less")
def test_a_wide_result_is_fitted_and_the_pager_scrolls_over_the_whole(terminal):
    terminal.type(WIDE.format(1), until="2 rows")
    screen = " ".join(terminal.lines)
    assert "│  1 │ long text" in screen
    assert "│ 2024-01-31 08:00:00 │ … │" in screen
    assert "columns left out: sent" in screen
    for keys in (".last\r", WIDE.format(499)):
        terminal.child.send("\x0c" + keys)
        terminal.wait_for("Arrow keys")
        terminal.child.send("\x1bOC" * 3)
        terminal.wait_for("2024-02-01 09:30:00 │ 2024-02-02 10:00:00 │ the far end │")
        terminal.child.send("q")
        terminal.wait_for_prompt()
    terminal.wait_for("500 rows")


def test_help_completion_and_errors_at_the_prompt(terminal, write):
    terminal.type("help trace\r", until="TRACE RESULT WHERE condition")
    terminal.type(".help explode\r", until="Example:")
    terminal.type("!tables\r", until="Write .tables")
    terminal.child.send("with w as (select name who from people) select * from w where w.wh\t")
    terminal.wait_for("w.who")
    terminal.type(" ilike 'A%';\r", until="LOWER(w.who) LIKE")
    write("x.sql", "select 1;\n\nselect nope\nfrom people;")
    terminal.type("\x0c.read x.sql\r", until="at x.sql")
    assert re.findall(r"\d+:\d+", "\n".join(terminal.lines)) == ["3:8"]
    terminal.type("\x0cdescribe formatted people;\r", until="Storage Information")
    assert "NULL" not in "".join(terminal.lines)


@pytest.mark.skipif(not shutil.which("less"), reason="needs less")
def test_leaving_the_pager_early_gives_no_wrong_count(terminal):
    terminal.child.send("select posexplode(split(space(49999), ' '));\r")
    terminal.wait_for("q to stop")
    terminal.type("q", until="50,000 rows")


def test_changed_rows_are_counted_and_chinese_breaks_between_words(terminal):
    terminal.type(
        "set hive.txn.manager=org.apache.hadoop.hive.ql.lockmgr.DbTxnManager;"
        "create table t (`订单号` int, `下单时间` int, `收货地址` int, `订单状态` int, `优惠金额` int)"
        " stored as orc tblproperties ('transactional'='true'); insert into t values (1, 2, 3, 4, 5);"
        "update t set `订单号` = 2;\r",
        until="1 row updated (",
    )
    terminal.type("\x0cselect nope from t;\r", until="^^^^")
    assert all(line.startswith(("hiveplay>", "FAILED", "  ")) for line in terminal.lines)


def test_the_prompt_says_how_many_rows_went_where(terminal, home):
    terminal.type("create table t (n int) partitioned by (dt int);\r", until="OK")
    insert = "insert overwrite table t partition (dt = 1) select c1 from join_d1"
    terminal.type(f"{insert};\r", until="6 rows written to 1 partition (")
    terminal.type(f"{insert} where c1 > 9;\r", until="0 rows written to 1 partition (")
    terminal.type("create table u as select 1 n;\r", until="1 row written (")
    terminal.type(".output u.csv\rselect * from u;\r", until="1 row written to u.csv (")
    assert (home / "u.csv").read_text() == "n\n1\n"


def test_a_pasted_example_loses_its_prompts_and_shows_its_tabs_as_spaces(terminal):
    terminal.type("\x1b[200~hive> select\t40\r\n    > + 2;\x1b[201~\r", until="│  42 │")
    assert "hiveplay> select  40" in terminal.lines
    terminal.type("\x1b[200~select 7\r\n  > 5;\x1b[201~\r", until="true")


def test_ctrl_c_after_the_commit_does_not_claim_to_have_cancelled(session, run, monkeypatch, capfd):
    def interrupt(*_):
        raise KeyboardInterrupt

    typed = iter(["create table t as select 1 n;", "select * from t;", "quit"])
    monkeypatch.setattr(Repl, "_prompt_session", lambda *_: Mock(prompt=lambda *_, **__: next(typed)))
    monkeypatch.setattr("hiveplay.shell.repl.threading", Mock())
    monkeypatch.setattr(Repl, "report", interrupt)
    Repl(session, Preferences(silent=True)).converse()
    assert capfd.readouterr().err.splitlines() == ["Too late to cancel: it has taken effect", "Cancelled"]
    assert run("select * from t") == ["1"]


def test_the_line_of_progress_tells_of_another_writer(home):
    terminal, other = Terminal("--warehouse", "w"), Warehouse(home / "w")
    with other.writing():
        terminal.child.send("create table t (n int);\r")
        terminal.wait_for("Waiting for another process")
        assert terminal.lines[-1].startswith("Waiting")
    terminal.wait_for("OK")
    terminal.child.close(force=True)
    other.close()


def test_rows_are_not_lost_to_a_pager_that_does_not_exist(monkeypatch, capfd):
    monkeypatch.setenv("PAGER", "no-such-pager -x")
    pager.page(map(str, range(1000)))
    assert len(capfd.readouterr().out.splitlines()) == 1000


def test_ctrl_z_types_nothing(terminal):
    # Without a shell's job control, the system discards the signal.
    terminal.type("select 4\x1a2;\r", until="│  42 │")
