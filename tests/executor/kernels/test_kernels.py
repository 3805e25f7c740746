"""Every kernel gives exactly what its function's Python definition gives, on edge values and random ones."""

import math
import re
from decimal import Decimal
from functools import cache
from itertools import product
from random import Random

import pytest

from hiveplay.datatypes.casts import BITS, converter
from hiveplay.datatypes.decimals import EXACT, fit
from hiveplay.datatypes.stray_bytes import decode_text
from hiveplay.datatypes.temporal import FIRST_DAY, LAST_DAY, parse_timestamp
from hiveplay.datatypes.types import (
    BIGINT,
    BINARY,
    BOOLEAN,
    DATE,
    DOUBLE,
    FLOAT,
    INT,
    SMALLINT,
    STRING,
    TIMESTAMP,
    TINYINT,
    ArrayType,
    CharType,
    DecimalType,
    Field,
    MapType,
    StructType,
    VarcharType,
)
from hiveplay.errors import HiveError
from hiveplay.executor.kernels import call_kernel, cast_kernel, table_kernel
from hiveplay.executor.kernels.registry import CALL_KERNELS, TABLE_KERNELS
from hiveplay.functions.definitions import Argument
from hiveplay.functions.registry import builtin
from hiveplay.java.numbers import to_float
from hiveplay.plan.expressions import Call, Column, Constant
from hiveplay.vectors.columns import arrow_type, to_array, to_scalar, to_values

MONEY = DecimalType(10, 2)
DECIMALS = [
    MONEY,
    DecimalType(3, 3),
    DecimalType(1, 0),
    DecimalType(22, 8),
    DecimalType(38, 0),
    DecimalType(38, 18),
]
NUMBERS = [TINYINT, SMALLINT, INT, BIGINT, FLOAT, DOUBLE, *DECIMALS]
PRIMITIVES = [*NUMBERS, STRING, CharType(4), VarcharType(3), BOOLEAN, DATE, TIMESTAMP, BINARY]
WORDS, PAIRS = ArrayType(STRING), MapType(STRING, INT)
RECORD = StructType((Field("a", INT), Field("b", WORDS)))

DOUBLES = [
    0.0,
    -0.0,
    1.0,
    -1.0,
    0.5,
    -2.5,
    2.675,
    1.005,
    1e-3,
    9.9e-4,
    1e7,
    9999999.0,
    2e23,
    5e-324,
    0.49999999999999994,
]
DOUBLES += [2.0**31, -(2.0**31) - 1, 2.0**63, 300.7, 1e308, math.inf, -math.inf, math.nan]
WORDY = [
    "",
    " ",
    "a",
    "A",
    "ab",
    "ab  ",
    " ab",
    "a,b,,c,",
    "a b  c",
    "%a_",
    "a.b",
    "a\\b",
    "你好, 世界",
    "ÉßİΣ",
]
BROKEN = ["a\tb\n", "\nab", "ab\n", "ab\r", "a\vb", "a\x85b", "a\u2028b", "😀x"]
BROKEN += map(decode_text, [b"\xd6\xd0\xce\xc4", b"a\xe4\xb8b", b" a\x80,\xff", "\U0010fe80".encode()])
SPELLINGS = [" 1", "1 ", "2024-02-29 23:59:59", "2024-02-29 24:00:00", "1969-12-31 23:59:59.5", "2024-02-29 "]
SPELLINGS += ["2024-02-29 01:02:03.123456789", "1500-03-01 00:00:00", "2023-02-30 01:02:03"]
SPELLINGS += re.findall(
    r"\S+",
    """0 -0 +1 007 127 128 0x1F 1. .5 -. 1.005 -0.0049 1e3 1E-2 1d inf nan NaN Infinity 2147483648
    9223372036854775808 99999999.995 0.12345678901234567890123 true FALSE 2024-02-29 2023-02-29 2024-1-2
    0000-01-01 0001-01-01 1582-10-10 9999-12-31 20240229 2024-02-29T01:02:03""",
)
DOCUMENTS = r"""
{"a":"x","b":1,"c":{"a":2.50}}
{"a":"x","a":"y"}
{"b":"\"a\":1","a":null}
{"b":"x\"a","a":7}
{"a":"\u4f60","c":{"b":"你"}}
{"\u0061":1}
{"a":01}
{"a":1
{"a":1,}
{"a":-0,"b":true}
{"a":12345678.50,"b":"1.0"}
{"a":1e2,"c":[{"b":1}]}
{ "a" : "" , "b" : [1, "z"] } x
{"c":{"b":"in","z":[[],{}]},"z":"out"}
{"c":{"b":1},"c":2}
{"c":{"b":0.10}}
{"z":"a"}
{}
[{"a":1}]
""".splitlines()
TEXTS = WORDY + BROKEN + SPELLINGS + DOCUMENTS
TIMES = ["1970-01-01 00:00:00", "1969-12-31 23:59:59.5", "9999-12-31 23:59:59.999999", "0001-01-01 00:00:00"]
TIMES += [
    "0000-00-00 01:02:03.5",
    "10000-01-01 00:00:00",
    "123456-01-01 01:02:03",
    "-999999999-01-01 01:02:03",
]


