"""What a function is: a name, a description, and a way to bind it to the arguments of one call.

Binding checks the arguments, as Hive does when it plans, and raises one of the `ArgumentError`s.
What it returns works on single Python values. Every `takes` lists the types to which the caller converts
the arguments first (with `datatypes.casts.converter`); those conversions do not show in a plan.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import NamedTuple, Protocol, TypeAlias

from hiveplay.datatypes.types import Field, HiveType, Value


class Argument(NamedTuple):
    """What is known of an argument before any row is read. `value` counts only for a constant."""

    type: HiveType
    is_constant: bool = False
    value: Value = None


def types_of(arguments: Iterable[Argument]) -> tuple[HiveType, ...]:
    return tuple([argument.type for argument in arguments])


@dataclass(eq=False, repr=False)
class BoundScalar:
    takes: tuple[HiveType, ...]
    returns: HiveType
    evaluate: Callable[..., Value]
    _: KW_ONLY
    #: Unless set, a NULL argument gives NULL without a call of `evaluate`.
    accepts_nulls: bool = False
    #: If set, `evaluate` gets a function without parameters for each argument, and calls those it needs.
    is_lazy: bool = False


class Accumulator(Protocol):
    """The state of an aggregate for one group."""

    def add(self, *values: Value) -> None:
        """Take in one row's arguments, NULLs included."""

    def merge(self, partial: Value) -> None:
        """Take in another accumulator's `partial()`."""

    def partial(self) -> Value:
        """Return the state, as a value of the aggregate's `partial_type`."""

    def result(self) -> Value: ...


@dataclass(frozen=True)
class BoundAggregate:
    takes: tuple[HiveType, ...]
    #: The type that crosses a shuffle, as Hive's plans print it.
    partial_type: HiveType
    returns: HiveType
    start: Callable[[], Accumulator]


class WindowPartition(NamedTuple):
    """The sorted rows of one partition, as a window function sees them."""

    size: int
    #: One list of values for each argument.
    arguments: Sequence[Sequence[Value]]
    #: For each row, the range of rows that sort equal to it.
    peers: Sequence[range]
    #: For each row, the range of rows in its frame.
    frames: Sequence[range]


@dataclass(frozen=True)
class BoundWindow:
    takes: tuple[HiveType, ...]
    returns: HiveType
    #: Gives one value for each row of the partition.
    evaluate: Callable[[WindowPartition], Sequence[Value]]


class BoundTable(NamedTuple):
    takes: tuple[HiveType, ...]
    columns: tuple[Field, ...]
    #: Gives the rows for one input row's arguments, NULLs included.
    generate: Callable[..., Iterable[tuple[Value, ...]]]


@dataclass(eq=False, repr=False)
class ScalarFunction:
    name: str
    doc: str
    bind: Callable[[Sequence[Argument]], BoundScalar]
    #: How a call prints in a plan, given its printed arguments. Without it: `name(a, b)`.
    display: Callable[[Sequence[str]], str] | None = None
    #: False for `rand` and `uuid`, whose calls are neither folded nor moved.
    is_deterministic: bool = True
    #: Whether a call counts the rows before it, so that one task must see them all.
    is_stateful: bool = False


@dataclass(eq=False, repr=False)
class AggregateFunction:
    """`count(*)` is `count` without arguments. The caller removes the duplicates for DISTINCT."""

    name: str
    doc: str
    bind: Callable[[Sequence[Argument]], BoundAggregate]
    #: The Java class that a plan names where the aggregate runs over a window, given the argument types.
    evaluator: Callable[[Sequence[Argument]], str] | None = None
    #: What a plan calls it, if not by its name.
    shown_as: str = ""

    @property
    def shown_name(self) -> str:
        return self.shown_as or self.name


@dataclass(eq=False, repr=False)
class WindowFunction:
    """A function that needs OVER. Aggregates take OVER too, and are not repeated as these."""

    name: str
    doc: str
    bind: Callable[[Sequence[Argument]], BoundWindow]
    #: The Java class that a plan names.
    evaluator: str
    #: False for the ranking functions, `lead` and `lag`, which always see the whole partition.
    takes_frame: bool = False
    #: The ranking functions get the ORDER BY expressions as their arguments.
    ranks: bool = False


@dataclass(eq=False, repr=False)
class TableFunction:
    name: str
    doc: str
    bind: Callable[[Sequence[Argument]], BoundTable]
    #: What a plan prints as "function name", where that is not `name`.
    display_name: str | None = None


Function: TypeAlias = ScalarFunction | AggregateFunction | WindowFunction | TableFunction
