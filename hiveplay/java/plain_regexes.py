"""The regular expressions that mean the same to Java and to RE2, apart from what ends a line."""

from __future__ import annotations

import re

_CHARACTER = r"\\[tnrf] | \\x[0-9a-fA-F]{2} | \\[!-/:-@\[-`{-~\ ]"
_ESCAPE = rf"\\[dDwWsS] | {_CHARACTER}"
#: Java gives `&&` a meaning, and Python warns of it and the like.
_MEMBER = rf"(?: (?! && | \|\| | ~~ ) [^\\\[\]-] | {_CHARACTER} )"
_CLASS = rf"""\[ \^?+ (?: - (?!-) )?
    (?: {_MEMBER} - {_MEMBER} (?!-[^\]]) | (?: {_MEMBER} | {_ESCAPE} ) (?!-[^\]]) )+ -? \]"""
_TOKEN = re.compile(
    rf"""
    (?P<open> \( (?: \?: | (?!\?) ) ) | (?P<anchor> [$^] | \\b ) | \| | ^ \(\?i\)
    | \) (?P<repeat> (?: [*+] | \{{ \d{{1,2}} (?: , \d{{0,2}} )? \}} ) )? \?? (?![*+?{{])
    | (?: {_ESCAPE} | [^\\$|()\[{{^?*+] | {_CLASS} )
      (?: (?: [*+?] | \{{ \d{{1,3}} (?: , \d{{0,3}} )? \}} ) \?? )? (?![*+?{{])
    """,
    re.VERBOSE,
)
_CODE = re.compile(r"\\u((?!d[89a-f])[0-9a-f]{4})|\\0([0-3]?[0-7]{1,2})|\\.", re.IGNORECASE)


def plain_tokens(pattern: str, *, is_extended: bool = False) -> list[re.Match[str]] | None:
    """Cut a pattern into pieces, or return None if it leaves the subset.

    The extended subset has groups that repeat, and the patterns for which `needs_ascii` holds.
    """
    tokens = list(_TOKEN.finditer(pattern))
    if not pattern or sum(len(token[0]) for token in tokens) != len(pattern):
        return None
    if needs_ascii(pattern) and not (is_extended and pattern.isascii()):
        return None
    try:
        re.compile(pattern)
    except re.error:
        return None
    starts = []
    for token in tokens:
        if token["open"]:
            starts.append(token.end())
        elif token[0].startswith(")"):
            body = pattern[starts.pop() : token.start()]
            # The engines differ on a round that matches nothing, and on what inner groups keep.
            if token["repeat"] and (
                not is_extended or may_match_nothing(body) or re.search(r"\((?!\?)", body)
            ):
                return None
    return tokens


def needs_ascii(pattern: str) -> bool:
    """Tell whether the engines agree on the pattern only in text that is ASCII."""
    return "\\b" in pattern or "(?i)" in pattern


def may_match_nothing(pattern: str) -> bool:
    """Tell this of a pattern in the subset."""
    return bool(re.search(re.sub(r"\\b|(\\.)", r"\1", pattern), ""))


def with_plain_codes(pattern: str) -> str:
    """Respell the characters that are given by an octal code or as `\\uXXXX`, which RE2 reads otherwise."""

    def respell(escape: re.Match[str]) -> str:
        if not (escape[1] or escape[2]) or escape[0][1] == "U":
            return escape[0]
        code = int(escape[1], 16) if escape[1] else int(escape[2], 8)
        return f"\\x{code:02x}" if code < 0x80 else chr(code)

    return _CODE.sub(respell, pattern)
