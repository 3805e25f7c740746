"""The argument checks that many of Hive's functions share, with Hive's messages.

`name` is what the message calls the function, which in Hive is not always its name in SQL.
"""

from __future__ import annotations

from collections.abc import Sequence

from hiveplay.datatypes.coercion import Group, group_of
from hiveplay.datatypes.types import HiveType
from hiveplay.errors import ArgumentCountError, ArgumentError, ArgumentTypeError, HiveError
from hiveplay.functions.definitions import Argument

_CATEGORIES = {"array": "LIST", "map": "MAP", "struct": "STRUCT", "uniontype": "UNION"}
_JAVA_NAMES = {
    "tinyint": "BYTE",
    "smallint": "SHORT",
    "bigint": "LONG",
    "timestamp with local time zone": "TIMESTAMPLOCALTZ",
}


def category(type: HiveType) -> str:
    """Return "PRIMITIVE", "LIST", "MAP", "STRUCT" or "UNION"."""
    return _CATEGORIES.get(type.name, "PRIMITIVE")


def primitive_category(type: HiveType) -> str:
    """Return a primitive type's name as most messages spell it: "LONG", "STRING", "DECIMAL"."""
    return _JAVA_NAMES.get(type.name, type.name.upper())


def ordinal(index: int) -> str:
    """Return "1st" for index 0."""
    place = index + 1
    suffix = "th" if place % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(place % 10, "th")
    return f"{place}{suffix}"


def check_count(name: str, arguments: Sequence[Argument], least: int, most: int | None = None) -> None:
    """Require from `least` to `most` arguments, or exactly `least`."""
    most = least if most is None else most
    if not least <= len(arguments) <= most:
        wanted = least if least == most else f"{least}..{most}"
        raise ArgumentCountError(f"{name} requires {wanted} argument(s), got {len(arguments)}")


def check_primitive(name: str, arguments: Sequence[Argument], index: int) -> None:
    type = arguments[index].type
    if not type.is_primitive:
        raise _wrong_type(name, index, "primitive", category(type))


def check_groups(name: str, arguments: Sequence[Argument], index: int, *groups: Group) -> None:
    """Require a primitive type of one of the families."""
    check_primitive(name, arguments, index)
    type = arguments[index].type
    if group_of(type) not in groups:
        raise _wrong_type(name, index, ", ".join(group.value for group in groups), primitive_category(type))


_INTEGERS = ("void", "tinyint", "smallint", "int")
_MOMENTS = ("string", "varchar", "char", "date", "timestamp", "timestamp with local time zone")
_CONVERTIBLE = {
    "int": ("INT/SHORT/BYTE", _INTEGERS),
    "bigint": ("LONG/INT/SHORT/BYTE", (*_INTEGERS, "bigint")),
    "date": ("STRING_GROUP or DATE_GROUP", (*_MOMENTS, "void")),
    "timestamp": ("STRING_GROUP or DATE_GROUP", _MOMENTS),
}


def check_convertible(name: str, arguments: Sequence[Argument], index: int, target: HiveType) -> None:
    """Require a primitive type that Hive's standard converter to `target` takes."""
    check_primitive(name, arguments, index)
    type = arguments[index].type
    if target.name in _CONVERTIBLE:
        wanted, accepted = _CONVERTIBLE[target.name]
        if type.name not in accepted:
            raise _wrong_type(name, index, wanted, primitive_category(type))


def _wrong_type(name: str, index: int, wanted: str, got: str) -> ArgumentTypeError:
    return ArgumentTypeError(
        index, f"{name} only takes {wanted} types as {ordinal(index)} argument, got {got}"
    )


def check_operands(name: str, arguments: Sequence[Argument], count: int) -> None:
    """Require one or two primitive operands, in the words of Hive's operators."""
    if len(arguments) != count:
        raise ArgumentError(f"{name} requires {'one argument' if count == 1 else 'two arguments'}.")
    for index, argument in enumerate(arguments):
        if not argument.type.is_primitive:
            raise wrong_operand(name, index, "a primitive", category(argument.type).lower())


def check_numeric_operands(name: str, arguments: Sequence[Argument], count: int) -> None:
    check_operands(name, arguments, count)
    for index, argument in enumerate(arguments):
        if not counts_as_number(argument.type):
            raise wrong_operand(name, index, "a numeric", str(argument.type))


def wrong_operand(name: str, index: int, wanted: str, found: str) -> ArgumentTypeError:
    place = f"The {ordinal(index)} argument of {name}"
    return ArgumentTypeError(index, f"{place}  is expected to {wanted} type, but {found} is found")


def counts_as_number(type: HiveType) -> bool:
    """Tell whether arithmetic takes the type, as it does text and NULL."""
    return group_of(type) in (Group.NUMERIC, Group.STRING, Group.VOID)


def class_cast_error(found: HiveType, wanted: str, *, hint: str | None = None) -> HiveError:
    """Return the failure of a function that takes its argument's type for granted."""
    return HiveError(f"ClassCastException {found} cannot be cast to {wanted}", hint=hint)
