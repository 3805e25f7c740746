"""The members of Java's named character classes, in the notation of the `regex` library."""

import re

_VERTICAL = r"\n-\r\x85\u2028\u2029"
_HORIZONTAL = r" \t\xa0\u1680\u180e\u2000-\u200a\u202f\u205f\u3000"
_ASCII_SHORTHANDS = {"d": "0-9", "s": r" \t-\r", "w": "a-zA-Z0-9_"}

#: Each POSIX class as it is by default, and under `(?U)`.
POSIX_CLASSES = {
    "Lower": ("a-z", r"\p{Lowercase}"),
    "Upper": ("A-Z", r"\p{Uppercase}"),
    "ASCII": (r"\x00-\x7f", r"\x00-\x7f"),
    "Alpha": ("a-zA-Z", r"\p{Alphabetic}"),
    "Digit": ("0-9", r"\p{Nd}"),
    "Alnum": ("a-zA-Z0-9", r"\p{Alphabetic}\p{Nd}"),
    "Punct": (r"!-/:-@\[-`{-\x7e", r"\p{P}"),
    "Graph": (r"!-\x7e", r"\p{Graph}"),
    "Print": (r" -\x7e", r"\p{Print}"),
    "Blank": (r" \t", r"\p{Blank}"),
    "Cntrl": (r"\x00-\x1f\x7f", r"\p{Cc}"),
    "XDigit": ("0-9a-fA-F", r"\p{XDigit}"),
    "Space": (r" \t-\r", r"\p{White_Space}"),
}
_JAVA_ONLY = {
    "LD": r"\p{L}\p{Nd}",
    "L1": r"\x00-\xff",
    "all": r"\x00-\U0010ffff",
    "javaLowerCase": r"\p{Lowercase}",
    "javaUpperCase": r"\p{Uppercase}",
    "javaTitleCase": r"\p{Lt}",
    "javaAlphabetic": r"\p{Alphabetic}",
    "javaIdeographic": r"\p{Ideographic}",
    "javaDigit": r"\p{Nd}",
    "javaDefined": r"\P{Cn}",
    "javaLetter": r"\p{L}",
    "javaLetterOrDigit": r"\p{L}\p{Nd}",
    "javaSpaceChar": r"\p{Z}",
    "javaWhitespace": r"\t-\r\x1c-\x1f[\p{Z}--[\xa0\u2007\u202f]]",
    "javaISOControl": r"\p{Cc}",
    "javaMirrored": r"\p{Bidi_Mirrored}",
    "javaJavaIdentifierStart": r"\p{L}\p{Nl}\p{Sc}\p{Pc}",
    "javaJavaIdentifierPart": r"\p{L}\p{Nl}\p{Sc}\p{Pc}\p{Nd}\p{Mc}\p{Mn}\p{Cf}",
}
_CATEGORY = re.compile("L[ultmoC]?|M[nce]?|N[dlo]?|Z[slp]?|C[cfosn]?|P[dsecoif]?|S[mcko]?")
_QUALIFIED = re.compile(r"(?:Is|In|(?i:sc|script|blk|block|gc|general_category)=)[\w -]+", re.ASCII)


def shorthand_class(letter: str, is_unicode: bool) -> str:
    """Return the members of `\\d`, `\\s`, `\\w`, `\\h` or `\\v`."""
    if letter in _ASCII_SHORTHANDS:
        return f"\\{letter}" if is_unicode else _ASCII_SHORTHANDS[letter]
    return _HORIZONTAL if letter == "h" else _VERTICAL


def property_class(name: str, is_unicode: bool) -> str | None:
    """Return the members of `\\p{name}`, or None if Java has no such class."""
    if name in POSIX_CLASSES:
        return POSIX_CLASSES[name][is_unicode]
    bare = name.removeprefix("Is")
    if bare in POSIX_CLASSES:
        return POSIX_CLASSES[bare][True]
    if _CATEGORY.fullmatch(bare):
        return f"\\p{{{bare}}}"
    if bare in _JAVA_ONLY:
        return _JAVA_ONLY[bare]
    return f"\\p{{{bare}}}" if _QUALIFIED.fullmatch(name) else None
