"""Kernels for JSON that build no objects.

One pattern proves that a row is well formed. Simpler ones can then skip to a member, and over its value. None
has a group, so that RE2 runs each as an automaton, in a few nanoseconds for each byte.
"""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from functools import cache, partial
from threading import local
from weakref import ref

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.types import BOOLEAN, DOUBLE, STRING
from hiveplay.executor.kernels.casts import column_converter
from hiveplay.executor.kernels.fallback import remembered
from hiveplay.executor.kernels.registry import Answer, Datum, Kernel, Partial, constant_at, either, kernel
from hiveplay.functions.builtin.documents import read_path
from hiveplay.java.jackson import json_text, read_json
from hiveplay.plan.expressions import Call
from hiveplay.vectors.columns import content, map_distinct, null_where, patch
from hiveplay.vectors.slices import byte_slices

#: How deep the rows may nest on each try, and how many rows repay compiling its pattern.
TRIES = {3: 1000, 4: 5000, 5: 25_000}
_FARTHEST_INDEX = 20

_BLANKS = r"[ \t\r\n]*"
_PLAIN_STRING = r'"[^"\\]*"'
_STRING = r'"(?:[^"\\]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*"'
_NUMBER = r"-?(?:0|[1-9]\d{0,30})(?:\.\d+)?(?:[eE][+-]?\d+)?"
_LOOSE_STRING = r'"(?:[^"\\]|\\.)*"'
#: Numbers that Java prints as they stand.
_PRINTED_NUMBER = r"0|-?[1-9]\d*|-?(?:[1-9]\d{0,6}\.(?:0|\d{0,7}[1-9])|0\.(?:0|0?0?[1-9](?:\d{0,11}[1-9])?))"
_PRINTED_SCALAR = f"^(?:{_PRINTED_NUMBER}|true|false)$"
#: Arrays and objects that Jackson writes as they stand, unless a key repeats.
_PRINTED_ITEM = rf'"(?:[^"\\\x00-\x1f:][^"\\\x00-\x1f]*)?"|{_PRINTED_NUMBER}|true|false|null'
_PRINTED_CONTAINER = rf"^(?:[{{\[]*(?:{_PRINTED_ITEM}|\[\]|\{{\}})[}}\]]*(?:[,:]|$))*$"

_last_checked = local()


@cache
def _container(depth: int) -> str:
    inner = f"|{_container(depth - 1)}" if depth > 1 else ""
    value = f"{_BLANKS}(?:{_STRING}|{_NUMBER}|true|false|null{inner}){_BLANKS}"
    member = f"{_BLANKS}{_PLAIN_STRING}{_BLANKS}:{value}"
    return rf"\{{(?:{member}(?:,{member})*|{_BLANKS})\}}|\[(?:{value}(?:,{value})*|{_BLANKS})\]"


def _nested(depth: int) -> str:
    """Match an array or an object that is known to be well formed."""
    return rf'[{{\[](?:[^"{{}}\[\]]|{_LOOSE_STRING}{"|" + _nested(depth - 1) if depth > 1 else ""})*[}}\]]'


_NESTED = _nested(max(TRIES))
_VALUE = rf'(?:{_LOOSE_STRING}|{_NESTED}|[^"{{}}\[\], \t\r\n]+)'


def _nests_deeper(depth: int, texts: pa.Array) -> pa.Array:
    return pc.invert(pc.match_substring_regex(texts.view(pa.binary()), f"^(?:{_container(depth)})"))


def is_worthwhile(texts: pa.Array) -> bool:
    return len(texts) >= min(TRIES.values())


def _malformed(texts: pa.Array) -> pa.Array:
    """Flag the rows not known to be well formed. Queries often ask one column for several paths in a row."""
    checked, is_odd = getattr(_last_checked, "pair", (lambda: None, None))
    if checked() is not texts:
        is_odd = texts.is_valid()
        for depth, fewest in TRIES.items():
            if is_odd.true_count >= fewest:
                is_odd = patch(is_odd, is_odd, texts, partial(_nests_deeper, depth))
        _last_checked.pair = ref(texts), is_odd
    return is_odd


def _after(texts: pa.Array, pattern: str) -> pa.Array:
    """Return what follows a pattern at the start of each string, or NULL."""
    rests = pc.replace_substring_regex(texts.view(pa.binary()), f"^{pattern}", "").view(pa.string())
    return null_where(pc.equal(pc.binary_length(rests), pc.binary_length(texts)), rests)


def _step(texts: pa.Array, step: str | int) -> pa.Array:
    """Skip to an element, or to the last member with a key, which is the one that counts."""
    if isinstance(step, int):
        return _after(texts, rf"\[{_BLANKS}(?:{_VALUE}{_BLANKS},{_BLANKS}){{{step}}}")
    key = "".join([f"\\x{byte:02x}" for byte in step.encode()])
    return _after(texts, rf'\{{(?:[^"{{}}\[\]]|{_LOOSE_STRING}|{_NESTED})*"{key}"{_BLANKS}:{_BLANKS}')