@cache
def edge_values(type):
    if type.is_integral:
        limit = 1 << BITS[type.name] - 1
        return [0, 1, -1, 2, 3, -7, 100, limit - 1, -limit]
    if type.is_floating:
        return [to_float(number) for number in DOUBLES] if type == FLOAT else DOUBLES
    if isinstance(type, DecimalType):
        most = 10**type.precision - 1
        # Arrow's long division stumbles over whole parts that are just short of a power of two.
        long = [((1 << bits) - 1) * 10**type.scale + rest for bits in (32, 63, 64) for rest in (0, -1)]
        unscaled = [0, 1, -5, 50, -150, 995, 10**type.scale, most, -most, *long]
        return [fit(EXACT.scaleb(Decimal(n), -type.scale), type) for n in unscaled]
    if type.is_text or type == BINARY:
        return [converter(STRING, type)(text) for text in TEXTS]
    if type == DATE:
        return [FIRST_DAY, FIRST_DAY - 1, LAST_DAY, LAST_DAY + 1, 0, -141_432, 19_782, 2**31 - 1, -(2**31)]
    return [parse_timestamp(text) for text in TIMES] if type == TIMESTAMP else []


def random_value(random, type):
    """Return an everyday value, of the kind that a kernel's quickest path takes."""
    match type:
        case ArrayType():
            return [any_value(random, type.element) for _ in range(random.randrange(4))]
        case MapType():
            return {
                random.choice(["a", "b", "", None]): any_value(random, type.value)
                for _ in range(random.randrange(4))
            }
        case StructType():
            return tuple(any_value(random, field.type) for field in type.fields)
        case DecimalType():
            size = 10 ** random.randint(1, type.precision)
            return fit(EXACT.scaleb(Decimal(random.randrange(1 - size, size)), -type.scale), type)
    if type == TIMESTAMP:
        return Decimal(random.randrange(-(10**12), 4 * 10**12)).scaleb(-3) + Decimal("0E-9")
    if type == DATE:
        return random.randrange(-20_000, 40_000)
    if type.is_floating:
        return converter(DOUBLE, type)(round(random.uniform(-2000, 2000), random.randrange(9)))
    if type.is_text or type == BINARY:
        return converter(STRING, type)("".join(random.choices("ab ,1.", k=random.randrange(7))))
    return random.random() < 0.5 if type == BOOLEAN else random.randint(-100, 100)


def any_value(random, type):
    edges = edge_values(type) if type.is_primitive else []
    if random.random() < 0.1:
        return None
    return random.choice(edges) if edges and random.random() < 0.5 else random_value(random, type)


def batches(random, types):
    """Yield columns of everyday values, then of all sorts, then of every edge value."""
    yield [[random_value(random, type) for _ in range(40)] for type in types]
    yield [[any_value(random, type) for _ in range(60)] for type in types]
    edges = [edge_values(type) or [None] for type in types]
    length = max(map(len, edges)) + 16
    yield [random.sample((values * length)[:length], length) for values in edges]
    if types[0] == STRING:
        # A kernel may decline a whole batch for one value, so each kind of text also comes by itself.
        moments = [converter(TIMESTAMP, STRING)(random_value(random, TIMESTAMP))[:19] for _ in range(20)]
        for texts in (WORDY + SPELLINGS + DOCUMENTS + [None], moments, *[[text] * 2 for text in BROKEN]):
            yield [
                random.sample(texts, len(texts))
                if type == STRING
                else [any_value(random, type) for _ in texts]
                for type in types
            ]


def sliced(values, type):
    """Kernels must respect an array's offset."""
    return to_array([values[-1], *values], type)[1:]


def assert_same(result, expected, type, inputs):
    assert result.type == arrow_type(type)
    result.validate(full=True)
    got, wanted = to_values(result, type), to_values(to_array(expected, type), type)
    assert [(row, a, b) for row, a, b in zip(inputs, got, wanted, strict=True) if repr(a) != repr(b)] == []


