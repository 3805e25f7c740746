"""Read JSON objects, one after another or in one array, a piece of the text at a time."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

import pyarrow as pa

from hiveplay.formats.sniffing.model import Unreadable
from hiveplay.formats.text.diagnostics import shown
from hiveplay.formats.text.json_lines import Number
from hiveplay.java.jackson import check_json_depth

_BLANKS = re.compile(r"\s*")
_CURE = "Each line must hold a JSON object, or the file one array of them."
#: Where each mark leads from each state. `{` stands for a whole object.
_GRAMMAR = {
    "outside": {"{": "outside", "[": "opened"},
    "opened": {"{": "item", "]": "outside"},
    "item": {",": "comma", "]": "outside"},
    "comma": {"{": "item"},
}
#: A word or an escape that the end of a piece cuts off is reported at most so far before that end.
_LONGEST_TOKEN = 12


def _members(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        keys = [key for key, _ in pairs]
        raise ValueError(f"the key {shown(next(key for key in keys if keys.count(key) > 1))} comes twice")
    return members


_decode = json.JSONDecoder(
    object_pairs_hook=_members, parse_float=Number, parse_int=Number, parse_constant=Number
).raw_decode


def read_records(
    pieces: Iterator[str], shortcut: Callable[[str, int], pa.StructArray | None] = lambda lines, first: None
) -> Iterator[list[dict[str, Any]] | pa.StructArray]:
    """Yield the objects that end in each piece.

    `shortcut` may read whole lines in its own way. It also gets the number of the first.
    """
    text, line, state, needed = "", 1, "outside", 0
    for piece in chain(pieces, [None]):
        text += piece or ""
        if piece is not None and len(text) < needed:
            continue
        end = text.rfind("\n") + 1 if state == "outside" else 0
        if end and piece is not None and (objects := shortcut(text[:end], line)):
            text, line, needed = text[end:], line + text.count("\n"), 0
            yield objects
            continue
        check_json_depth(text)
        records, at = [], 0
        while (at := _BLANKS.match(text, at).end()) < len(text):  # type: ignore[union-attr]
            try:
                if (mark := text[at]) not in _GRAMMAR[state]:
                    raise ValueError(f"expected {' or '.join(_GRAMMAR[state])}")
                record, at = _decode(text, at) if mark == "{" else (None, at + 1)
            except json.JSONDecodeError as error:
                is_cut = error.msg.startswith("Unterminated") or error.pos > len(text) - _LONGEST_TOKEN
                if is_cut and piece is not None:
                    break
                raise _unusable(text, error.pos, line, error.msg) from None
            except (ValueError, RecursionError) as error:
                raise _unusable(text, at, line, str(error)) from None
            state = _GRAMMAR[state][mark]
            if record is not None:
                records.append(record)
        line += text.count("\n", 0, at)
        # An object of many pieces is tried again only when its text has doubled.
        text, needed = text[at:], 2 * (len(text) - at)
        if records:
            yield records
    if state != "outside":
        raise _unusable("", 0, line, "the array is not closed")


def _unusable(text: str, at: int, first_line: int, problem: str) -> Unreadable:
    line, rest = first_line + text.count("\n", 0, at), text[at:].partition("\n")[0]
    return Unreadable(f"line {line} ({shown(rest)}) is not usable JSON: {problem}", _CURE)
