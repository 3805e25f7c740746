"""Every kernel gives exactly what its function's Python definition gives, on edge values and random ones."""

import math
import re
from contextlib import suppress
from decimal import Decimal
from functools import cache
from itertools import cycle, product
from random import Random
from uuid import UUID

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
    INTERVAL_DAY_TIME,
    INTERVAL_YEAR_MONTH,
    SMALLINT,
    STRING,
    TIMESTAMP,
    TINYINT,
    VOID,
    ArrayType,
    CharType,
    DecimalType,
    Field,
    MapType,
    StructType,
    VarcharType,
)
from hiveplay.errors import HiveError
from hiveplay.executor.kernels import json_search, variants
from hiveplay.executor.kernels.generators import choose_generator
from hiveplay.executor.kernels.registry import ARROW_ERRORS, CALL_KERNELS, TABLE_KERNELS, Partial
from hiveplay.executor.kernels.selection import column_function, kernel_of
from hiveplay.executor.kernels.table_functions import choose_table_kernel
from hiveplay.functions.definitions import Argument
from hiveplay.functions.registry import builtin
from hiveplay.java.numbers import to_float
from hiveplay.java.plain_regexes import plain_tokens
from hiveplay.plan.expressions import Call, Column, Constant
from hiveplay.vectors.casts import choose_cast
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
    0.125,
    -0.001,
    12345678.9,
    -2.5e-7,
    1e10,
    1718476245.0,
    1e7,
    9999999.0,
    2e23,
    5e-324,
    0.49999999999999994,
]
DOUBLES += [2.0**50 + 0.5, 2.0**50 + 0.25, -(2.0**45) - 0.5, 1718476245123.4995]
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
BROKEN = [
    "a\tb\n",
    "\nab",
    "ab\n",
    "ab\r",
    "a\vb",
    "a\x85b",
    "a\u2028b",
    "😀x",
    "\u017f\u212aa",
    "ab\r\n",
    "a\rb",
]
BROKEN += map(decode_text, [b"\xd6\xd0\xce\xc4", b"a\xe4\xb8b", b" a\x80,\xff", "\U0010fe80".encode()])
SPELLINGS = [" 1", "1 ", "2024-02-29 23:59:59", "2024-02-29 24:00:00", "1969-12-31 23:59:59.5", "2024-02-29 "]
SPELLINGS += ["2023-02-29T01:02:03", "2023-12-31T01:02:03.5", "2024-01-31 x", " -12 ", "\v1", "-7.9", " . "]
SPELLINGS += [" +1.5 ", "+ 1", "1+", "+-1", "+12 "]
SPELLINGS += [
    "1.2345678905E7",
    "-9.5E-3",
    "1.0E16",
    "9.99999999999E-9",
    "$1",
    "1,000",
    "0x1.8p1",
    "\t1e2f\n",
    "24/1/2",
]
SPELLINGS += ["9999-02-28 01:02:03.123456789", "2100-02-29 00:00:00", "2024-01-31 01:02:03.", "1.5e0"]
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
{"a":1.5E10,"b":-2e-3,"c":{"a":1e999,"b":0E+00}}
{"z":"a"}
{}
[{"a":1}]
[1, "x" ,null,[2,{"a":[]}]]
{"a":[1.5,2.0,"x y",{"k":null,"j":{}}],"b":[1.50],"c":{"a":{"a":1},"b":[true]}}
{"a":[{"k":1,"k":2}],"b":[":",{"k":1,"j":{"k":2}}],"c":{"b": {"x": [1, "a, b"]}}}
{"a":0.0001,"b":123456789012345678901234567890,"c":{"a":-0.0,"b":1234567.125}}
{"a":["\ud83d\ude00\/","\t"],"b":"\ud83d","c":{"a":[[[[[[1]]]]]]}}
{"c":{"a":1},"b":{"a":2},"a":{"b":3}}
""".splitlines()
URLS = """http://a.b https://a.b:80/p/q.html?id=1&q=茶&e=#top http://a.b?q http://a.b/?q=1&q=2&xq=3 http://a.b#
    HTTP://u:p@A.b/ ftp://a/b?q=1 http://a.b:/ http://a.b:99999999999/ app://a?q=1 http://a.b/? http://[::1]/
    YQ== YWI= YWJj YQ YR==x 6162 E4b8ad FFFFFFFFFFFFFFFF 17/Feb/2024:10:20:30 17/June/2024:10:20:30
    31/feb/2023:25:61:00 20240230 2024021 2024-02-29T01:02:03.250Z a+b%2B=%E8%8C%b6 %E8%8Cx %4 %F0%9F%98%80
    ÿµ Привет São 1e-7"""
DOCUMENTS += ["17/Feb/2024:10:20:30 -0830", "2024-02-29T01:02:03.250+08:00", "2024-02-29 01:02:03:9"]
DOCUMENTS += [
    "2/9/24 12:05 AM",
    "12/31/99 1:05 PM",
    "02/09/68 12:00 PM",
    "2/9/2024 1:05 PM",
    "2024-2-9 1:2:3",
]
DOCUMENTS += [
    "Mon Feb 29 10:20:30 2024",
    "17/FEB/2024:10:20:30",
    "2024-02-29 01:02:03.123456",
    "Thu Feb 9 10:20:30 2024",
    "a:1," * 30,
    "“ß°😀한ⅷⓐ·µ",
]
DOCUMENTS += [*URLS.split(), "http://a.b/p ", " http://a.b", "http://a.b/p q?q=a b"]
TEXTS = WORDY + BROKEN + SPELLINGS + DOCUMENTS
TIMES = ["1970-01-01 00:00:00", "1969-12-31 23:59:59.5", "9999-12-31 23:59:59.999999", "0001-01-01 00:00:00"]
TIMES += [
    "2024-03-10 02:30:00",
    "2024-11-03 05:30:00.000000001",
    "2024-02-29 00:00:00",
    "2023-04-30 01:00:00",
]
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
    if type == INTERVAL_DAY_TIME:
        return [Decimal(seconds) + Decimal("0E-9") for seconds in ("0", "-0.5", "86400", "185542587100800")]
    if type == INTERVAL_YEAR_MONTH:
        return edge_values(INT)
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
    if type in (TIMESTAMP, INTERVAL_DAY_TIME):
        return Decimal(random.randrange(-(10**12), 4 * 10**12)).scaleb(-3) + Decimal("0E-9")
    if type == DATE:
        return random.randrange(-20_000, 40_000)
    if type.is_floating:
        return converter(DOUBLE, type)(round(random.uniform(-2000, 2000), random.randrange(9)))
    if type.is_text or type == BINARY:
        return converter(STRING, type)("".join(random.choices("ab ,1.", k=random.randrange(7))))
    return random.random() < 0.5 if type == BOOLEAN else random.randint(-100, 100)


def short_value(random, type):
    """Return a decimal that fits an integer, and often lies at a tie."""
    if not isinstance(type, DecimalType):
        return random_value(random, type)
    digits = random.randrange(-2000, 2000) * 5 * 10 ** random.randrange(min(type.precision, 8))
    return fit(EXACT.scaleb(Decimal(digits), -type.scale), type)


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
    if any(isinstance(type, DecimalType) for type in types):
        yield [[short_value(random, type) for _ in range(60)] for type in types]
        yield [
            [
                converter(MONEY, t)(random_value(random, MONEY))
                if isinstance(t, DecimalType)
                else random_value(random, t)
                for _ in range(40)
            ]
            for t in types
        ]
    # Values that lie close together are looked up in tables.
    yield [
        [
            random.choice([None, 7, 8, 11]) if t.is_integral or t == DATE else any_value(random, t)
            for _ in range(40)
        ]
        for t in types
    ]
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
    for type in (INT, DOUBLE, MONEY, DATE, TIMESTAMP) if source == STRING else ():
        plain = [converter(type, STRING)(random_value(random, type)) for _ in range(16)]
        # One odd spelling must not slip through among plain ones.
        for column in [plain, *[[text, *plain] for text in SPELLINGS]]:
            expected = list(map(converter(STRING, type), column))
            assert_same(choose_cast(STRING, type)(sliced(column, STRING)), expected, type, column)
    for target, column in product(PRIMITIVES, columns):
        result = choose_cast(source, target)(sliced(column, source))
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
REGEXES += ["(?i)A(b)", r"[\u4e00-\u9fa5]+", r"\\u4e00", "(ab|1){2}", r"\b", r"(\w)\b", r"id=([^&]*)", "-"]
REGEXES += [
    r"[-_^&\x20-\x2f]",
    r"\054|\u0020",
    "^0*",
    r"\.?0*$",
    r"(\d+\.){1,2}(\d)",
    r"[\n\r]",
    r'"}|]',
    "(?:a|b)*",
]
REGEXES += [r"\[|\]|\"+", "[^0-9]", r"\s*", r"\W", "a*|b", "a|", "[.]", "a[|]", r"[\[]", "[ ][-]"]
REGEXES += [
    r"\p{Alpha}+",
    r"[^\p{Punct}\p{Space}]",
    r"[\p{Digit}-a]",
    r"[\w-.]+",
    r"\w-",
    "(?<x>a)(b)",
    "(?s)a.b$",
]
REGEXES += [
    r"(?<=a)\w*",
    r"(?<=[,:] )(.)(?=\d+|$)",
    "(?<=a)b|1",
    "a(?=b)",
    "(?i)[s-z]",
    "(?i)k.",
    "[^好]",
    "好|界+",
]
REGEXES += [
    r"[(?<x>]",
    r"\Bb",
    r"\b好",
    r"(?i)\p{Lower}",
    "(?is)A.",
    "(?i)A|好",
    r"[\x{10000}-\x{10FFFF}]",
    r"[\ud800\udc00-\udbff\udfff]x",
    "((a|b)1?){2}",
    "",
]
DATE_PATTERNS = ["yyyy-MM-dd", "yyyyMMdd", "yyyy年MM月 HH:mm:ss", "dd", "yy", "MMM d", "-"]
DATE_PATTERNS += [
    "EEE, d MMM yy hh a",
    "yyyy-MM-dd'T'HH:mm:ss.SSSXXX",
    "ss''u w",
    "dd/MMM/yyyy:HH:mm:ss",
    "yyyyMM",
]
DATE_PATTERNS += [
    "dd/MMM/yyyy:HH:mm:ss Z",
    "yyyy-M-d H:m:s",
    "yyyyMd",
    "M/d/yy h:mm a",
    "yyyy-MM-dd HH:mm:ss.SSSSSS",
    "yyyy-MM-dd HH:mm:ss.S",
    "EEE MMM dd HH:mm:ss yyyy",
]
ROUNDED = [DOUBLE, FLOAT, INT, TINYINT, BIGINT, *DECIMALS]
JSON_PATHS = [
    "$.a",
    "$.b",
    "$.c.b",
    "$.c.a",
    "$.c",
    "$.a.a",
    "$.a[0]",
    "$.b[1]",
    "$[1]",
    "$[3][1].a",
    "$.a[3].j",
    "$.a[*]",
    "$.b[*]",
    "$[*].a",
    "$.a[*].k",
]
URL_PARTS = ["HOST", "PATH", "QUERY", "REF", "PROTOCOL", "FILE", "AUTHORITY", "USERINFO"]
REPLACEMENTS = ["", "<$1>", r"\$\\$0"]
LIKES = [
    "ab",
    "",
    "%",
    "%%",
    "a%",
    "%b",
    "%,%",
    "a_b",
    "a%b",
    "_好%",
    r"%\_",
    r"\%_%",
    r"%a\_%",
    r"%\%%",
    r"\%",
]
LAYOUTS = [number(0), number(1), number(2), text("#,##0.00"), text("0"), text("##0.0")]
MARKS = [",", "好", "://", "  "]
PAIR = StructType((Field("a", INT), Field("b", STRING)))

#: For each function, lists of operands: a type stands for a column.
CALLS = {
    "= <> < <= > >= <=>": COMPARED,
    "between": [(Constant(flag, BOOLEAN), *operands) for flag in (False, True) for operands in RANGES],
    "in": [
        (INT, number(1), number(-7)), (INT, number(1), number(None)), (DOUBLE, number(0), number(1)),
        (STRING, text("a"), text("")), (CharType(4), text("ab")), (MONEY, number(0)),
        (DATE, text("2024-02-29")), (INT, INT, number(1)), (number(1), INT, INT),
        (PAIR, Constant((1, ""), PAIR), Constant((0, "a"), PAIR)),
    ],
    "greatest least": [
        *alike([INT, STRING, MONEY, DATE, TIMESTAMP, DOUBLE]), (INT, number(2), INT), (STRING, INT),
        (DOUBLE, number(0), DOUBLE),
    ],
    "nullif": [*alike([INT, DOUBLE, STRING, CharType(4)]), (STRING, text("")), (number(1), INT)],
    "not": [(BOOLEAN,)],
    "istrue isnottrue isfalse isnotfalse": [(BOOLEAN,), (DOUBLE,)],
    "isnull isnotnull": [(DOUBLE,), (WORDS,), (RECORD,)],
    "+ - * / % pmod": ARITHMETIC,
    "div": [(BIGINT, number(3)), (BIGINT, BIGINT), (BIGINT, number(-1))],
    "+ -": [
        *product([DATE, TIMESTAMP], [INTERVAL_DAY_TIME, INTERVAL_YEAR_MONTH]),
        (TIMESTAMP, Constant(1, INTERVAL_YEAR_MONTH)), (TIMESTAMP, Constant(Decimal(60), INTERVAL_DAY_TIME)),
    ],
    "-": [(TIMESTAMP, TIMESTAMP), (DATE, DATE)],
    "& | ^": alike([TINYINT, BIGINT]),
    "~ bin hex": [(INT,), (BIGINT,)],
    "shiftleft shiftright shiftrightunsigned": [
        (TINYINT, INT), (INT, INT), (BIGINT, INT), (INT, number(3)), (BIGINT, number(63)),
    ],
    "- negative abs floor ceil round bround trunc sign": [(t,) for t in NUMBERS if t != DecimalType(38, 0)],
    "round bround trunc": [(type, number(places)) for type in ROUNDED for places in (-2, -1, 1, 2, 9)],
    "sqrt cbrt exp ln log log2 log10 sin cos tan asin acos atan degrees radians": [(DOUBLE,), (MONEY,)],
    "power log": [(DOUBLE, DOUBLE), (DOUBLE, number(2)), (number(2), DOUBLE)],
    "width_bucket": [(type, number(-50), number(300), number(7)) for type in (DOUBLE, INT, BIGINT)],
    "hash murmur_hash": [*[(type,) for type in (*PRIMITIVES, WORDS, RECORD)], (STRING, number(1), BIGINT)],
    "md5 sha sha1 crc32 hex": [(STRING,), (BINARY,)],
    "sha2": [(STRING, number(256)), (BINARY, number(512))],
    "aes_encrypt": [(STRING, text("sixteen letters!")), (BINARY, text("short"))],
    "reflect": [(text("java.net.URLDecoder"), text("decode"), STRING, text("utf-8"))],
    "base64": [(BINARY,)],
    "unhex unbase64 ascii initcap mask mask_hash": [(STRING,)],
    "mask_first_n mask_last_n mask_show_first_n mask_show_last_n": [(STRING,), (STRING, number(2))],
    "conv": [(STRING, number(old), number(new)) for old in (10, 16) for new in (2, 10, 16)],
    "encode": [(STRING, text("utf-8"))],
    "decode": [(BINARY, text("UTF-8"))],
    "format_number": [(type, layout) for type in NUMBERS[2:] for layout in LAYOUTS],
    "printf": [
        (text("%s-%05d%% %d"), STRING, INT, BIGINT), (text("%.2f|%.0f|%s"), DOUBLE, MONEY, INT),
        (text("%4s|%-4s|%-3d|%3d"), STRING, STRING, INT, TINYINT), (text("%09.2f|%f|%s"), *[DOUBLE] * 3),
    ],
    "mask": [(STRING, text("*"), text("u")), (STRING, *map(text, "Ul#."))],
    "mask_last_n": [(STRING, number(2), text("*"), text("*"), text("*"))],
    "size": [(WORDS,), (PAIRS,)],
    "index": [
        (WORDS, INT), (WORDS, number(1)), (ArrayType(RECORD), number(0)), (PAIRS, text("a")), (PAIRS, STRING),
        (Constant({"a": 1, "": None, None: 2}, PAIRS), STRING), (Constant(["x", "y"], WORDS), INT),
    ],
    "array_contains": [
        (WORDS, STRING), (WORDS, text("a")), (Constant(["a", None], WORDS), STRING),
        (ArrayType(DOUBLE), DOUBLE),
    ],
    "map_keys map_values": [(PAIRS,)],
    "map": [(text("a"), INT, text("b"), number(1)), (STRING, WORDS), (INT, INT, INT, INT)],
    "sort_array": [(ArrayType(type),) for type in (STRING, INT, DOUBLE, BOOLEAN, MONEY, PAIR)],
    "sort_array_by": [(ArrayType(PAIR), text("b")), (ArrayType(PAIR), text("b"), text("a"), text("desc"))],
    "array struct": [(INT,), (INT, number(1), INT), (WORDS, WORDS)],
    "named_struct": [(text("a"), INT, text("b"), text("x"))],
    "concat": [(STRING, text("-"), INT), (STRING, text(None)), *alike([STRING, BINARY, CharType(4)])],
    "concat_ws": [
        (text("，"), STRING, text(None), STRING, text("")), (text(""), STRING), (text("-"), WORDS),
        (STRING, WORDS, STRING), (text(None), STRING),
    ],
    "substr substring": [
        *[(STRING, number(start)) for start in (0, 1, 3, -1, -3)],
        *[(STRING, number(start), number(length)) for start in (0, 2, -2, -4) for length in (0, 1, 3)],
        (STRING, TINYINT), (STRING, INT, INT), (STRING, number(2), INT), (text("你好, 世界"), INT, number(2)),
    ],
    "upper lower trim ltrim rtrim length character_length octet_length reverse": [(STRING,), (CharType(4),)],
    "length": [(BINARY,)],
    "lpad rpad": [(STRING, number(width), text(filler)) for width in (0, 1, 5) for filler in ("0", "a好")],
    "repeat": [(STRING, number(2)), (STRING, TINYINT), (text("ab"), TINYINT)],
    "space": [(TINYINT,)],
    "translate": [(STRING, text("ab ,"), text("1\t")), (STRING, text("aa"), text("bc"))],
    "translate replace": [(STRING, text("你好a"), text("x界"))],
    "substring_index": [(STRING, text(mark), number(count)) for mark in MARKS for count in (1, 2, -1, -2)],
    "find_in_set": [(STRING, STRING), (text("b"), STRING), (text(""), STRING), (STRING, text("a,,ab"))],
    "field": [(STRING, text("a"), STRING), (INT, INT, number(1))],
    "elt": [(INT, STRING, text("a"), STRING)],
    "levenshtein": [(STRING, STRING), (STRING, text("ab"))],
    "locate": [(text("b"), STRING), (text(","), STRING, number(3)), (text("x"), STRING, number(2))],
    "instr locate like": [(STRING, STRING), (text("a b,ab"), STRING), (STRING, text(""))],
    "locate replace": [(STRING, STRING, TINYINT)],
    "likeany likeall": [(STRING, text("a%"), text("%b_"))],
    "parse_url": [*[(STRING, text(part)) for part in URL_PARTS], (STRING, text("QUERY"), text("q"))],
    "replace": [(STRING, text("a"), text("")), (STRING, text("  "), text("界"))],
    "instr": [(STRING, text("b")), (STRING, text("世"))],
    "like": [(STRING, text(p)) for p in LIKES],
    "regexp split": [(STRING, text(pattern)) for pattern in REGEXES],
    "regexp_extract": [(STRING, text(pattern), number(group)) for pattern in REGEXES for group in (0, 1, 2)],
    "regexp_replace": [(STRING, text(pattern), text(new)) for pattern in REGEXES for new in REPLACEMENTS],
    "str_to_map": [(STRING,), (STRING, text("b")), (STRING, text(r"\|"), text(" ")), (STRING, text(" "))],
    "get_json_object": [(STRING, text(path)) for path in JSON_PATHS],
    "to_date year month day quarter dayofmonth": [(STRING,), (DATE,), (TIMESTAMP,)],
    "dayofweek weekofyear last_day": [(STRING,), (DATE,), (TIMESTAMP,)],
    "floor_second floor_minute floor_hour floor_day": [(TIMESTAMP,)],
    "floor_week floor_month floor_quarter floor_year": [(TIMESTAMP,)],
    "trunc": [(STRING, text("MM")), (DATE, text("Q"))],
    "add_months": [(TIMESTAMP, INT), (DATE, number(-1))],
    "months_between": [(TIMESTAMP, TIMESTAMP), (DATE, text("2020-02-29")), (text("1500-01-01"), DATE)],
    "from_utc_timestamp to_utc_timestamp": [(TIMESTAMP, text(zone)) for zone in ("US/Eastern", "GMT+8")],
    "next_day": [(STRING, text("MO"))],
    "datediff": [(STRING, STRING), (DATE, DATE), (STRING, text("2024-01-01")), (DATE, text("1900-01-01"))],
    "date_add date_sub": [(STRING, INT), (DATE, INT), (STRING, number(1)), (text("2024-01-01"), INT)],
    "hour minute second unix_timestamp to_unix_timestamp": [(TIMESTAMP,)],
    "unix_timestamp to_unix_timestamp": [(DATE,), (TIMESTAMP, text("yyyy")), (DATE, text("dd"))],
    "to_unix_timestamp unix_timestamp": [(STRING,), *[(STRING, text(pattern)) for pattern in DATE_PATTERNS]],
    "date_format": [(TIMESTAMP, text(pattern)) for pattern in DATE_PATTERNS],
    "from_unixtime": [(INT,), (BIGINT,), *[(BIGINT, text(pattern)) for pattern in DATE_PATTERNS]],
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


def count_answered(kernel, arguments):
    with suppress(*ARROW_ERRORS):
        answer = kernel and kernel(*arguments)
        values, is_odd = answer if isinstance(answer, Partial) else (answer, None)
        if values is not None:
            return len(values) - (0 if is_odd is None else is_odd.true_count)
    return 0


@pytest.fixture(autouse=True)
def kernels_for_few_rows(monkeypatch):
    monkeypatch.setattr(variants, "LEAST_ROWS", 2)
    monkeypatch.setattr(json_search, "TRIES", {2: 0, 3: 20, 5: 1000})


@pytest.mark.parametrize("name", cases())
def test_calls(name):
    random, answered = Random(name), 0
    for signature in cases()[name]:
        call = bind(name, signature)
        takes = call.bound.takes
        for columns in batches(random, takes):
            given = {
                place: converter(operand.type, takes[place])(operand.value)
                for place, operand in enumerate(call.operands)
                if isinstance(operand, Constant)
            }
            rows, expected = [], []
            for row in zip(*columns, strict=True):
                with suppress(HiveError):
                    row = [given.get(place, value) for place, value in enumerate(row)]
                    expected.append(define(call.bound, row))
                    rows.append(row)
            if rows:
                arguments = [
                    to_scalar(given[place], type)
                    if place in given
                    else sliced([row[place] for row in rows], type)
                    for place, type in enumerate(takes)
                ]
                assert_same(column_function(call)(*arguments), expected, call.type, rows)
                answered += count_answered(kernel_of(call), arguments)
    assert answered > 20


TABLE_CALLS = [("explode", [WORDS]), ("explode", [PAIRS]), ("posexplode", [WORDS])]
TABLE_CALLS += [("inline", [ArrayType(RECORD)]), ("replicate_rows", [Constant(2, BIGINT), WORDS])]
TABLE_CALLS += [("stack", [number(2), text("a"), INT, STRING, number(1)])]
TABLE_CALLS += [("stack", [number(2), Constant(None, VOID), INT, STRING, number(1)])]
TABLE_CALLS += [("json_tuple", [STRING, text("a"), text("b"), text("c")])]
TABLE_CALLS += [("parse_url_tuple", [STRING, text("HOST"), text("QUERY:q")])]


@pytest.mark.parametrize(("name", "signature"), TABLE_CALLS, ids=[name for name, _ in TABLE_CALLS])
def test_table_functions(name, signature):
    arguments = [
        Argument(o.type, True, o.value) if isinstance(o, Constant) else Argument(o) for o in signature
    ]
    bound, answered = builtin(name).bind(arguments), 0
    for columns in batches(Random(1), bound.takes):
        columns = [
            [a.value] * len(c) if a.is_constant else c for a, c in zip(arguments, columns, strict=True)
        ]
        if made := choose_table_kernel(builtin(name), bound.takes)(*map(sliced, columns, bound.takes)):
            values = map(to_values, made[1], [field.type for field in bound.columns])
            rows = enumerate(zip(*columns, strict=True))
            expected = [(parent, *row) for parent, given in rows for row in bound.generate(*given)]
            assert list(zip(made[0].to_pylist(), *values, strict=True)) == expected
            answered += 1
    assert answered > 1


def test_generated_regexes():
    random = Random(1)
    atoms = [
        "a",
        "b",
        ".",
        " ",
        "[ab]",
        "[^a]",
        r"\s",
        r"\d",
        r"\b",
        "^",
        "$",
        "|",
        "(",
        "(",
        "(?:",
        ")",
        ")",
    ]
    texts = [*WORDY, *BROKEN, *["".join(random.choices("ab 1", k=random.randrange(8))) for _ in range(30)]]
    patterns = set()
    while len(patterns) < 150:
        repeats = ["", "", "", "*", "+", "?", "*?", "{2}"]
        pattern = "".join(
            [random.choice(atoms) + random.choice(repeats) for _ in range(random.randint(1, 6))]
        )
        if plain_tokens(pattern, is_extended=True) and (")" in pattern or random.random() < 0.05):
            patterns.add(pattern)
    others = {"regexp": [], "split": [], "regexp_replace": [text("")], "regexp_extract": [number(0)]}
    for pattern, (name, rest) in product(sorted(patterns), others.items()):
        has_group = re.compile(pattern).groups and random.random() < 0.5
        rest = [{STRING: text("<$1>"), INT: number(1)}[each.type] for each in rest] if has_group else rest
        call = bind(name, [STRING, text(pattern), *rest])
        given = call.operands[1:]
        result = column_function(call)(sliced(texts, STRING), *[to_scalar(o.value, o.type) for o in given])
        rows = [(each, *[operand.value for operand in given]) for each in texts]
        assert_same(result, [define(call.bound, row) for row in rows], call.type, rows)


@pytest.fixture(params=[False, True], ids=["arrow", "polars"])
def with_and_without_polars(request, monkeypatch):
    monkeypatch.setattr("hiveplay.vectors.searching.POLARS.repays", lambda *_: request.param)


VARYING = {
    "like": [STRING, ["a%", "%a", "%a%", "a", "", "%", "%%a", "%a_", "%好%", r"a\%", "%b%a", None]],
    "instr": [STRING, ["a", "", "世", "ab", None]],
    "locate": [["b", ""], STRING, [0, 1, 3, None]],
    "regexp": [STRING, ["a.", "b$", r"(a)\1", None]],
    "replace": [STRING, ["a", "", None], ["x", None]],
    "round": [DOUBLE, [0, 2, -1, None]],
    "lpad": [STRING, [0, 5], ["*", "ab"]],
    "from_utc_timestamp": [TIMESTAMP, ["PRC", "US/Eastern"]],
    "get_json_object": [STRING, ["$.a", "$.c.b", "x"]],
}


@pytest.mark.parametrize("name", VARYING)
def test_arguments_with_few_values(name, with_and_without_polars):
    random, operands = Random(1), VARYING[name]
    types = [{str: STRING, int: INT}[type(each[0])] if isinstance(each, list) else each for each in operands]
    call = bind(name, types)
    rows = [
        [random.choice(each) if isinstance(each, list) else any_value(random, each) for each in operands]
        for _ in range(400)
    ]
    rows = [row for row in rows if types[0] != TIMESTAMP or abs(row[0] or 0) < 10**12]
    result = column_function(call)(*map(sliced, zip(*rows, strict=True), types))
    assert_same(result, [define(call.bound, row) for row in rows], call.type, rows)


SHAPED_PATHS = ["$.a", "$.b.a", "$.c[0]", "$.a[1].b", "$.b", "$.a[*]", "$.a[*].b", "$.c.c", "$.b[*].a"]


@pytest.mark.parametrize("path", ["$.l[*].a", "$.l.a", "$.l[*].b", "$.l[*]", "$.l[*].c", "$.l[*].a.b"])
def test_json_arrays_of_objects(path):
    random, scalars = Random(1), ["1.50", "null", '"x"', r'"\"a\":\n"', "true", "7"]
    items = [[f'{{"a": {random.choice(scalars)},"b":[1]}}' for _ in range(row % 4)] for row in range(1, 80)]
    texts = [*[f'{{"l":[{",".join(each)}],"a":0}}' for each in items], None, '{"l":{"a":1}}']
    call = bind("get_json_object", [STRING, text(path)])
    arguments = sliced(texts, STRING), to_scalar(path, STRING)
    assert_same(
        column_function(call)(*arguments), [define(call.bound, (t, path)) for t in texts], STRING, texts
    )
    assert path != "$.l[*].a" or count_answered(kernel_of(call), arguments) > 70


def json_of(random, shape, depth=3):
    """`shape` draws the keys and the nesting, so that a repeated seed gives other scalars in one shape."""
    kind, comma = shape.random(), shape.choice([",", ", "])
    if depth == 3 or (depth and kind < 0.3):
        keys = shape.choices("abc", k=shape.randint(1, 3))
        return (
            "{"
            + comma.join([f'"{key}":{comma[1:]}{json_of(random, shape, depth - 1)}' for key in keys])
            + "}"
        )
    if depth and kind < 0.5:
        seed = shape.random()
        return (
            "["
            + comma.join([json_of(random, Random(seed), depth - 1) for _ in range(random.randrange(3))])
            + "]"
        )
    return random.choice(["1", "1.50", "1e3", "null", "true", '"a"', '":"', r'"\"a\":"', '"}{]"', '"中, x"'])


def test_json_whose_rows_are_mostly_alike(with_and_without_polars):
    random = Random(1)
    for seed, path in zip(range(180), cycle(SHAPED_PATHS)):
        texts = [json_of(random, Random(seed if random.random() < 0.9 else seed + row)) for row in range(20)]
        texts += [None, "x", texts[0][:-1]][: seed % 4]
        call = bind("get_json_object", [STRING, text(path)])
        result = column_function(call)(sliced(texts, STRING), to_scalar(path, STRING))
        assert_same(result, [define(call.bound, (each, path)) for each in texts], STRING, texts)


def test_an_empty_group_in_empty_text():
    call = bind("regexp_extract", [STRING, text("(a*)|b")])
    assert column_function(call)(to_array(["", ""], STRING), to_scalar("(a*)|b", STRING)).to_pylist() == [
        "",
        "",
    ]


def test_long_decimals_round_rightly_near_a_tie():
    random, source, target = Random(1), DecimalType(38, 25), DecimalType(20, 2)
    ties = [
        random.randrange(-(10**size), 10**size) * 10**23 + 5 * 10**22
        for size in range(1, 14)
        for _ in range(20)
    ]
    units = [tie + random.choice([-1, 0, 1]) * 10 ** random.randrange(23) for tie in ties]
    values = [EXACT.scaleb(Decimal(each), -25) for each in units]
    expected = [fit(value, target) for value in values]
    assert_same(choose_cast(source, target)(sliced(values, source)), expected, target, values)


def test_generators():
    call = bind("rand", [number(7)])
    draw = choose_generator(call)
    assert draw(3).to_pylist() + draw(50).to_pylist() == [call.bound.evaluate(7) for _ in range(53)]
    assert all(0 <= value < 1 for value in choose_generator(bind("rand", []))(50).to_pylist())
    texts = choose_generator(bind("uuid", []))(50).to_pylist()
    assert len(set(texts)) == 50
    assert [str(UUID(text, version=4)) for text in texts] == texts


def test_every_kernel_is_checked():
    assert {builtin(name).name for name in CALL_KERNELS} <= {builtin(name).name for name in cases()}
    assert set(TABLE_KERNELS) == {name for name, _ in TABLE_CALLS}
