"""Arrow reads large blocks of text just as the SerDes' own readers do."""

import json
from random import Random

import pyarrow as pa
import pytest

from hiveplay.catalog.storage import CSV_SERDE, JSON_SERDE, OPENX_JSON_SERDE, REGEX_SERDE
from hiveplay.errors import HiveError
from hiveplay.formats.text import counting, escapes, json_columns, odd_lines, regex_lines, splitting
from hiveplay.formats.text.lazy_simple_serde import Dialect
from hiveplay.formats.text.timestamps import parse_formatted, timestamp_parser

COLUMNS = """userId INT, t TINYINT, f FLOAT, m DECIMAL(6,2), s STRING, n STRING, c CHAR(2), b BOOLEAN, d DATE,
    ts TIMESTAMP, a ARRAY<STRUCT<x:DOUBLE,y:ARRAY<BIGINT>>>"""
ODD_MEMBERS = [
    *[f'"t":{text}' for text in ("200", "1.5", '"1"', "1e1", "-0", "true", "[1]")],
    *[
        f'"m":{text}'
        for text in ('"1.005"', '"x"', "1e3", "99999", "1e30", '""', '" 1"', "0.1234567890123456789")
    ],
    *[
        f'"s":{text}'
        for text in ("1.50", '{"k":1}', r'"\ud83d"', r'"\udc00"', r'"\ud83c\udf75\u0000"', '"\t"')
    ],
    *[
        f'"ts":"{text}"'
        for text in ("2024-01-02", "2024-01-02T03:04:05Z", "2024-02-30 00:00:00", "1700000000")
    ],
    *['"n":-0', '"n":"x"', '"f":NaN', '"f":1e999', '"f":"1"', '"b":"true"', '"d":"2024-1-2"', '"d":7'],
    *['"USERID":7', r'"\u0073":"x"', '"_col1":1', '"other":NaN', '"other":{"S":1}', '"s":"1","s":"2"'],
    *['"a":[null,{"X":1}]', '"a":[{},{"y":[null]}]', '"a":{"x":1}', '"a":""'],
]
ODD_LINES = ["", "{}{}", "{} x", "[1]", "null", '{"s":"a"', " {}", "{}\r{}", '{"s":\n"a"}', "{s:1}"]


@pytest.fixture
def both_ways(tmp_path, monkeypatch, read):
    def outcome(table):
        try:
            return repr(read(tmp_path / "f", table))
        except HiveError as error:
            return str(error)

    def compare(lines, table, module):
        (tmp_path / "f").write_bytes("\n".join(lines).encode())
        monkeypatch.setattr(module, "SMALL_BLOCK", 1 << 30)
        expected = outcome(table)
        monkeypatch.setattr(module, "SMALL_BLOCK", 500)
        assert outcome(table) == expected, lines[-1]

    return compare


def documents(extra):
    random = Random(1)
    for n in range(24):
        record = {
            "userId": n,
            "t": -n,
            "f": n / 7,
            "m": n / 8,
            "s": '茶"',
            "n": n,
            "c": "abc"[: n % 4],
            "b": n > 9,
        }
        record |= {
            "d": "2024-02-29",
            "ts": "2024-02-29 01:02:03.5",
            "a": [{"x": n, "y": [n] * (n % 3)}] * (n % 3),
        }
        kept = {k: None if random.random() < 0.1 else v for k, v in record.items() if random.random() < 0.9}
        yield json.dumps(kept | extra, ensure_ascii=n % 2)


@pytest.mark.parametrize("serde", [JSON_SERDE, OPENX_JSON_SERDE])
@pytest.mark.parametrize("extra", [{}, {"unused": [1, "x"]}])
def test_json(tmp_path, monkeypatch, both_ways, layout, read, serde, extra):
    table, lines = layout(COLUMNS, serde=serde), list(documents(extra))
    for last in [*ODD_LINES, *[f"{{{member}}}" for member in ODD_MEMBERS], "{}"]:
        both_ways([*lines, last, "{}"], table, json_columns)
    monkeypatch.delattr("hiveplay.formats.text.diagnostics.Advisor.decoded_lines")
    assert len(read(tmp_path / "f", table)) == len(lines) + 2


@pytest.mark.parametrize("serde", [JSON_SERDE, OPENX_JSON_SERDE])
def test_json_scalars_of_any_kind_as_strings(tmp_path, monkeypatch, both_ways, layout, read, serde):
    table = layout("s STRING, v VARCHAR(3), r STRUCT<s:STRING,v:DECIMAL(4,1)>", serde=serde)
    scalars = ["1.50", "-0", "true", '"x"', "null", "1E+3", r'"\"s\":1,"']
    lines = [f'{{"s": {text},"v":{text} ,"r":{{"s":{text},"v":1.25}}}}' for text in scalars * 4]
    for last in ['{"s":01}', '{"s":1.}', '{"s":truex}', '{"r":{"v":true}}', '{"s":[1]}', "{}"]:
        both_ways([*lines, last], table, json_columns)
    monkeypatch.delattr("hiveplay.formats.text.diagnostics.Advisor.decoded_lines")
    assert len(read(tmp_path / "f", table)) == len(lines) + 1


