"""The regular expressions that mean the same to Java and to RE2, apart from what ends a line."""

from __future__ import annotations

import re

_ESCAPE = r"\\[dDwWsStnr]|\\[!-/:-@\[-`{-~]"
_MEMBER = r"[^\\\[\]&^-]"
_CLASS = rf"\[ \^? (?: {_MEMBER} - {_MEMBER} | (?: {_MEMBER} | {_ESCAPE} ) (?!-[^\]]) )+ -? \]"
_TOKEN = re.compile(
    rf"""
    (?P<open> \( (?: \?: | (?!\?) ) ) | (?P<anchor> [$^] | \\b ) | \| | ^ \(\?i\)
    | \) (?P<repeat> (?: [*+] | \{{ \d{{1,2}} (?: , \d{{0,2}} )? \}} ) )? \?? (?![*+?{{])
    | (?: {_ESCAPE} | [^\\$|()\[\]{{}}^?*+] | {_CLASS} )
      (?: (?: [*+?] | \{{ \d{{1,3}} (?: , \d{{0,3}} )? \}} ) \?? )? (?![*+?{{])
    """,
    re.VERBOSE,
)


def plain_tokens(
    pattern: str, *, for_ascii: bool = False, may_repeat_groups: bool = False
) -> list[re.Match[str]] | None:
    """Cut a pattern into pieces, or return None if it leaves the subset.

    The engines agree on whether a group that repeats matches, but not always on where. `for_ascii` admits
    the patterns for which `needs_ascii` holds.
    """
    tokens = list(_TOKEN.finditer(pattern))
    if not pattern or sum(len(token[0]) for token in tokens) != len(pattern):
        return None
    if not may_repeat_groups and any(token["repeat"] for token in tokens):
        return None
    if needs_ascii(pattern) and not (for_ascii and pattern.isascii()):
        return None
    try:
        re.compile(pattern)
    except re.error:
        return None
    return tokens


def needs_ascii(pattern: str) -> bool:
    """Tell whether the engines agree on the pattern only in text that is ASCII."""
    return "\\b" in pattern or "(?i)" in pattern
