"""How `java.net.URL` takes an address apart. It decodes nothing, and knows only a few protocols."""

from __future__ import annotations

import re
from functools import lru_cache

from hiveplay.java.numbers import BLANKS
from hiveplay.java.regexes import compile_regex

_URL = re.compile(
    r"(?:url:)?(?P<PROTOCOL>https?|ftp|file|jar|mailto|netdoc):"
    r"(?://(?!//)(?P<AUTHORITY>[^/?#]*))?"
    r"(?P<FILE>(?P<PATH>[^?#]*)(?:\?(?P<QUERY>[^#]*))?)(?:#(?P<REF>.*))?",
    re.IGNORECASE | re.DOTALL,
)
_HOST_AND_PORT = re.compile(
    r"(\[[0-9a-fA-F.]*:[0-9a-fA-F:.]*(?:%\w+)?\]|(?!\[)[^:]*)(?::(\+?\d{1,10}|-0*[01])?)?"
)


def url_part(url: str, part: str, key: str | None = None) -> str | None:
    """Return the HOST, PATH, QUERY, REF, PROTOCOL, FILE, AUTHORITY or USERINFO, or one `key` of the QUERY."""
    value = _parts(url).get(part)
    if key is None:
        return value
    if value is None or part != "QUERY":
        return None
    # Hive puts the key into a regular expression as it is.
    match = compile_regex(f"(&|^){key}=([^&]*)").search(value)
    return match[2] if match else None


@lru_cache(maxsize=16)
def _parts(url: str) -> dict[str, str | None]:
    match = _URL.fullmatch(url.strip(BLANKS))
    if not match:
        return {}
    protocol = match["PROTOCOL"].lower()
    user, at, server = (match["AUTHORITY"] or "").rpartition("@")
    if "@" in user:
        at = server = ""
    address = _HOST_AND_PORT.fullmatch(server)
    if not address or int(address[2] or 0) >= 2**31 or (protocol == "jar" and "!/" not in url):
        return {}
    return {**match.groupdict(), "PROTOCOL": protocol, "HOST": address[1], "USERINFO": user if at else None}
