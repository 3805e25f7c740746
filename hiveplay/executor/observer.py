"""What running operators report, a batch at a time.

An operator passes only what it has computed anyway, and a run without an observer makes no call at all.
The observers work out the rest: which row was dropped, padded, matched or merged, and why.

Lineage is one more column of a batch, which the observer fills in and operators only carry along. Whatever
takes, filters, slices, sorts or concatenates rows does the same to it, across shuffles and stages too.
Joins, Group Bys and scripts make new rows, and leave it out.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import pyarrow as pa

from hiveplay.catalog.model import DataFile
from hiveplay.datatypes.types import HiveType
from hiveplay.plan.expressions import Call, Expression
from hiveplay.plan.operators import UDTF, Filter, GroupBy, Join, Operator, ReduceSink, TableScan

if TYPE_CHECKING:
    from hiveplay.vectors.batch import Batch


class Observer:
    """Ignores everything. Subclasses override what they care for."""

    #: Whether it must see the whole run in order. Tasks then run one after another in this thread, scans
    #: skip no rows, and every operator gets and forwards its batches. Otherwise any thread may call, and
    #: only `filtered`, `generated`, `joined`, `converted` and `probe` are called.
    sees_everything = False

    def entering(self, operator: Operator, batch: Batch | None = None, tag: int = 0) -> None:
        """`operator` starts to process `batch`. Without one it closes, reads its files or sorts a shuffle."""

    def leaving(self, operator: Operator) -> None:
        """`operator` has finished what `entering` announced."""

    def reading(self, scan: TableScan, file: DataFile) -> None:
        """The next rows that `scan` forwards are from `file`, whose splits are read in order."""

    def forwarding(self, operator: Operator, batch: Batch) -> Batch:
        """`operator` has made `batch`. Return the batch that its children or its shuffle get instead."""
        return batch

    def partitioned(self, sink: ReduceSink, reducer: int, rows: int) -> None:
        """`sink`, which feeds several reducers, has sent so many more rows to one of them."""

    def grouped(self, operator: GroupBy, batch: Batch, groups: pa.Array) -> None:
        """Row `i` of `batch` went into row `groups[i]` of those that `operator` forwards from now on."""

    def filtered(self, operator: Filter, batch: Batch, kept: pa.Array) -> None:
        """`operator` keeps the rows of `batch` for which `kept` is true."""

    def generated(self, operator: UDTF, batch: Batch, parents: pa.Array) -> None:
        """The function made one row for each of `parents`, an ascending index into `batch`.

        The rows that OUTER adds are not among them.
        """

    def joined(
        self, operator: Join, inputs: Sequence[Batch], rows: Sequence[pa.Array], *, may_multiply: bool
    ) -> None:
        """Row `i` of the batch that `operator` forwards next is made of row `rows[tag][i]` of each input.

        That index is NULL where the row is padded. A semijoin gives any one match. The call is also made
        when nothing came of the inputs, with empty `rows`. Unless it `may_multiply`, no key repeats in
        more than one input.
        """

    def converted(
        self, where: Expression, operand: Expression, target: HiveType, before: pa.Array, after: pa.Array
    ) -> None:
        """The values of `operand` were converted for `where`: a `Cast`, or a `Call` that takes `target`."""

    def probe(self, call: Call) -> Callable[[Batch], None] | None:
        """Return what is to be shown each batch on which `call` is computed, if anything is."""
        return None
