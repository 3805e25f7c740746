"""`dfs` and `hdfs dfs`, on the folder that stands for the cluster's file system. Each is one commit."""

from __future__ import annotations

import io
import os
import shlex
import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from hiveplay.catalog.commit import Commit
from hiveplay.catalog.paths import CLUSTER_FOLDER, PRIVATE_FOLDER, scheme_of
from hiveplay.commands.context import Context
from hiveplay.errors import CommandError, UnsupportedError
from hiveplay.result import Result

#: The commands whose sources, and those whose destination, are on this machine.
_UPLOADS = ("put", "copyFromLocal", "moveFromLocal")
_DOWNLOADS = ("get", "copyToLocal", "getmerge")


@dataclass(frozen=True)
class _Entry:
    """A file or a folder, and how the user would write it."""

    path: Path
    name: str

    def children(self) -> list[_Entry]:
        names = set(os.listdir(self.path)) if self.path.is_dir() else set()
        return [self.child(name) for name in sorted(names - {PRIVATE_FOLDER, CLUSTER_FOLDER})]

    def child(self, name: str) -> _Entry:
        return _Entry(self.path / name, f"{self.name.rstrip('/')}/{name}")

    def tree(self) -> Iterator[_Entry]:
        """Yield all that lies below, parents first."""
        for child in self.children():
            yield child
            if not child.path.is_symlink():
                yield from child.tree()

    def size(self) -> int:
        return sum(entry.path.stat().st_size for entry in (self, *self.tree()) if entry.path.is_file())


@dataclass
class _Call:
    """One command with its flags and paths."""

    name: str
    flags: set[str]
    arguments: list[str]
    context: Context
    out: BinaryIO
    stdin: BinaryIO

    def error(self, subject: str, problem: str) -> CommandError:
        return CommandError(f"{self.name}: `{subject}': {problem}")

    def need(self, count: int) -> None:
        if len(self.arguments) < count:
            raise CommandError(
                f"-{self.name}: Not enough arguments: expected {count} but got {len(self.arguments)}"
            )

    def print(self, line: str) -> None:
        self.out.write(os.fsencode(line) + b"\n")

    def shown_size(self, size: int) -> str:
        """Under -h, return `3 K` for a whole number of units and `1.5 K` for any other."""
        power = (size.bit_length() - 1) // 10
        if "-h" not in self.flags or power < 1:
            return str(size)
        return f"{size / 1024**power:.{1 if size % 1024**power else 0}f} {' KMGTP'[power]}"

    def place(self, text: str, *, local: bool = False) -> _Entry:
        paths = self.context.warehouse.paths
        if local or scheme_of(text) == "file":
            return _Entry(paths.path(paths.on_machine(text)), text)
        return _Entry(paths.path(paths.on_cluster(text, user=self.context.user)), text)

    def find(self, text: str, *, local: bool = False) -> list[_Entry]:
        """Return what a path names, which may hold wildcards."""
        place, root = self.place(text, local=local), self.context.warehouse.root
        # The cluster's folder is made only when something is put there.
        if place.path.exists() or place.path == root / CLUSTER_FOLDER:
            return [place]
        found = []
        for path in self.context.warehouse.paths.matches(place.path):
            # Only the matched part is respelled, so a scheme and a host stay as they were written.
            common = len(os.path.commonpath([path, place.path]).split(os.sep))
            start = text.rstrip("/").rsplit("/", len(place.path.parts) - common)[:1] if "/" in text else []
            found.append(_Entry(path, "/".join([*start, *path.parts[common:]])))
        return found

    def existing(self, texts: Sequence[str], *, local: bool = False) -> Iterator[_Entry]:
        for text in texts:
            found = self.find(text, local=local)
            if not found:
                raise self.error(text, "No such file or directory")
            yield from found

    def check_changeable(self, entry: _Entry) -> None:
        paths = self.context.warehouse.paths
        if self.name not in _DOWNLOADS and (not paths.owns(entry.path) or paths.is_root(entry.path)):
            raise self.error(entry.name, "Permission denied: dfs changes only what lies inside the warehouse")


