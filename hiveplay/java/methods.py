"""The methods of Java's library that `reflect` and `reflect2` can call.

Each is declared as in Java. An instance method's Python function takes the instance first. Whatever Java
would throw is one of `FAILURES` here.
"""

from __future__ import annotations

import hashlib
import math
import random
import re
import time
import uuid
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any
from urllib.parse import quote_plus

from hiveplay.java.exceptions import JavaError
from hiveplay.java.numbers import BLANKS, format_double, format_float, parse_double, to_float, truncate, wrap
from hiveplay.java.regexes import compile_regex
from hiveplay.java.utf16 import from_units, to_units

FAILURES = (ValueError, LookupError, ArithmeticError, JavaError)

_DIGITS = "0123456789abcdefghijklmnopqrstuvwxyz"
_ESCAPES = re.compile(r"(?:%.{0,2})+", re.DOTALL)


@dataclass(frozen=True)
class Method:
    is_static: bool
    returns: str
    #: A parameter of type Object gets a pair: the argument's Java type, and its `toString()`.
    takes: tuple[str, ...]
    call: Callable[..., Any]


#: The overloads of each method, by "class.method".
METHODS: dict[str, list[Method]] = defaultdict(list)


def declare(java_class: str, methods: dict[str, Callable[..., Any]]) -> None:
    """Each key is a declaration such as "static int max(int,int)". Several names stand between bars."""
    for declaration, call in methods.items():
        *modifiers, returns, names, takes = re.split("[ (]", declaration[:-1])
        for name in names.split("|"):
            method = Method(bool(modifiers), returns, tuple(filter(None, takes.split(","))), call)
            METHODS[f"{java_class}.{name}"].append(method)


def url_decode(text: str, charset: str = "UTF-8") -> str:
    def decode(run: re.Match[str]) -> str:
        pairs = [run[0][at + 1 : at + 3] for at in range(0, len(run[0]), 3)]
        if len(pairs[-1]) < 2:
            raise ValueError("Incomplete trailing escape (%) pattern")
        return bytes([_parse_integer(32, pair, 16) for pair in pairs]).decode(charset, "replace")

    return _ESCAPES.sub(decode, text.replace("+", " "))


def _url_encode(text: str, charset: str = "UTF-8") -> str:
    return quote_plus(text, "*", charset, "replace").replace("~", "%7E")


def _parse_integer(bits: int, text: str, radix: int = 10) -> int:
    if radix < 2 or not re.fullmatch(f"[+-]?[{_DIGITS[:radix]}]+", text.lower()):
        raise ValueError(f'For input string: "{text}"')
    if wrap(number := int(text, radix), bits) != number:
        raise ValueError(f'For input string: "{text}"')
    return number


def _parse_double(text: str) -> float:
    if (number := parse_double(text)) is None:
        raise ValueError(f'For input string: "{text}"')
    return number


def _in_radix(number: int, radix: int = 10) -> str:
    radix = radix if 2 <= radix <= len(_DIGITS) else 10
    rest, digit = divmod(abs(number), radix)
    return "-" * (number < 0) + (_in_radix(rest, radix) if rest else "") + _DIGITS[digit]


def _compare(a: float, b: float) -> int:
    return (a > b) - (a < b)


def _compare_texts(a: str, b: str) -> int:
    a, b = to_units(a), to_units(b)
    return next((ord(x) - ord(y) for x, y in zip(a, b, strict=False) if x != y), len(a) - len(b))


def _substring(text: str, start: int, end: int | None = None) -> str:
    units = to_units(text)
    end = len(units) if end is None else end
    if not 0 <= start <= end <= len(units):
        raise IndexError(f"String index out of range: {end if end > len(units) else end - start}")
    return from_units(units[start:end])


def _index_of(text: str, part: str, start: int = 0) -> int:
    units = to_units(text)
    return units.find(to_units(part), min(max(start, 0), len(units)))


def _replace_first(text: str, pattern: str, replacement: str) -> str:
    return compile_regex(pattern).replace_all(text, replacement, most=1)


def _total(function: Callable[..., float]) -> Callable[..., float]:
    """Python raises where Java gives NaN or an infinity."""

    def call(*numbers: float) -> float:
        try:
            return function(*numbers)
        except OverflowError:
            return math.inf
        except ValueError:
            if numbers[0] != 0:
                return math.nan
            return math.inf if function is math.pow else -math.inf

    return call


def _to_whole(function: Callable[[float], int]) -> Callable[[float], float]:
    return lambda x: math.copysign(function(x), x) if math.isfinite(x) else x


def _extreme(choose: Callable[..., float]) -> Callable[[float, float], float]:
    return lambda a, b: math.nan if a != a or b != b else choose(a, b, key=lambda x: (x, math.copysign(1, x)))


def _digest(algorithm: str, text: str) -> str:
    return hashlib.new(algorithm, text.encode(), usedforsecurity=False).hexdigest()


def _uuid_from(text: str) -> str:
    parts = zip(text.split("-"), (8, 4, 4, 4, 12), strict=True)
    return "-".join([f"{_parse_integer(64, part, 16):0{width}x}" for part, width in parts])


def _declare_number(
    java_class: str, to_string: Callable[[Any], str], whole: Callable[[Any, int], int]
) -> None:
    declare(java_class, {
        "byte byteValue()": lambda n: wrap(whole(n, 32), 8),
        "short shortValue()": lambda n: wrap(whole(n, 32), 16),
        "int intValue()": lambda n: whole(n, 32),
        "long longValue()": lambda n: whole(n, 64),
        "float floatValue()": to_float,
        "double doubleValue()": float,
        "String toString()": to_string,
    })  # fmt: skip


