"""Text is cut into the same rows and values, whichever path reads it and wherever its splits fall."""

import gzip
from functools import cache
from random import Random

import pytest

from hiveplay.catalog.storage import CSV_SERDE, DELIMITED_JSON_SERDE, TEXT_OUTPUT
from hiveplay.errors import HiveError, UnsupportedError
from hiveplay.formats import compression, reading
from hiveplay.formats.model import FileStatistics, Split
from hiveplay.formats.text import delimited
from hiveplay.formats.text.streams import decode_rows, encode_rows
from hiveplay.formats.writing import open_writer
from hiveplay.vectors.columns import to_array

TEXT = b"\xef\xbb\xbftitle\r\nname\na\rbb\r\n\n\xef\xbb\xbfc\r\rlast"
#: Each row with its line and its offset.
ROWS = [("a", 3, 15), ("bb", 4, 17), ("", 5, 21), ("\ufeffc", 6, 22), ("", 7, 27), ("last", 8, 28)]


def placed_rows(splits, layout):
    return [
        row
        for split in splits
        for rows in reading.read(split, layout, [0], lines=True, offsets=True)
        for row in zip(
            rows.columns[0].to_pylist(), rows.lines.to_pylist(), rows.offsets.to_pylist(), strict=True
        )
    ]


@pytest.mark.parametrize("size", [1, 2, 3, 5, 16, 100])
def test_each_line_is_in_one_split(tmp_path, layout, size):
    path = tmp_path / "f"
    path.write_bytes(TEXT)
    splits = [Split(path, at, min(at + size, len(TEXT)), len(TEXT)) for at in range(0, len(TEXT), size)]
    assert placed_rows(splits, layout("s STRING", {"skip.header.line.count": "2"})) == ROWS


@pytest.mark.parametrize("size", [1, 2, 7, 100])
def test_compressed_text_streams_in_pieces(tmp_path, layout, monkeypatch, size):
    monkeypatch.setattr(compression, "SPLIT_BYTES", size)
    path = tmp_path / "f.gz"
    path.write_bytes(gzip.compress(TEXT))
    framed = layout("s STRING", {"skip.header.line.count": "2", "skip.footer.line.count": "2"})
    assert placed_rows([Split(path, 0, 1, 1)], framed) == ROWS[:-2]


def test_a_block_is_read_in_pieces(tmp_path, layout, monkeypatch):
    monkeypatch.setattr(delimited.Delimited, "batch_bytes", 1)
    (tmp_path / "f").write_bytes(TEXT)
    split = Split(tmp_path / "f", 0, len(TEXT), len(TEXT))
    assert placed_rows([split], layout("s STRING", {"skip.header.line.count": "2"})) == ROWS


def test_another_record_delimiter(tmp_path, layout, read):
    (tmp_path / "f").write_bytes(b"1,a\nb##2,c##")
    records = read(tmp_path / "f", layout("i INT, s STRING", {"textinputformat.record.delimiter": "##"}))
    assert records == [(1, "a\nb"), (2, "c")]


COLUMNS = (
    "s STRING, i INT, d DOUBLE, f FLOAT, m DECIMAL(5,2), day DATE, at TIMESTAMP, c CHAR(2), a ARRAY<INT>"
)
PLAIN = b"text,-12,2.5,0.1,123.45,2024-02-29,2024-02-29 01:02:03.5,abc,1\x022"
ODD_FIELDS = [
    b"",
    b"\\N",
    b" 1",
    b"0x1",
    b"1.999",
    b"inf",
    b"NaN",
    b"1e999",
    b"1d",
    b"2023-02-29",
    b"\xff",
    b'"',
    b"\\",
]
ODD_LINES = [b"", b"short", PLAIN + b",more", b"\r", b"\xef\xbb\xbf" + PLAIN]


