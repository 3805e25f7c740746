"""A file that Hive misreads gets one warning, which names the cause. A sound file gets none."""

import pytest

from hiveplay.catalog.storage import CSV_SERDE, JSON_SERDE

COLUMNS = "id INT, name STRING"


@pytest.fixture
def warnings(tmp_path, layout, read):
    def of(data, columns=COLUMNS, options=None, serde=None):
        (tmp_path / "f").write_bytes(data)
        found = []
        read(tmp_path / "f", layout(columns, options, serde=serde), warn=found.append)
        return [warning.message.removeprefix(str(tmp_path / "f")) for warning in found]

    return of


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"ID,Name\n1,a\n", ["line 1", "header", "'skip.header.line.count'='1'"]),
        (b"number,who\n1,a\n2,b\n", ["line 1", "header"]),
        (b"Report\n\nid,name\n1,a\n", ["line 3", "'skip.header.line.count'='3'"]),
        (b"Report\n1,a\n2,b\n", ["line 1", "title"]),
        (b"1\ta\n2\tb\n", ["'field.delim'='\\t'"]),
        (b"1\x01a\n2\x01b\n", ["'field.delim'='\\001'"]),
        (b'1,a\n2,"b, c"\n', ["line 2", '"b, c"', "OpenCSVSerde"]),
        ("1,a\n2,李雷\n".encode("gbk"), ["line 2", "not UTF-8", "serialization.encoding"]),
        ("1,a\n".encode("utf-16"), ["UTF-16", "BOM"]),
        (b"PAR1\x15\x04\x15", ["STORED AS PARQUET"]),
        (b"1,a\n,b\nNULL,c\n 4,d\nx,e\n", ["line 4", "' 4'", "t.id int", "spaces"]),
        (b"1,a\n\x1b[2J,b\n", ["'\\x1b[2J'"]),
        (b"1,a\n\n2,b\n", ["line 2", "blank"]),
        (b"1,a\n  \n2,b\n", ["line 2", "without values"]),
        pytest.param(b"1,a\r\n" * 9000 + b",\r\n", ["line 9001", "without values"], id="last row"),
        (b"1, a\n2, b\n", ["line 1", "a space follows each separator"]),
    ],
)
def test_delimited_text(warnings, data, words):
    (message,) = warnings(data)
    assert [word for word in words if word not in message] == []


@pytest.mark.parametrize(
    ("data", "columns", "options"),
    [
        (b"\xef\xbb\xbf1,a\r\n2,b c\r\n", COLUMNS, None),
        (b"id,name\n1,a\n", COLUMNS, {"skip.header.line.count": "1"}),
        (b'\\N,a\n,5" nail\n3\n', COLUMNS, None),
        (b'1\t{"a":"b","c":["d"]}\n', COLUMNS, {"field.delim": "\t"}),
        (b"one, two; three\nfour, five\n", "line STRING", {"field.delim": "\x01"}),
    ],
)
def test_sound_files(warnings, data, columns, options):
    assert warnings(data, columns, options) == []


def test_other_serdes(warnings):
    strings = "id STRING, name STRING"
    assert "'separatorChar'=';'" in warnings(b"1;a\n2;b\n", strings, serde=CSV_SERDE)[0]
    assert "line 1: a quote is not closed" in warnings(b'1,"a\nb"\n', strings, serde=CSV_SERDE)[0]
    assert "line 2: JsonSerDe reads a blank line as a copy" in warnings(b'{"id":1}\n\n', serde=JSON_SERDE)[0]
    assert "name holds an object" in warnings(b'{"name":{"a":1},"id":1}\n', serde=JSON_SERDE)[0]
