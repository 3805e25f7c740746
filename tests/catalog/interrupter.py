"""Runs a statement again and again, each time on a new copy of a warehouse, and stops it one step later.

Each line of standard input is a JSON list: TEMPLATE, RUNS, HOW, STATEMENT. An empty line answers it.

A step is anything that Python's audit events report of the file system, so the product needs no hooks.
HOW is "kill", "ctrl-c" or "full". Run n leaves RUNS/n, and the last one was not stopped. STATEMENT may name
its run's folder as `{run}`.
"""

import errno
import json
import os
import shutil
import signal
import sys
import tempfile
from itertools import count
from pathlib import Path

from hiveplay.errors import HiveError, InternalError
from hiveplay.session import Session

UNSTOPPED, STOPPED, BROKEN = 0, 3, 4


def is_step(event, arguments):
    match event:
        case "open":
            return arguments[2] & (os.O_WRONLY | os.O_RDWR)
        case "os.mkdir":
            return not os.path.exists(arguments[0])
        case "shutil.rmtree":
            return os.path.exists(arguments[0])
        case "os.remove" | "os.rmdir":
            # The removal of a tree counts as three steps: its start, its journal and its end.
            return os.path.isabs(arguments[0]) or arguments[0] == "journal"
    return event in ("os.rename", "os.truncate")


def stop(how):
    if how == "kill":
        os.kill(os.getpid(), signal.SIGKILL)
    raise KeyboardInterrupt if how == "ctrl-c" else OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def execute(folder, statement):
    with Session(folder / "warehouse") as session:
        session.settings.set("hive.txn.manager", "org.apache.hadoop.hive.ql.lockmgr.DbTxnManager")
        session.execute(statement.replace("{run}", folder.as_posix()))


def run(folder, statement, how, steps):
    def watch(event, arguments):
        nonlocal steps
        if is_step(event, arguments):
            steps -= 1
            if steps == -1:
                stop(how)

    sys.addaudithook(watch)
    try:
        execute(folder, statement)
    except InternalError:
        return BROKEN
    except (HiveError, KeyboardInterrupt):
        return STOPPED if steps < 0 else BROKEN
    return STOPPED if steps < 0 else UNSTOPPED


def main(template, runs, how, statement):
    # One run here loads every module that the forks need.
    with tempfile.TemporaryDirectory() as scratch:
        folder = shutil.copytree(template, Path(scratch, "run"))
        execute(folder, statement)
    for steps in count():
        folder = shutil.copytree(template, Path(runs, str(steps)))
        if (child := os.fork()) == 0:
            status = BROKEN
            try:
                status = run(folder, statement, how, steps)
            finally:
                os._exit(status)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if status == UNSTOPPED:
            return
        assert status in (STOPPED, -signal.SIGKILL), f"step {steps} ended with {status}"


if __name__ == "__main__":
    for line in sys.stdin:
        main(*json.loads(line))
        print(flush=True)
