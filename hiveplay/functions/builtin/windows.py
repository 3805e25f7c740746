"""The functions that need OVER: ranks, neighbours, and the ends of a frame."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Sequence
from itertools import accumulate

from hiveplay.datatypes.types import BOOLEAN, DOUBLE, INT, HiveType, Value
from hiveplay.errors import ArgumentTypeError, DataError
from hiveplay.functions.aggregate_checks import check_comparable, check_count
from hiveplay.functions.checks import class_cast_error
from hiveplay.functions.definitions import Argument, BoundWindow, WindowPartition, types_of
from hiveplay.functions.failures import check_converts
from hiveplay.functions.registry import window


@window("row_number", evaluator="GenericUDAFRowNumberEvaluator")
def row_number(arguments: Sequence[Argument]) -> BoundWindow:
    """Number the rows of each partition from 1. Rows that sort equal still get different numbers.

    > SELECT row_number() OVER (ORDER BY x) FROM (SELECT explode(array(5, 5)) AS x) t;
    1
    2
    """
    check_count(arguments, 0, message="No argument is expected.")
    return BoundWindow((), INT, lambda partition: range(1, partition.size + 1))


def _ranking(
    arguments: Sequence[Argument], returns: HiveType, evaluate: Callable[[WindowPartition], Sequence[Value]]
) -> BoundWindow:
    check_comparable(arguments)
    return BoundWindow(types_of(arguments), returns, evaluate)


@window("rank", evaluator="GenericUDAFRankEvaluator", ranks=True)
def rank(arguments: Sequence[Argument]) -> BoundWindow:
    """Return 1 plus the number of rows that sort before this one, so that ties leave gaps.

    > SELECT rank() OVER (ORDER BY x) FROM (SELECT explode(array(5, 5, 7)) AS x) t;
    1
    1
    3
    """
    return _ranking(arguments, INT, lambda partition: [peers.start + 1 for peers in partition.peers])


@window("dense_rank", evaluator="GenericUDAFDenseRankEvaluator", ranks=True)
def dense_rank(arguments: Sequence[Argument]) -> BoundWindow:
    """Return 1 plus the number of different values that sort before this row's, which leaves no gaps.

    > SELECT dense_rank() OVER (ORDER BY x) FROM (SELECT explode(array(5, 5, 7)) AS x) t;
    1
    1
    2
    """

    def evaluate(partition: WindowPartition) -> list[int]:
        return list(accumulate([int(peers.start == row) for row, peers in enumerate(partition.peers)]))

    return _ranking(arguments, INT, evaluate)


@window("percent_rank", evaluator="GenericUDAFPercentRankEvaluator", ranks=True)
def percent_rank(arguments: Sequence[Argument]) -> BoundWindow:
    """Return the share of the partition's other rows that sort before this one.

    > SELECT percent_rank() OVER (ORDER BY x) FROM (SELECT explode(array(5, 6, 7)) AS x) t;
    0.0
    0.5
    1.0
    """
    return _ranking(arguments, DOUBLE, lambda p: [peers.start / max(p.size - 1, 1) for peers in p.peers])


@window("cume_dist", evaluator="GenericUDAFCumeDistEvaluator", ranks=True)
def cume_dist(arguments: Sequence[Argument]) -> BoundWindow:
    """Return the share of the partition's rows that sort before this one or equal to it.

    > SELECT cume_dist() OVER (ORDER BY x) FROM (SELECT explode(array(5, 7)) AS x) t;
    0.5
    1.0
    """
    return _ranking(arguments, DOUBLE, lambda p: [peers.stop / p.size for peers in p.peers])


@window("ntile", evaluator="GenericUDAFNTileEvaluator")
def ntile(arguments: Sequence[Argument]) -> BoundWindow:
    """`ntile(n)` deals the sorted rows into `n` buckets, the larger ones first, and returns this row's.

    > SELECT ntile(2) OVER (ORDER BY x) FROM (SELECT explode(array(5, 6, 7)) AS x) t;
    1
    1
    2
    """
    check_count(arguments, 1)
    if arguments[0].type != INT:
        raise ArgumentTypeError(0, "Number of tiles must be an int expression")

    def evaluate(partition: WindowPartition) -> list[int]:
        buckets = partition.arguments[0][0]
        if buckets is None or buckets < 1:
            raise DataError("ntile needs at least one bucket")
        size, larger = divmod(partition.size, buckets)
        used = range(min(buckets, partition.size))
        return [bucket + 1 for bucket in used for _ in range(size + (bucket < larger))]

    return BoundWindow((INT,), INT, evaluate)


def _neighbour(name: str, arguments: Sequence[Argument], direction: int) -> BoundWindow:
    check_count(arguments, 1, 2, 3, message=f"Incorrect invocation of {name}: _FUNC_(expr, amt, default)")
    distance = arguments[1] if len(arguments) > 1 else Argument(INT, True, 1)
    if distance.type != INT or distance.value is None or not distance.is_constant:
        message = f"{name} amount must be a integer value {distance.type} was passed as parameter 1."
        raise ArgumentTypeError(1, message)
    if distance.value < 0:
        raise ArgumentTypeError(1, f"{name} amount can not be nagative. Specified: {distance.value}")
    offset, type = direction * distance.value, arguments[0].type
    for default in arguments[2:]:
        if type.is_primitive and not default.type.is_primitive:
            raise class_cast_error(default.type, str(type))
        check_converts(default.type, type)

    def evaluate(partition: WindowPartition) -> list[Value]:
        values, size = partition.arguments[0], partition.size
        defaults = partition.arguments[2] if len(arguments) == 3 else [None] * size
        return [values[row + offset] if 0 <= row + offset < size else defaults[row] for row in range(size)]

    return BoundWindow((type, INT, type)[: len(arguments)], type, evaluate)


@window("lag", evaluator="GenericUDAFLagEvaluator")
def lag(arguments: Sequence[Argument]) -> BoundWindow:
    """`lag(x, n, default)` is `x` of the row `n` places earlier (1 unless given), or else the default.

    > SELECT lag(x, 1, 0) OVER (ORDER BY x) FROM (SELECT explode(array(5, 7)) AS x) t;
    0
    5
    """
    return _neighbour("Lag", arguments, -1)


@window("lead", evaluator="GenericUDAFLeadEvaluator")
def lead(arguments: Sequence[Argument]) -> BoundWindow:
    """`lead(x, n, default)` is `x` of the row `n` places later (1 unless given), or else the default.

    > SELECT lead(x) OVER (ORDER BY x) FROM (SELECT explode(array(5, 7)) AS x) t;
    7
    NULL
    """
    return _neighbour("Lead", arguments, 1)


def _frame_end(arguments: Sequence[Argument], *, last: bool) -> BoundWindow:
    check_count(arguments, 1, 2, message="At most 2 arguments expected")
    if len(arguments) == 2 and arguments[1].type != BOOLEAN:
        raise ArgumentTypeError(1, "second argument must be a boolean expression")

    def evaluate(partition: WindowPartition) -> list[Value]:
        values = partition.arguments[0]
        if len(arguments) == 1 or not partition.arguments[1][0]:
            return [values[frame[-1 if last else 0]] if frame else None for frame in partition.frames]
        filled = [row for row, value in enumerate(values) if value is not None]

        def pick(frame: range) -> Value:
            start, stop = bisect_left(filled, frame.start), bisect_left(filled, frame.stop)
            return values[filled[stop - 1 if last else start]] if start < stop else None

        return [pick(frame) for frame in partition.frames]

    return BoundWindow(types_of(arguments), arguments[0].type, evaluate)


@window("first_value", evaluator="GenericUDAFFirstValueEvaluator", takes_frame=True)
def first_value(arguments: Sequence[Argument]) -> BoundWindow:
    """Return `x` of the frame's first row. `first_value(x, true)` skips NULLs.

    > SELECT first_value(x) OVER (ORDER BY x) FROM (SELECT explode(array(7, 5)) AS x) t;
    5
    5
    """
    return _frame_end(arguments, last=False)


@window("last_value", evaluator="GenericUDAFLastValueEvaluator", takes_frame=True)
def last_value(arguments: Sequence[Argument]) -> BoundWindow:
    """Return `x` of the frame's last row. `last_value(x, true)` skips NULLs.

    With ORDER BY and no frame of its own, the frame ends at the current row and those that sort equal to it.

    > SELECT last_value(x) OVER (ORDER BY x) FROM (SELECT explode(array(7, 5)) AS x) t;
    5
    7
    """
    return _frame_end(arguments, last=True)
