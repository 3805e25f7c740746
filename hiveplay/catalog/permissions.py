"""Keeps a new file as private as the files that it copies, replaces or joins."""

from __future__ import annotations

import os
import shutil
import stat
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path


def statuses(paths: Iterable[Path]) -> list[os.stat_result]:
    """Return the status of each path that is a file."""
    return [path.stat() for path in paths if path.is_file()]


def narrow(file: Path, models: Sequence[os.stat_result]) -> None:
    """Take from the group and from others whatever one of the models denies them."""
    if not models:
        return
    status = file.stat()
    mode = stat.S_IMODE(status.st_mode)
    for model in models:
        mode &= model.st_mode | stat.S_IRWXU
    groups = {model.st_gid for model in models}
    if sys.platform != "win32" and groups != {status.st_gid} and mode >> 3 & ~mode & stat.S_IRWXO:
        # The group may do more than others, so it must be the same group.
        with suppress(OSError):
            os.chown(file, -1, min(groups))
        if groups != {file.stat().st_gid}:
            mode &= ~stat.S_IRWXG
    if mode != stat.S_IMODE(status.st_mode):
        file.chmod(mode)


def copy_privately(source: Path, target: Path) -> Path:
    shutil.copyfile(source, target)
    narrow(target, [source.stat()])
    return target
