"""Choosing among values. Only the chosen branch is computed, and all branches are brought to one type."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from hiveplay.datatypes.coercion import Group, group_of, matching_type, widen
from hiveplay.datatypes.types import BOOLEAN, VOID, HiveType, Value
from hiveplay.errors import ArgumentCountError, ArgumentTypeError
from hiveplay.functions.checks import check_count, class_cast_error
from hiveplay.functions.definitions import Argument, BoundScalar
from hiveplay.functions.notation import compact
from hiveplay.functions.registry import generic

_Deferred = Callable[[], Value]

_THEN_RULE = "The expressions after THEN should have the same type"
_ELSE_RULE = "The expression after ELSE should have the same type as those after THEN"


def _lazy(takes: Sequence[HiveType], returns: HiveType, evaluate: Callable[..., Value]) -> BoundScalar:
    return BoundScalar(tuple(takes), returns, evaluate, accepts_nulls=True, is_lazy=True)


def _mismatch(index: int, rule: str, expected: object, found: object) -> ArgumentTypeError:
    return ArgumentTypeError(index, f'{rule}: "{expected}" is expected but "{found}" is found')


def _include(so_far: HiveType, arguments: Sequence[Argument], index: int, rule: str) -> HiveType:
    wider = widen(so_far, arguments[index].type)
    if wider is None:
        raise _mismatch(index, rule, so_far, arguments[index].type)
    return wider


def _type_of_pair(subject: str, arguments: Sequence[Argument]) -> HiveType:
    first, second = arguments[-2].type, arguments[-1].type
    type = widen(first, second)
    if type is None:
        detail = f'{subject} should have the same type, but they are different: "{first}" and "{second}"'
        raise ArgumentTypeError(len(arguments) - 1, detail)
    return type


@generic("if")
def if_(arguments: Sequence[Argument]) -> BoundScalar:
    """Return the second argument if the condition is true, and the third if it is false or NULL.

    > SELECT if(1 < 2, 'yes', 'no'), if(1 = NULL, 'yes', 'no');
    yes	no
    """
    if len(arguments) != 3:
        raise ArgumentCountError("The function IF(expr1,expr2,expr3) accepts exactly 3 arguments.")
    if arguments[0].type not in (BOOLEAN, VOID):
        found = arguments[0].type
        raise ArgumentTypeError(
            0, f'The first argument of function IF should be "boolean", but "{found}" is found'
        )
    type = _type_of_pair("The second and the third arguments of function IF", arguments)
    return _lazy(
        (BOOLEAN, type, type), type, lambda condition, then, other: then() if condition() else other()
    )


def _display_branches(head: str, operands: Sequence[str]) -> str:
    branches = [f" WHEN ({operands[i]}) THEN ({operands[i + 1]})" for i in range(0, len(operands) - 1, 2)]
    otherwise = f" ELSE ({operands[-1]})" if len(operands) % 2 else ""
    return f"{head}{''.join(branches)}{otherwise} END"


def _choose(matches: Callable[[Value], object], branches: Sequence[_Deferred]) -> Value:
    for index in range(0, len(branches) - 1, 2):
        if matches(branches[index]()):
            return branches[index + 1]()
    return branches[-1]() if len(branches) % 2 else None


def _branch_types(count: int, tested: HiveType, returns: HiveType) -> list[HiveType]:
    return [tested, returns] * (count // 2) + [returns] * (count % 2)


@generic("when", display=lambda operands: _display_branches("CASE", operands))
def when(arguments: Sequence[Argument]) -> BoundScalar:
    """Return the value after the first condition that is true, or else the one after ELSE, or NULL.

    > SELECT CASE WHEN 1 > 2 THEN 'a' WHEN 2 > 1 THEN 'b' ELSE 'c' END;
    b
    """
    check_count("when", arguments, 2, max(len(arguments), 2))
    returns: HiveType = VOID
    for index in range(0, len(arguments) - 1, 2):
        if (found := arguments[index].type) != BOOLEAN:
            raise ArgumentTypeError(index, f'"boolean" is expected after WHEN, but "{found}" is found')
        returns = _include(returns, arguments, index + 1, _THEN_RULE)
    if len(arguments) % 2:
        returns = _include(returns, arguments, len(arguments) - 1, _ELSE_RULE)
    takes = _branch_types(len(arguments), BOOLEAN, returns)
    return _lazy(takes, returns, lambda *branches: _choose(bool, branches))


@generic("case", display=lambda operands: _display_branches(f"CASE ({operands[0]})", operands[1:]))
def case(arguments: Sequence[Argument]) -> BoundScalar:
    """Return the value after the first WHEN that equals the subject, or else the one after ELSE, or NULL.

    > SELECT CASE 2 WHEN 1 THEN 'one' WHEN 2 THEN 'two' END;
    two
    """
    check_count("case", arguments, 3, max(len(arguments), 3))
    tested = arguments[0].type
    returns: HiveType = VOID
    for index in range(1, len(arguments) - 1, 2):
        rule = "The expressions after WHEN should have the same type with that after CASE"
        tested = _include(tested, arguments, index, rule)
        returns = _include(returns, arguments, index + 1, _THEN_RULE)
    if len(arguments) % 2 == 0:
        returns = _include(returns, arguments, len(arguments) - 1, _ELSE_RULE)
    tested = matching_type(tested, [argument.type for argument in (arguments[0], *arguments[1:-1:2])])
    if not tested.is_primitive:
        raise class_cast_error(tested, "a primitive type")

    def evaluate(subject: _Deferred, *branches: _Deferred) -> Value:
        value = subject()
        return _choose(lambda candidate: value is not None and value == candidate, branches)

    return _lazy([tested, *_branch_types(len(arguments) - 1, tested, returns)], returns, evaluate)


def _first_known(*values: _Deferred) -> Value:
    for deferred in values:
        if (value := deferred()) is not None:
            return value
    return None


@generic("coalesce", display=compact("COALESCE"))
def coalesce(arguments: Sequence[Argument]) -> BoundScalar:
    """Return the first of the values that is not NULL.

    > SELECT coalesce(NULL, 2, 3);
    2
    """
    type: HiveType = VOID
    for index in range(len(arguments)):
        type = _include(
            type, arguments, index, "The expressions after COALESCE should all have the same type"
        )
    return _lazy([type] * len(arguments), type, _first_known)


@generic("nvl", display=compact("NVL"))
def nvl(arguments: Sequence[Argument]) -> BoundScalar:
    """Return the first value, or the second if the first is NULL.

    > SELECT nvl(NULL, 'none'), nvl('', 'none') = '';
    none	true
    """
    if len(arguments) != 2:
        raise ArgumentCountError("The operator 'NVL'  accepts 2 arguments.")
    type = _type_of_pair("The first and seconds arguments of function NLV", arguments)
    return _lazy((type, type), type, _first_known)


@generic("nullif", display=compact("NULLIF"))
def nullif(arguments: Sequence[Argument]) -> BoundScalar:
    """Return NULL if the two values are equal, and else the first.

    > SELECT nullif(0, 0), nullif(5, 0);
    NULL	5
    """
    check_count("nullif", arguments, 2)
    type, other = arguments[0].type, arguments[1].type
    group, other_group = group_of(type), group_of(other)
    if group == Group.VOID:
        raise ArgumentTypeError(0, "NULLIF may not accept types belonging to VOID_GROUP as first argument")
    if group is None and type != other:
        raise _mismatch(1, "The expressions after NULLIF should all have the same type", type, other)
    if group is None or other_group is None:
        raise class_cast_error(other, "a primitive type")
    if other_group not in (group, Group.VOID):
        rule = "The expressions after NULLIF should belong to the same category"
        raise _mismatch(1, rule, group.value, other_group.value)
    # The second value takes the type of the first, so nullif(1, 1.5) is NULL.
    return BoundScalar((type, type), type, lambda a, b: None if a == b else a, accepts_nulls=True)
