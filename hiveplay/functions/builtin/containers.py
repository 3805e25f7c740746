"""Building arrays, maps and structs, and looking into them."""

from __future__ import annotations

import re
from collections.abc import Sequence

from hiveplay.datatypes.casts import converter
from hiveplay.datatypes.coercion import Group, widen
from hiveplay.datatypes.ordering import equals_natively, is_comparable, sort_key
from hiveplay.datatypes.types import (
    BOOLEAN,
    INT,
    STRING,
    VOID,
    ArrayType,
    Field,
    HiveType,
    MapType,
    StructType,
    Value,
)
from hiveplay.errors import ArgumentCountError, ArgumentError, ArgumentTypeError, HiveError, SemanticError
from hiveplay.functions.checks import check_count, check_groups
from hiveplay.functions.definitions import Argument, BoundScalar, types_of
from hiveplay.functions.notation import compact
from hiveplay.functions.registry import generic


def _element_type(types: Sequence[HiveType], places: range, role: str, roles: str, previous: str) -> HiveType:
    """Return the type that holds the arguments at these places. Without one, Hive settles for string."""
    common: HiveType = VOID
    for index in places:
        wider = widen(common, types[index])
        if wider is None:
            differs = f'{role} type "{types[index]}" is different from preceding {roles}.'
            raise ArgumentTypeError(
                index, f'{differs} Previous {previous} was "{types[index - places.step]}"'
            )
        common = wider
    return STRING if common == VOID else common


def _not_primitive(type: HiveType) -> ArgumentTypeError:
    return ArgumentTypeError(1, f'Primitive Type is expected but {type}" is found')


def _expected(wanted: str, function: str, found: HiveType) -> ArgumentTypeError:
    return ArgumentTypeError(0, f'{wanted} is expected at function {function}, but "{found}" is found')


@generic("array", display=compact("array"))
def array(arguments: Sequence[Argument]) -> BoundScalar:
    """Make an array of the values, brought to one type.

    > SELECT array(1, 2, NULL), array(1, 'a');
    [1,2,null]	["1","a"]
    """
    type = _element_type(types_of(arguments), range(len(arguments)), "Argument", "arguments", "type")
    return BoundScalar(
        (type,) * len(arguments), ArrayType(type), lambda *items: list(items), accepts_nulls=True
    )


def _display_map(operands: Sequence[str]) -> str:
    return f"map({','.join([f'{k}:{v}' for k, v in zip(operands[::2], operands[1::2], strict=True)])})"


