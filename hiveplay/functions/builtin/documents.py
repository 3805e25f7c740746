"""Functions that pick a part out of JSON or a URL."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Any, NamedTuple

from hiveplay.datatypes.types import STRING
from hiveplay.functions.failures import method_failure
from hiveplay.functions.signatures import scalar
from hiveplay.java.exceptions import JavaError
from hiveplay.java.jackson import json_text, read_json
from hiveplay.java.urls import url_part

#: Hive ignores whatever follows these characters in a key, so it never finds a key in Chinese.
_KEY = re.compile(r"[\w:\s-]+", re.ASCII)
_INDEX = re.compile(r"\[([0-9]{1,10}|\*)\]")


class _Step(NamedTuple):
    """What stands between two dots of a path. An index of None is `[*]`."""

    key: str | None
    indexes: list[int | None]


@lru_cache(maxsize=1024)
def read_path(path: str) -> list[_Step] | None:
    if path != "$" and not path.startswith(("$.", "$[")):
        return None
    starts_in_array = path.startswith(("$[", "$.["))
    steps: list[_Step] = []
    for part in path[1:].removeprefix(".").split(".") if path != "$" else ():
        indexes = [None if index == "*" else int(index) for index in _INDEX.findall(part)]
        if starts_in_array and not steps:
            steps.append(_Step(None, indexes))
        elif key := _KEY.match(part):
            steps.append(_Step(key[0], indexes))
        else:
            return None
    return steps


def _member(value: Any, key: str) -> Any:
    """In an array, `key` is gathered from each object, and the arrays found are flattened."""
    if not isinstance(value, list):
        return value.get(key) if isinstance(value, dict) else None
    found = []
    for item in value:
        member = item.get(key) if isinstance(item, dict) else None
        if member is not None:
            found += member if isinstance(member, list) else [member]
    return found or None


def _elements(value: Any, indexes: list[int | None]) -> Any:
    found = [value]
    for index in indexes:
        chosen = slice(None) if index is None else slice(index, index + 1)
        found = [element for array in found if isinstance(array, list) for element in array[chosen]]
    return found[0] if len(found) == 1 else found or None


@scalar("get_json_object", takes=(STRING, STRING), returns=STRING, java="UDFJson")
def get_json_object(json: str, path: str) -> str | None:
    """Return the part of `json` at `path`, made of `$`, `.key`, `[0]` and `[*]`. Invalid JSON gives NULL.

    > SELECT get_json_object('{"items":[{"sku":7},{"sku":9}]}', '$.items[1].sku');
    9
    """
    steps = read_path(path)
    value: Any = read_json(json)
    if steps is None or (steps and (steps[0].key is None) != isinstance(value, list)):
        return None
    for key, indexes in steps:
        if key is not None:
            value = _member(value, key)
        if indexes:
            value = _elements(value, indexes)
    return json_text(value)


@scalar("parse_url", takes=(STRING, STRING), returns=STRING, java="UDFParseUrl")
def parse_url(url: str, part: str) -> str | None:
    """Return a URL's HOST, PATH, QUERY, REF, PROTOCOL, FILE, AUTHORITY or USERINFO, or one key of its QUERY.

    > SELECT parse_url('https://example.org/a', 'HOST'), parse_url('https://example.org?id=7', 'QUERY', 'id');
    example.org	7
    """
    return url_part(url, part)


@scalar("parse_url", takes=(STRING, STRING, STRING), returns=STRING, accepts_nulls=True)
def parse_url_key(url: str | None, part: str | None, key: str | None) -> str | None:
    if part is not None and (part != "QUERY" or url is None or url_part(url, part) is None):
        return None
    method = "String UDFParseUrl String String String"
    if url is None or part is None or key is None:
        raise method_failure(
            method, (url, part, key), "null", "Hive fails here if the part or the key is NULL."
        )
    try:
        return url_part(url, part, key)
    except JavaError as error:
        raise method_failure(method, (url, part, key), error.detail) from None
