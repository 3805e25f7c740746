"""Translates Java 8's regular expressions into those of the `regex` library, refusing what Java refuses.

The two look alike, but differ in what `\\w`, `.`, `$` and `(?i)` mean. So flags are applied here, and the
result depends on none but `regex.V1`, which gives nested character classes.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import NoReturn

from hiveplay.conf.limits import Limit
from hiveplay.java.exceptions import JavaError
from hiveplay.java.regex_classes import property_class, shorthand_class
from hiveplay.java.utf16 import from_units

_LINE_END = r"\n\r\x85\u2028\u2029"
_NOT_INSIDE_CRLF = r"(?!(?<=\r)\n)"
_CONTROLS = {"a": "\a", "e": "\x1b", "f": "\f", "n": "\n", "r": "\r", "t": "\t"}
_ANCHORS = {"A": r"\A", "z": r"\Z", "b": r"\b", "B": r"\B", "G": r"\G"}
_QUOTED = re.compile(r"\\Q(.*?)(?:\\E|\Z)|\\.", re.DOTALL)
_COMMENT = re.compile(r"(?:[ \t-\r]|#[^\n\r]*)*")
_LARGEST_COUNT = 2**31 - 1
#: The library writes `a{3}` out as `aaa` when it compiles, which for a huge count takes all memory.
_SIZE = Limit(1_000_000, "elements in a regular expression, with its counts multiplied out")


@dataclass(frozen=True)
class Translation:
    source: str
    can_match_nothing: bool
    group_numbers: dict[str, int]


def translate(pattern: str) -> Translation:
    return _Translator(pattern).translate()


def syntax_error(problem: str, pattern: str, index: int) -> JavaError:
    where = f" near index {index}" if index >= 0 else ""
    hint = (
        f"In the regular expression {pattern}\n"
        "A string literal needs two backslashes for one: '\\\\(' matches a parenthesis."
    )
    return JavaError("PatternSyntaxException", problem + where, hint=hint)


def _escaped(char: str) -> str:
    return char if char.isascii() and char.isalnum() else f"\\U{ord(char):08x}"


def _unquoted(match: re.Match[str]) -> str:
    if match[1] is None:
        return match[0]
    text = re.sub(r"[\x00-/:-@\[-`{-\x7f]", r"\\\g<0>", match[1])
    # A first digit must not lengthen an escape that stands before the quotation.
    return re.sub(r"^[0-9]", r"\\x3\g<0>", text)


class _Translator:
    """A recursive descent. Each part comes back as its translation and whether it can match nothing."""

    def __init__(self, pattern: str) -> None:
        self.original = pattern
        self.pattern = _QUOTED.sub(_unquoted, pattern)
        self.at = 0
        self.flags: frozenset[str] = frozenset()
        self.groups = 0
        self.size = 0
        self.group_numbers: dict[str, int] = {}
        self.references: set[int] = set()

    def translate(self) -> Translation:
        source, empty = self.alternatives()
        if self.peek():
            self.fail("Unmatched closing ')'", self.at - 1)
        for number in self.references:
            if number > self.groups:
                source = source.replace(f"\\g<{number}>", "(?!)")
        return Translation(source, empty, self.group_numbers)

    def fail(self, problem: str, index: int | None = None) -> NoReturn:
        raise syntax_error(problem, self.original, self.at if index is None else index)

    def peek(self) -> str:
        if "x" in self.flags:
            self.take(_COMMENT)
        return self.pattern[self.at : self.at + 1]

    def accept(self, text: str) -> bool:
        found = self.pattern.startswith(text, self.at)
        self.at += len(text) * found
        return found

    def take(self, shape: str | re.Pattern[str]) -> str:
        match = re.compile(shape).match(self.pattern, self.at)
        self.at = match.end() if match else self.at
        return match[0] if match else ""

    def alternatives(self) -> tuple[str, bool]:
        branches = [self.sequence()]
        while self.accept("|"):
            branches.append(self.sequence())
        return "|".join([source for source, _ in branches]), any(empty for _, empty in branches)

    def sequence(self) -> tuple[str, bool]:
        parts, all_empty = [], True
        while self.peek() not in ("", "|", ")"):
            size_before = self.size
            self.size += 1
            atom = self.atom()
            if atom is not None:
                source, empty = self.repeated(*atom, self.size - size_before)
                parts.append(source)
                all_empty &= empty
        return "".join(parts), all_empty

    def atom(self) -> tuple[str, bool] | None:
        char = self.peek()
        if char in "*+?":
            self.fail(f"Dangling meta character '{char}'")
        if char == "{":
            return "", True
        self.at += 1
        match char:
            case "(":
                return self.group()
            case "[":
                return self.in_any_case(self.character_class()), False
            case "\\":
                return self.escape()
            case ".":
                return "(?s:.)" if "s" in self.flags else f"[^{self.line_ends()}]", False
            case "^":
                line_start = rf"(?<![^{self.line_ends()}]){self.outside_crlf()}(?!\Z)"
                return line_start if "m" in self.flags else r"\A", True
            case "$":
                line_end = rf"(?![^{self.line_ends()}]){self.outside_crlf()}"
                return line_end if "m" in self.flags else self.last_line_end(), True
        return self.literal(char), False

    def line_ends(self) -> str:
        return r"\n" if "d" in self.flags else _LINE_END

    def outside_crlf(self) -> str:
        return "" if "d" in self.flags else _NOT_INSIDE_CRLF

    def last_line_end(self) -> str:
        return r"(?=\n?\Z)" if "d" in self.flags else rf"(?=(?:\r\n|[{_LINE_END}])?\Z){_NOT_INSIDE_CRLF}"

    def literal(self, char: str) -> str:
        return self.in_any_case(f"[{self.span(char, char)}]") if "i" in self.flags else _escaped(char)

    def in_any_case(self, source: str) -> str:
        return f"(?i-f:{source})" if "i" in self.flags and self.flags & {"u", "U"} else source

    def span(self, low: str, high: str) -> str:
        """Return a class's members from `low` to `high`. Without `(?u)`, only ASCII has two cases."""
        spans = [(low, high)]
        if "i" in self.flags:
            overlaps = [(max(low, first), min(high, last)) for first, last in (("a", "z"), ("A", "Z"))]
            spans += [(first.swapcase(), last.swapcase()) for first, last in overlaps if first <= last]
        return "".join([_escaped(a) if a == b else f"{_escaped(a)}-{_escaped(b)}" for a, b in spans])

    def repeated(self, source: str, empty: bool, size: int) -> tuple[str, bool]:
        char = self.peek()
        if char == "{":
            quantifier, least = self.counts()
            self.size += size * max(least - 1, 0)
            _SIZE.check(self.size)
        elif char in ("*", "+", "?"):
            self.at += 1
            quantifier, least = char, int(char == "+")
        else:
            return source, empty
        if self.peek() in ("?", "+"):
            quantifier += self.take(".")
        return f"(?:{source}){quantifier}" if source else "", empty or not least

    def counts(self) -> tuple[str, int]:
        counts = self.take(r"\{[0-9]+(?:,[0-9]*)?")
        if not counts:
            self.fail("Illegal repetition", self.at - 1)
        if not self.accept("}"):
            self.fail("Unclosed counted closure")
        limits = [int(count[:20]) for count in counts[1:].split(",") if count]
        if limits[0] > limits[-1] or limits[-1] > _LARGEST_COUNT:
            self.fail("Illegal repetition range", self.at - 1)
        return counts + "}", limits[0]

    def group(self) -> tuple[str, bool] | None:
        outer_flags = self.flags
        opening = self.take(r"\?(?:[:=!>]|<[=!])")
        if not opening:
            if self.accept("?<"):
                self.name_group()
            elif self.accept("?"):
                self.change_flags()
                if self.accept(")"):
                    return None
                if not self.accept(":"):
                    self.fail("Unknown inline modifier")
                opening = "?:"
            self.groups += not opening
        source, empty = self.alternatives()
        if not self.accept(")"):
            self.fail("Unclosed group")
        self.flags = outer_flags
        return f"({opening}{source})", empty or opening.endswith(("=", "!"))

    def group_name(self) -> str:
        name = self.take("[a-zA-Z0-9]*")
        if not name:
            self.fail("named capturing group has 0 length name")
        if not self.accept(">"):
            self.fail("named capturing group is missing trailing '>'")
        return name

    def name_group(self) -> None:
        if not re.match("[a-zA-Z]", self.peek()):
            self.fail("Unknown look-behind group")
        name = self.group_name()
        if name in self.group_numbers:
            self.fail(f"Named capturing group <{name}> is already defined", self.at - 1)
        self.group_numbers[name] = self.groups + 1

    def change_flags(self) -> None:
        if self.peek() in ("$", "@"):
            self.fail("Unknown group type")
        added, _, removed = self.take("[idmsuxcU]*(?:-[idmsuxcU]*)?").partition("-")
        self.flags = (self.flags | set(added)) - set(removed)

    def escape(self) -> tuple[str, bool]:
        if anchor := self.take("[AzbBG]"):
            return _ANCHORS[anchor], True
        if self.accept("Z"):
            return self.last_line_end(), True
        if self.accept("R"):
            return rf"(?>\r\n|[\v\f{_LINE_END}])", False
        if number := self.referred_group():
            self.references.add(number)
            return f"(?i-f:\\g<{number}>)" if "i" in self.flags else f"\\g<{number}>", True
        return self.escaped_class() or self.literal(self.escaped_character()), False

    def referred_group(self) -> int:
        if self.accept("k"):
            if not self.accept("<"):
                self.fail("\\k is not followed by '<' for named capturing group")
            name = self.group_name()
            if name not in self.group_numbers:
                self.fail(f"(named capturing group <{name}> does not exit", self.at - 1)
            return self.group_numbers[name]
        number = self.take("[1-9]")
        while number and "0" <= self.peek() <= "9" and int(number + self.peek()) <= self.groups:
            number += self.take(".")
        return int(number or 0)

    def escaped_class(self) -> str | None:
        """Translate `\\d`, `\\p{Han}` and their like, if one follows the backslash."""
        if letter := self.take("[dDsSwWhHvV]"):
            members = shorthand_class(letter.lower(), "U" in self.flags)
        elif letter := self.take("[pP]"):
            members = self.property_members()
        else:
            return None
        return f"[{'^' * letter.isupper()}{members}]"

    def property_members(self) -> str:
        if self.accept("{"):
            name = self.take("[^}]*")
            if not self.accept("}"):
                self.fail("Unclosed character family")
            if not name:
                self.fail("Empty character family", self.at - 1)
        else:
            name = self.take("(?s).")
        members = property_class(name, "U" in self.flags)
        if members is None:
            self.fail(f"Unknown character property name {{{name}}}", self.at - 1)
        return members

    def escaped_character(self) -> str:
        char = self.take("(?s).")
        match char:
            case "":
                self.fail("Unexpected internal error")
            case "0":
                return self.coded("[0-3][0-7]{2}|[0-7]{1,2}", 8, "octal")
            case "x":
                return self.coded(
                    r"[0-9a-fA-F]{2}|\{0*(?:10|[0-9a-fA-F])?[0-9a-fA-F]{1,4}\}", 16, "hexadecimal"
                )
            case "u":
                unit = self.coded("[0-9a-fA-F]{4}", 16, "Unicode")
                low = self.take(r"\\u[dD][c-fC-F][0-9a-fA-F]{2}") if "\ud800" <= unit < "\udc00" else ""
                return from_units(unit + chr(int(low[2:], 16))) if low else unit
            case "c":
                return chr(
                    ord(self.take("(?s).") or self.fail("Illegal control escape sequence", self.at - 1)) ^ 64
                )
        if char.isascii() and char.isalnum() and char not in _CONTROLS:
            self.fail("Illegal/unsupported escape sequence", self.at - 1)
        return _CONTROLS.get(char, char)

    def coded(self, shape: str, base: int, kind: str) -> str:
        digits = self.take(shape).strip("{}")
        if not digits:
            self.take("[0-9a-fA-F]*" if base == 16 else "")
            self.fail(f"Illegal {kind} escape sequence")
        return chr(int(digits, base))

    def character_class(self) -> str:
        """Translate what follows "[". In Java 8, "^" negates a class's own members but not nested classes."""
        negated = self.accept("^")
        operands: list[str] = []
        own = nested = ""
        while True:
            char = self.peek()
            if not char:
                self.fail("Unclosed character class", self.at - 1)
            is_last = char == "]" and bool(own or nested or operands)
            if is_last or self.accept("&&"):
                if own or nested:
                    operands.append(f"[[^{own}]{nested}]" if negated and own else f"[{own}{nested}]")
                if is_last:
                    self.at += 1
                    return operands[0] if len(operands) == 1 else f"[{'&&'.join(operands)}]"
                own, nested, negated = "", "", False
            elif self.accept("["):
                nested += self.character_class()
            else:
                own += self.class_member()

    def class_member(self) -> str:
        if self.accept("\\"):
            if not self.peek():
                self.fail("Unclosed character class")
            if members := self.escaped_class():
                return members
            low = self.escaped_character()
        else:
            low = self.take("(?s).")
        if self.peek() != "-" or not self.take(r"-(?![\[\]])"):
            return self.span(low, low)
        if not self.accept("\\"):
            high = self.take("(?s).") or self.fail("Illegal character range")
        else:
            high = "" if self.take("[dDsSwWhHV]") else self.escaped_character()
        if high < low:
            self.fail("Illegal character range", self.at - 1)
        return self.span(low, high)
