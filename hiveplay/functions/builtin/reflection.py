"""Functions that call a Java method by its name. `java.methods` has the methods that work without a JVM."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from math import floor
from typing import TYPE_CHECKING

from hiveplay.datatypes import types
from hiveplay.datatypes.casts import converter
from hiveplay.datatypes.printing import primitive_formatter
from hiveplay.datatypes.temporal import format_timestamp, split_date, split_seconds, timestamp_to_date
from hiveplay.datatypes.types import STRING, HiveType, Value
from hiveplay.errors import ArgumentCountError, ArgumentError, ArgumentTypeError, DataError, UnsupportedError
from hiveplay.functions.date_arguments import milliseconds
from hiveplay.functions.definitions import Argument, BoundScalar, types_of
from hiveplay.functions.notation import compact
from hiveplay.functions.registry import generic

if TYPE_CHECKING:
    from hiveplay.java.methods import Method

_TIMESTAMP_CLASS = "org.apache.hadoop.hive.common.type.Timestamp"
_HIVE_TYPES = {
    "boolean": types.BOOLEAN,
    "byte": types.TINYINT,
    "short": types.SMALLINT,
    "int": types.INT,
    "long": types.BIGINT,
    "float": types.FLOAT,
    "double": types.DOUBLE,
    "String": STRING,
    "byte[]": types.BINARY,
}
_JAVA_TYPES: dict[HiveType, str] = {type: name for name, type in _HIVE_TYPES.items()}
_CLASSES: dict[HiveType, str] = {
    **{type: f"java.lang.{name.title()}" for name, type in _HIVE_TYPES.items() if name.isalpha()},
    types.INT: "java.lang.Integer",
    types.TIMESTAMP: _TIMESTAMP_CLASS,
}
_HOW_TO_STAND_IN = """\
Write a stand-in in Python, and load it with --functions FILE.py.
    import hiveplay

    @hiveplay.udf("STRING", java_class="{method}")
    def {name}(*values):
        return values[0]"""


@cache
def _methods() -> dict[str, list[Method]]:
    from hiveplay.java.methods import METHODS, declare

    declare(_TIMESTAMP_CLASS, {
        "int getYear()": lambda at: split_date(timestamp_to_date(at))[0],
        "int getMonth()": lambda at: split_date(timestamp_to_date(at))[1],
        "int getDay()": lambda at: split_date(timestamp_to_date(at))[2],
        "int getHours()": lambda at: floor(at) // 3600 % 24,
        "int getMinutes()": lambda at: floor(at) // 60 % 60,
        "int getSeconds()": lambda at: floor(at) % 60,
        "int getNanos()": lambda at: split_seconds(at)[1],
        "long toEpochSecond()": floor,
        "long toEpochMilli()": milliseconds,
        "String toString()": format_timestamp,
    })  # fmt: skip
    return METHODS


def method_name(function: str, arguments: Sequence[Argument]) -> str | None:
    """Return the "class.method" that a call of one of these functions names, if that is constant."""
    if len(arguments) < 2:
        return None
    target, method = arguments[:2]
    java_class = _CLASSES.get(target.type, str(target.type)) if function == "reflect2" else target.value
    return f"{java_class}.{method.value}" if java_class and method.value else None


def _find(name: str, passed: Sequence[HiveType]) -> Method | None:
    """Hive converts no argument: an INT does not fit a `long`."""
    if not (overloads := _methods().get(name)):
        hint = _HOW_TO_STAND_IN.format(method=name, name=name.rpartition(".")[2])
        raise UnsupportedError(f"the Java method {name}, as hiveplay runs no Java", hint=hint)
    for method in overloads:
        pairs = zip(method.takes, passed, strict=False)
        if len(method.takes) == len(passed) and all(
            java in ("Object", _JAVA_TYPES.get(t)) for java, t in pairs
        ):
            return method
    return None


def _no_such_method(name: str, passed: Sequence[HiveType]) -> tuple[str, str]:
    """Return Java's message, and a hint."""
    listed = ", ".join([_CLASSES[t] if t == STRING else _JAVA_TYPES.get(t, str(t)) for t in passed])
    known = " or ".join([f"({', '.join(method.takes)})" for method in _methods()[name]])
    hint = f"Hive converts no argument of a Java method. hiveplay knows this one with {known}."
    return f"java.lang.NoSuchMethodException: {name}({listed})", hint


def _invoker(method: Method, passed: Sequence[HiveType]) -> Callable[[Value, Sequence[Value]], Value]:
    """Return what calls the method on an instance and arguments. It raises DataError where Java throws."""
    from hiveplay.java.methods import FAILURES

    objects = {place: type for place, type in enumerate(passed) if method.takes[place] == "Object"}

    def invoke(instance: Value, values: Sequence[Value]) -> Value:
        if objects:
            values = [_as_object(v, objects[at]) if at in objects else v for at, v in enumerate(values)]
        if None in values:
            raise DataError("java.lang.NullPointerException")
        try:
            return method.call(*values) if method.is_static else method.call(instance, *values)
        except FAILURES as error:
            raise DataError(str(error)) from None

    return invoke