@pytest.mark.parametrize("source", PRIMITIVES, ids=str)
def test_casts(source):
    random = Random(1)
    columns = [column for (column,) in batches(random, [source])]
    if source == STRING:
        columns += [
            [converter(type, STRING)(random_value(random, type)) for _ in range(30)]
            for type in (INT, DOUBLE, MONEY, DATE, TIMESTAMP)
        ]
        # One odd spelling must not slip through among plain ones.
        columns += [[text, *column[:16]] for text in SPELLINGS for column in (columns[3], columns[6])]
    for target, column in product(PRIMITIVES, columns):
        result = cast_kernel(source, target)(sliced(column, source))
        assert result is not None, target
        assert_same(result, [converter(source, target)(value) for value in column], target, column)


def text(value):
    return Constant(value, STRING)


def number(value):
    return Constant(value, INT)


def alike(types):
    return [(type, type) for type in types]


ARITHMETIC = [
    *alike(NUMBERS),
    *product(DECIMALS[:4], DECIMALS[1:5]),
    (MONEY, INT),
    (BIGINT, DECIMALS[-1]),
    (INT, number(0)),
    (number(7), INT),
]
ARITHMETIC += [(MONEY, Constant(Decimal("0.5"), DecimalType(1, 1))), (DOUBLE, number(None))]
COMPARED = [
    *alike(PRIMITIVES),
    (DOUBLE, number(1)),
    (number(0), DOUBLE),
    (STRING, text("ab")),
    (DATE, STRING),
]
RANGES = [
    (INT, INT, INT),
    (DOUBLE, number(0), number(300)),
    (STRING, text("1"), text("a")),
    (number(3), INT, MONEY),
]
RANGES += [
    (DATE, text("1970-01-01"), text("2024-02-29")),
    (STRING, number(0), INT),
    (INT, number(None), number(1)),
]

REGEXES = [",", r"\.", r"\s+", "[ ,]", "a.b", "b$", "^a", r"(\d+)-(\d*)", "(a)|(b)", "(x)?1", r"[^\w-]{2,}"]
REGEXES += ["(?:a|ab)(b*?)", "[a-c0-9.]+", "(a*)+", r"\bb", "a*", "[a&&b]", "a++", "(好)(.)", r"[\d-x]"]
DATE_PATTERNS = ["yyyy-MM-dd", "yyyyMMdd", "yyyy年MM月 HH:mm:ss", "dd", "yy", "MMM d", "-"]

#: For each function, lists of operands: a type stands for a column.
CALLS = {
    "= <> < <= > >= <=>": COMPARED,
    "between": [(Constant(flag, BOOLEAN), *operands) for flag in (False, True) for operands in RANGES],
    "in": [
        (INT, number(1), number(-7)), (INT, number(1), number(None)), (DOUBLE, number(0), number(1)),
        (STRING, text("a"), text("")), (CharType(4), text("ab")), (MONEY, number(0)),
        (DATE, text("2024-02-29")),
    ],
    "greatest least": [*alike([INT, STRING, MONEY, DATE, TIMESTAMP]), (INT, number(2), INT), (STRING, INT)],
    "not": [(BOOLEAN,)],
    "istrue isnottrue isfalse isnotfalse": [(BOOLEAN,), (DOUBLE,)],
    "isnull isnotnull": [(DOUBLE,), (WORDS,), (RECORD,)],
    "+ - * / % pmod": ARITHMETIC,
    "div": [(BIGINT, number(3)), (BIGINT, BIGINT), (BIGINT, number(-1))],
    "& | ^": alike([TINYINT, BIGINT]),
    "- negative abs floor ceil round": [(type,) for type in NUMBERS if type != DecimalType(38, 0)],
    "round": [(type, number(places)) for type in (DOUBLE, INT, *DECIMALS) for places in (-1, 1, 2, 9)],
    "sqrt": [(DOUBLE,)],
    "size": [(WORDS,), (PAIRS,)],
    "index": [
        (WORDS, INT), (WORDS, number(1)), (ArrayType(RECORD), number(0)), (PAIRS, text("a")), (PAIRS, STRING),
        (Constant({"a": 1, "": None, None: 2}, PAIRS), STRING), (Constant(["x", "y"], WORDS), INT),
    ],
    "array_contains": [(WORDS, STRING), (WORDS, text("a")), (Constant(["a", None], WORDS), STRING)],
    "map_keys map_values": [(PAIRS,)],
    "array struct": [(INT,), (INT, number(1), INT), (WORDS, WORDS)],
    "named_struct": [(text("a"), INT, text("b"), text("x"))],
    "concat": [(STRING, STRING), (STRING, text("-"), INT), (STRING, text(None))],
    "concat_ws": [(text("，"), STRING, text(None), STRING, text("")), (text(""), STRING), (text("-"), WORDS)],
    "substr substring": [
        *[(STRING, number(start)) for start in (0, 1, 3, -1, -3)],
        *[(STRING, number(start), number(length)) for start in (0, 2, -2, -4) for length in (0, 1, 3)],
    ],
    "upper lower trim ltrim rtrim length character_length octet_length reverse": [(STRING,), (CharType(4),)],
    "lpad rpad": [(STRING, number(width), text("0")) for width in (0, 1, 5)],
    "replace": [(STRING, text("a"), text("")), (STRING, text("  "), text("界"))],
    "instr": [(STRING, text("b")), (STRING, text("世"))],
    "like": [(STRING, text(p)) for p in ("ab", "", "%", "%%", "a%", "%b", "%,%", "a_b", "a%b", "_好%")],
    "regexp split": [(STRING, text(pattern)) for pattern in REGEXES],
    "regexp_extract": [(STRING, text(pattern), number(group)) for pattern in REGEXES for group in (0, 1, 2)],
    "regexp_replace": [(STRING, text(pattern), text(new)) for pattern in REGEXES for new in ("", "<$1>")],
    "str_to_map": [(STRING,), (STRING, text("b")), (STRING, text(r"\|"), text(" ")), (STRING, text(" "))],
    "get_json_object": [(STRING, text(path)) for path in ("$.a", "$.b", "$.c.b", "$.c.a", "$.c", "$.a.a")],
    "to_date year dayofmonth dayofweek weekofyear last_day": [(STRING,), (DATE,)],
    "next_day": [(STRING, text("MO"))],
    "datediff": [(STRING, STRING), (DATE, DATE), (STRING, text("2024-01-01")), (DATE, text("1900-01-01"))],
    "date_add date_sub": [(STRING, INT), (DATE, INT), (STRING, number(1)), (text("2024-01-01"), INT)],
    "hour minute second unix_timestamp to_unix_timestamp": [(TIMESTAMP,)],
    "unix_timestamp to_unix_timestamp": [(STRING,), (STRING, text("yyyy-MM-dd HH:mm:ss"))],
    "date_format": [(TIMESTAMP, text(pattern)) for pattern in DATE_PATTERNS],
    "from_unixtime": [(INT,), (BIGINT,), *[(BIGINT, text(pattern)) for pattern in DATE_PATTERNS]],
    # These have no kernel of their own, and run once for each distinct value.
    "sign ln": [(DOUBLE,)],
    "hash": [(STRING, number(1))],
}  # fmt: skip


