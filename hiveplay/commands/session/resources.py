"""ADD, LIST and DELETE of files, jars and archives.

A file must exist, because TRANSFORM's scripts find it beside them. Jars and archives are only recorded.
"""

from __future__ import annotations

import re

from hiveplay.catalog.paths import scheme_of
from hiveplay.commands.context import Context
from hiveplay.commands.result import Result, ResultKind
from hiveplay.errors import CommandError


def run_resource_command(verb: str, arguments: str, context: Context) -> Result:
    """Carry out `add`, `list` or `delete`. As in Hive, what was added is kept in a setting."""
    kind, *names = arguments.split() or [""]
    kind = kind.lower().removesuffix("s")
    if kind not in ("file", "jar", "archive") or (verb == "add" and not names):
        values = "<value> [<value>]*" if verb == "add" else "[<value> [<value>]*]"
        hint = "To delete rows, write DELETE FROM table WHERE condition." if verb == "delete" else None
        raise CommandError(f"Usage: {verb} [FILE|JAR|ARCHIVE] {values}", hint=hint)
    setting = f"hive.added.{kind}s.path"
    added = [name for name in (context.settings.get(setting) or "").split(",") if name]
    named = [name for name in added if name in names or not names]
    if verb == "list":
        return Result.of_lines(named, ResultKind.TEXT, "resource")
    if verb == "add":
        added = list(dict.fromkeys([*added, *names]))
        for name in names if kind == "file" else ():
            _add_file(name, context)
    else:
        added = [name for name in added if name not in named]
        for name in named if kind == "file" else ():
            context.resources.pop(_file_name(name), None)
    context.settings.set(setting, ",".join(added))
    return Result()


def _add_file(name: str, context: Context) -> None:
    context.warehouse.require_data()
    paths = context.warehouse.paths
    path = paths.path(paths.locate(name, user=context.user, local=scheme_of(name) is None))
    if not path.exists():
        raise CommandError(f"{name} does not exist")
    context.resources[_file_name(name)] = path


def _file_name(name: str) -> str:
    return re.split(r"[/\\]", name.rstrip("/\\"))[-1]
