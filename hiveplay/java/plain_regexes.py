"""The regular expressions that mean the same to Java and to RE2, apart from what ends a line."""

from __future__ import annotations

import re

_ESCAPE = r"\\[dDwWsStnr]|\\[!-/:-@\[-`{-~]"
_MEMBER = r"[^\\\[\]&^-]"
_CLASS = rf"\[ \^? (?: {_MEMBER} - {_MEMBER} | (?: {_MEMBER} | {_ESCAPE} ) (?!-[^\]]) )+ -? \]"
_TOKEN = re.compile(
    rf"""
    (?P<open> \( (?: \?: | (?!\?) ) ) | (?P<anchor> [$^] ) | \| | \) \?? (?![*+?{{])
    | (?: {_ESCAPE} | [^\\$|()\[\]{{}}^?*+] | {_CLASS} )
      (?: (?: [*+?] | \{{ \d{{1,3}} (?: , \d{{0,3}} )? \}} ) \?? )? (?![*+?{{])
    """,
    re.VERBOSE,
)


def plain_tokens(pattern: str) -> list[re.Match[str]] | None:
    """Cut a pattern into pieces, or return None if it leaves the subset, in which no group repeats."""
    tokens = list(_TOKEN.finditer(pattern))
    if not pattern or sum(len(token[0]) for token in tokens) != len(pattern):
        return None
    try:
        re.compile(pattern)
    except re.error:
        return None
    return tokens
