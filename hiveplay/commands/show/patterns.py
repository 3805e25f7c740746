"""The patterns by which SHOW chooses names."""

from __future__ import annotations

from collections.abc import Iterable


def names_like(names: Iterable[str], pattern: str | None) -> list[str]:
    """A pattern is regexes parted by `|`, in which `*` means any text. `%` means nothing special."""
    if pattern is None:
        return list(names)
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
