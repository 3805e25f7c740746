"""The edge values that tools/grid.py tries, and the expressions that it builds from them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

from hiveplay.errors import HiveError
from hiveplay.functions.definitions import ScalarFunction
from hiveplay.functions.registry import builtins
from hiveplay.syntax import tree
from hiveplay.syntax.parser import parse_expression

#: For each pool, its type and its values as a text file holds them, separated by `|`. NULL is added to each.
POOLS = {
    "boolean": ("boolean", "true|false"),
    "tinyint": ("tinyint", "0|1|-1|2|7|-15|127|-128"),
    "smallint": ("smallint", "0|1|-3|10|255|32767|-32768"),
    "int": ("int", "0|1|-1|2|3|-2|16|25|-150|1000"),
    "bigint": ("bigint", "0|1|-7|2147483647|-2147483648|2147483648|1700000000|9007199254740993|"
               "9223372036854775807|-9223372036854775808"),
    "float": ("float", "0|1|-2.5|0.1|123456789|3.4e38|1e-10|NaN|-Infinity"),
    "double": ("double", "0|-0.0|1|0.5|-1.5|2.675|1e7|1e-5|1700000000.123|1e19|1.7e308|NaN|Infinity"),
    "money": ("decimal(10,2)", "0|1|-0.01|2.5|-3.5|127.99|99999999.99"),
    "wide": ("decimal(38,18)", "0|1|-0.000000000000000001|0.333333333333333333|12345.6789|"
             "99999999999999999999.999999999999999999"),
    "whole": ("decimal(38,0)", "0|-5|9223372036854775808|99999999999999999999999999999999999999"),
    "text": ("string", "| |a|Hello World| padded |a,b,,c|a.b*c|%_|中文字符|a😀b|ÄÖß|true|OFF|null|k:v,x"),
    "digits": ("string", "0|1|-1|+7|007| 12 |2.5|-.5|1.|1e3|1d|0x1F|1,000|128|2147483648|9007199254740993|"
               "9223372036854775808|NaN|-Infinity|１２|.|-"),
    "moments": ("string", "2024-02-29|2024-1-5|2023-02-30|2024-13-01|20240229|2024/02/29|"
                "1969-12-31 23:59:59.5|2024-02-29 10:11:12.123456789123|2024-02-29 10:11|"
                "2024-02-29T10:11:12|2024-02-29T10:11:12Z|2024-02-29 25:61:61|2024-02-29 10:11:12+08:00|"
                " 2024-02-29 |2024-02-29 x|10:11:12|9999-12-31"),
    "varchar": ("varchar(10)", "|a|a |12|-1.5|中文|2024-02-29"),
    "char": ("char(10)", "|a| a|12|-1.5|中文|2024-02-29"),
    "binary": ("binary", "|YQ==|MTI=|5Lit5paH"),
    "date": ("date", "1970-01-01|1969-12-31|2024-02-29|2023-01-31|2021-01-03|1900-03-01|8888-12-31"),
    "timestamp": ("timestamp", "1970-01-01 00:00:00|1970-01-01 00:00:01|1969-12-31 23:59:59.5|"
                  "2024-02-29 00:00:00|2024-01-31 13:14:15.123456789|2040-06-30 23:59:59.999|"
                  "1900-03-01 01:02:03"),
    "ints": ("array<int>", "|1|3;1;2|2;\\N;2"),
    "texts": ("array<string>", "|a|b;;a|中;\\N"),
    "map": ("map<string,int>", "|a=1|b=2;a=\\N"),
    "struct": ("struct<n:int,s:string>", "1;a|\\N;b|2"),
}  # fmt: skip
_VALUES = {name: [*values.split("|"), "\\N"] for name, (_, values) in POOLS.items()}

#: The first rows hold each value of `x`, and all rows together each pair of `x` and `y`.
SINGLE_ROWS = max(map(len, _VALUES.values()))

LITERALS = [
    "0",
    "-1",
    "3Y",
    "3000000000",
    "-2.50",
    "1.5D",
    "''",
    "'a'",
    "'12'",
    "'中文😀'",
    "'2023-02-30'",
    "true",
]
CAST_TARGETS = [type for type, _ in POOLS.values() if "<" not in type and type != "string"]
CAST_TARGETS += ["string", "char(2)", "varchar(2)", "decimal(3,3)"]
NUMBERS = [
    "tinyint",
    "smallint",
    "int",
    "bigint",
    "float",
    "double",
    "money",
    "wide",
    "whole",
    "digits",
    "null",
]

#: Their size follows from a number, which must therefore stay small.
_GROWING = {"repeat", "space", "lpad", "rpad", "format_number", "round", "bround"}
_LARGE = {"bigint", "float", "double", "money", "wide", "whole", "digits", "timestamp"}
#: They depend on the clock or the machine, or only the planner calls them.
_UNREPEATABLE = re.compile(
    r"current_.*|logged_in_user|uuid|in_file|grouping|internal_interval|sq_count_check"
)


@dataclass(frozen=True)
class Case:
    #: "cast", "compare", "add" or a function's name.
    topic: str
    sql: str
    #: How many rows of the table it runs on.
    rows: int


def table_definition(folder: str) -> str:
    columns = ", ".join(f"{side}_{name} {type}" for side in "xy" for name, (type, _) in POOLS.items())
    return (
        f"CREATE EXTERNAL TABLE edges (n int, {columns}) ROW FORMAT DELIMITED FIELDS TERMINATED BY '|' "
        f"COLLECTION ITEMS TERMINATED BY '\\073' MAP KEYS TERMINATED BY '=' LOCATION '{folder}'"
    )


def table_text() -> str:
    lines = []
    for n, places in enumerate(product(range(SINGLE_ROWS), repeat=2)):
        fields = [values[place % len(values)] for place in reversed(places) for values in _VALUES.values()]
        lines.append("|".join([str(n), *fields]) + "\n")
    return "".join(lines)


def operands(side: str) -> dict[str, str]:
    """Return an expression for each pool, and for the types that no table can hold."""
    return {name: f"{side}_{name}" for name in POOLS} | {
        "months": f"(INTERVAL ({side}_tinyint) MONTH)",
        "seconds": f"({side}_timestamp - TIMESTAMP '1970-01-01 00:00:00')",
        "null": "NULL",
    }


def all_cases() -> list[Case]:
    return list(dict.fromkeys([*_type_cases(), *_function_cases()]))


def _type_cases() -> Iterator[Case]:
    xs, ys = operands("x"), operands("y")
    for x, target in product(xs.values(), CAST_TARGETS):
        yield Case("cast", f"CAST({x} AS {target})", SINGLE_ROWS)
    for (left, x), (right, y) in product(xs.items(), ys.items()):
        rows = SINGLE_ROWS * len(_VALUES.get(right, _VALUES["tinyint"]))
        forms = [
            ("compare", "{} = {}"),
            ("compare", "{} < {}"),
            ("add", "{} + {}"),
            ("coalesce", "coalesce({}, {})"),
        ]
        if {left, right} <= {*NUMBERS}:
            forms += [(symbol, f"{{}} {symbol} {{}}") for symbol in "-*/%"] + [("pmod", "pmod({}, {})")]
        if {left, right} <= {"date", "timestamp", "months", "seconds"}:
            forms.append(("-", "{} - {}"))
        for topic, form in forms:
            yield Case(topic, form.format(x, y), rows)


def _function_cases() -> Iterator[Case]:
    """Take the calls in each function's example, and put every pool and literal in each argument's place."""
    for function in dict.fromkeys(builtins().values()):
        if not isinstance(function, ScalarFunction) or _UNREPEATABLE.fullmatch(function.name):
            continue
        for call in _example_calls(function):
            for place, argument in enumerate(call.arguments):
                start, end = argument.span.start, argument.span.end
                before, after = (
                    call.span.source[call.span.start : start],
                    call.span.source[end : call.span.end],
                )
                if start >= end or (function.name == "between" and place == 0):
                    continue
                is_size = function.name in _GROWING and (place == 1 or function.name == "space")
                for pool, operand in operands("x").items():
                    if not (is_size and pool in _LARGE):
                        yield Case(function.name, f"{before}{operand}{after}", SINGLE_ROWS)
                for literal in LITERALS:
                    if not (is_size and literal == "3000000000"):
                        yield Case(function.name, f"{before}({literal}){after}", 1)


def _example_calls(function: ScalarFunction) -> list[tree.Call]:
    """Return the first call with each number of arguments."""
    calls: dict[int, tree.Call] = {}
    for columns in re.findall(r"^> SELECT (.*);$", function.doc, re.MULTILINE):
        try:
            pending = [parse_expression(f"struct({columns})")]
        except HiveError:
            continue
        for node in pending:
            if isinstance(node, tree.Call):
                if builtins().get(node.name) is function and node is not pending[0]:
                    calls.setdefault(len(node.arguments), node)
                pending += node.arguments
    return list(calls.values())