@pytest.mark.parametrize("serde", [JSON_SERDE, OPENX_JSON_SERDE])
def test_json_maps(tmp_path, monkeypatch, both_ways, layout, read, serde):
    table = layout("m MAP<STRING,STRING>, n MAP<STRING,DOUBLE>, i INT", serde=serde)
    maps = [None, {}, {"B": '"m":{},', "a": None}, {"茶}": "\\", "": "[x"}]
    lines = [
        json.dumps({"m": m, "n": {"k": i / 2, "j": i}, "i": i}, ensure_ascii=i % 3)
        for i, m in enumerate(maps * 9)
    ]
    odd = [
        '{"a":1}',
        '{"a":1.50, "b": true ,"c":-0,"d":01}',
        '{"a":1.50, "b": true ,"c":-0}',
        '{"a":"1","a":"2"}',
        '{"a":"1","A":"2"}',
        '{"a":[]}',
        '{"a":{}}',
        "[]",
        '""',
        '{ "a" : "b" }',
    ]
    elsewhere = [
        '{"x":{"m":{"a":"1"}}}',
        '{"x":{"m":{"a":"1"}},"m":{}}',
        '{"M":{"a":"1"}}',
        '{"n":{"a":NaN}}',
    ]
    for last in [*[f'{{"m":{text}}}' for text in odd], *elsewhere, "{}"]:
        both_ways([*lines, last], table, json_columns)
    monkeypatch.delattr("hiveplay.formats.text.diagnostics.Advisor.decoded_lines")
    assert len(read(tmp_path / "f", table)) == len(lines) + 1


@pytest.mark.parametrize("serde", [JSON_SERDE, OPENX_JSON_SERDE])
def test_json_maps_in_structs(tmp_path, monkeypatch, both_ways, layout, read, serde):
    table = layout("e STRUCT<i:INT,m:MAP<STRING,INT>>, m STRING", serde=serde)
    inner = [None, {}, {"m": None}, {"i": 1, "m": {}}, {"m": {"b": 2, "a": None}}]
    lines = [json.dumps({"e": each, "m": "x"}) for each in inner * 9]
    odd = [
        '{"x":{"m":{"a":1}}}',
        '{"x":{"m":{"a":1}},"e":{"m":{"b":2}}}',
        '{"e":{"M":{"a":1}}}',
        '{"e":{"m":7}}',
    ]
    for last in [*odd, "{}"]:
        both_ways([*lines, last], table, json_columns)
    monkeypatch.delattr("hiveplay.formats.text.diagnostics.Advisor.decoded_lines")
    assert len(read(tmp_path / "f", table)) == len(lines) + 1


@pytest.mark.parametrize(
    "pattern",
    [
        r"(\S*) (\d+) (.*)",
        r"^(-|[^ ]*)\s+(\w*)(?: (x.*))?$",
        r"(a)?(.*?)(1*)",
        r"(.) (..)(.*)",
        r"(?:(A)|(\w+)) (.*)",
    ],
)
@pytest.mark.parametrize("ignores_case", ["true", "false"])
@pytest.mark.parametrize("letters", ["aAx1 - ", "aK1 茶\u0085\u212a٣ "])
def test_patterns(both_ways, layout, pattern, ignores_case, letters):
    random, options = Random(pattern), {"input.regex": pattern, "input.regex.case.insensitive": ignores_case}
    lines = ["".join(random.choices(letters, k=random.randrange(8))) for _ in range(900)]
    both_ways(lines, layout("a VARCHAR(2), b INT, c STRING", options, serde=REGEX_SERDE), regex_lines)


@pytest.mark.parametrize("wanted", [[], [2], [2, 0]])
def test_only_the_wanted_groups_capture(tmp_path, monkeypatch, layout, read, wanted):
    (tmp_path / "f").write_text("a 1 x\nb 2\n?\n" * 9)
    table = layout("a STRING, b INT, c STRING", {"input.regex": r"(\w) (\d)(?: (x))?"}, serde=REGEX_SERDE)
    monkeypatch.setattr(regex_lines, "SMALL_BLOCK", 0)
    rows = [("a", 1, "x"), ("b", 2, None), (None, None, None)] * 9
    assert read(tmp_path / "f", table, wanted) == [tuple([row[at] for at in wanted]) for row in rows]


def test_a_group_with_a_fraction_is_no_integer(tmp_path, layout, read):
    (tmp_path / "f").write_text("1\n1.5\n" * 20)
    table = layout("a INT", {"input.regex": "(.*)"}, serde=REGEX_SERDE)
    assert read(tmp_path / "f", table) == [(1,), (None,)] * 20


