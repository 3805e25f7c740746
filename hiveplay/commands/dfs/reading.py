"""The `dfs` commands that change nothing."""

from __future__ import annotations

import shutil
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from hiveplay.commands.dfs.call import Call, Entry
from hiveplay.errors import CommandError, UnsupportedError


def _ls(call: Call) -> None:
    for entry in call.existing(call.arguments or ["."]):
        shown = [entry]
        if not entry.path.is_file() and "-d" not in call.flags:
            is_deep = "-R" in call.flags or call.name == "lsr"
            shown = list(entry.tree()) if is_deep else entry.children()
            if shown and not is_deep and "-C" not in call.flags:
                call.print(f"Found {len(shown)} items")
        for item in shown:
            call.print(item.name if "-C" in call.flags else _listed(item, call))


def _listed(entry: Entry, call: Call) -> str:
    status = entry.path.stat()
    mode, size = ("drwxr-xr-x   -", 0) if entry.path.is_dir() else ("-rw-r--r--   1", status.st_size)
    changed = time.strftime("%Y-%m-%d %H:%M", time.localtime(status.st_mtime))
    return f"{mode} {call.context.user} supergroup {call.shown_size(size):>10} {changed} {entry.name}"


def _cat(call: Call) -> None:
    call.need(1)
    for entry in call.existing(call.arguments):
        with call.one_path():
            if entry.path.is_dir():
                raise call.error(entry.name, "Is a directory")
            if call.name == "text":
                call.out.writelines(_unpacked(entry.path))
            else:
                with entry.path.open("rb") as file:
                    shutil.copyfileobj(file, call.out)


def _unpacked(path: Path) -> Iterator[bytes]:
    from hiveplay.formats.compression import decompressed
    from hiveplay.formats.reading import reading_errors
    from hiveplay.formats.sniffing.signatures import AVRO, SEQUENCE_FILE, kind_of_file

    with reading_errors(path):
        if (kind := kind_of_file(path)) and kind in (AVRO, SEQUENCE_FILE):
            raise UnsupportedError(f"-text of {kind.description}", hint="SELECT from a table that holds it.")
        yield from decompressed(path)


def _du(call: Call) -> None:
    sizes = [
        (call.shown_size(item.size()), item.name)
        for entry in call.existing(call.arguments or ["."])
        for item in (entry.children() if entry.path.is_dir() and "-s" not in call.flags else [entry])
    ]
    width = max([len(size) for size, _ in sizes], default=0)
    for size, name in sizes:
        call.print(f"{size:<{width}}  {size:<{width}}  {name}")


def _count(call: Call) -> None:
    for entry in call.existing(call.arguments or ["."]):
        everything = [entry, *entry.tree()]
        folders = sum(item.path.is_dir() for item in everything)
        size = call.shown_size(entry.size())
        call.print(f"{folders:>12} {len(everything) - folders:>12} {size:>18} {entry.name}")


def _set_attribute(call: Call) -> None:
    """There are no owners, permissions or replicas here, so only the paths are checked."""
    call.need(2)
    list(call.existing(call.arguments[1:]))


TESTS: dict[str, Callable[[Entry], bool]] = {
    "-e": lambda entry: True,
    "-d": lambda entry: entry.path.is_dir(),
    "-f": lambda entry: entry.path.is_file(),
    "-s": lambda entry: entry.size() > 0,
    "-z": lambda entry: entry.size() == 0,
    "-r": lambda entry: True,
    "-w": lambda entry: True,
}


def _test(call: Call) -> bool:
    call.need(1)
    if len(call.flags) != 1 or not call.flags <= TESTS.keys():
        raise CommandError(f"-test: Give one of {', '.join(TESTS)}")
    found = call.find(call.arguments[0])
    return bool(found) and all(map(TESTS[min(call.flags)], found))


READING: dict[str, Callable[[Call], bool | None]] = {
    **dict.fromkeys(("ls", "lsr"), _ls),
    **dict.fromkeys(("cat", "text"), _cat),
    **dict.fromkeys(("chmod", "chown", "chgrp", "setrep"), _set_attribute),
    "du": _du,
    "count": _count,
    "test": _test,
}
