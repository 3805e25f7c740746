"""Kernels for comparisons and logic."""

from __future__ import annotations

from functools import partial, reduce
from math import isnan

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.casts import is_convertible
from hiveplay.datatypes.coercion import comparison_type
from hiveplay.datatypes.ordering import equals_natively, holds_null
from hiveplay.datatypes.types import BOOLEAN, DATE, DOUBLE, CharType, DecimalType, HiveType, StructType
from hiveplay.executor.kernels.registry import (
    Answer,
    Datum,
    Kernel,
    Partial,
    as_arrays,
    constants,
    either,
    kernel,
    known_constants,
)
from hiveplay.plan.expressions import Call, Constant
from hiveplay.vectors.casts import column_converter
from hiveplay.vectors.columns import null_where, to_array

_TESTS = {
    "=": pc.equal,
    "<>": pc.not_equal,
    "<": pc.less,
    "<=": pc.less_equal,
    ">": pc.greater,
    ">=": pc.greater_equal,
}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_OPPOSITE = {">": "<=", ">=": "<"}
#: So many comparisons of integers take no longer than hashing them.
_FEW_MEMBERS = 8


def _has_nan(numbers: Datum) -> bool:
    found = pc.is_nan(numbers)
    return bool(found.true_count if isinstance(found, pa.Array) else found.as_py())


def _compare_floating(symbol: str, left: Datum, right: Datum) -> pa.Array | None:
    """In Hive, NaN equals itself and exceeds everything else."""
    if isinstance(left, pa.Scalar):
        return _compare_floating(_MIRRORED.get(symbol, symbol), right, left)
    if _has_nan(right):
        return None
    if symbol in _OPPOSITE:
        return pc.invert(_TESTS[_OPPOSITE[symbol]](left, right))
    return _TESTS[symbol](left, right)


def _comparer(symbol: str, type: HiveType) -> Kernel | None:
    if type.is_floating:
        return partial(_compare_floating, symbol)
    test: Kernel = _TESTS[symbol]
    if isinstance(type, CharType):
        return lambda left, right: test(pc.ascii_rtrim(left, " "), pc.ascii_rtrim(right, " "))
    return test if type.is_primitive else None


@kernel(*_TESTS)
def comparison(call: Call) -> Kernel | None:
    left, right = call.bound.takes
    return _comparer(call.name, left) if left == right else None


def _converting_comparer(symbol: str, left: HiveType, right: HiveType) -> Kernel | None:
    """For the functions that take their arguments as they are, and convert them pair by pair."""
    if not (left.is_primitive and right.is_primitive):
        return None
    common = comparison_type(left, right) or DOUBLE
    if isinstance(common, DecimalType) and any(
        isinstance(t, DecimalType) and t.scale > common.scale for t in (left, right)
    ):
        return None
    if not (is_convertible(left, common) and is_convertible(right, common)):
        return None
    compare = _comparer(symbol, common)

    def convert(argument: Datum, type: HiveType) -> Datum:
        cast = column_converter(type, common)
        return cast(argument) if isinstance(argument, pa.Array) else cast(pa.repeat(argument, 1))[0]

    return compare and (lambda a, b: compare(convert(a, left), convert(b, right)))


@kernel("<=>")
def null_safe_equal(call: Call) -> Kernel | None:
    equal = _converting_comparer("=", *call.bound.takes)
    if not equal:
        return None

    def run(left: Datum, right: Datum) -> pa.Array | None:
        left, right = as_arrays(left, right)
        if (same := equal(left, right)) is None:
            return None
        a, b = left.is_null(), right.is_null()
        return pc.if_else(pc.or_(a, b), pc.and_(a, b), same)

    return run


@kernel("between")
def between(call: Call) -> Kernel | None:
    _, type, low_type, high_type = call.bound.takes
    reaches, stays = _converting_comparer(">=", type, low_type), _converting_comparer("<=", type, high_type)
    flag = call.operands[0]
    if not (reaches and stays and isinstance(flag, Constant)) or flag.value is None:
        return None

    def run(_: Datum, value: Datum, low: Datum, high: Datum) -> pa.Array | None:
        value = as_arrays(value, low, high)[0] if isinstance(value, pa.Scalar) else value
        above, below = reaches(value, low), stays(value, high)
        if above is None or below is None:
            return None
        # Unlike AND, this is NULL for a NULL lower bound even where the upper one is exceeded.
        return pc.invert(pc.and_(above, below)) if flag.value else pc.if_else(above, below, False)

    return run


