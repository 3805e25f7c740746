"""The OpenX SerDe. The values are those of its documentation, or of its jar in real Hive."""

from decimal import Decimal

import pytest

from hiveplay.catalog.storage import OPENX_JSON_SERDE
from hiveplay.errors import DataError

NOON = Decimal(1704196800)
LENIENT = {"ignore.malformed.json": "true"}


@pytest.fixture
def row(tmp_path, layout, read):
    def read_line(line, columns, options=None, wanted=None):
        (tmp_path / "f").write_bytes(line.encode() + b"\n")
        (record,) = read(tmp_path / "f", layout(columns, options, serde=OPENX_JSON_SERDE), wanted)
        return record

    return read_line


@pytest.mark.parametrize(
    ("type", "text", "value"),
    [
        ("TINYINT", "300", 44),
        ("INT", "-1.9", -1),
        ("INT", '"12"', 12),
        ("INT", '"0x1F"', 31),
        ("INT", "3000000000", -1294967296),
        ("DOUBLE", '" 12"', 12.0),
        ("DECIMAL(10,2)", '"1.5"', Decimal("1.5")),
        ("BOOLEAN", '"TRUE"', True),
        ("BOOLEAN", "1", False),
        ("STRING", "true", "true"),
        ("STRING", '{"b": {"c": [1, "s", null]}}', '{"b":{"c":[1,"s",null]}}'),
        ("STRING", "'q'", "q"),
        ("STRING", "abc", "abc"),
        ("BINARY", '"aGk="', b"hi"),
        ("DATE", "300", 300),
        ("TIMESTAMP", '"2024-01-02T12:00:00"', NOON),
        ("TIMESTAMP", '"2024-01-02T20:00:00.5+08:00"', NOON + Decimal("0.5")),
        ("TIMESTAMP", "1704196800", NOON),
        ("TIMESTAMP", "1704196800250", NOON + Decimal("0.25")),
        ("ARRAY<INT>", '[1, "2"]', [1, 2]),
        ("ARRAY<INT>", "7", [7]),
        ("ARRAY<INT>", '""', None),
        ("MAP<INT,STRING>", '{"1": "a"}', {1: "a"}),
        ("STRUCT<x:INT,b:STRING>", '[1, "2"]', (1, "2")),
        ("STRUCT<x:INT,b:STRING>", '{"X": 1}', (1, None)),
        ("UNIONTYPE<INT,STRING>", '"x"', (1, None, "x")),
    ],
)
def test_values(row, type, text, value):
    assert row(f'{{"v": {text}}}', f"v {type}") == (value,)


@pytest.mark.parametrize(
    ("line", "options", "record"),
    [
        ("", None, (None, None)),
        ("abc", None, (None, None)),
        ('{"a": 1} x', None, (1, None)),
        ('[1, "x"]', None, (1, "x")),
        ('{"A": 1, "a": 2}', None, (2, None)),
        ('{"a": 1', LENIENT, (None, None)),
        ('{"A": 1, "b_c": "x"}', {"case.insensitive": "false"}, (None, "x")),
        ('{"A": 1, "a": 2}', {"case.insensitive": "false", "mapping.b_c": "A"}, (2, "1")),
        ('{"timeStamp": 1, "a": 5}', {"mapping.a": "timeStamp"}, (1, None)),
        ('{"b.c": "x"}', {"dots.in.keys": "true"}, (None, "x")),
    ],
)
def test_lines_and_properties(row, line, options, record):
    assert row(line, "a INT, b_c STRING", options) == record


def test_what_fails(row):
    with pytest.raises(DataError, match=r"not a valid JSON Object.*line 1"):
        row('{"a": 1', "a INT")
    with pytest.raises(DataError, match=r"'x' cannot be read as int.*line 1"):
        row('{"a": "x", "b": "y"}', "a INT, b STRING", LENIENT)
    assert row('{"a": "x", "b": "y"}', "a INT, b STRING", wanted=[1]) == ("y",)


@pytest.mark.parametrize(
    ("properties", "line"),
    [
        ("'a'='b'", '{"s":"a\\n茶","a":[1,null],"st":{"x":1}}'),
        (
            "'explicit.null'='true', 'mapping.s'='Other'",
            '{"n":null,"other":"a\\n茶","a":[1,null],"st":{"x":1,"y":null}}',
        ),
    ],
)
def test_writing(tmp_path, run, properties, line):
    run(
        "CREATE TABLE t (n INT, s STRING, a ARRAY<INT>, st STRUCT<x:INT,y:INT>)"
        f" ROW FORMAT SERDE '{OPENX_JSON_SERDE}'"
        f" WITH SERDEPROPERTIES ({properties}) LOCATION 'file:{tmp_path.as_posix()}';"
        "INSERT INTO t SELECT NULL, 'a\\n茶', array(1, NULL), named_struct('x', 1, 'y', int(NULL))"
    )
    assert (tmp_path / "000000_0").read_text("utf-8") == f"{line}\n"