def is_plain_key(key: str | None) -> bool:
    return key is not None and not re.search(r'["\\]', key)


def extract(texts: pa.Array, steps: Sequence[str | int]) -> Partial:
    """Return the text of the value that keys and indexes lead to. A key that meets an array is odd."""
    rests = null_where(is_odd := _malformed(texts), texts)
    if is_odd.true_count:
        # What does not even start as JSON has no value.
        is_odd = pc.and_(is_odd, pc.match_substring_regex(texts, rf"^{_BLANKS}[{{\[]"))
    for step in steps:
        if isinstance(step, str):
            is_odd = either(is_odd, pc.starts_with(rests, "["))
        rests = _step(rests, step)
    return Partial(_printed(byte_slices(rests, 0, _first_lengths(rests))), is_odd)


def _first_lengths(rests: pa.Array) -> pa.Array:
    """Measure the value that each string starts with. Only those with escapes or brackets need a pattern."""
    sizes, is_string = pc.binary_length(rests), pc.starts_with(rests, '"')
    if not is_string.false_count and b"\\" not in content(rests):
        ends = pc.find_substring(pc.binary_slice(rests.view(pa.binary()), 1, 2**31 - 1), '"')
        return pc.add(ends, pa.scalar(2, pa.int32()))
    lengths = pc.subtract(sizes, pc.binary_length(pc.ascii_ltrim(rests, "0123456789+-.Eaeflnrstu")))
    return patch(lengths, pc.equal(lengths, 0), rests, _matched_lengths)


def _matched_lengths(rests: pa.Array) -> pa.Array:
    return pc.subtract(pc.binary_length(rests), pc.binary_length(_after(rests, _VALUE)))


def _printed(tokens: pa.Array) -> pa.Array:
    """Return values as Hive prints them."""
    is_bare = pc.invert(pc.starts_with(tokens, '"'))
    texts = pc.binary_slice(tokens.view(pa.binary()), 1, -1).view(pa.string())
    if b"\\" in content(tokens):
        texts = patch(texts, pc.and_not(pc.match_substring(tokens, "\\"), is_bare), tokens, _by_parsing)
    return patch(texts, is_bare, tokens, _printed_bare)


def _printed_bare(tokens: pa.Array) -> pa.Array:
    is_other = pc.invert(pc.match_substring_regex(tokens, _PRINTED_SCALAR))
    return patch(tokens, is_other, tokens, _printed_others)


def _printed_others(tokens: pa.Array) -> pa.Array:
    is_fraction = pc.match_substring_regex(tokens, r"^-?\d+\.\d+$")
    texts = patch(
        tokens,
        is_fraction,
        tokens,
        lambda digits: column_converter(DOUBLE, STRING)(digits.cast(pa.float64())),
    )
    return patch(texts, pc.invert(is_fraction), tokens, _printed_containers)


def _printed_containers(tokens: pa.Array) -> pa.Array:
    tokens = null_where(pc.equal(tokens, "null"), tokens)
    if b", " in (data := content(tokens)) or b": " in data:
        tokens = pc.replace_substring_regex(tokens, f"({_LOOSE_STRING})| +", r"\1")
    is_odd = pc.invert(pc.match_substring_regex(tokens, _PRINTED_CONTAINER))
    if b'":' in data:
        # Without their values, objects come in few shapes.
        shapes = pc.replace_substring_regex(null_where(is_odd, tokens), r'":(?:"[^"]*"|[^"{}\[\],]+)', '":0')
        is_odd = either(is_odd, remembered(_repeats_a_key, STRING, BOOLEAN)(shapes))
    return patch(tokens, is_odd, tokens, _by_parsing)


def _repeats_a_key(text: str) -> bool:
    repeats: list[bool] = []
    json.loads(text, object_pairs_hook=lambda pairs: repeats.append(len(dict(pairs)) < len(pairs)))
    return any(repeats)


def _by_parsing(tokens: pa.Array) -> pa.Array:
    return map_distinct(tokens, STRING, STRING, lambda token: json_text(*read_json(f"[{token}]") or ()))


@kernel("get_json_object", is_costly=True)
def get_json_object(call: Call) -> Kernel | None:
    path = read_path(constant_at(call, 1) or "")
    steps: list[str | int] = []
    for key, indexes in path or ():
        known = [index for index in indexes if index is not None and index <= _FARTHEST_INDEX]
        if len(known) < len(indexes) or not (key or indexes):
            return None
        steps += [key, *known] if key else known

    def run(texts: pa.Array, _: Datum) -> Answer:
        return extract(texts, steps) if is_worthwhile(texts) else None

    return run if steps else None
