"""Three-valued logic, in which NULL stands for unknown, and the IS tests, which are never NULL."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from operator import not_

from hiveplay.datatypes.types import BIGINT, BOOLEAN, INT, STRING, TIMESTAMP, VOID, Value
from hiveplay.errors import ArgumentCountError
from hiveplay.functions.checks import class_cast_error
from hiveplay.functions.definitions import Argument, BoundScalar
from hiveplay.functions.notation import operator, postfix
from hiveplay.functions.registry import generic


def check_conditions(word: str, arguments: Sequence[Argument]) -> None:
    for argument in arguments:
        if argument.type != BOOLEAN:
            advice = "Write CAST(NULL AS BOOLEAN)" if argument.type == VOID else "Compare it with something"
            raise class_cast_error(argument.type, "boolean", hint=f"{word} takes only conditions. {advice}.")


def _bind_connective(word: str, decisive: bool, arguments: Sequence[Argument]) -> BoundScalar:
    if len(arguments) < 2:
        noun = "arguments" if word == "OR" else "argument"
        raise ArgumentCountError(f"The operator '{word}' accepts at least 2 {noun}.")
    check_conditions(word, arguments)

    def evaluate(*conditions: Callable[[], bool | None]) -> bool | None:
        answer: bool | None = not decisive
        for condition in conditions:
            truth = condition()
            if truth is decisive:
                return decisive
            if truth is None:
                answer = None
        return answer

    return BoundScalar((BOOLEAN,) * len(arguments), BOOLEAN, evaluate, accepts_nulls=True, is_lazy=True)


@generic("and", display=operator("and"))
def conjunction(arguments: Sequence[Argument]) -> BoundScalar:
    """Tell whether all conditions hold. One that is false decides, even beside a NULL.

    > SELECT true AND 1 = NULL, false AND 1 = NULL;
    NULL	false
    """
    return _bind_connective("AND", False, arguments)


@generic("or", display=operator("or"))
def disjunction(arguments: Sequence[Argument]) -> BoundScalar:
    """Tell whether any condition holds. One that is true decides, even beside a NULL.

    > SELECT true OR 1 = NULL, false OR 1 = NULL;
    true	NULL
    """
    return _bind_connective("OR", True, arguments)


@generic("not", "!", display=operator("not"))
def negation(arguments: Sequence[Argument]) -> BoundScalar:
    """Turn true into false and false into true. NULL stays NULL.

    > SELECT NOT true, NOT 1 = NULL;
    false	NULL
    """
    if len(arguments) != 1:
        raise ArgumentCountError("The operator NOT only accepts 1 argument.")
    check_conditions("NOT", arguments)
    return BoundScalar((BOOLEAN,), BOOLEAN, not_)


def _bind_null_test(words: str, test: Callable[[Value], bool], arguments: Sequence[Argument]) -> BoundScalar:
    if len(arguments) != 1:
        raise ArgumentCountError(f"The operator '{words}' only accepts 1 argument.")
    return BoundScalar((arguments[0].type,), BOOLEAN, test, accepts_nulls=True)


def _bind_truth_test(test: Callable[[Value], bool], arguments: Sequence[Argument]) -> BoundScalar:
    if len(arguments) != 1:
        raise ArgumentCountError("Invalid number of arguments")
    type = arguments[0].type
    if type.is_floating or type in (BIGINT, TIMESTAMP):
        # Unlike a cast, these tests cut a number down to an INT first.
        whole = BIGINT if type == TIMESTAMP else INT
        return BoundScalar(
            (whole,), BOOLEAN, lambda n: test(None if n is None else n != 0), accepts_nulls=True
        )
    if not (type.is_numeric or type in (BOOLEAN, STRING, VOID)):
        raise class_cast_error(type, "boolean")
    return BoundScalar((BOOLEAN,), BOOLEAN, test, accepts_nulls=True)


@generic("isnull", display=postfix("is null"))
def isnull(arguments: Sequence[Argument]) -> BoundScalar:
    """Tell whether a value is NULL.

    > SELECT NULL IS NULL, isnull('');
    true	false
    """
    return _bind_null_test("IS NULL", lambda value: value is None, arguments)


@generic("isnotnull", display=postfix("is not null"))
def isnotnull(arguments: Sequence[Argument]) -> BoundScalar:
    """Tell whether a value is anything but NULL.

    > SELECT 0 IS NOT NULL;
    true
    """
    return _bind_null_test("IS NOT NULL", lambda value: value is not None, arguments)


@generic("istrue", display=postfix("is true"))
def istrue(arguments: Sequence[Argument]) -> BoundScalar:
    """Tell whether a condition is true, and neither false nor NULL.

    > SELECT (1 = NULL) IS TRUE;
    false
    """
    return _bind_truth_test(lambda truth: truth is True, arguments)


@generic("isnottrue", display=postfix("is not true"))
def isnottrue(arguments: Sequence[Argument]) -> BoundScalar:
    """Tell whether a condition is false or NULL.

    > SELECT (1 = NULL) IS NOT TRUE;
    true
    """
    return _bind_truth_test(lambda truth: truth is not True, arguments)


@generic("isfalse", display=postfix("is false"))
def isfalse(arguments: Sequence[Argument]) -> BoundScalar:
    """Tell whether a condition is false, and neither true nor NULL.

    > SELECT (1 = 2) IS FALSE;
    true
    """
    return _bind_truth_test(lambda truth: truth is False, arguments)


@generic("isnotfalse", display=postfix("is not false"))
def isnotfalse(arguments: Sequence[Argument]) -> BoundScalar:
    """Tell whether a condition is true or NULL.

    > SELECT (1 = NULL) IS NOT FALSE;
    true
    """
    return _bind_truth_test(lambda truth: truth is not False, arguments)
