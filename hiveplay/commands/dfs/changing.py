"""The `dfs` commands that make, copy, move or remove files."""

from __future__ import annotations

import io
import shutil
from collections.abc import Callable

from hiveplay.catalog.commit import Commit
from hiveplay.catalog.paths import CLUSTER_FOLDER
from hiveplay.commands.dfs.call import DOWNLOADS, UPLOADS, Call, Entry


def _mkdir(call: Call, commit: Commit) -> None:
    call.need(1)
    for entry in map(call.place, call.arguments):
        if entry.path.exists() and ("-p" not in call.flags or not entry.path.is_dir()):
            raise call.error(entry.name, "File exists")
        if not entry.path.exists():
            call.check_changeable(entry)
            commit.make_folder(entry.path)


def _touchz(call: Call, commit: Commit) -> None:
    call.need(1)
    for entry in map(call.place, call.arguments):
        call.check_changeable(entry)
        if not entry.path.exists():
            commit.add_files(entry.path.parent, {entry.path.name: commit.hold_stream(io.BytesIO())})
        elif entry.path.is_dir() or entry.size():
            raise call.error(entry.name, "Not a zero-length file")


def _rm(call: Call, commit: Commit) -> None:
    call.need(1)
    texts = [text for text in call.arguments if "-f" not in call.flags or call.find(text)]
    for entry in call.existing(texts):
        call.check_changeable(entry)
        if call.name == "rmdir" and not (entry.path.is_dir() and not entry.children()):
            raise call.error(
                entry.name, "Directory is not empty" if entry.path.is_dir() else "Is not a directory"
            )
        if call.name == "rm" and entry.path.is_dir() and not call.flags & {"-r", "-R"}:
            raise call.error(entry.name, "Is a directory")
        commit.remove(entry.path)
        if call.name != "rmdir":
            call.print(f"Deleted {entry.name}")


def _transfer(call: Call, commit: Commit) -> None:
    """-put, -get, -cp and -mv, and their other names."""
    if call.name in DOWNLOADS and len(call.arguments) == 1:
        call.arguments.append(".")
    call.need(2)
    *texts, destination = call.arguments
    into, is_local = call.place(destination, local=call.name in DOWNLOADS), call.name in UPLOADS
    if is_local and texts == ["-"]:
        _make_way(into, call, commit)
        commit.add_files(into.path.parent, {into.path.name: commit.hold_stream(call.stdin)})
        return
    sources = list(call.existing(texts, local=is_local))
    is_folder = into.path.is_dir() or into.path == call.context.warehouse.root / CLUSTER_FOLDER
    if not is_folder and (len(sources) > 1 or destination.endswith("/")):
        raise call.error(
            destination, "Is not a directory" if into.path.exists() else "No such file or directory"
        )
    for source in sources:
        target = into.child(source.path.name) if is_folder else into
        if target.path.is_relative_to(source.path):
            raise call.error(source.name, "Cannot be copied or moved into itself")
        if call.name == "mv":
            call.check_changeable(source)
            _make_way(target, call, commit)
            commit.move(source.path, target.path)
        else:
            _copy(source, target, call, commit)


def _getmerge(call: Call, commit: Commit) -> None:
    call.need(2)
    *texts, destination = call.arguments
    merged = commit.hold_stream(io.BytesIO())
    with merged.open("wb") as out:
        for source in call.existing(texts):
            for entry in source.children() if source.path.is_dir() else [source]:
                if entry.path.is_file() and (entry.size() or "-skip-empty-file" not in call.flags):
                    with entry.path.open("rb") as file:
                        shutil.copyfileobj(file, out)
                    out.write(b"\n" if "-nl" in call.flags else b"")
    target = call.place(destination, local=True)
    _make_way(target, call, commit)
    commit.add_files(target.path.parent, {target.path.name: merged})


def _copy(source: Entry, target: Entry, call: Call, commit: Commit) -> None:
    if source.path.is_dir():
        call.check_changeable(target)
        commit.make_folder(target.path)
        for child in source.children():
            _copy(child, target.child(child.path.name), call, commit)
    else:
        _make_way(target, call, commit)
        commit.add_files(target.path.parent, {target.path.name: commit.hold(source.path, copy=True)})


def _make_way(target: Entry, call: Call, commit: Commit) -> None:
    call.check_changeable(target)
    if target.path.exists():
        if not ("-f" in call.flags or call.name == "getmerge") or target.path.is_dir():
            raise call.error(target.name, "File exists")
        commit.remove(target.path)
        if target.path.exists():
            raise call.error(target.name, "File exists, and hiveplay replaces none that it did not write")


CHANGING: dict[str, Callable[[Call, Commit], None]] = {
    **dict.fromkeys(("rm", "rmr", "rmdir"), _rm),
    **dict.fromkeys((*UPLOADS, "get", "copyToLocal", "cp", "mv"), _transfer),
    "getmerge": _getmerge,
    "mkdir": _mkdir,
    "touchz": _touchz,
}