@kernel("in")
def is_in(call: Call) -> Kernel | None:
    type, listed = call.bound.takes[0], constants(call)
    if listed is None or not type.is_primitive or (type.is_floating and any(x and isnan(x) for x in listed)):
        return None
    known = [value for value in listed if value is not None]
    # Arrow's hashing tells the two zeros apart.
    members = to_array(known + [0.0, -0.0] * (type.is_floating and 0 in known), type)

    def run(values: Datum, *_: Datum) -> pa.Array:
        if 0 < len(members) <= _FEW_MEMBERS and (type.is_integral or type == DATE):
            found = reduce(pc.or_, [pc.equal(values, member) for member in members])
        else:
            found = pc.is_in(values, members)
        return null_where(values.is_null() if len(known) == len(listed) else pc.invert(found), found)

    return run


@kernel("in")
def is_in_structs(call: Call) -> Kernel | None:
    """Numbers each field's listed values, and looks for the combination of numbers."""
    type, listed = call.bound.takes[0], known_constants(call)
    if not listed or not isinstance(type, StructType) or len(listed) ** len(type.fields) > 2**62:
        return None
    if any(map(holds_null, listed)) or not all(equals_natively(field.type) for field in type.fields):
        return None
    members = to_array(listed, type)

    def codes(structs: pa.Array) -> pa.Array:
        total = pa.scalar(0, pa.int64())
        for values, known in zip(structs.flatten(), members.flatten(), strict=True):
            total = pc.add(pc.multiply(total, len(members)), pc.index_in(values, known))
        return total

    return lambda structs, *_: null_where(structs.is_null(), pc.is_in(codes(structs), codes(members)))


@kernel("in")
def is_in_columns(call: Call) -> Kernel | None:
    def run(*arguments: Datum) -> pa.Array:
        values = as_arrays(*arguments)[0]
        return reduce(pc.or_kleene, [pc.equal(values, listed) for listed in arguments[1:]])

    return run if equals_natively(call.bound.takes[0]) else None


@kernel("nullif")
def nullif(call: Call) -> Kernel | None:
    def run(values: Datum, others: Datum) -> pa.Array:
        return null_where(pc.equal(values, others).fill_null(False), as_arrays(values, others)[0])

    return run if call.type.is_primitive else None


@kernel("greatest", "least")
def extreme(call: Call) -> Kernel | None:
    choose = pc.max_element_wise if call.name == "greatest" else pc.min_element_wise

    def choose_floating(*arguments: Datum) -> Answer:
        first, *others = as_arrays(*arguments)
        is_better = pc.greater if call.name == "greatest" else pc.less
        best = reduce(lambda best, other: pc.if_else(is_better(other, best), other, best), others, first)
        return Partial(best, either(*map(pc.is_nan, (first, *others))))

    if set(call.bound.takes) != {call.type}:
        return None
    if call.type.is_integral or call.type.name in ("string", "date", "decimal", "timestamp"):
        return partial(choose, skip_nulls=False)
    return choose_floating if call.type.is_floating else None


_TRUTH_TESTS: dict[str, Kernel] = {
    "not": pc.invert,
    "isnull": pc.is_null,
    "isnotnull": pc.is_valid,
    "istrue": lambda truths: truths.fill_null(False),
    "isnottrue": lambda truths: pc.invert(truths.fill_null(False)),
    "isfalse": lambda truths: pc.invert(truths.fill_null(True)),
    "isnotfalse": lambda truths: truths.fill_null(True),
}


@kernel(*_TRUTH_TESTS)
def truth_test(call: Call) -> Kernel | None:
    return _TRUTH_TESTS[call.name] if call.name.endswith("null") or call.bound.takes == (BOOLEAN,) else None
