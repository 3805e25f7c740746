"""The patterns by which SHOW chooses names."""

from __future__ import annotations

from collections.abc import Iterable

from hiveplay.commands.context import Context


def names_like(names: Iterable[str], pattern: str | None, context: Context) -> list[str]:
    """A pattern is regexes parted by `|`, in which `*` means any text. `%` means nothing special."""
    if pattern is None:
        return list(names)
    if "%" in pattern:
        context.note("In this pattern Hive 3.1 takes * for any text, and % for itself.")
    elif not pattern:
        context.note("In Hive 3.1 a pattern that is empty, or not in quotes, matches nothing.")
    regexes = ["(?i)" + part.replace("*", ".*") for part in pattern.strip().split("|")]
    return [name for name in names if any(matches(regex, name) for regex in regexes)]


def matches(regex: str, name: str) -> bool:
    """For Hive, an invalid regex is one that matches nothing."""
    from hiveplay.java.exceptions import JavaError
    from hiveplay.java.regexes import compile_regex

    try:
        return compile_regex(regex).fullmatch(name) is not None
    except JavaError:
        return False