def lines_of(pieces, template, seed):
    random = Random(seed)
    cells = [["".join(random.choices(pieces, k=random.randrange(4))) for _ in range(3)] for _ in range(300)]
    return [",".join(map(template.format, row)) for row in cells]


@pytest.mark.parametrize("options", [{}, {"escapeChar": "\\"}, {"escapeChar": "a"}])
def test_quoted_fields(both_ways, layout, options):
    escape = options.get("escapeChar", "\\")
    lines = lines_of(["b", " ", ",", '""', "茶", *[escape + c for c in ('"', escape, "n", ",")]], '"{}"', 1)
    both_ways(lines, layout("a STRING, b STRING, c STRING", options, serde=CSV_SERDE), splitting)


@pytest.mark.parametrize(
    "options", [{"escape.delim": "\\"}, {"serialization.encoding": "GBK", "escape.delim": "\\"}]
)
def test_escaped_fields(both_ways, layout, options):
    lines = lines_of(["1", "\x02", "茶茶", "\\,", "\\\\", "\\n", "\\N", "\\\x02"], "{}", 2)
    both_ways(lines, layout("a STRING, b ARRAY<STRING>, c INT", options), splitting)


@pytest.mark.parametrize("serde", [JSON_SERDE, OPENX_JSON_SERDE, CSV_SERDE])
def test_only_the_odd_lines_are_left_to_python(monkeypatch, both_ways, layout, serde):
    table, left, read_around = layout("a STRING, s STRING", serde=serde), [], odd_lines.read_around
    if serde == CSV_SERDE:
        plain, odd, module = '"1","x"', ["", "short", 'a 5" nail,b', "a,b\\c", "a,b,c"], splitting
    else:
        plain, odd, module = (
            ' {"a":"1", "s":"x"} ',
            ["", '{"S":"y"}', '{"s":1.50}', '{"z":1} x'],
            json_columns,
        )

    def noting(block, shape, quickly, slowly, *rest):
        return read_around(block, shape, quickly, lambda rows: left.extend(rows) or slowly(rows), *rest)

    monkeypatch.setattr(odd_lines, "read_around", noting)
    both_ways([*[plain] * 99, *odd, "", plain], table, module)
    assert left == list(range(99, 100 + len(odd)))


@pytest.mark.parametrize(
    "formats",
    ["millis", "yyyy-MM-dd'T'HH:mm:ss", "yyyy-MM-dd'T'HH:mm:ss.SSSZ,millis", "yyyy-MM-dd HH:mm:ss'Z'"],
)
def test_timestamp_formats(layout, formats):
    days = ["2024-02-29", "2023-02-29", "1000-01-01", "9999-12-31", "1969-12-31"]
    ends = ["", "Z", ".5Z", ".123Z", ".1234Z", ".123+08:00"]
    texts = [f"{day}{gap}23:59:01{end}" for day in days for gap in "T " for end in ends]
    texts += ["0", "1700000000123", "99999999999999", "-5", ""]
    parse = timestamp_parser(layout("a TIMESTAMP", {"timestamp.formats": formats}))
    assert parse_formatted(pa.array([*texts, None]), formats, parse).to_pylist() == [*map(parse, texts), None]


def test_a_blank_line_among_single_fields(both_ways, layout):
    both_ways(['"a,b"', '""', "", "c"] * 99, layout("a STRING", serde=CSV_SERDE), splitting)


@pytest.mark.parametrize("end", [b"\n", b"\r\n", b"\r"])
def test_empty_fields_are_no_blank_line(end):
    lines, wanted = [b"1,", b",", b"2,b"], {1: pa.binary()}
    rows = splitting.split_even(end.join(lines), b",", wanted, None)
    assert rows.columns[0].to_pylist() == [b"", b"", b"b"]
    assert splitting.split_even(end.join([*lines, b"", *lines]), b",", wanted, None) is None


@pytest.mark.usefixtures("with_and_without_numpy")
def test_occurrences_in_a_large_block():
    data = bytes(Random(1).choices(b"{}\n\r", k=100_001))
    for part in b"\n", b"\r\n", b"}\r\n{", b"}x", data[-9:]:
        assert counting.occurrences(data, part) == data.count(part)


def test_escapes_of_whole_columns(layout):
    dialect = Dialect(layout("a STRING", {"escape.delim": "\\", "serialization.escape.crlf": "true"}))
    fields = [line.encode() for line in lines_of("\\\\nr\n\r\x02a", "{}", 3)]
    assert escapes.unescaped(dialect, pa.array(fields)).to_pylist() == list(map(dialect.unescape, fields))
    assert escapes.unescaped(dialect, escapes.escaped(dialect, pa.array(fields))).to_pylist() == fields
