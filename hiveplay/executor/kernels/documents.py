"""A kernel for `get_json_object` with a path of keys, which parses no JSON.

One pattern proves that a row is valid JSON with a scalar at the path. If each key occurs just once in the
text, a second pattern can then pick the value out. All other rows go to the definition.
"""

from __future__ import annotations

import re
from functools import reduce

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.types import DOUBLE, STRING
from hiveplay.executor.kernels.casts import column_converter
from hiveplay.executor.kernels.distinct import by_definition
from hiveplay.executor.kernels.registry import Datum, Kernel, kernel, known_constants
from hiveplay.plan.expressions import Call
from hiveplay.vectors.columns import null_where, patch

#: For fewer rows, compiling the patterns takes longer than parsing.
_LEAST_ROWS = 64
_PATH = re.compile(r"\$(\.\w+){1,4}", re.ASCII)

_PLAIN_STRING = r'"[^"\\]*"'
_STRING = r'"(?:[^"\\]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*"'
_NUMBER = r"-?(?:0|[1-9]\d{0,17})(?:\.\d+)?(?:[eE][+-]?\d\d?)?"
_FOUND = rf"{_PLAIN_STRING}|0|-?[1-9]\d{{0,17}}|-?(?:0|[1-9]\d{{0,17}})\.\d+|true|false|null"


def _listed(item: str) -> str:
    return f"(?:{item}(?:,{item})*| *)"


def _member(value: str, key: str = _PLAIN_STRING) -> str:
    return f" *{key} *: *(?:{value}) *"


def _value(depth: int) -> str:
    scalar = f"{_STRING}|{_NUMBER}|true|false|null"
    if not depth:
        return scalar
    inner = _value(depth - 1)
    return rf"{scalar}|\{{{_listed(_member(inner))}\}}|\[{_listed(f' *(?:{inner}) *')}\]"


def _object_with(key: str, value: str, sibling: str) -> str:
    return rf"\{{(?:{sibling},)*{_member(value, key)}(?:,{sibling})*\}}"


@kernel("get_json_object")
def get_json_object(call: Call) -> Kernel | None:
    given = known_constants(call)
    if not given or not _PATH.fullmatch(given[0]):
        return None
    keys = [f'"{key}"' for key in given[0].split(".")[1:]]
    sibling = _member(_value(2))
    holds_scalar = "^" + reduce(lambda value, key: _object_with(key, value, sibling), reversed(keys), _FOUND)
    is_object = rf"^\{{{_listed(sibling)}\}}"
    slowly = by_definition(call, given)

    def without_scalar(texts: pa.Array) -> pa.Array:
        is_absent = pc.and_not(
            pc.match_substring_regex(texts, is_object), pc.match_substring(texts, keys[-1])
        )
        return patch(pa.nulls(len(texts), pa.string()), pc.invert(is_absent), texts, slowly)

    def run(texts: pa.Array, _: Datum) -> pa.Array | None:
        if len(texts) < _LEAST_ROWS:
            return None
        is_plain = pc.match_substring_regex(texts, holds_scalar)
        for key in keys:
            pieces = pc.split_pattern(texts, key)
            is_plain = pc.and_(is_plain, pc.equal(pieces.value_lengths(), 2))
        is_odd = pc.invert(is_plain)
        rests = pieces.values.take(
            pc.add(null_where(pc.or_kleene(is_odd, texts.is_null()), pieces.offsets[:-1]), 1)
        )
        (tokens,) = pc.extract_regex(rests, r'^ *: *(?P<token>"[^"]*"|[^ ,}"]+)').flatten()
        return patch(_read_tokens(tokens), is_odd, texts, without_scalar)

    return run


def _read_tokens(tokens: pa.Array) -> pa.Array:
    is_fraction = pc.and_not(pc.match_substring(tokens, "."), pc.starts_with(tokens, '"'))
    texts = pc.ascii_trim(null_where(pc.equal(tokens, "null"), tokens), '"')
    return patch(
        texts, is_fraction, tokens, lambda digits: column_converter(DOUBLE, STRING)(digits.cast(pa.float64()))
    )
