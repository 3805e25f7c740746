"""Derives from the Filter below a scan what a file's reader may test by itself.

These conditions only spare work. They may let more rows pass than the Filter does, which still sees them all.
"""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal, localcontext
from typing import NamedTuple

import pyarrow as pa

from hiveplay.datatypes.casts import converter
from hiveplay.datatypes.decimals import EXACT
from hiveplay.datatypes.types import STRING, DecimalType, HiveType, Value
from hiveplay.functions.registry import builtin, is_built_in
from hiveplay.plan.expressions import Call, Column, Constant, Expression, conjuncts
from hiveplay.plan.operators import Filter, TableScan
from hiveplay.vectors.columns import arrow_type, to_array, to_scalar
from hiveplay.vectors.conditions import Condition

_MIRRORED = {"=": "=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}


class _Values(NamedTuple):
    """What a column's value must be: between bounds that may be missing, and one of `members` if given."""

    low: Value
    high: Value
    members: frozenset[Value] | None = None


def conditions_of(scan: TableScan) -> list[tuple[str, Condition]]:
    match scan.children:
        case [Filter(predicate=predicate)] if predicate.is_deterministic and scan.row_limit is None:
            found = _implied(predicate).items()
            return [(column.name, _condition(values, column.type)) for column, values in found]
    return []


def upper_bounds(predicate: Expression) -> list[tuple[Column, Value]]:
    """Return for some columns a value that they do not exceed where the predicate holds."""
    return [(column, high) for column, (_, high, _) in _implied(predicate).items() if high is not None]


def _condition(values: _Values, type: HiveType) -> Condition:
    if values.members is not None:
        return Condition.one_of(to_array(sorted(values.members), type))
    return Condition(*[None if bound is None else to_scalar(bound, type) for bound in values[:2]])


def _implied(predicate: Expression) -> dict[Column, _Values]:
    found: defaultdict[Column, list[_Values]] = defaultdict(list)
    for test in conjuncts(predicate):
        if isinstance(test, Call) and builtin(test.name) is test.function:
            for column, values in _in_any(test.operands) if test.name == "or" else _compared(test):
                found[column].append(values)
    return {column: _intersection(each) for column, each in found.items()}


def _intersection(each: Sequence[_Values]) -> _Values:
    lows, highs, sets = [[value for value in field if value is not None] for field in zip(*each, strict=True)]
    return _Values(max(lows, default=None), min(highs, default=None), min(sets, key=len, default=None))


def _in_any(alternatives: Sequence[Expression]) -> Iterator[tuple[Column, _Values]]:
    """Yield the columns that every alternative constrains, with values that cover them all."""
    implied = [_implied(alternative) for alternative in alternatives]
    for column in implied[0]:
        if all(column in each for each in implied):
            lows, highs, sets = zip(*[each[column] for each in implied], strict=True)
            low, high = None if None in lows else min(lows), None if None in highs else max(highs)
            if (low, high) != (None, None):
                yield column, _Values(low, high, None if None in sets else frozenset().union(*sets))


def _compared(call: Call) -> Iterator[tuple[Column, _Values]]:
    name, pairs = call.name, list(zip(call.operands, call.bound.takes, strict=True))
    if name == "like" and isinstance(column := call.operands[0], Column):
        pattern = call.operands[1]
        start = re.split(r"[%_\\]", pattern.value or "")[0] if isinstance(pattern, Constant) else ""
        if column.type == pattern.type == STRING:
            yield from _by_start(column, start, start)
        return
    if name == "between" and isinstance(negated := call.operands[0], Constant) and not negated.value:
        del pairs[0]
    elif name in _MIRRORED and isinstance(call.operands[0], Constant):
        name, pairs = _MIRRORED[name], pairs[::-1]
    elif name not in (*_MIRRORED, "in"):
        return
    (column, taken), constants = pairs[0], [(c, type) for c, type in pairs[1:] if isinstance(c, Constant)]
    column, length = _without_cut(column)
    if not isinstance(column, Column) or len(constants) < len(pairs) - 1:
        return
    given = [_as_stored(converter(c.type, type)(c.value), type, column.type) for c, type in constants]
    if None in given or not _compares_alike(taken, column.type):
        return
    if length:
        low, high = "" if name[0] == "<" else min(given), "" if name[0] == ">" else max(given)
        yield from _by_start(column, low, high[:length])
    elif name in ("=", "in"):
        # Arrow's sets tell -0.0 from 0.0.
        yield column, _Values(min(given), max(given), None if taken.is_floating else frozenset(given))
    elif not taken.is_floating or name[0] != ">":
        # NaN is greater than any bound, but statistics leave it out.
        yield column, _Values(None if name[0] == "<" else given[0], None if name[0] == ">" else given[-1])


def _without_cut(value: Expression) -> tuple[Expression, int]:
    """Turn `substr(day, 1, 7)` into `day` and 7. Any other expression comes with 0."""
    match value:
        case Call("substr" | "substring", (text, Constant(0 | 1), Constant(int(length)))):
            if length > 0 and text.type == STRING and is_built_in(value.function):
                return text, length
    return value, 0


def _by_start(column: Column, low: str, high: str) -> Iterator[tuple[Column, _Values]]:
    """Bound text whose start lies between two others, of which an empty one is missing."""
    if (low or high) and (low + high).isascii():
        yield column, _Values(low or None, high[:-1] + chr(ord(high[-1]) + 1) if high else None)


def _is_exact(type: HiveType) -> bool:
    return type.is_integral or isinstance(type, DecimalType)


def _compares_alike(type: HiveType, stored: HiveType) -> bool:
    """Return whether values compare in `type` as they do in the column's own."""
    if isinstance(type, DecimalType) and isinstance(stored, DecimalType):
        return type.scale >= stored.scale and type.precision - type.scale >= stored.precision - stored.scale
    return (
        _is_exact(type)
        if stored.is_integral
        else type == stored and type.name in ("string", "date", "timestamp", "double")
    )


def _as_stored(value: Value, type: HiveType, stored: HiveType) -> Value:
    """Return a constant as a value of the column's type, or None if it is none that is safe to compare."""
    if value is None or not (_is_exact(type) and _is_exact(stored)):
        if type != stored or (isinstance(value, float) and math.isnan(value)):
            return None
        # Beyond these code points, a string holds bytes that are not UTF-8.
        return None if isinstance(value, str) and max(value, default="") > "\uffff" else value
    try:
        with localcontext(EXACT):
            wanted = Decimal(value) if isinstance(stored, DecimalType) else int(value)
            return pa.scalar(wanted, arrow_type(stored)).as_py() if wanted == value else None
    except (pa.ArrowException, OverflowError):
        return None