def _declare_integer(name: str, type: str, bits: int) -> None:
    mask, parse = (1 << bits) - 1, partial(_parse_integer, bits)
    declare(f"java.lang.{name}", {
        f"static {type} parse{type.title()}|valueOf(String)": parse,
        f"static {type} parse{type.title()}|valueOf(String,int)": parse,
        f"static {type} valueOf({type})": int,
        f"static String toString({type})": str,
        f"static String toString({type},int)": _in_radix,
        f"static String toHexString({type})": lambda n: f"{n & mask:x}",
        f"static String toOctalString({type})": lambda n: f"{n & mask:o}",
        f"static String toBinaryString({type})": lambda n: f"{n & mask:b}",
        f"static String toUnsignedString({type})": lambda n: str(n & mask),
        f"static int bitCount({type})": lambda n: (n & mask).bit_count(),
        f"static int signum({type})": lambda n: _compare(n, 0),
        f"static int compare({type},{type})": _compare,
        f"int compareTo({type})": _compare,
    })  # fmt: skip
    declare("java.lang.Math", {
        f"static {type} max({type},{type})": max,
        f"static {type} min({type},{type})": min,
        f"static {type} abs({type})": lambda n: wrap(abs(n), bits),
        f"static {type} floorMod({type},{type})": lambda a, b: a % b,
        f"static {type} floorDiv({type},{type})": lambda a, b: wrap(a // b, bits),
    })  # fmt: skip


for _name in ("Byte", "Short", "Integer", "Long"):
    _declare_number(f"java.lang.{_name}", str, wrap)
_declare_number("java.lang.Float", format_float, truncate)
_declare_number("java.lang.Double", format_double, truncate)
_declare_integer("Integer", "int", 32)
_declare_integer("Long", "long", 64)

# fmt: off
declare("java.lang.Double", {
    "static double parseDouble|valueOf(String)": _parse_double,
    "static boolean isNaN(double)": math.isnan,
    "boolean isNaN()": math.isnan,
    "static boolean isInfinite(double)": math.isinf,
    "boolean isInfinite()": math.isinf,
})
declare("java.lang.Math", {
    **{
        f"static double {name}(double)": _total(getattr(math, name))
        for name in ("sqrt", "cbrt", "exp", "log", "log10", "sin", "cos", "tan", "asin", "acos", "atan")
    },
    "static double pow(double,double)": _total(math.pow),
    "static double atan2(double,double)": math.atan2,
    "static double hypot(double,double)": math.hypot,
    "static double max(double,double)": _extreme(max),
    "static double min(double,double)": _extreme(min),
    "static double abs(double)": abs,
    "static double floor(double)": _to_whole(math.floor),
    "static double ceil(double)": _to_whole(math.ceil),
    "static double rint(double)": _to_whole(round),
    "static long round(double)": lambda x: truncate(x // 1 + (x % 1 >= 0.5) if math.isfinite(x) else x, 64),
    "static double signum(double)": lambda x: float(_compare(x, 0) or x),
    "static double toDegrees(double)": lambda x: x * 180 / math.pi,
    "static double toRadians(double)": lambda x: x / 180 * math.pi,
    "static double random()": random.random,
})
declare("java.lang.String", {
    "static String valueOf(Object)": lambda value: value[1],
    "String toString()": str,
    "int length()": lambda text: len(to_units(text)),
    "boolean isEmpty()": lambda text: not text,
    "String concat(String)": str.__add__,
    "boolean contains(String)": str.__contains__,
    "boolean startsWith(String)": str.startswith,
    "boolean endsWith(String)": str.endswith,
    "boolean equals(Object)": lambda text, other: other == ("String", text),
    "boolean equalsIgnoreCase(String)": lambda a, b: len(a) == len(b) and a.casefold() == b.casefold(),
    "int compareTo(String)": _compare_texts,
    "int indexOf(String)": _index_of,
    "int indexOf(String,int)": _index_of,
    "int lastIndexOf(String)": lambda text, part: to_units(text).rfind(to_units(part)),
    "int codePointAt(int)": lambda text, at: ord(_substring(text, at)[0]),
    "String substring(int)": _substring,
    "String substring(int,int)": _substring,
    "String replace(String,String)": str.replace,
    "String replaceAll(String,String)": lambda text, old, new: compile_regex(old).replace_all(text, new),
    "String replaceFirst(String,String)": _replace_first,
    "boolean matches(String)": lambda text, pattern: bool(compile_regex(pattern).fullmatch(text)),
    "String toUpperCase()": str.upper,
    "String toLowerCase()": str.lower,
    "String trim()": lambda text: text.strip(BLANKS),
    "byte[] getBytes()": str.encode,
    "byte[] getBytes(String)": partial(str.encode, errors="replace"),
})
declare("java.lang.System", {
    "static long currentTimeMillis()": lambda: time.time_ns() // 10**6,
    "static long nanoTime()": time.monotonic_ns,
})
declare("java.net.URLDecoder", {
    "static String decode(String)": url_decode,
    "static String decode(String,String)": url_decode,
})
declare("java.net.URLEncoder", {
    "static String encode(String)": _url_encode,
    "static String encode(String,String)": _url_encode,
})
declare("java.util.UUID", {
    "static String randomUUID()": lambda: str(uuid.uuid4()),
    "static String fromString(String)": _uuid_from,
    "static String nameUUIDFromBytes(byte[])": lambda data: str(
        uuid.UUID(bytes=hashlib.md5(data, usedforsecurity=False).digest(), version=3)
    ),
})
declare("org.apache.commons.codec.digest.DigestUtils", {
    f"static String {name}Hex(String)": partial(_digest, name) for name in ("md5", "sha1", "sha256", "sha512")
})
# fmt: on
