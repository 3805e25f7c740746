"""The set of values behind a filter on a join's keys."""

from __future__ import annotations

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.vectors.columns import dates_as_days
from hiveplay.vectors.key_index import Span
from hiveplay.vectors.late_libraries import NUMPY
from hiveplay.vectors.numpy_bridge import Numbers, from_flags, from_numbers, to_numbers

#: Integers within so wide a span get a flag each.
_MOST_FLAGS = 1 << 26
_SPARSENESS = 64
#: Hashing so many values with Arrow makes up for loading NumPy.
_LOADING_ROWS = 5_000_000
#: So do this many members alone, which filter a larger scan and would be hashed again for each of its
#: batches.
_MANY = 1 << 16


class Members:
    def __init__(self, column: pa.Array) -> None:
        values = dates_as_days(column.drop_null())
        span = Span.of(values)
        self._span = span if span and span.size <= _MOST_FLAGS else None
        self._flags: Numbers | None = None
        #: The different values, in any order.
        self.values = values
        if self._span and (flags := self._flags_for(self._span, len(values))) is not None:
            self.values = from_numbers(flags.nonzero()[0] + self._span.low, pa.int64()).cast(values.type)
        else:
            self.values = values.unique()
        self.values = self.values.view(column.type)

    def __len__(self) -> int:
        return len(self.values)

    @property
    def is_dense(self) -> bool:
        """Whether a test takes time only for the rows that are tested, however many the members are."""
        return self._span is not None

    def _flags_for(self, span: Span, rows: int) -> Numbers | None:
        """Return the flags, unless hashing so many rows is quicker than setting them."""
        rows, loading_rows = max(rows, len(self)), len(self) if len(self) > _MANY else _LOADING_ROWS
        if self._flags is None and span.size <= _SPARSENESS * rows and NUMPY.repays(rows, loading_rows):
            import numpy as np

            flags = np.zeros(span.size + 1, np.bool_)
            flags[np.subtract(to_numbers(self.values), span.low, dtype=np.int64)] = True
            self._flags = flags
        return self._flags

    def contains(self, column: pa.Array) -> pa.Array:
        if not self._span or (flags := self._flags_for(self._span, len(column))) is None:
            return pc.is_in(column, value_set=self.values)
        from hiveplay.vectors.hash_table import look_up

        found = from_flags(look_up(flags, to_numbers(column), self._span.low))
        return pc.and_(found, column.is_valid()) if column.null_count else found