@pytest.mark.parametrize("options", [{}, {"escape.delim": "\\"}, {"serialization.null.format": ""}], ids=str)
def test_large_blocks_read_as_single_values_do(tmp_path, layout, read, options):
    table, random = layout(COLUMNS, options), Random(1)
    width = len(table.columns)

    @cache
    def expected(line):
        (tmp_path / "line").write_bytes(PLAIN + b"\n" + line + b"\n")
        return read(tmp_path / "line", table)[1]

    for odd in [b",".join([field] * width) for field in ODD_FIELDS] + ODD_LINES:
        data = b"\n".join([PLAIN] * 100 + [odd] + [PLAIN] * 40)
        (tmp_path / "f").write_bytes(data)
        for wanted in (range(width), [random.randrange(width)], []):
            rows = [tuple(values[index] for index in wanted) for values in map(expected, data.splitlines())]
            assert repr(read(tmp_path / "f", table, wanted)) == repr(rows), odd


@pytest.mark.parametrize(
    "options", [{}, {"separatorChar": "\t", "quoteChar": "'", "escapeChar": "^"}], ids=str
)
def test_large_blocks_of_csv_read_as_single_lines_do(tmp_path, layout, read, options):
    table, random = layout("a STRING, b STRING, c STRING", options, serde=CSV_SERDE), Random(1)
    spelling = str.maketrans(',"\\', "".join(options.values()) or ',"\\')
    fields = ["", "a", '""', '"a,b"', '" "', ' "a"', '"a" ', 'a"b', '"a""b"', '"a', "\\", "你", '","', "\r"]
    lines = [",".join(random.choices(fields, k=random.choice([1, 3, 3, 3, 4]))) for _ in range(150)]

    def rows_of(text):
        (tmp_path / "f").write_bytes(text.translate(spelling).encode())
        return read(tmp_path / "f", table)

    plain = f'1,"x,y",{"z" * 3000}\n'
    for line in lines:
        assert rows_of(f"{line}\n{plain * 3}") == rows_of(f"{line}\n") + rows_of(plain) * 3, line


@pytest.mark.parametrize("name", ["f", "f.gz", "f.bz2", "f.deflate"])
def test_written_text_reads_back(tmp_path, layout, read, name):
    table = layout("d DOUBLE, s STRING")
    writer = open_writer(tmp_path / name, table)
    for _ in range(2):
        writer.write([to_array([1e7, None] * 10, table.types[0]), to_array(["你", ""] * 10, table.types[1])])
    counted = FileStatistics(40, 20 * len("1.0E7,你\\N,".encode()))
    assert writer.close() == counted == reading.measure(tmp_path / name, table)
    assert read(tmp_path / name, table) == [(1e7, "你"), (None, "")] * 20


def test_a_script_gets_nested_values_as_json(layout):
    sent = layout("i INT, m MAP<STRING,INT>", {"field.delim": "9"}, serde=DELIMITED_JSON_SERDE)
    data = encode_rows(
        [to_array([1, None], sent.types[0]), to_array([{"a": None}, None], sent.types[1])], sent
    )
    assert data == b'1\t{"a":null}\n\\N\t\\N\n'
    received = layout(
        "k STRING, v STRING", {"field.delim": "9", "serialization.last.column.takes.rest": "true"}
    )
    assert [column.to_pylist() for column in decode_rows(b"a\tb\tc\nd\n", received)] == [
        ["a", "d"],
        ["b\tc", None],
    ]


def test_csv_holds_no_nested_values(run):
    with pytest.raises(HiveError, match="array<int>"):
        run(f"CREATE TABLE t ROW FORMAT SERDE '{CSV_SERDE}' AS SELECT array(1) a")


def test_an_lzo_table_holds_plain_text(run):
    formats = f"INPUTFORMAT 'com.hadoop.mapred.DeprecatedLzoTextInputFormat' OUTPUTFORMAT '{TEXT_OUTPUT}'"
    assert run(f"CREATE TABLE t (a INT) STORED AS {formats}; INSERT INTO t VALUES (1); SELECT * FROM t") == [
        "1"
    ]


@pytest.mark.parametrize(("name", "serde"), [("f.lzo", None), ("f", "com.example.OwnSerDe")])
def test_other_formats_are_unsupported(tmp_path, layout, read, name, serde):
    (tmp_path / name).write_bytes(b"1\n")
    with pytest.raises(UnsupportedError):
        read(tmp_path / name, layout("i INT", serde=serde))
