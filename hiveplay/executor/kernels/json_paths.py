"""The kernel of `get_json_object`, and JSON values as Hive prints them."""

from __future__ import annotations

import json
from collections.abc import Sequence
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.types import BOOLEAN, DOUBLE, STRING
from hiveplay.executor.kernels.fallback import remembered
from hiveplay.executor.kernels.json_search import LOOSE_STRING, Step, is_worthwhile, locate
from hiveplay.executor.kernels.registry import Answer, Datum, Kernel, Partial, constant_at, either, kernel
from hiveplay.functions.builtin.documents import read_path
from hiveplay.java.jackson import json_text, read_json
from hiveplay.plan.expressions import Call
from hiveplay.vectors.casts import column_converter
from hiveplay.vectors.columns import content, map_distinct, null_where, patch, to_array
from hiveplay.vectors.searching import find_bytes, starts_with_any

_FARTHEST_INDEX = 20

#: Numbers that Java prints as they stand.
_PRINTED_NUMBER = r"0|-?[1-9]\d*|-?(?:[1-9]\d{0,6}\.(?:0|\d{0,7}[1-9])|0\.(?:0|0?0?[1-9](?:\d{0,11}[1-9])?))"
_PRINTED_SCALAR = f"^(?:{_PRINTED_NUMBER}|true|false)$"
#: Arrays and objects that Jackson writes as they stand, unless a key repeats.
_PRINTED_ITEM = rf'"(?:[^"\\\x00-\x1f:][^"\\\x00-\x1f]*)?"|{_PRINTED_NUMBER}|true|false|null'
_PRINTED_CONTAINER = rf"^(?:[{{\[]*(?:{_PRINTED_ITEM}|\[\]|\{{\}})[}}\]]*(?:[,:]|$))*$"


def extract(texts: pa.Array, steps: Sequence[Step]) -> Partial:
    """Return the value that keys and indexes lead to, as Hive prints it."""
    (tokens, is_odd), may_repeat_keys = locate(texts, steps)
    is_string, is_container = starts_with_any(tokens, '"'), starts_with_any(tokens, "{[")
    values = patch(tokens, is_string, tokens, _unquoted)
    values = patch(values, is_container, tokens, partial(_printed_containers, may_repeat_keys))
    return Partial(
        patch(values, pc.invert(pc.or_(is_string, is_container)), tokens, _printed_scalars), is_odd
    )


def _unquoted(tokens: pa.Array) -> pa.Array:
    def unescaped(tokens: pa.Array) -> pa.Array:
        items = content(pc.binary_join_element_wise(tokens, "", ","))[:-1].decode()
        return to_array(json.loads(f"[{items}]", strict=False), STRING)

    texts = pc.binary_slice(tokens.view(pa.binary()), 1, -1).view(pa.string())
    if b"\\" not in content(tokens):
        return texts
    # JSON inside a JSON string mostly has no other escape.
    texts = pc.replace_substring(texts, '\\"', '"')
    return patch(texts, pc.greater_equal(find_bytes(texts, "\\"), 0), tokens, unescaped)


def _printed_scalars(tokens: pa.Array) -> pa.Array:
    is_other = pc.invert(pc.match_substring_regex(tokens, _PRINTED_SCALAR))
    return patch(tokens, is_other, tokens, _printed_others)


def _printed_others(tokens: pa.Array) -> pa.Array:
    is_fraction = pc.match_substring_regex(tokens, r"^-?\d+(?:\.\d+(?:[eE][+-]?\d\d?)?|[eE][+-]?\d\d?)$")
    texts = patch(
        tokens,
        is_fraction,
        tokens,
        lambda digits: column_converter(DOUBLE, STRING)(digits.cast(pa.float64())),
    )
    return patch(texts, pc.invert(is_fraction), tokens, _by_parsing)


def _printed_containers(may_repeat_keys: bool, tokens: pa.Array) -> pa.Array:
    if b", " in (data := content(tokens)) or b": " in data:
        tokens = pc.replace_substring_regex(tokens, f"({LOOSE_STRING})| +", r"\1")
    is_odd = pc.invert(pc.match_substring_regex(tokens, _PRINTED_CONTAINER))
    if may_repeat_keys and b'":' in data:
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
    steps: list[Step] = []
    for key, indexes in path or ():
        is_near = all(index is None or index <= _FARTHEST_INDEX for index in indexes)
        if not is_near or not (key or indexes) or (None in indexes and indexes[1:]):
            return None
        steps += [key, *indexes] if key else indexes

    def run(texts: pa.Array, _: Datum) -> Answer:
        return extract(texts, steps) if is_worthwhile(texts) else None

    return run if steps else None
