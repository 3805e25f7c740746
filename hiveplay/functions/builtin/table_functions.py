"""The functions that make rows of one row, in a select list or a LATERAL VIEW."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import repeat

from hiveplay.conf import limits
from hiveplay.datatypes.types import BIGINT, INT, STRING, VOID, ArrayType, Field, MapType, StructType, Value
from hiveplay.errors import ArgumentError, DataError, UnsupportedError
from hiveplay.functions.definitions import Argument, BoundTable, types_of
from hiveplay.functions.registry import table
from hiveplay.java.jackson import json_text, read_json
from hiveplay.java.urls import url_part

_SPLIT_FIRST = "Text is not an array, even if it looks like one. Cut it up first, as in split(text, ',')."


@table("explode")
def explode(arguments: Sequence[Argument]) -> BoundTable:
    """Make a row of each element of an array, or of each key and value of a map.

    An empty or NULL argument makes no row, so LATERAL VIEW drops the source row unless it is OUTER.

    > SELECT explode(array('a', 'b'));
    a
    b
    """
    if len(arguments) != 1:
        raise ArgumentError("explode() takes only one argument")
    match type := arguments[0].type:
        case ArrayType(element):
            return BoundTable((type,), (Field("col", element),), lambda items: zip(items or ()))
        case MapType(key, value):
            columns = (Field("key", key), Field("value", value))
            return BoundTable((type,), columns, lambda entries: entries.items() if entries else ())
    raise ArgumentError(
        "explode() takes an array or a map as a parameter", hint=_SPLIT_FIRST if type.is_text else None
    )


@table("posexplode")
def posexplode(arguments: Sequence[Argument]) -> BoundTable:
    """Make a row of each element of an array, after its position from 0.

    > SELECT posexplode(array('a', 'b'));
    0	a
    1	b
    """
    if len(arguments) != 1:
        raise ArgumentError("posexplode() takes only one argument")
    type = arguments[0].type
    if not isinstance(type, ArrayType):
        raise ArgumentError(
            "posexplode() takes an array as a parameter", hint=_SPLIT_FIRST if type.is_text else None
        )
    columns = (Field("pos", INT), Field("val", type.element))
    return BoundTable((type,), columns, lambda items: enumerate(items or ()))


@table("inline")
def inline(arguments: Sequence[Argument]) -> BoundTable:
    """Make a row of each struct in an array, with a column for each field.

    > SELECT inline(array(struct(1, 'a'), struct(2, 'b')));
    1	a
    2	b
    """
    if len(arguments) != 1:
        raise ArgumentError("UDF tables only one argument")
    type = arguments[0].type
    if not isinstance(type, ArrayType):
        raise ArgumentError(f"Top level object must be an array but was {type}")
    if not isinstance(type.element, StructType):
        raise ArgumentError(f"The sub element must be struct, but was {type.element}")
    nulls = (None,) * len(type.element.fields)
    return BoundTable((type,), type.element.fields, lambda rows: [row or nulls for row in rows or ()])


@table("stack")
def stack(arguments: Sequence[Argument]) -> BoundTable:
    """`stack(n, a, b, …)` lays the values out in `n` rows. Those in one column must have the same type.

    > SELECT stack(2, 'a', 1, 'b', 2);
    a	1
    b	2
    """
    if len(arguments) < 2:
        raise ArgumentError("STACK() expects at least two arguments.")
    first, *cells = arguments
    if not first.is_constant or first.type not in (INT, VOID):
        raise ArgumentError(
            f"The first argument to STACK() must be a constant integer (got {first.type} instead)."
        )
    if first.value is None or first.value < 1:
        raise ArgumentError("STACK() expects its first argument to be >= 1.")
    height = first.value
    width = -(-len(cells) // height)
    columns = tuple(_stacked_column(cells, column, width) for column in range(width))

    def generate(_: int, *values: Value) -> Iterator[tuple[Value, ...]]:
        row: list[Value] = [None] * width
        for number in range(height):
            given = values[number * width : (number + 1) * width]
            row[: len(given)] = given
            if len(given) < width:
                # Hive means to blank the missing cells, but blanks the column numbered like the row. The
                # missing cells keep the previous row's values, and without such a column the job fails.
                if number >= width:
                    raise DataError(f"stack cannot fill {height} rows with {len(values)} values")
                row[number] = None
            yield tuple(row)

    return BoundTable(types_of(arguments), columns, generate)


def _stacked_column(cells: Sequence[Argument], column: int, width: int) -> Field:
    typed = [index for index in range(column, len(cells), width) if cells[index].type != VOID]
    type = cells[typed[0]].type if typed else VOID
    for index in typed:
        if cells[index].type != type:
            raise ArgumentError(
                f"Argument {column + 1}'s type ({cells[column].type}) should be equal to"
                f" argument {index + 1}'s type ({cells[index].type})",
                hint="stack converts nothing. CAST the values of each column to one type.",
            )
    return Field(f"col{column}", type)


def _tuple_of_parts(
    name: str,
    arguments: Sequence[Argument],
    needs: str,
    parts: Callable[[str, Sequence[Value]], Sequence[Value]],
) -> BoundTable:
    if len(arguments) < 2:
        raise ArgumentError(f"{name}() takes at least two arguments: {needs}")
    if any(argument.type != STRING for argument in arguments):
        raise ArgumentError(f"{name}()'s arguments have to be string type")
    columns = tuple(Field(f"c{index}", STRING) for index in range(len(arguments) - 1))

    def generate(text: str | None, *names: Value) -> list[tuple[Value, ...]]:
        return [(None,) * len(names) if text is None else tuple(parts(text, names))]

    return BoundTable((STRING,) * len(arguments), columns, generate)


@table("json_tuple")
def json_tuple(arguments: Sequence[Argument]) -> BoundTable:
    """`json_tuple(json, key, …)` makes one row of an object's members, as text. Bad JSON gives NULLs.

    A key is a plain name, not a path as in `get_json_object`.

    > SELECT json_tuple('{"id": 7, "tags": ["a"]}', 'id', 'tags', 'name');
    7	["a"]	NULL
    """

    def members(text: str, keys: Sequence[Value]) -> list[Value]:
        document = read_json(text)
        return [json_text(document.get(key)) if isinstance(document, dict) else None for key in keys]

    return _tuple_of_parts("json_tuple", arguments, "the json string and a path expression", members)


@table("parse_url_tuple")
def parse_url_tuple(arguments: Sequence[Argument]) -> BoundTable:
    """`parse_url_tuple(url, part, …)` makes one row of the parts that `parse_url` knows.

    `QUERY:name` stands for one parameter of the query.

    > SELECT parse_url_tuple('https://example.com/a?id=7', 'HOST', 'PATH', 'QUERY:id');
    example.com	/a	7
    """

    def part(url: str, name: str | None) -> str | None:
        if name and name.startswith("QUERY:"):
            return url_part(url, "QUERY", name.removeprefix("QUERY:"))
        return url_part(url, name) if name else None

    def parts(url: str, names: Sequence[Value]) -> list[Value]:
        return [part(url, name) for name in names]

    return _tuple_of_parts("parse_url_tuple", arguments, "the url string and a part name", parts)


@table("replicate_rows", display_name="UDTFReplicateRows")
def replicate_rows(arguments: Sequence[Argument]) -> BoundTable:
    """`replicate_rows(n, a, …)` makes `n` rows of all its arguments. `n` is a BIGINT.

    > SELECT replicate_rows(2L, 'a');
    2	a
    2	a
    """
    if len(arguments) < 2:
        raise ArgumentError("UDTFReplicateRows() expects at least two arguments.")
    if arguments[0].type != BIGINT:
        raise ArgumentError(
            f"The first argument to UDTFReplicateRows() must be a long (got {arguments[0].type} instead)."
        )
    types = types_of(arguments)
    columns = tuple(Field(f"col{index}", type) for index, type in enumerate(types))

    def copies(*row: Value) -> Iterator[tuple[Value, ...]]:
        limits.COPIED_ROWS.check(row[0] or 0)
        return repeat(row, row[0] or 0)

    return BoundTable(types, columns, copies)


@table("get_splits")
def get_splits(arguments: Sequence[Argument]) -> BoundTable:
    """Unsupported: it hands a query's input splits to the daemons of a cluster."""
    raise UnsupportedError("get_splits, which needs a cluster")
