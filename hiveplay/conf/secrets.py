"""Which settings hold secrets, and how to mask those in text that is saved or shown."""

from __future__ import annotations

import re

from hiveplay.conf.settings import Settings

#: Hive's own list knows few stores: it lacks Alibaba's, Azure's and S3's keys for single buckets.
_SECRET_NAME = (
    r"(?i)(?:pass(?:word|wd|phrase)|paswd|pswd|(?<!^env:)pwd|secret|credentials?|token"
    r"|(?:secret|access|private|api|encryption)[._-]?(?:key(?:[._-]?id)?|id))$|\.account\.key\.|\.sas\..*\.net$"
)
_STRING = r"""'(?:[^'\\]|\\.)*+'?|"(?:[^"\\]|\\.)*+"?"""
#: The ways to give a name a value. These patterns are compiled on first use, for a quick start.
_ASSIGNMENTS = (
    # SET name=value, and the same with the `=` forgotten. The lookahead lets a line hold several.
    r"(?i)\bset\s+(?P<name>[\w.:-]++)\s*=\s*+(?=(?P<value>.+))",
    r"(?i)\bset\s+(?P<name>\w+\.[\w.:-]++) +(?=(?P<value>[^\s;=].*))",
    # 'name'='value' among a table's properties.
    rf"""(?s)['"](?P<name>[\w.:-]++)['"]\s*=\s*(?P<value>{_STRING})""",
    # -Dname=value, --name=value, --hiveconf name=value and the parameters of a URL.
    rf"""(?:\s-D\s*|\s--(?!hive)|-(?:hiveconf|hivevar)[\s=]+['"]?|[;?&#])(?P<name>[\w.:-]++)=(?P<value>{_STRING}|[^\s;&'"]+)""",
)
#: The password in `s3a://key:password@bucket` and in Beeline's `!connect URL user password`.
_LOGINS = (r"""://[^\s/:@'"]++:(?P<value>[^\s@'"]++)@""", r"!connect +\S+ +\S+ +(?P<value>[^\s;]+)")


def is_hidden(key: str, settings: Settings) -> bool:
    """Tell whether Hive itself hides a setting, from SET and from the jobs that it starts."""
    return settings.is_listed(key, "hive.conf.hidden.list")


def is_secret(name: str, settings: Settings) -> bool:
    """`name` is that of a setting, a variable or a property."""
    return bool(re.search(_SECRET_NAME, name)) or is_hidden(name.removeprefix("hiveconf:"), settings)


def masked(text: str, settings: Settings) -> str:
    """Put a star for each character of the secrets that statements spell out, so that positions hold."""
    for match in [match for pattern in _ASSIGNMENTS + _LOGINS for match in re.finditer(pattern, text)]:
        name = match.groupdict().get("name")
        is_reference = re.match(r"""['"]?\$\{[^}]*\}['"]?\s*(?:;|$)""", match["value"])
        if (name is None or is_secret(name, settings)) and not is_reference:
            start, end = match.span("value")
            text = text[:start] + re.sub(r"[^\n]", "*", match["value"]) + text[end:]
    return text


def secret_reference(text: str, settings: Settings) -> str | None:
    """Return the first `${name}` in `text` that stands for a secret."""
    names = re.findall(r"\$\{([^}$ ]+)\}", text)
    return next((f"${{{name}}}" for name in names if is_secret(name, settings)), None)
