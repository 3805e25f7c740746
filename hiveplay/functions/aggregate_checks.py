"""The argument checks that Hive's aggregates share, with Hive's messages."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from hiveplay.datatypes.ordering import is_comparable
from hiveplay.datatypes.types import HiveType
from hiveplay.errors import ArgumentTypeError
from hiveplay.functions.definitions import Argument

ONE_ARGUMENT = "Exactly one argument is expected."


def evaluator(java_class: str) -> Callable[[Sequence[Argument]], str]:
    """Name the class that a window plan prints, where it is the same for all arguments."""
    return lambda arguments: java_class


def check_count(arguments: Sequence[Argument], *counts: int, message: str = ONE_ARGUMENT) -> None:
    if len(arguments) not in counts:
        raise ArgumentTypeError(len(arguments) - 1, message)


def is_number(type: HiveType) -> bool:
    """Aggregates take a timestamp as its seconds."""
    return type.is_numeric or type.name == "timestamp"


def check_number(
    arguments: Sequence[Argument],
    index: int,
    *,
    or_text: Sequence[str] = (),
    wanted: str = "numeric",
    ending: str = "is passed",
) -> HiveType:
    """Require a number, or one of the types that `or_text` names, and return its type."""
    type = arguments[index].type
    if not is_number(type) and type.name not in or_text:
        kind = wanted if type.is_primitive else "primitive"
        raise ArgumentTypeError(index, f"Only {kind} type arguments are accepted but {type} {ending}.")
    return type


def check_one_number(
    arguments: Sequence[Argument], or_text: Sequence[str] = ("string", "varchar", "char")
) -> HiveType:
    check_count(arguments, 1)
    return check_number(arguments, 0, or_text=or_text, wanted="numeric or string")


def check_comparable(arguments: Sequence[Argument]) -> None:
    for index, argument in enumerate(arguments):
        if not is_comparable(argument.type):
            message = "Cannot support comparison of map<> type or complex type containing map<>."
            raise ArgumentTypeError(index, message)
