"""Puts together what computes a call on columns: its kernel, and its definition for the rest."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from inspect import unwrap

import pyarrow as pa

from hiveplay.datatypes.types import VOID

# Each of these modules registers its kernels.
from hiveplay.executor.kernels import (  # noqa: F401
    comparisons,
    containers,
    date_patterns,
    dates,
    decimals,
    digests,
    encodings,
    formatting,
    json_paths,
    mathematics,
    numbers,
    patterns,
    string_search,
    strings,
    urls,
)
from hiveplay.executor.kernels.fallback import Memo, by_definition, memo_of, share_distinct, values_of
from hiveplay.executor.kernels.registry import (
    ARROW_ERRORS,
    CALL_KERNELS,
    COSTLY,
    Answer,
    Datum,
    Kernel,
    Partial,
)
from hiveplay.executor.kernels.variants import by_variants, with_constants
from hiveplay.functions.decoding import DECODING_FUNCTIONS
from hiveplay.functions.registry import is_built_in
from hiveplay.plan.expressions import Call
from hiveplay.vectors.columns import put
from hiveplay.vectors.stray_bytes import may_have_strays, without_strays

#: These go by a string's bytes, which are not those that Arrow sees if some are strays.
_BYTEWISE = frozenset(
    {
        "<",
        "<=",
        ">",
        ">=",
        "between",
        "greatest",
        "least",
        "reverse",
        "mask_hash",
        "printf",
        "reflect",
    }
)


def kernel_of(call: Call) -> Kernel | None:
    if not is_built_in(call.function) or VOID in (call.type, *call.bound.takes):
        return None
    return next(filter(None, (choose(call) for choose in CALL_KERNELS.get(call.name, ()))), None)


def column_function(call: Call) -> Callable[..., pa.Array]:
    """Return what computes a call whose function is deterministic, for arguments such as a kernel gets."""
    kernel, bound = kernel_of(call), call.bound
    decodes = is_built_in(call.function) and call.name in DECODING_FUNCTIONS
    if decodes:
        bound = replace(bound, evaluate=unwrap(bound.evaluate))
    is_pure = is_built_in(call.function) and call.name != "in_file"

    variant = lru_cache(256)(lambda fixed: column_function(with_constants(call, fixed)))

    def slowly(arguments: Sequence[Datum]) -> pa.Array:
        if is_pure and call.name in CALL_KERNELS and (found := by_variants(arguments, variant)) is not None:
            return found
        pairs = zip(arguments, bound.takes, strict=True)
        fixed = repr([values_of(each, type, 0, 1) for each, type in pairs if isinstance(each, pa.Scalar)])
        memo = memo_of((call, bound.takes, call.type, fixed)) if is_pure else Memo()
        return by_definition(bound, arguments, memo)

    def compute(arguments: Sequence[Datum]) -> pa.Array:
        match _attempt(kernel, arguments, call.name in _BYTEWISE):
            case None:
                return slowly(arguments)
            case Partial(values, is_odd) if is_odd is None or not is_odd.true_count:
                return values
            case Partial(values, is_odd):
                rest = [each.filter(is_odd) if isinstance(each, pa.Array) else each for each in arguments]
                return put(values, is_odd, slowly(rest))
            case values:
                return values

    def run(*arguments: Datum) -> pa.Array:
        first, *others = map(_decoded, arguments) if decodes else arguments
        is_costly = call.name in COSTLY and all(isinstance(other, pa.Scalar) for other in others)
        if is_costly and first.type == pa.string() and share_distinct(first) < 0.9:
            encoded = first.dictionary_encode(null_encoding="encode")
            return compute([encoded.dictionary, *others]).take(encoded.indices)
        return compute([first, *others])

    return run


def _attempt(kernel: Kernel | None, arguments: Sequence[Datum], is_bytewise: bool) -> Answer:
    if not kernel or (is_bytewise and any(may_have_strays(_as_column(each)) for each in arguments)):
        return None
    try:
        return kernel(*arguments)
    except ARROW_ERRORS:
        return None


def _as_column(argument: Datum) -> pa.Array:
    return pa.repeat(argument, 1) if isinstance(argument, pa.Scalar) else argument


def _decoded(argument: Datum) -> Datum:
    decoded = without_strays(_as_column(argument))
    return decoded[0] if isinstance(argument, pa.Scalar) else decoded
