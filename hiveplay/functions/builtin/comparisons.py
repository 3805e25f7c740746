"""Comparing values. A string and a number are compared as doubles."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from operator import eq, ge, gt, le, lt, ne
from typing import NoReturn

from hiveplay.datatypes.casts import converter, identity, is_convertible
from hiveplay.datatypes.coercion import comparison_type, matching_type, widen
from hiveplay.datatypes.ordering import equals_natively, sort_key, sorts_natively
from hiveplay.datatypes.types import BOOLEAN, DOUBLE, VOID, DecimalType, HiveType, Value
from hiveplay.errors import ArgumentCountError, ArgumentError, ArgumentTypeError, DataError
from hiveplay.functions.checks import check_count, check_operands, class_cast_error
from hiveplay.functions.definitions import Argument, BoundScalar, types_of
from hiveplay.functions.notation import compact, operator
from hiveplay.functions.registry import generic
from hiveplay.java.exceptions import JavaError

_Test = Callable[[Value, Value], bool]

_CAST_FIRST = "Cast them to one type."


def _operand_types(left: HiveType, right: HiveType) -> tuple[HiveType, HiveType]:
    common = comparison_type(left, right) or DOUBLE
    match left, right, common:
        case DecimalType(), DecimalType(), DecimalType() if common.scale < max(left.scale, right.scale):
            # No decimal type holds both, and Hive compares them as they are.
            return left, right
    return common, common


def _cannot_compare(types: Sequence[HiveType]) -> str:
    return f"Cannot compare {' with '.join(map(str, types))}"


def _failing(left: Argument, right: Argument) -> BoundScalar:
    """Hive plans a comparison of any two primitive types, and fails only when two values meet."""
    problem = _cannot_compare((left.type, right.type))
    if not left.type.is_text and left.value is not None and right.value is not None:
        raise JavaError("RuntimeException", problem, hint=_CAST_FIRST)

    def evaluate(*values: Value) -> NoReturn:
        raise DataError(problem, hint=_CAST_FIRST)

    # It reads a first operand of text as a number before that, and one that is none gives NULL.
    return BoundScalar((DOUBLE if left.type.is_text else left.type, right.type), BOOLEAN, evaluate)


def _bind_comparison(name: str, test: _Test, arguments: Sequence[Argument]) -> BoundScalar:
    check_operands(name, arguments, 2)
    takes = _operand_types(arguments[0].type, arguments[1].type)
    if not all(is_convertible(argument.type, type) for argument, type in zip(arguments, takes, strict=True)):
        return _failing(*arguments)
    if (equals_natively if test in (eq, ne) else sorts_natively)(takes[0]):
        return BoundScalar(takes, BOOLEAN, test)
    key = sort_key(takes[0])
    if takes[0].is_floating:
        return BoundScalar(
            takes, BOOLEAN, lambda a, b: test(a, b) if a == a and b == b else test(key(a), key(b))
        )
    return BoundScalar(takes, BOOLEAN, lambda a, b: test(key(a), key(b)))


def _converting(bound: BoundScalar, left: Argument, right: Argument) -> Callable[[Value, Value], bool | None]:
    """Return a comparison of values that are not yet converted, and may be NULL."""
    first, second = converter(left.type, bound.takes[0]), converter(right.type, bound.takes[1])
    test = bound.evaluate
    if first is identity and second is identity:
        return lambda a, b: None if a is None or b is None else test(a, b)
    return lambda a, b: None if (x := first(a)) is None or (y := second(b)) is None else test(x, y)


@generic("=", "==", display=operator("="))
def equal(arguments: Sequence[Argument]) -> BoundScalar:
    """Tell whether two values are equal. If either is NULL, so is the answer.

    > SELECT 1 = 1.0, '01' = 1, '01' = '1', NULL = NULL;
    true	true	false	NULL
    """
    return _bind_comparison("EQUAL", eq, arguments)


@generic("<=>", display=operator("="))
def null_safe_equal(arguments: Sequence[Argument]) -> BoundScalar:
    """Tell whether two values are equal, taking NULL as equal to NULL.

    > SELECT NULL <=> NULL, 1 <=> NULL;
    true	false
    """
    test = _converting(equal(arguments), *arguments)
    takes = types_of(arguments)
    return BoundScalar(
        takes, BOOLEAN, lambda a, b: a is b if a is None or b is None else test(a, b), accepts_nulls=True
    )


@generic("<>", "!=", display=operator("<>"))
def not_equal(arguments: Sequence[Argument]) -> BoundScalar:
    """Tell whether two values differ. If either is NULL, so is the answer.

    > SELECT 1 <> 2, 1 != NULL;
    true	NULL
    """
    return _bind_comparison("NOT EQUAL", ne, arguments)


@generic("<", display=operator("<"))
def less(arguments: Sequence[Argument]) -> BoundScalar:
    """Tell whether the first value comes before the second.

    > SELECT 9 < 10, '9' < '10';
    true	false
    """
    return _bind_comparison("LESS THAN", lt, arguments)


@generic("<=", display=operator("<="))
def at_most(arguments: Sequence[Argument]) -> BoundScalar:
    """Tell whether the first value comes before the second or equals it.

    > SELECT 2 <= 2;
    true
    """
    return _bind_comparison("EQUAL OR LESS THAN", le, arguments)


@generic(">", display=operator(">"))
def greater(arguments: Sequence[Argument]) -> BoundScalar:
    """Tell whether the first value comes after the second.

    > SELECT 'b' > 'a', 'B' > 'a';
    true	false
    """
    return _bind_comparison("GREATER THAN", gt, arguments)


@generic(">=", display=operator(">="))
def at_least(arguments: Sequence[Argument]) -> BoundScalar:
    """Tell whether the first value comes after the second or equals it.

    > SELECT DATE '2024-05-01' >= '2024-05-01';
    true
    """
    return _bind_comparison("EQUAL OR GREATER THAN", ge, arguments)


def _display_between(operands: Sequence[str]) -> str:
    inverted, value, low, high = operands
    return f"{value}{' NOT' * (inverted.lower() == 'true')} BETWEEN {low} AND {high}"


@generic("between", display=_display_between)
def between(arguments: Sequence[Argument]) -> BoundScalar:
    """Tell whether a value lies between two others, both included.

    > SELECT 3 BETWEEN 1 AND 3, 3 NOT BETWEEN 1 AND 2;
    true	true
    """
    check_count("between", arguments, 4)
    flag, value, low, high = arguments
    if flag.type != BOOLEAN:
        raise ArgumentTypeError(0, "First argument for BETWEEN should be boolean type")
    reaches = _converting(at_least([value, low]), value, low)
    stays = _converting(at_most([value, high]), value, high)

    def evaluate(inverted: bool, value: Value, low: Value, high: Value) -> bool | None:
        # Unlike AND, this is NULL for a NULL lower bound even where the upper one is exceeded.
        above = reaches(value, low)
        if above is None or not (above or inverted):
            return above
        below = stays(value, high)
        return None if below is None else (above and below) != inverted

    return BoundScalar(types_of(arguments), BOOLEAN, evaluate, accepts_nulls=True)


@generic("in", display=lambda operands: f"({operands[0]}) IN ({', '.join(operands[1:])})")
def is_in(arguments: Sequence[Argument]) -> BoundScalar:
    """Tell whether a value is among those listed. Without a match, a NULL in the list makes the answer NULL.

    > SELECT 2 IN (1, 2), 3 IN (1, 2), 3 NOT IN (1, NULL);
    true	false	NULL
    """
    if len(arguments) < 2:
        raise ArgumentCountError(f"The function IN requires at least two arguments, got {len(arguments)}")
    type = _list_type(types_of(arguments))
    key, null = sort_key(type), sort_key(type)(None)
    constants = None
    if all(argument.is_constant for argument in arguments[1:]):
        constants = {key(converter(a.type, type)(a.value)) for a in arguments[1:]}

    def evaluate(value: Value, *listed: Value) -> bool | None:
        if value is None:
            return None
        keys = constants or [key(item) for item in listed]
        return True if key(value) in keys else None if null in keys else False

    return BoundScalar((type,) * len(arguments), BOOLEAN, evaluate, accepts_nulls=True)


def _list_type(types: Sequence[HiveType]) -> HiveType:
    common: HiveType = VOID
    for type in dict.fromkeys(types):
        wider = widen(common, type)
        if wider is None:
            listed = f"{types[0]} IN ({', '.join(map(str, types[1:]))})"
            raise ArgumentError(f"The arguments for IN should be the same type! Types are: {{{listed}}}")
        common = wider
    # Only the first value of the list has a say in whether text is compared as text.
    first_pair = matching_type(common, types[:2])
    return common if first_pair.is_text else matching_type(common, types)


def _bind_extreme(name: str, choose: Callable[..., Value], arguments: Sequence[Argument]) -> BoundScalar:
    if len(arguments) < 2:
        raise ArgumentCountError(f"{name} requires at least 2 arguments, got {len(arguments)}")
    type = arguments[0].type
    if not type.is_primitive:
        raise ArgumentError(f"{name} only takes primitive types, got {type}")
    for place, argument in enumerate(arguments[1:], 2):
        if not argument.type.is_primitive:
            raise class_cast_error(argument.type, "a primitive type")
        common = comparison_type(type, argument.type)
        if common is None and place < len(arguments):
            raise ArgumentError(f"{name} cannot compare {type} with {argument.type}")
        type = common or DOUBLE
    types = types_of(arguments)
    key = sort_key(type)
    if all(is_convertible(other, type) for other in types) and (type.is_text or not types[0].is_text):
        evaluate = choose if sorts_natively(type) else lambda *values: choose(values, key=key)
        return BoundScalar((type,) * len(types), type, evaluate)

    def in_turn(*values: Value) -> Value:
        # Text that is no number or date makes the answer NULL, unless it comes before all that are.
        known: list[Value] = []
        for value, source in zip(values, types, strict=True):
            if value is None:
                return None
            if not is_convertible(source, type):
                raise DataError(_cannot_compare(types), hint=_CAST_FIRST)
            if (converted := converter(source, type)(value)) is not None:
                known.append(converted)
            elif known:
                return None
        return choose(known, key=key, default=None)

    return BoundScalar(types, type, in_turn, accepts_nulls=True)


@generic("greatest", display=compact("greatest"))
def greatest(arguments: Sequence[Argument]) -> BoundScalar:
    """Return the largest of the values, or NULL if any is NULL.

    > SELECT greatest(1, 3, 2), greatest(1, NULL);
    3	NULL
    """
    return _bind_extreme("greatest", max, arguments)


@generic("least", display=compact("least"))
def least(arguments: Sequence[Argument]) -> BoundScalar:
    """Return the smallest of the values, or NULL if any is NULL.

    > SELECT least('pear', 'apple');
    apple
    """
    return _bind_extreme("least", min, arguments)
