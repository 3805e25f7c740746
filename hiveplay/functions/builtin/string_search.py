"""Functions that look for text in other text, or among their arguments, and that replace it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path

from hiveplay.datatypes.ordering import sort_key
from hiveplay.datatypes.types import BOOLEAN, INT, STRING, VOID, Value
from hiveplay.errors import ArgumentCountError, ArgumentError, ArgumentTypeError
from hiveplay.functions.checks import category, ordinal
from hiveplay.functions.definitions import Argument, BoundScalar, types_of
from hiveplay.functions.failures import check_converts
from hiveplay.functions.registry import generic
from hiveplay.functions.signatures import scalar
from hiveplay.java.utf16 import from_units, to_units


def _check_primitives(name: str, arguments: Sequence[Argument]) -> None:
    for index, argument in enumerate(arguments):
        if not argument.type.is_primitive:
            raise ArgumentTypeError(
                index,
                f"The {ordinal(index)} argument of function {name} is expected to a primitive type, "
                f"but {category(argument.type).lower()} is found",
            )


def _check_instr(arguments: Sequence[Argument]) -> None:
    if len(arguments) != 2:
        raise ArgumentCountError("The function INSTR accepts exactly 2 arguments.")
    _check_primitives("INSTR", arguments)


@scalar("instr", takes=(STRING, STRING), returns=INT, check=_check_instr)
def instr(text: str, part: str) -> int:
    """Return where `part` first stands in `text`, counted from 1, or 0 if it does not.

    > SELECT instr('warehouse', 'house');
    5
    """
    return text.find(part) + 1


def _check_locate(arguments: Sequence[Argument]) -> None:
    if len(arguments) not in (2, 3):
        raise ArgumentCountError("The function LOCATE accepts exactly 2 or 3 arguments.")
    _check_primitives("LOCATE", arguments)
    for start in arguments[2:]:
        check_converts(start.type, INT)


@scalar("locate", takes=(STRING, STRING, INT), returns=INT, check=_check_locate, accepts_nulls=True)
def locate(part: str | None, text: str | None, start: int | None = 1) -> int | None:
    """Return where `part` first stands in `text` at or after `start`, counted from 1, or 0 if it does not.

    > SELECT locate('a', 'banana', 3);
    4
    """
    if part is None or text is None:
        return None
    if start is None or start < 1:
        return 0
    if not part:
        return int(start - 1 <= len(text.encode()))
    # Hive counts an emoji twice in `start`, but once in the answer.
    units = to_units(text)
    at = units.find(to_units(part), start - 1)
    return len(from_units(units[:at])) + 1 if at >= 0 else 0


@scalar("find_in_set", takes=(STRING, STRING), returns=INT, java="UDFFindInSet")
def find_in_set(item: str, items: str) -> int:
    """Return the place of `item` in the comma-separated `items`, counted from 1, or 0 if it is not there.

    > SELECT find_in_set('b', 'a,b,c');
    2
    """
    listed = items.split(",")
    return listed.index(item) + 1 if item in listed else 0


@generic("field")
def field(arguments: Sequence[Argument]) -> BoundScalar:
    """Return the place of the first argument among the others, or 0. Only values of its own type count.

    > SELECT field('b', 'a', 'b', 'c');
    2
    """
    if len(arguments) < 2:
        raise ArgumentError("The function FIELD(str, str1, str2, ...) needs at least two arguments.")
    _check_primitives("FIELD", arguments)
    types = types_of(arguments)
    places = [place for place, type in enumerate(types) if place and type.name == types[0].name]
    key = sort_key(types[0])

    def find(*values: Value) -> int:
        if values[0] is None:
            return 0
        return next((place for place in places if key(values[place]) == key(values[0])), 0)

    return BoundScalar(types, INT, find, accepts_nulls=True)


def _check_elt(arguments: Sequence[Argument]) -> None:
    if len(arguments) < 2:
        raise ArgumentCountError("The function ELT(N,str1,str2,str3,...) needs at least two arguments.")
    _check_primitives("ELT", arguments)
    check_converts(arguments[0].type, INT)


@scalar("elt", takes=(INT, STRING), returns=STRING, check=_check_elt, accepts_nulls=True)
def elt(place: int | None, *choices: str | None) -> str | None:
    """Return the one of `choices` at `place`, counted from 1, or NULL if there is none.

    > SELECT elt(2, 'red', 'green', 'blue');
    green
    """
    return choices[place - 1] if place is not None and 1 <= place <= len(choices) else None


@generic("in_file")
def in_file(arguments: Sequence[Argument]) -> BoundScalar:
    """Return whether a string is one of the lines of a local file, whose path is a constant.

    > SELECT in_file(CAST(NULL AS STRING), '.');
    NULL
    """
    if len(arguments) != 2:
        raise ArgumentCountError("IN_FILE() accepts exactly 2 arguments.")
    text, name = arguments
    if not (text.type.is_text or text.type == VOID):
        problem = "The first argument of function IN_FILE must be a string, char or varchar"
        raise ArgumentTypeError(0, f"{problem} but {text.type} was given.")
    if name.type != STRING or name.value is None:
        problem = "The second argument of IN_FILE() must be a constant string"
        raise ArgumentTypeError(1, f"{problem} but {name.type} was given.")
    path = Path(name.value)
    if not path.exists():
        raise ArgumentError(f"java.lang.IllegalArgumentException: {name.value} does not exist")
    lines = cache(lambda: set(path.read_text("utf-8", "replace").removesuffix("\n").split("\n")))
    return BoundScalar((text.type, STRING), BOOLEAN, lambda line, _: line in lines())


@scalar("replace", takes=(STRING, STRING, STRING), returns=STRING, java="UDFReplace")
def replace(text: str, old: str, new: str) -> str:
    """Return `text` with every `old` replaced by `new`. Neither is a pattern.

    > SELECT replace('2024-06-15', '-', '');
    20240615
    """
    return text.replace(old, new) if old else from_units(to_units(text).replace(old, new))


def _check_translate(arguments: Sequence[Argument]) -> None:
    if len(arguments) != 3:
        raise ArgumentCountError("_FUNC_ expects exactly 3 arguments")
    for index, argument in enumerate(arguments):
        if not (argument.type.is_text or argument.type == VOID):
            wanted = "string, char, or varchar" if argument.type.is_primitive else "string"
            problem = f"A {wanted} argument was expected but an argument of type {argument.type} was given."
            raise ArgumentTypeError(index, problem)


@lru_cache(maxsize=256)
def _translation(old: str, new: str) -> dict[int, str]:
    return {ord(char): new[index : index + 1] for index, char in reversed(list(enumerate(old)))}


@scalar("translate", takes=(STRING, STRING, STRING), returns=STRING, check=_check_translate)
def translate(text: str, old: str, new: str) -> str:
    """Return `text` with each character of `old` replaced by its counterpart in `new`, or else removed.

    > SELECT translate('1,234.50', '.,', ',');
    1234,50
    """
    return text.translate(_translation(old, new))
