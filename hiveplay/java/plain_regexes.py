"""The regular expressions that mean the same to Java and to RE2, apart from what ends a line."""

from __future__ import annotations

import re

from hiveplay.java.regex_classes import POSIX_CLASSES

_LINE_ENDS = "\n\r\x85\u2028\u2029"
_CHARACTER = r"\\[tnrf] | \\x[0-9a-fA-F]{2} | \\[!-/:-@\[-`{-~\ ]"
_ESCAPE = rf"\\[dDwWsS] | {_CHARACTER}"
#: Java gives `&&` a meaning, and Python warns of it and the like.
_MEMBER = rf"(?: (?! && | \|\| | ~~ ) [^\\\[\]-] | {_CHARACTER} )"
_CLASS = rf"""\[ \^?+ (?: - (?!-) )?
    (?: {_MEMBER} - {_MEMBER} (?!-[^\]]) | (?: {_MEMBER} | {_ESCAPE} ) (?!-[^\]]) )+ -? \]"""
_TOKEN = re.compile(
    rf"""
    (?P<open> \( (?: \?: | (?!\?) ) ) | (?P<anchor> [$^] | \\b ) | \| | ^ \(\?(?:i|s|is|si)\)
    | \) (?P<repeat> (?: [*+] | \{{ \d{{1,2}} (?: , \d{{0,2}} )? \}} ) )? \?? (?![*+?{{])
    | (?: {_ESCAPE} | [^\\$|()\[{{^?*+] | {_CLASS} )
      (?: (?: [*+?] | \{{ \d{{1,3}} (?: , \d{{0,3}} )? \}} ) \?? )? (?![*+?{{])
    """,
    re.VERBOSE,
)
_PIECE = re.compile(
    r"""\\u(?P<unit>(?![dD][89a-fA-F])[0-9a-fA-F]{4}) | \\0(?P<octal>[0-3]?[0-7]{1,2}) | \\p\{(?P<name>\w+)\}
    | \\x\{(?P<point>[0-9a-fA-F]{1,6})\}
    | (?P<pair>\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2})
    | (?P<dash>\\[dDwWsS]-) | (?P<label>\(\?<[a-zA-Z][a-zA-Z0-9]*>) | \\. | \[\^?\]? | \]""",
    re.VERBOSE,
)
#: Java ignores the case only of ASCII letters. Chinese has none.
_MAY_HAVE_CASE = re.compile(r"[^\x00-\x7f\u3000-\u9fff]|\\x[89a-fA-F]|[\x00-\x7f]-[^\x00-\x7f]")
_LOOKAROUNDS = re.compile(
    r"(?:\(\?<=(?P<before>(?:\\.|[^\\()|*+?{])+)\))?(?P<body>.+?)(?:\(\?=(?P<after>(?:\\.|[^\\()])+)\))?"
)


def plain_tokens(
    pattern: str, *, is_extended: bool = False, needs_groups: bool = True
) -> list[re.Match[str]] | None:
    """Cut a pattern into pieces, or return None if it leaves the subset.

    The extended subset has groups that repeat, flags, and `\\b`. The last two hold only in some texts.
    """
    tokens = list(_TOKEN.finditer(pattern))
    if not pattern or sum(len(token[0]) for token in tokens) != len(pattern):
        return None
    if not is_extended and ("\\b" in pattern or _flags(pattern)):
        return None
    if "i" in _flags(pattern) and _MAY_HAVE_CASE.search(pattern):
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
            has_groups = needs_groups and re.search(r"\((?!\?)", body)
            if token["repeat"] and (not is_extended or may_match_nothing(body) or has_groups):
                return None
    return tokens


def _flags(pattern: str) -> str:
    return flags[1] if (flags := re.match(r"\(\?([is]+)\)", pattern)) else ""


def disputed_text(pattern: str) -> tuple[str, str]:
    """Return a pattern for RE2 that finds the texts in which the engines may differ about this one.

    Also return its characters that are ASCII, since text that is all ASCII and lacks them needs no search.
    """
    bare = re.sub(r"(\\[sSb])|\\.", r"\1", pattern)
    anywhere = "\v" * ("\\s" in bare.lower())
    anywhere += _LINE_ENDS[1:] * ("." in bare and "s" not in _flags(pattern))
    # Unicode's long s and Kelvin sign are other cases of ASCII letters.
    anywhere += "\u017f\u212a" * ("i" in _flags(pattern))
    at_end = _LINE_ENDS * ("$" in bare)
    places = [f"[{anywhere}]"] * bool(anywhere) + [f"[{at_end}]$"] * bool(at_end)
    places += [r"[^\x00-\x7f]"] * ("\\b" in bare)
    return "|".join(places), anywhere + at_end


def may_match_nothing(pattern: str) -> bool:
    """Tell this of a pattern in the subset."""
    return bool(re.search(re.sub(r"\\b|(\\.)", r"\1", pattern), ""))


def respelled(pattern: str) -> str:
    """Give codes of characters, named classes and named groups a spelling that is in the subset."""
    depth = 0

    def respell(piece: re.Match[str]) -> str:
        nonlocal depth
        if piece["pair"]:
            return bytes.fromhex(piece["pair"].replace("\\u", "")).decode("utf-16-be")
        if digits := piece["unit"] or piece["point"] or piece["octal"]:
            if (code := int(digits, 8 if piece["octal"] else 16)) > 0x10FFFF or 0xD800 <= code < 0xE000:
                return piece[0]
            return f"\\x{code:02x}" if code < 0x80 else chr(code)
        is_in_range = "-" in (
            pattern[piece.start() - 1 : piece.start()],
            pattern[piece.end() : piece.end() + 1],
        )
        if piece["name"] in POSIX_CLASSES and not (depth and is_in_range) and "i" not in _flags(pattern):
            members = POSIX_CLASSES[piece["name"]][0]
            return members if depth else f"[{members}]"
        if piece["dash"] and depth:
            return piece[0][:-1] + r"\-"
        depth = max(depth + (piece[0][0] == "[") - (piece[0] == "]"), 0)
        return "(" if piece["label"] and not depth else piece[0]

    return _PIECE.sub(respell, pattern)


def without_lookarounds(pattern: str) -> str | None:
    """Return a pattern whose first group is the first match of one that looks behind or ahead at its ends."""
    parts = _LOOKAROUNDS.fullmatch(pattern)
    if not parts or parts["body"] == pattern or _flags(parts["body"]):
        return None
    if not all(plain_tokens(part, is_extended=True) for part in parts.groups() if part):
        return None
    depth = 0
    for token in _TOKEN.finditer(parts["body"]):
        depth += bool(token["open"]) - token[0].startswith(")")
        if token[0] == "|" and not depth:
            return None
    return f"(?:{parts['before'] or ''})({parts['body']})(?:{parts['after'] or ''})"
