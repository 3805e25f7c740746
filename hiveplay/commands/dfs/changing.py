"""The `dfs` commands that make, copy, move or remove files."""

from __future__ import annotations

import io
import shutil
from collections.abc import Callable
from pathlib import Path

from hiveplay.catalog.commit import Commit
from hiveplay.catalog.permissions import narrow, statuses
from hiveplay.commands.dfs.call import DOWNLOADS, MISSING, UPLOADS, Call, Entry


def _mkdir(call: Call, commit: Commit) -> None:
    call.need(1)
    for entry in map(call.place, call.arguments):
        with call.one_path():
            if any(path.is_file() for path in (entry.path, *entry.path.parents)):
                raise call.error(entry.name, "Is not a directory")
            if "-p" not in call.flags and entry.path.exists():
                raise call.error(entry.name, "File exists")
            if "-p" not in call.flags and not call.is_folder(entry.path.parent):
                raise call.error(entry.name, MISSING)
            if not entry.path.exists():
                call.check_changeable(entry)
                commit.make_folder(entry.path)


def _touchz(call: Call, commit: Commit) -> None:
    call.need(1)
    for entry in map(call.place, call.arguments):
        with call.one_path():
            if call.is_folder(entry.path):
                raise call.error(entry.name, "Is a directory")
            call.check_changeable(entry)
            call.check_parent(entry)
            if not entry.path.exists():
                _put(commit.hold_stream(io.BytesIO()), entry, call, commit)
            elif entry.size():
                raise call.error(entry.name, "Not a zero-length file")


def _rm(call: Call, commit: Commit) -> None:
    call.need(1)
    texts = (text for text in call.arguments if "-f" not in call.flags or call.find(text))
    for entry in call.existing(texts):
        with call.one_path():
            call.check_changeable(entry)
            if call.name == "rmdir" and not entry.path.is_dir():
                raise call.error(entry.name, "Is not a directory")
            if call.name == "rmdir" and entry.children():
                raise call.error(entry.name, "Directory is not empty")
            if call.name == "rm" and entry.path.is_dir() and not call.flags & {"-r", "-R"}:
                raise call.error(entry.name, "Is a directory")
            commit.remove([entry.path])
            if call.name != "rmdir":
                call.print(f"Deleted {entry.name}")


def _transfer(call: Call, commit: Commit) -> None:
    """-put, -get, -cp and -mv, and their other names."""
    if len(call.arguments) == 1 and call.name not in ("cp", "mv"):
        call.arguments.append(".")
    call.need(2)
    *texts, destination = call.arguments
    into, is_local = call.place(destination, local=call.name in DOWNLOADS), call.name in UPLOADS
    if is_local and texts == ["-"]:
        call.check_parent(into)
        _put(commit.hold_stream(call.stdin), into, call, commit)
        return
    if call.name == "moveFromLocal":
        call.context.note("Hadoop would delete the local files. hiveplay did not write them, so they stay.")
    is_folder = call.is_folder(into.path)
    if not is_folder and sum(len(call.find(text, local=is_local)) or 1 for text in texts) > 1:
        raise call.error(destination, "Is not a directory" if into.path.exists() else MISSING)
    for source in list(call.existing(texts, local=is_local)):
        with call.one_path():
            if not is_folder and destination.endswith("/"):
                raise call.missing(into)
            target = into.child(source.path.name) if is_folder else into
            call.check_parent(target)
            if source.path.is_dir() and target.path.is_relative_to(source.path):
                problem = "are identical" if target.path == source.path else "is a subdirectory of itself"
                raise call.error(f"{source.name}' to `{target.name}", problem)
            if call.name == "mv":
                call.check_changeable(source)
                _make_way(target, call, commit)
                commit.move(source.path, target.path)
            else:
                _copy(source, target, call, commit)


def _getmerge(call: Call, commit: Commit) -> None:
    call.need(2)
    *texts, destination = call.arguments
    sources = list(call.existing(texts))
    if call.problems:
        return
    parts = [
        entry.path
        for source in sources
        for entry in (source.children() if source.path.is_dir() else [source])
        if entry.path.is_file() and (entry.size() or "-skip-empty-file" not in call.flags)
    ]
    merged = commit.hold_stream(io.BytesIO())
    with merged.open("wb") as out:
        for part in parts:
            with part.open("rb") as file:
                shutil.copyfileobj(file, out)
            out.write(b"\n" if "-nl" in call.flags else b"")
    narrow(merged, statuses(parts))
    _put(merged, call.place(destination, local=True), call, commit)


def _copy(source: Entry, target: Entry, call: Call, commit: Commit) -> None:
    if not source.path.is_dir():
        _put(commit.hold_copy(source.path), target, call, commit)
        return
    call.check_changeable(target)
    if target.path.is_file():
        raise call.error(target.name, "Is not a directory")
    commit.make_folder(target.path, like=source.path)
    for child in source.children():
        with call.one_path():
            _copy(child, target.child(child.path.name), call, commit)


def _put(held: Path, target: Entry, call: Call, commit: Commit) -> None:
    _make_way(target, call, commit)
    commit.add_files({target.path.parent: {target.path.name: held}}, export=True)


def _make_way(target: Entry, call: Call, commit: Commit) -> None:
    call.check_changeable(target)
    if target.path.exists():
        if not ("-f" in call.flags or call.name == "getmerge") or target.path.is_dir():
            raise call.error(target.name, "File exists")
        if commit.remove([target.path], export=True):
            raise call.error(target.name, "File exists, and hiveplay replaces none that it did not write")


CHANGING: dict[str, Callable[[Call, Commit], None]] = {
    **dict.fromkeys(("rm", "rmr", "rmdir"), _rm),
    **dict.fromkeys((*UPLOADS, "get", "copyToLocal", "cp", "mv"), _transfer),
    "getmerge": _getmerge,
    "mkdir": _mkdir,
    "touchz": _touchz,
}
