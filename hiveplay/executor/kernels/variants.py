"""Lets a kernel that needs constants serve arguments that have only a few different values.

In `round(price, places)` or `url RLIKE rule.pattern`, the rows with one value make a call with a constant.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.types import Value
from hiveplay.executor import cancellation
from hiveplay.executor.kernels.fallback import share_distinct
from hiveplay.executor.kernels.registry import Datum
from hiveplay.plan.expressions import Call, Constant
from hiveplay.vectors.indexes import INDEX, ZERO, gather, order_of

#: The place and the value of each argument that has become constant.
Fixed: TypeAlias = tuple[tuple[int, Value], ...]

#: A variant must have so many rows on average to make up for choosing and calling its kernel.
LEAST_ROWS = 400


def with_constants(call: Call, fixed: Fixed) -> Call:
    operands = list(call.operands)
    for place, value in fixed:
        operands[place] = Constant(value, call.bound.takes[place])
    return Call(call.function, call.bound, operands)


def by_variants(
    arguments: Sequence[Datum], variant: Callable[[Fixed], Callable[..., pa.Array]]
) -> pa.Array | None:
    """Compute the rows in groups within which only one argument varies, or decline if they would be small."""
    columns = {place: each for place, each in enumerate(arguments) if isinstance(each, pa.Array)}
    if len(columns) < 2 or (most := len(next(iter(columns.values()))) // LEAST_ROWS) < 1:
        return None
    shares = {place: share_distinct(each) if _is_option(each) else 2 for place, each in columns.items()}
    subject = columns.pop(varying := max(shares, key=shares.__getitem__))
    if any(shares[place] > 0.25 for place in columns):
        return None
    codes, count = ZERO, 1
    for column in columns.values():
        encoded = column.dictionary_encode(null_encoding="encode")
        if (count := count * len(encoded.dictionary)) > most:
            return None
        codes = pc.add(pc.multiply(codes, len(encoded.dictionary)), encoded.indices.cast(INDEX))
    order, parts, start = order_of(codes), [], 0
    for end in pc.run_end_encode(gather(codes, order)).run_ends.to_pylist():
        cancellation.check()
        scalars = {place: column[order[start].as_py()] for place, column in columns.items()}
        given = dict(enumerate(arguments)) | scalars | {varying: gather(subject, order[start:end])}
        parts.append(variant(tuple([(at, each.as_py()) for at, each in scalars.items()]))(*given.values()))
        start = end
    return gather(pa.concat_arrays(parts), pc.inverse_permutation(order))


def _is_option(column: pa.Array) -> bool:
    return bool(column.type == pa.string() or pa.types.is_integer(column.type))
