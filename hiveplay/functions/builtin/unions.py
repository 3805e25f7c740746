"""Functions that make and unpack values of UNIONTYPE."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from hiveplay.datatypes.types import INT, ArrayType, Field, HiveType, MapType, StructType, UnionType, Value
from hiveplay.errors import ArgumentError, SemanticError
from hiveplay.functions.checks import check_count, class_cast_error
from hiveplay.functions.definitions import Argument, BoundScalar, types_of
from hiveplay.functions.notation import compact
from hiveplay.functions.registry import generic
from hiveplay.java.exceptions import JavaError


@generic("create_union", display=compact("create_union"))
def create_union(arguments: Sequence[Argument]) -> BoundScalar:
    """Return a union of the types of the further arguments, holding the one that the first counts to from 0.

    > SELECT create_union(1, 7, 'seven');
    {1:"seven"}
    """
    check_count("create_union", arguments, 1, 2**31 - 1)
    tag_type, *alternatives = types_of(arguments)
    if tag_type != INT:
        raise class_cast_error(tag_type, "int", hint="The tag must be an INT.")
    if not alternatives:
        raise SemanticError("Error: type expected at the position 10 of 'uniontype<>' but '>' is found.")
    type = UnionType(tuple(alternatives))

    def create(tag: int | None, *values: Value) -> Value:
        if tag is None:
            raise JavaError("NullPointerException", "null", hint="A union's tag cannot be NULL.")
        if not 0 <= tag < len(values):
            hint = f"The tag is {tag}, and this union's go from 0 to {len(values) - 1}."
            raise JavaError("ArrayIndexOutOfBoundsException", str(tag + 1), hint=hint)
        return type.value_of(tag, values[tag])

    return BoundScalar(types_of(arguments), type, create, accepts_nulls=True)


@generic("extract_union", display=compact("extract_union"))
def extract_union(arguments: Sequence[Argument]) -> BoundScalar:
    """Return a union's value if it has the given tag. Without one, turn unions at any depth into structs.

    > SELECT extract_union(create_union(1, 7, 'seven'), 1), extract_union(create_union(1, 7, 'seven'));
    seven	{"tag_0":null,"tag_1":"seven"}
    """
    match arguments:
        case [Argument(type)]:
            returns, extract = _extraction(type)
            if returns == type:
                raise JavaError("IllegalArgumentException", f"No unions found in {type}")
            return BoundScalar((type,), returns, extract, accepts_nulls=True)
        case [Argument(UnionType(alternatives) as type), Argument(tag_type, True, tag)] if tag_type == INT:
            if tag not in range(len(alternatives)):
                problem = f"int constant must be a valid union tag for {type}"
                raise ArgumentError(f"{problem}. Expected 0-{len(alternatives) - 1} got: {tag}")
            return BoundScalar((type, INT), alternatives[tag], lambda union, tag: union[1 + tag])
    got = f"[{', '.join(map(str, types_of(arguments)))}]" if arguments else "nothing"
    expected = "a type containing a union or a union and an int constant"
    raise ArgumentError(f"Unsupported arguments. Expected {expected}, got: {got}")


def _extraction(type: HiveType) -> tuple[HiveType, Callable[[Value], Value]]:
    """Return the type with structs for its unions, and what converts a value to it."""
    match type:
        case ArrayType():
            element, convert = _extraction(type.element)
            return ArrayType(element), lambda items: items and [convert(item) for item in items]
        case MapType():
            value, convert = _extraction(type.value)
            return MapType(
                type.key, value
            ), lambda entries: entries and {k: convert(v) for k, v in entries.items()}
        case StructType() | UnionType():
            start = int(isinstance(type, UnionType))
            parts = [(field.name, *_extraction(field.type)) for field in type.fields[start:]]
            # A NULL union gives a struct of NULLs.
            absent = (None,) * len(parts) if start else None
            return (
                StructType(tuple([Field(name, part) for name, part, _ in parts])),
                lambda values: (
                    absent
                    if values is None
                    else tuple([part[2](value) for part, value in zip(parts, values[start:], strict=True)])
                ),
            )
    return type, lambda value: value
