"""The operators at which a map task's rows begin."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial

import pyarrow as pa

from hiveplay.datatypes.types import Value
from hiveplay.executor.exchange.spool import Chunk
from hiveplay.executor.file_parts import FilePart, FileRun, fixed_values, reader_tests
from hiveplay.executor.operators.base import Running
from hiveplay.executor.operators.sinks import named_for
from hiveplay.formats.model import FileWarning, Request
from hiveplay.plan.operators import (
    BLOCK_OFFSET,
    ROW_ID,
    GroupBy,
    Limit,
    Operator,
    ReduceSink,
    TableScan,
)
from hiveplay.vectors.batch import Batch
from hiveplay.vectors.columns import nulls, offsets_of, to_array, to_scalar
from hiveplay.vectors.conditions import passing_rows
from hiveplay.vectors.dictionaries import Dictionary, Encoded, constant
from hiveplay.vectors.indexes import INDEX, gather, run_numbers


def _meets_limit(operator: Operator) -> bool:
    while len(operator.children) == 1 and not isinstance(operator, Limit | GroupBy | ReduceSink):
        operator = operator.children[0]
    return isinstance(operator, Limit)


class RunningTableScan(Running[TableScan]):
    def open(self) -> None:
        scan = self.plan
        places = {column.name: place for place, column in enumerate(scan.table.columns if scan.table else ())}
        self._stored = {name: places[name] for name in scan.needed if name in places}
        #: The columns that are the same throughout a file, and the other virtual ones.
        self._fixed = [name for name in scan.needed if name not in places]
        self._types = {slot.name: slot.type for slot in scan.schema}
        self._remaining = scan.row_limit
        self._may_stop = scan.row_limit is not None or _meets_limit(scan)
        key_filters = self.context.key_filters.get(scan.id, ())
        self._key_filters = [pair for pair in key_filters if pair[0] in places]
        self._tests = partial(reader_tests, scan, self.context.environment, key_filters)

    def read(self, part: FilePart | FileRun | None, warnings: list[FileWarning]) -> Iterator[Batch]:
        """Yield the rows of `part`, or the one row of a query without FROM. Any thread may call this."""
        if part is None:
            yield Batch({name: nulls(1, self._types[name]) for name in self.plan.needed}, 1)
            return
        wants_offsets = BLOCK_OFFSET in self.plan.needed
        request = Request(
            list(self._stored.values()),
            offsets=wants_offsets,
            warn=warnings.append if self.context.environment.warns else None,
            conditions=self.context.shared.once(self.plan.id, self._tests),
            encodes=True,
            may_stop=self._may_stop,
            nested_paths=() if self.watcher else self.plan.nested_paths,
        )
        batches = (
            self._read_run(part, request) if isinstance(part, FileRun) else self._read_file(part, request)
        )
        for batch in batches:
            passing = passing_rows([(test, batch.stored[name]) for name, test in self._key_filters])
            yield batch if passing is None else batch.take(passing)

    def _read_file(self, part: FilePart, request: Request) -> Iterator[Batch]:
        known = self._fixed_values(part)
        fixed = {name: to_scalar(known.get(name), self._types[name]) for name in self._fixed}
        for rows, row_ids in part.read(request, row_ids=ROW_ID in fixed):
            columns = dict(zip(self._stored, rows.columns, strict=True))
            columns |= {name: constant(value, rows.length) for name, value in fixed.items()}
            if request.offsets:
                columns[BLOCK_OFFSET] = rows.offsets
            if ROW_ID in fixed and row_ids is not None:
                columns[ROW_ID] = row_ids
            yield Batch(columns, rows.length)

    def _read_run(self, run: FileRun, request: Request) -> Iterator[Batch]:
        is_lazy = request.offsets or request.may_stop
        if not (found := None if is_lazy else run.read(request)):
            for part in run.parts:
                yield from self._read_file(part, request)
            return
        rows, lengths = found
        columns = dict(zip(self._stored, rows.columns, strict=True))
        if self._fixed:
            known = [self._fixed_values(part) for part in run.parts]
            files = run_numbers(offsets_of(pa.array(lengths, INDEX))).cast(pa.int32())
            for name in self._fixed:
                values = to_array([each.get(name) for each in known], self._types[name])
                is_text = values.type == pa.string()
                columns[name] = Encoded(Dictionary(values), files) if is_text else gather(values, files)
        yield Batch(columns, rows.length)

    def _fixed_values(self, part: FilePart) -> dict[str, Value]:
        assert self.plan.table
        return fixed_values(self.plan.table, part) if self._fixed else {}

    def feed(self, part: FilePart | FileRun | None, batches: Iterable[Batch]) -> None:
        with self.watched():
            if self.watcher and isinstance(part, FilePart):
                self.watcher.reading(self.plan, part.file)
            for batch in batches:
                if self._remaining is not None:
                    batch = batch.slice(0, self._remaining)
                    self._remaining -= batch.length
                self.forward_in_slices(batch)
                self.is_done = self.is_done or self._remaining == 0
                if self.is_done:
                    break


class RunningIntermediateScan(Running[Operator]):
    def read(self, part: Chunk, warnings: list[FileWarning]) -> Iterator[Batch]:
        yield named_for(self.plan.schema, part.load())

    def feed(self, part: Chunk, batches: Iterable[Batch]) -> None:
        with self.watched():
            for batch in batches:
                self.forward_in_slices(batch)


class UnionScan(RunningIntermediateScan):
    """Hands a Union vertex the rows that `plan` made in an earlier one. Nobody watches it."""

    def open(self) -> None:
        self.watcher = None
