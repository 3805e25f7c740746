"""Java's view of text, in which a character beyond U+FFFF, such as an emoji, counts as two."""

import re

_WIDE = re.compile("[\U00010000-\U0010ffff]")


def _surrogates(match: re.Match[str]) -> str:
    high, low = divmod(ord(match[0]) - 0x10000, 0x400)
    return chr(0xD800 + high) + chr(0xDC00 + low)


def to_units(text: str) -> str:
    """Return `text` with one Python character for each of Java's."""
    return text if text.isascii() else _WIDE.sub(_surrogates, text)


def from_units(units: str) -> str:
    """Undo `to_units`. Half of a pair becomes "?", as it does when Hive stores the text."""
    if units.isascii():
        return units
    paired = units.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "surrogatepass")
    return paired.encode("utf-8", "replace").decode()
