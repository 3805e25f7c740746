"""The edge values that tools/grid.py tries, and the table `edges` that holds them."""

from __future__ import annotations

import re
from itertools import product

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
VALUES = {name: [*values.split("|"), "\\N"] for name, (_, values) in POOLS.items()}

#: The first rows hold each value of `x`, and all rows together each pair of `x` and `y`.
SINGLE_ROWS = max(map(len, VALUES.values()))


def table_definition(folder: str) -> str:
    columns = ", ".join(f"{side}_{name} {type}" for side in "xy" for name, (type, _) in POOLS.items())
    return (
        f"CREATE EXTERNAL TABLE edges (n int, {columns}) ROW FORMAT DELIMITED FIELDS TERMINATED BY '|' "
        f"COLLECTION ITEMS TERMINATED BY '\\073' MAP KEYS TERMINATED BY '=' LOCATION '{folder}'"
    )


def table_text() -> str:
    lines = []
    for n, places in enumerate(product(range(SINGLE_ROWS), repeat=2)):
        fields = [values[place % len(values)] for place in reversed(places) for values in VALUES.values()]
        lines.append("|".join([str(n), *fields]) + "\n")
    return "".join(lines)


def operands(side: str) -> dict[str, str]:
    """Return an expression for each pool, and for the types that no table can hold."""
    return {name: f"{side}_{name}" for name in POOLS} | {
        "months": f"(INTERVAL ({side}_tinyint) MONTH)",
        "seconds": f"({side}_timestamp - TIMESTAMP '1970-01-01 00:00:00')",
        "null": "NULL",
    }


_COLUMNS = ["n", *re.findall(r"\b[xy]_\w+", table_definition(""))]
_ROWS = [dict(zip(_COLUMNS, line.split("|"), strict=True)) for line in table_text().splitlines()]


def inputs(sql: str, row: int) -> list[str]:
    """Return what the columns that an expression names hold in a row."""
    return [_ROWS[row][column] for column in re.findall(r"\b[xy]_\w+", sql)]