def _ls(call: _Call) -> None:
    for entry in call.existing(call.arguments or ["."]):
        shown = [entry]
        if not entry.path.is_file() and "-d" not in call.flags:
            is_deep = "-R" in call.flags or call.name == "lsr"
            shown = list(entry.tree()) if is_deep else entry.children()
            if shown and not is_deep and "-C" not in call.flags:
                call.print(f"Found {len(shown)} items")
        for item in shown:
            call.print(item.name if "-C" in call.flags else _listed(item, call))


def _listed(entry: _Entry, call: _Call) -> str:
    status = entry.path.stat()
    mode, size = ("drwxr-xr-x   -", 0) if entry.path.is_dir() else ("-rw-r--r--   1", status.st_size)
    changed = time.strftime("%Y-%m-%d %H:%M", time.localtime(status.st_mtime))
    return f"{mode} {call.context.user} supergroup {call.shown_size(size):>10} {changed} {entry.name}"


def _cat(call: _Call) -> None:
    call.need(1)
    for entry in call.existing(call.arguments):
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

    with reading_errors(path):
        yield from decompressed(path)


def _du(call: _Call) -> None:
    sizes = [
        (call.shown_size(item.size()), item.name)
        for entry in call.existing(call.arguments or ["."])
        for item in (entry.children() if entry.path.is_dir() and "-s" not in call.flags else [entry])
    ]
    width = max([len(size) for size, _ in sizes], default=0)
    for size, name in sizes:
        call.print(f"{size:<{width}}  {size:<{width}}  {name}")


def _count(call: _Call) -> None:
    for entry in call.existing(call.arguments or ["."]):
        everything = [entry, *entry.tree()]
        folders = sum(item.path.is_dir() for item in everything)
        size = call.shown_size(entry.size())
        call.print(f"{folders:>12} {len(everything) - folders:>12} {size:>18} {entry.name}")


def _set_attribute(call: _Call) -> None:
    """There are no owners, permissions or replicas here, so only the paths are checked."""
    call.need(2)
    list(call.existing(call.arguments[1:]))


_TESTS: dict[str, Callable[[_Entry], bool]] = {
    "-e": lambda entry: True,
    "-d": lambda entry: entry.path.is_dir(),
    "-f": lambda entry: entry.path.is_file(),
    "-s": lambda entry: entry.size() > 0,
    "-z": lambda entry: entry.size() == 0,
    "-r": lambda entry: True,
    "-w": lambda entry: True,
}


def _test(call: _Call) -> bool:
    call.need(1)
    if len(call.flags) != 1 or not call.flags <= _TESTS.keys():
        raise CommandError(f"-test: Give one of {', '.join(_TESTS)}")
    found = call.find(call.arguments[0])
    return bool(found) and all(map(_TESTS[min(call.flags)], found))


def _mkdir(call: _Call, commit: Commit) -> None:
    call.need(1)
    for entry in map(call.place, call.arguments):
        if entry.path.exists() and ("-p" not in call.flags or not entry.path.is_dir()):
            raise call.error(entry.name, "File exists")
        if not entry.path.exists():
            call.check_changeable(entry)
            commit.make_folder(entry.path)


def _touchz(call: _Call, commit: Commit) -> None:
    call.need(1)
    for entry in map(call.place, call.arguments):
        call.check_changeable(entry)
        if not entry.path.exists():
            commit.add_files(entry.path.parent, {entry.path.name: commit.hold_stream(io.BytesIO())})
        elif entry.path.is_dir() or entry.size():
            raise call.error(entry.name, "Not a zero-length file")


def _rm(call: _Call, commit: Commit) -> None:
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


def _transfer(call: _Call, commit: Commit) -> None:
    """-put, -get, -cp and -mv, and their other names."""
    if call.name in _DOWNLOADS and len(call.arguments) == 1:
        call.arguments.append(".")
    call.need(2)
    *texts, destination = call.arguments
    into, is_local = call.place(destination, local=call.name in _DOWNLOADS), call.name in _UPLOADS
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


def _getmerge(call: _Call, commit: Commit) -> None:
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


