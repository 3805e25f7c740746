"""The `hiveplay` command as a process: `python -m hiveplay` and the installed script both start here."""

from __future__ import annotations

import sys

from hiveplay.shell.process import run_as_process


def main() -> int:
    return run_as_process(_run)


def _run() -> int:
    from hiveplay.shell import cli

    return cli.main()


if __name__ == "__main__":
    sys.exit(main())