def _as_object(value: Value, type: HiveType) -> tuple[str | None, str]:
    return (None, "null") if value is None else (_JAVA_TYPES.get(type), primitive_formatter(type)(value))


def _check_parameters(arguments: Sequence[Argument]) -> None:
    for index, argument in enumerate(arguments[2:]):
        if not argument.type.is_primitive:
            problem = "The parameters of GenericUDFReflect(class,method[,arg1[,arg2]...]) must be primitive"
            raise ArgumentTypeError(index, f"{problem} (int, double, string, etc).")


@generic("reflect", "java_method", display=compact("reflect"), is_deterministic=False)
def reflect(arguments: Sequence[Argument]) -> BoundScalar:
    """Return, as a string, what a static method of a Java class gives, or NULL if it throws.

    hiveplay knows URLEncoder, URLDecoder, UUID, Math, DigestUtils and the common methods of String, Integer,
    Long and Double. Any other method needs a stand-in in Python.

    > SELECT reflect('java.net.URLDecoder', 'decode', 'green+tea%21', 'UTF-8');
    green tea!
    """
    usage = "GenericUDFReflect(class,method[,arg1[,arg2]...])"
    if len(arguments) < 2:
        raise ArgumentCountError(f"The function {usage} accepts 2 or more arguments.")
    for index in (0, 1):
        if arguments[index].type != STRING:
            raise ArgumentTypeError(index, f"The first 2 parameters of {usage} should be string.")
    _check_parameters(arguments)
    passed = types_of(arguments[2:])
    if name := method_name("reflect", arguments):
        _find(name, passed)

    @cache
    def caller(java_class: str, method_name: str) -> Callable[[Sequence[Value]], Value]:
        if not (method := _find(name := f"{java_class}.{method_name}", passed)):
            message, hint = _no_such_method(name, passed)
            raise DataError(f"UDFReflect getMethod {message}", hint=hint)
        invoke, show = _invoker(method, passed), primitive_formatter(_HIVE_TYPES[method.returns])
        # Hive makes an instance where the class has a constructor without parameters, as only String has.
        has_target = method.is_static or java_class == _CLASSES[STRING]
        return lambda values: show(invoke("", values)) if has_target else None

    def evaluate(java_class: str, method: str, *values: Value) -> Value:
        call = caller(java_class, method)
        try:
            return call(values)
        except DataError:
            return None

    return BoundScalar(types_of(arguments), STRING, evaluate, accepts_nulls=True)


@generic("reflect2", display=compact("reflect2"))
def reflect2(arguments: Sequence[Argument]) -> BoundScalar:
    """Return what a Java method of the first argument gives: of a string, a number or a timestamp.

    > SELECT reflect2('green tea', 'lastIndexOf', 'e');
    7
    """
    if len(arguments) < 2:
        usage = "GenericUDFReflect2(arg0,method[,arg1[,arg2]...])"
        raise ArgumentCountError(f"The function {usage} accepts 2 or more arguments.")
    target, called, *rest = arguments
    for is_wrong, problem in (
        (not target.type.is_primitive, "The target instance should be a primitive type."),
        (called.type != STRING, "The method name should be string type."),
        (not called.is_constant, "The method name should be a constant."),
        (called.value == "hashCode" and not rest, "Use hash() UDF instead of this."),
    ):
        if is_wrong:
            raise ArgumentTypeError(1, problem)
    _check_parameters(arguments)
    name, passed = method_name("reflect2", arguments) or "null", types_of(rest)
    if not (method := _find(name, passed)):
        message, hint = _no_such_method(name, passed)
        raise ArgumentError(message, hint=hint)
    invoke = _invoker(method, passed)
    return BoundScalar(
        types_of(arguments),
        _HIVE_TYPES[method.returns],
        lambda instance, _, *values: None if instance is None else invoke(instance, values),
        accepts_nulls=True,
    )


def bind_stand_in(
    function: str, arguments: Sequence[Argument], bind: Callable[..., BoundScalar]
) -> BoundScalar:
    """Bind a call to a user's stand-in for the method. Under `reflect2`, that gets the instance first."""
    if function == "reflect2":
        bound = bind([arguments[0], *arguments[2:]])
        return BoundScalar(
            types_of(arguments),
            bound.returns,
            lambda instance, _, *values: None if instance is None else bound.evaluate(instance, *values),
            accepts_nulls=True,
        )
    bound = bind(arguments[2:])
    show = converter(bound.returns, STRING) if bound.returns != types.BOOLEAN else lambda b: str(b).lower()
    return BoundScalar(
        types_of(arguments),
        STRING,
        lambda *values: None if (result := bound.evaluate(*values[2:])) is None else show(result),
        accepts_nulls=True,
    )