def cases():
    listed = {}
    for names, signatures in CALLS.items():
        for name in names.split():
            listed.setdefault(name, []).extend(signatures)
    return listed


def bind(name, signature):
    operands = [o if isinstance(o, Constant) else Column(f"c{i}", o) for i, o in enumerate(signature)]
    arguments = [Argument(o.type, isinstance(o, Constant), getattr(o, "value", None)) for o in operands]
    return Call(builtin(name), builtin(name).bind(arguments), operands)


def define(bound, row):
    if bound.is_lazy:
        return bound.evaluate(*[lambda value=value: value for value in row])
    return bound.evaluate(*row) if bound.accepts_nulls or None not in row else None


@pytest.mark.parametrize("name", cases())
def test_calls(name):
    random, answered = Random(name), 0
    for signature in cases()[name]:
        call = bind(name, signature)
        kernel, takes = call_kernel(call), call.bound.takes
        for columns in batches(random, takes):
            arguments = [sliced(column, type) for column, type in zip(columns, takes, strict=True)]
            for place, operand in enumerate(call.operands):
                if isinstance(operand, Constant):
                    value = converter(operand.type, takes[place])(operand.value)
                    columns[place], arguments[place] = (
                        [value] * len(columns[0]),
                        to_scalar(value, takes[place]),
                    )
            result, rows = kernel and kernel(*arguments), list(zip(*columns, strict=True))
            try:
                expected = [define(call.bound, row) for row in rows]
            except HiveError:
                assert result is None
            if result is not None:
                answered += 1
                assert_same(result, expected, call.type, rows)
    assert answered


TABLE_CALLS = [("explode", WORDS), ("explode", PAIRS), ("posexplode", WORDS), ("inline", ArrayType(RECORD))]


@pytest.mark.parametrize(("name", "type"), TABLE_CALLS, ids=str)
def test_table_functions(name, type):
    bound = builtin(name).bind([Argument(type)])
    for (column,) in batches(Random(1), [type]):
        parents, outputs = table_kernel(builtin(name), bound.takes)(sliced(column, type))
        values = [to_values(output, field.type) for output, field in zip(outputs, bound.columns, strict=True)]
        expected = [(parent, *row) for parent, value in enumerate(column) for row in bound.generate(value)]
        assert list(zip(parents.to_pylist(), *values, strict=True)) == expected


def test_every_kernel_is_checked():
    assert {builtin(name).name for name in CALL_KERNELS} <= {builtin(name).name for name in cases()}
    assert set(TABLE_KERNELS) == {name for name, _ in TABLE_CALLS}
