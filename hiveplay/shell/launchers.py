"""`--shims`: writes launchers named `hive`, `beeline`, `hdfs` and `hadoop`, which run `shims.py`."""

from __future__ import annotations

import os
import re
import shlex
import sys
from argparse import Namespace
from pathlib import Path

from hiveplay.conf.secrets import masked
from hiveplay.errors import CommandError
from hiveplay.shell.console import say
from hiveplay.shell.startup import open_session

_TOOLS = ("hive", "beeline", "hdfs", "hadoop")
#: By this line hiveplay knows the files that it may write again.
_MARK = "Written by hiveplay --shims"
#: A launcher to which someone has added lines is theirs.
_LAUNCHER = re.compile(
    rf'#!/bin/sh\n# {_MARK}\nexec .* -- "\$@"\n|@rem {_MARK}\r\n@".* %\*\r\n'.encode(), re.DOTALL
)
#: A bash script starts by expanding and running $BASH_ENV. The trap then runs before each command.
_ACTIVATE = """\
hiveplay_first_on_path() {
    case $PATH in "$HIVEPLAY_SHIMS":*) ;; *) PATH=$HIVEPLAY_SHIMS:$PATH ;; esac
}
hiveplay_first_on_path
export PATH HIVEPLAY_SHIMS BASH_ENV='$HIVEPLAY_SHIMS/hiveplay-env.sh'
# A script that reads /etc/profile gets a new PATH, so put the launchers back on it.
case $- in *i*) ;; *) if [ -n "${BASH_VERSION-}" ]; then
    set -o functrace
    trap '{ hiveplay_first_on_path; } 2>/dev/null' DEBUG
fi ;; esac
"""


def write_shims(arguments: Namespace) -> int:
    folder, flags = Path(arguments.shims), _lasting_flags(arguments)
    launchers = {}
    for tool in _TOOLS:
        # -P keeps the script's folder, and whatever modules lie there, off Python's path.
        command = [sys.executable, "-P", "-m", "hiveplay.shell.shims", tool, *flags, "--"]
        launchers[folder / tool] = f'#!/bin/sh\n# {_MARK}\nexec {shlex.join(command)} "$@"\n'
        if os.name == "nt":
            words = " ".join(f'"{word.replace("%", "%%")}"' for word in command)
            launchers[folder / f"{tool}.cmd"] = f"@rem {_MARK}\r\n@{words} %*\r\n"
    activation = folder.resolve() / "hiveplay-env.sh"
    launchers[activation] = f"# {_MARK}\nHIVEPLAY_SHIMS={shlex.quote(str(activation.parent))}\n{_ACTIVATE}"
    if taken := [path.name for path in launchers if os.path.lexists(path) and not _is_launcher(path)]:
        hint = "Choose an empty folder, and put it first on PATH."
        raise CommandError(f"{folder} already holds {', '.join(taken)}, so nothing was written", hint=hint)
    # A mistake in the flags shows now, not in the middle of a script.
    with open_session(arguments) as session:
        words = " ".join(["", *flags])
        mode = 0o755 if masked(words, session.settings) == words else 0o700
    folder.mkdir(parents=True, exist_ok=True)
    for path, text in launchers.items():
        path.touch(mode)
        path.chmod(mode)
        # cmd.exe reads a batch file in the console's code page.
        path.write_bytes(text.encode("oem") if path.suffix == ".cmd" else os.fsencode(text))
    if not arguments.silent:
        say(f"Wrote {', '.join(_TOOLS)}. To use them:")
        say(f"  . {shlex.quote(str(activation))}")
    return 0


def _lasting_flags(arguments: Namespace) -> list[str]:
    values = {
        "warehouse": [os.path.abspath(os.path.expanduser(arguments.warehouse))],
        "functions": [os.path.abspath(path) for path in arguments.functions],
        "hiveconf": ["=".join(pair) for pair in arguments.hiveconf],
        "hivevar": ["=".join(pair) for pair in arguments.hivevar],
        **{
            name: [getattr(arguments, name)]
            for name in ("cluster", "database", "encoding", "memory", "engine", "master")
        },
    }
    return [f"--{name}={value}" for name in values for value in values[name] if value]


def _is_launcher(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        content = file.read(2**20)
    is_activation = content.startswith(f"# {_MARK}\n".encode()) and content.endswith(_ACTIVATE.encode())
    return is_activation or _LAUNCHER.fullmatch(content) is not None