def _copy(source: _Entry, target: _Entry, call: _Call, commit: Commit) -> None:
    if source.path.is_dir():
        call.check_changeable(target)
        commit.make_folder(target.path)
        for child in source.children():
            _copy(child, target.child(child.path.name), call, commit)
    else:
        _make_way(target, call, commit)
        commit.add_files(target.path.parent, {target.path.name: commit.hold(source.path, copy=True)})


def _make_way(target: _Entry, call: _Call, commit: Commit) -> None:
    call.check_changeable(target)
    if target.path.exists():
        if not ("-f" in call.flags or call.name == "getmerge") or target.path.is_dir():
            raise call.error(target.name, "File exists")
        commit.remove(target.path)
        if target.path.exists():
            raise call.error(target.name, "File exists, and hiveplay replaces none that it did not write")


_READING: dict[str, Callable[[_Call], bool | None]] = {
    **dict.fromkeys(("ls", "lsr"), _ls),
    **dict.fromkeys(("cat", "text"), _cat),
    **dict.fromkeys(("chmod", "chown", "chgrp", "setrep"), _set_attribute),
    "du": _du,
    "count": _count,
    "test": _test,
}
_CHANGING: dict[str, Callable[[_Call, Commit], None]] = {
    **dict.fromkeys(("rm", "rmr", "rmdir"), _rm),
    **dict.fromkeys((*_UPLOADS, "get", "copyToLocal", "cp", "mv"), _transfer),
    "getmerge": _getmerge,
    "mkdir": _mkdir,
    "touchz": _touchz,
}
#: The flags that each command follows, or that make no difference here.
_FLAGS = {
    **dict.fromkeys(("ls", "lsr"), "-C -d -h -R"),
    **dict.fromkeys(("chmod", "chown", "chgrp", "setrep"), "-R -w"),
    **dict.fromkeys(("rm", "rmr"), "-f -r -R -skipTrash -safely"),
    **dict.fromkeys((*_UPLOADS, "get", "copyToLocal", "cp"), "-f -p -d -l -ignoreCrc"),
    "getmerge": "-nl -skip-empty-file",
    "du": "-s -h",
    "count": "-h",
    "mkdir": "-p",
    "test": " ".join(_TESTS),
}


def run_dfs_words(words: Sequence[str], context: Context, out: BinaryIO, stdin: BinaryIO) -> int:
    """Run a command such as `-ls /tmp`, and return its exit status."""
    words = list(words)
    # Hadoop's generic options come first, and change nothing here.
    while words and words[0].startswith("-D"):
        del words[: 2 if words[0] == "-D" else 1]
    name = words[0].removeprefix("-") if words else ""
    flags = {word for word in words[1:] if word.startswith("-") and word != "-"}
    call = _Call(name, flags, [word for word in words[1:] if word not in flags], context, out, stdin)
    if name not in _READING | _CHANGING:
        known = ", ".join([f"-{known}" for known in sorted(_READING | _CHANGING)])
        raise UnsupportedError(f"dfs -{name}", hint=f"hiveplay has {known}.")
    if unknown := flags.difference(_FLAGS.get(name, "").split()):
        raise UnsupportedError(f"dfs -{name} {min(unknown)}")
    if name in _READING:
        with context.warehouse.reading():
            return int(_READING[name](call) is False)
    with context.warehouse.commit() as commit:
        _CHANGING[name](call, commit)
    return 0


def run_dfs(arguments: str, context: Context) -> Result:
    """Run the rest of a `dfs` line."""
    lexer = shlex.shlex(arguments, posix=True)
    lexer.whitespace_split, lexer.commenters, lexer.escape = True, "", ""
    try:
        words = list(lexer)
    except ValueError as error:
        raise CommandError(f"dfs: {error}") from None
    if context.check_only:
        return Result()
    out = io.BytesIO()
    if status := run_dfs_words(words, context, out, io.BytesIO()):
        raise CommandError(f"Command {arguments} failed with exit code = {status}")
    lines = [line.decode(errors="replace") for line in out.getvalue().splitlines()]
    return Result.of_lines(lines, name="DFS Output") if lines else Result()