@generic("map", display=_display_map)
def map_(arguments: Sequence[Argument]) -> BoundScalar:
    """Make a map from keys and values in turn. Of two equal keys, the later one's value counts.

    > SELECT map('a', 1, 'b', 2);
    {"a":1,"b":2}
    """
    types = types_of(arguments)
    if len(types) % 2:
        raise ArgumentCountError("Arguments must be in key/value pairs")
    for type in types[::2]:
        if not type.is_primitive:
            raise _not_primitive(type)
    key = _element_type(types, range(0, len(types), 2), "Key", "key types", "key type")
    value = _element_type(types, range(1, len(types), 2), "Value", "value types", "value type")

    def evaluate(*items: Value) -> dict[Value, Value]:
        return dict(zip(items[::2], items[1::2], strict=True))

    return BoundScalar((key, value) * (len(types) // 2), MapType(key, value), evaluate, accepts_nulls=True)


@generic("struct", display=compact("struct"))
def struct(arguments: Sequence[Argument]) -> BoundScalar:
    """Make a struct of the values, with fields named col1, col2 and so on.

    > SELECT struct(1, 'a');
    {"col1":1,"col2":"a"}
    """
    fields = tuple([Field(f"col{place}", argument.type) for place, argument in enumerate(arguments, 1)])
    return BoundScalar(types_of(arguments), StructType(fields), lambda *values: values, accepts_nulls=True)


@generic("named_struct", display=compact("named_struct"))
def named_struct(arguments: Sequence[Argument]) -> BoundScalar:
    """Make a struct from constant field names and values in turn.

    > SELECT named_struct('id', 1, 'name', 'a');
    {"id":1,"name":"a"}
    """
    if len(arguments) % 2:
        raise ArgumentCountError("NAMED_STRUCT expects an even number of arguments.")
    fields = []
    for index in range(0, len(arguments), 2):
        name = arguments[index]
        if not name.is_constant or name.value is None:
            raise ArgumentTypeError(index, "Even arguments to NAMED_STRUCT must be a constant STRING.")
        text = converter(name.type, STRING)(name.value).lower()
        if not re.fullmatch(r"[\w. $]+", text):
            raise SemanticError(f"Error: name expected in a struct's type, but '{text}' is found.")
        fields.append(Field(text, arguments[index + 1].type))
    return BoundScalar(
        types_of(arguments), StructType(tuple(fields)), lambda *items: items[1::2], accepts_nulls=True
    )


@generic("index", display=lambda operands: f"{operands[0]}[{operands[1]}]")
def index(arguments: Sequence[Argument]) -> BoundScalar:
    """Return an array's element, counted from 0, or a map's value for a key. What is missing is NULL.

    > SELECT array('a', 'b')[1], array('a', 'b')[2], map('k', 7)['k'];
    b	NULL	7
    """
    if len(arguments) != 2:
        raise ArgumentCountError("The function INDEX accepts exactly 2 arguments.")
    container, position = types_of(arguments)
    if not isinstance(container, ArrayType | MapType):
        raise _expected('"map" or "list"', "INDEX", container)
    if not position.is_primitive:
        raise _not_primitive(position)
    if isinstance(container, MapType):
        return BoundScalar((container, container.key), container.value, dict.get)
    return BoundScalar(
        (container, INT), container.element, lambda items, at: items[at] if 0 <= at < len(items) else None
    )


@generic("size")
def size(arguments: Sequence[Argument]) -> BoundScalar:
    """Count the elements of an array or the entries of a map. The size of NULL is -1.

    > SELECT size(array(1, NULL)), size(NULL);
    2	-1
    """
    if len(arguments) != 1:
        raise ArgumentCountError("The function SIZE only accepts 1 argument.")
    type = arguments[0].type
    if not isinstance(type, ArrayType | MapType) and type != VOID:
        raise _expected('"map" or "list"', "SIZE", type)
    return BoundScalar((type,), INT, lambda items: -1 if items is None else len(items), accepts_nulls=True)


def _map_argument(name: str, count_error: str, arguments: Sequence[Argument]) -> MapType:
    if len(arguments) != 1:
        raise ArgumentCountError(f"The function {name} only accepts {count_error} argument.")
    type = arguments[0].type
    if not isinstance(type, MapType):
        raise _expected('"map"', name, type)
    return type


@generic("map_keys")
def map_keys(arguments: Sequence[Argument]) -> BoundScalar:
    """Return a map's keys as an array, which is empty for NULL.

    > SELECT map_keys(map('a', 1, 'b', 2));
    ["a","b"]
    """
    type = _map_argument("MAP_KEYS", "one", arguments)
    return BoundScalar((type,), ArrayType(type.key), lambda entries: list(entries or ()), accepts_nulls=True)


@generic("map_values")
def map_values(arguments: Sequence[Argument]) -> BoundScalar:
    """Return a map's values as an array, which is empty for NULL.

    > SELECT map_values(map('a', 1, 'b', 2));
    [1,2]
    """
    type = _map_argument("MAP_VALUES", "1", arguments)
    return BoundScalar(
        (type,), ArrayType(type.value), lambda entries: list((entries or {}).values()), accepts_nulls=True
    )


@generic("array_contains")
def array_contains(arguments: Sequence[Argument]) -> BoundScalar:
    """Tell whether an array holds a value of exactly its element type. It is false, not NULL, for NULL.

    > SELECT array_contains(array(1, 2), 2);
    true
    """
    if len(arguments) != 2:
        raise ArgumentError("The function ARRAY_CONTAINS accepts 2 arguments.")
    container, sought = types_of(arguments)
    if not isinstance(container, ArrayType):
        raise ArgumentTypeError(0, f'"array" expected at function ARRAY_CONTAINS, but "{container}" is found')
    if _without_names(container.element) != _without_names(sought):
        detail = f'"{container.element}" expected at function ARRAY_CONTAINS, but "{sought}" is found'
        raise ArgumentTypeError(1, detail)
    if not is_comparable(sought):
        raise ArgumentError(f'The function ARRAY_CONTAINS does not support comparison for "{sought}" types')
    key, is_plain = sort_key(sought), equals_natively(sought)

    def evaluate(items: list[Value] | None, value: Value) -> bool:
        if items is None or value is None:
            return False
        return value in items if is_plain else key(value) in [key(item) for item in items]

    return BoundScalar((container, sought), BOOLEAN, evaluate, accepts_nulls=True)


def _without_names(type: HiveType) -> HiveType:
    match type:
        case StructType():
            return StructType(tuple([Field("", _without_names(field.type)) for field in type.fields]))
        case ArrayType():
            return ArrayType(_without_names(type.element))
    return type


@generic("sort_array")
def sort_array(arguments: Sequence[Argument]) -> BoundScalar:
    """Sort an array in ascending order, with NULLs first.

    > SELECT sort_array(array(3, NULL, 1));
    [null,1,3]
    """
    check_count("sortarray", arguments, 1)
    type = arguments[0].type
    if not isinstance(type, ArrayType):
        elements = "and element type should be either primitive, list, struct, or map"
        raise ArgumentTypeError(
            0, f"Argument 1 of function SORT_ARRAY must be array, {elements}, but {type} was found."
        )
    key = sort_key(type.element)
    return BoundScalar((type,), type, lambda items: sorted(items, key=key))


@generic("sort_array_by")
def sort_array_by(arguments: Sequence[Argument]) -> BoundScalar:
    """Sort an array of structs by the named fields. A last argument 'DESC' turns the order round.

    > SELECT sort_array_by(array(named_struct('n', 1), named_struct('n', 2)), 'n', 'DESC');
    [{"n":2},{"n":1}]
    """
    if len(arguments) < 2:
        raise ArgumentCountError(f"SORT_ARRAY_BY requires minimum 2 arguments, got {len(arguments)}")
    type = arguments[0].type
    if not isinstance(type, ArrayType):
        raise ArgumentTypeError(
            0, f"Argument 1 of function SORT_ARRAY_BY must be array, but {type} was found."
        )
    if not isinstance(type.element, StructType):
        subject = "Element[s] of first argument array in function SORT_ARRAY_BY"
        raise ArgumentTypeError(0, f"{subject} must be struct, but {type} was found.")
    for place in range(1, len(arguments)):
        check_groups("sortarraybyfield", arguments, place, Group.STRING)
    element = type.element

    def evaluate(items: list[Value], *words: str) -> list[Value]:
        places, is_descending = sort_fields(element, words)
        keys = [(place, sort_key(element.fields[place].type)) for place in places]
        return sorted(
            items,
            key=lambda item: [key(item[p] if item else None) for p, key in keys],
            reverse=is_descending,
        )

    if all(argument.is_constant and argument.value is not None for argument in arguments[1:]):
        evaluate([], *[argument.value for argument in arguments[1:]])
    return BoundScalar((type, *[STRING] * (len(arguments) - 1)), type, evaluate)


def sort_fields(type: StructType, words: Sequence[str]) -> tuple[list[int], bool]:
    """Return the places of the fields that `sort_array_by` is told to sort by, and whether downward."""
    order = words[-1].strip().upper() if words[1:] else ""
    names = words[:-1] if order in ("ASC", "DESC") else words
    return [_place_of(type, name) for name in names], order == "DESC"


def _place_of(type: StructType, name: str) -> int:
    """Find a field by its name or, as Hive also does, by its number."""
    names = [field.name.lower() for field in type.fields]
    if name.lower() in names:
        return names.index(name.lower())
    if name in map(str, range(len(names))):
        return int(name)
    listed = ", ".join(f"{place}:{known}" for place, known in enumerate(names))
    raise HiveError(f"RuntimeException cannot find field {name} from [{listed}]")
