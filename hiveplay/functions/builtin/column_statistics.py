"""The aggregate by which Hive gathers a column's statistics."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial

from hiveplay.datatypes.ordering import nan_last
from hiveplay.datatypes.types import (
    BIGINT,
    BINARY,
    BOOLEAN,
    DOUBLE,
    STRING,
    Field,
    HiveType,
    StructType,
    Value,
)
from hiveplay.errors import ArgumentTypeError, UnsupportedError
from hiveplay.functions.definitions import Argument, BoundAggregate, types_of
from hiveplay.functions.hyperloglog import Sketch
from hiveplay.functions.registry import aggregate
from hiveplay.java.hashes import murmur3_64
from hiveplay.java.numbers import double_bits

_RANGE = ("min", "max", "countnulls")
_LENGTHS = ("maxlength", "sumlength", "count", "countnulls")
_AVERAGE = ("maxlength", "avglength", "countnulls")
_DISTINCT = ("numdistinctvalues", "ndvbitvector")
_TRUTHS = ("counttrues", "countfalses", "countnulls")
#: For each kind of column, the fields of the partial result and of the final one.
_FIELDS = {
    **dict.fromkeys(["Long", "Double", "Decimal", "Date"], ((*_RANGE, "bitvector"), (*_RANGE, *_DISTINCT))),
    "String": ((*_LENGTHS, "bitvector"), (*_AVERAGE, *_DISTINCT)),
    "Binary": (_LENGTHS, _AVERAGE),
    "Boolean": (_TRUTHS, _TRUTHS),
}
_TYPES = {"columntype": STRING, "avglength": DOUBLE, "bitvector": BINARY, "ndvbitvector": BINARY}


def kind_of(type: HiveType) -> str | None:
    """Return Hive's name for the statistics of such a column, or None if it can have none."""
    if type.is_integral or type.name == "timestamp":
        return "Long"
    if type.is_floating or type.is_text:
        return "Double" if type.is_floating else "String"
    return type.name.title() if type.name in ("decimal", "date", "binary", "boolean") else None


class _Summary:
    """Keeps the figures under the names of the partial result's fields."""

    def __init__(self, type: HiveType, partial_type: StructType, returns: StructType) -> None:
        self.type, self.kind = type, kind_of(type)
        self.partial_names = [field.name for field in partial_type.fields]
        self.final_names = [field.name for field in returns.fields]
        self.figures: dict[str, Value] = dict.fromkeys(self.partial_names, 0)
        self.figures |= {"columntype": self.kind, "min": None, "max": None}
        self.sketch, self.has_rows = Sketch(), False

    def add(self, *values: Value) -> None:
        value, self.has_rows = values[0], True
        if value is None:
            self._take(countnulls=1)
        elif self.type == BOOLEAN:
            self._take(counttrues=int(value), countfalses=int(not value))
        elif self.type == BINARY:
            self._take(maxlength=len(value), sumlength=len(value), count=1)
        elif self.type.is_text:
            text = value.rstrip(" ") if self.type.name == "char" else value
            length = len(text.encode("utf-16-le", "surrogatepass")) // 2
            self._take(maxlength=length, sumlength=length, count=1)
            self.sketch.add(murmur3_64(text.encode(errors="replace")))
        else:
            value = math.floor(value) if self.kind == "Long" else value
            self._take(min=value, max=value)
            bits = value if isinstance(value, int) else double_bits(float(value))
            self.sketch.add(murmur3_64((bits % 2**64).to_bytes(8, "big")))

    def _take(self, **figures: Value) -> None:
        for name, value in figures.items():
            known = self.figures[name]
            if name not in ("min", "max", "maxlength"):
                self.figures[name] += value
            elif value is not None:
                choose = min if name == "min" else max
                self.figures[name] = value if known is None else choose(known, value, key=nan_last)

    def merge(self, partial: Value) -> None:
        if partial is not None:
            figures = dict(zip(self.partial_names[1:], partial[1:], strict=True))
            if state := figures.pop("bitvector", None):
                self.sketch.merge(state)
                self.has_rows = True
            self._take(**figures)

    def partial(self) -> Value:
        figures = self.figures | {"bitvector": self._state()}
        return tuple([figures[name] for name in self.partial_names])

    def result(self) -> Value:
        rows = self.figures.get("count", 0) + self.figures["countnulls"]
        figures = self.figures | {
            "avglength": self.figures.get("sumlength", 0) / (rows or 1),
            "numdistinctvalues": self.sketch.count() if self.has_rows else 0,
            "ndvbitvector": self._state(),
        }
        return tuple([figures[name] for name in self.final_names])

    def _state(self) -> bytes:
        return self.sketch.state() if self.has_rows else b""


@aggregate("compute_stats")
def compute_stats(arguments: Sequence[Argument]) -> BoundAggregate:
    """`compute_stats(x, 'hll')` is a struct of the figures that `ANALYZE … FOR COLUMNS` stores.

    The number of distinct values is Hive's estimate. The bytes of `ndvbitvector` are not Hive's.

    > SELECT compute_stats(x, 'hll').numdistinctvalues FROM (SELECT explode(array(1, 2, 2)) AS x) t;
    2
    """
    if len(arguments) < 2:
        problem = "Exactly 2 (col + hll) or 3 (col + fm + #bitvectors) arguments are expected."
        raise ArgumentTypeError(len(arguments) - 1, problem)
    type = arguments[0].type
    kind = kind_of(type)
    if kind is None:
        wanted = "integer/long/timestamp/date/float/double/string/binary/boolean/decimal type argument is"
        wanted = wanted if type.is_primitive else "primitive type arguments are"
        raise ArgumentTypeError(0, f"Only {wanted} accepted but {type} is passed.")
    if str(arguments[1].value).lower() == "fm":
        raise UnsupportedError("compute_stats() with a Flajolet-Martin sketch. Pass 'hll'")
    types = _TYPES | dict.fromkeys(("min", "max"), {"Long": BIGINT, "Double": DOUBLE}.get(kind, type))
    partial_type, returns = [
        StructType(tuple([Field(name, types.get(name, BIGINT)) for name in ("columntype", *names)]))
        for names in _FIELDS[kind]
    ]
    start = partial(_Summary, type, partial_type, returns)
    return BoundAggregate(types_of(arguments), partial_type, returns, start)
