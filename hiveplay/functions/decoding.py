"""The functions that decode their text arguments to Java strings, and so get U+FFFD for stray bytes.

All others pass a string's bytes along, or work on them: `if`, `array`, `=`, `hex`, `md5`, `repeat`.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, wraps

from hiveplay.datatypes.stray_bytes import replace_strays
from hiveplay.datatypes.types import Value
from hiveplay.functions.definitions import Argument, BoundScalar, ScalarFunction

_Binder = Callable[[Sequence[Argument]], BoundScalar]

DECODING_FUNCTIONS = frozenset(
    {
        *("concat", "concat_ws", "substr", "substring", "substring_index", "lpad", "rpad", "printf"),
        *("upper", "lower", "initcap", "trim", "ltrim", "rtrim", "replace", "translate", "encode"),
        *("length", "character_length", "octet_length", "instr", "locate", "levenshtein", "sentences"),
        *(
            "regexp",
            "regexp_extract",
            "regexp_replace",
            "split",
            "str_to_map",
            "get_json_object",
            "parse_url",
        ),
        *("mask", "mask_first_n", "mask_last_n", "mask_show_first_n", "mask_show_last_n", "mask_hash"),
        *("xpath", "xpath_string", "reflect", "reflect2"),
    }
)


def decoding(function: ScalarFunction) -> ScalarFunction:
    """Return the function with U+FFFD for the stray bytes of its arguments."""
    return replace(function, bind=_decoding_binder(function.bind))


@cache
def _decoding_binder(bind: _Binder) -> _Binder:
    """Cached, because two names are one function if they share their binder."""

    def bind_decoding(arguments: Sequence[Argument]) -> BoundScalar:
        bound = bind(arguments)
        evaluate = bound.evaluate
        # The executor decodes whole columns, and unwraps this.
        return replace(bound, evaluate=wraps(evaluate)(lambda *values: evaluate(*map(_decoded, values))))

    return bind_decoding


def _decoded(value: Value) -> Value:
    if isinstance(value, str):
        return value if value.isascii() else replace_strays(value)
    return list(map(_decoded, value)) if isinstance(value, list) else value
