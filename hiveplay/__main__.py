"""The `hiveplay` command as a process: `python -m hiveplay` and the installed script both start here."""

from __future__ import annotations

import atexit
import gc
import signal
import sys

#: Arrow imports these wherever they are installed, which doubles the start. hiveplay uses neither.
_UNUSED = ("numpy", "pandas")


class _Refusal:
    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name in _UNUSED:
            raise ModuleNotFoundError(f"hiveplay starts without {name}", name=name)


def own_the_process() -> None:
    """Do what would be rude in a program that merely imports hiveplay."""
    # Most of what a start allocates lives until the end, so searching it for garbage is wasted.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    # Ending by an exception removes the temporary files.
    for name in {"SIGTERM", "SIGHUP"}.intersection(dir(signal)):
        if signal.getsignal(getattr(signal, name)) is signal.SIG_DFL:
            signal.signal(getattr(signal, name), lambda number, frame: sys.exit(128 + number))
    # A user's functions may import anything.
    if not any(word.startswith("--functions") for word in sys.argv):
        sys.meta_path.insert(0, _Refusal())


def main() -> int:
    own_the_process()
    from hiveplay.shell import cli

    return cli.main()


if __name__ == "__main__":
    sys.exit(main())
