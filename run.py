"""Set hiveplay up in this checkout, once, and run it. This needs nothing but Python 3.11 or later.

    python run.py [ARGUMENT ...]           hiveplay, with these arguments
    python run.py --test [ARGUMENT ...]    the tests, with these arguments for pytest

Everything is installed into a virtual environment beside this file, which is safe to delete.
"""

import hashlib
import os
import signal
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / f".venv-{sys.version_info.major}.{sys.version_info.minor}"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def install(requirement):
    """Install the checkout, unless that was done with today's pyproject.toml."""
    identity = (ROOT / "pyproject.toml").read_bytes() + os.fsencode(ROOT) + requirement.encode()
    receipt = ENVIRONMENT / f"installed-{hashlib.sha256(identity).hexdigest()[:12]}"
    if receipt.exists():
        return
    print(f"Setting up {ENVIRONMENT}. This happens once, and takes about a minute.", file=sys.stderr)
    for step in (
        [sys.executable, "-m", "venv", ENVIRONMENT],
        [PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--editable", requirement],
    ):
        # Standard input may hold the user's script, and standard output is for its rows.
        if subprocess.run(step, cwd=ROOT, stdin=subprocess.DEVNULL, stdout=sys.stderr).returncode:
            sys.exit("The set-up failed, for the reason above.")
    receipt.touch()


def become(*arguments):
    command = [str(PYTHON), *arguments]
    if os.name != "nt":
        os.execv(PYTHON, command)
    # Windows cannot replace a process. Ctrl-C is meant for the child.
    signal.signal(signal.SIGINT, lambda *_: None)
    sys.exit(subprocess.run(command).returncode)


def main(arguments):
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"hiveplay needs Python 3.11 or later, and this is {sys.version.split()[0]}.")
    if arguments[:1] == ["--test"]:
        install(".[test]")
        os.chdir(ROOT)
        become("-m", "pytest", "--numprocesses=auto", "--maxprocesses=4", *arguments[1:])
    else:
        install(".[server]" if any(word.startswith("--serve") for word in arguments) else ".")
        become("-P", "-m", "hiveplay", *arguments)


if __name__ == "__main__":
    main(sys.argv[1:])
