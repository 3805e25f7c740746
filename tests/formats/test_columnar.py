"""ORC and Parquet. What real Hive makes of the same files is in tests/scripts/formats."""

from datetime import datetime
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pyorc
import pytest

from hiveplay.datatypes.stray_bytes import decode_text
from hiveplay.errors import DataError, UnsupportedError
from hiveplay.formats import reading
from hiveplay.formats.columnar import columnar_format as columnar
from hiveplay.formats.model import Split
from hiveplay.formats.writing import open_writer
from hiveplay.vectors.columns import to_array

DATA = Path(__file__).parent.parent / "data" / "formats"
FAR, FINE = Decimal("253402300799.000000000"), Decimal("1.000000001")
both_formats = pytest.mark.parametrize("stored_as", ["ORC", "PARQUET"])


def write(path, table, *batches):
    writer = open_writer(path, table)
    for rows in batches:
        # Arrays come to a writer as slices.
        columns = zip(*[rows[-1], *rows], strict=True)
        writer.write([to_array(column, type)[1:] for column, type in zip(columns, table.types, strict=True)])
    return writer.close()


@both_formats
def test_rows_beyond_the_buffer_wait_in_files(tmp_path, layout, read, monkeypatch, stored_as):
    monkeypatch.setattr(columnar, "_BUFFER_BYTES", 100)
    table = layout("far TIMESTAMP, m MAP<STRING,STRUCT<at:ARRAY<TIMESTAMP>>>, c CHAR(3)", stored_as=stored_as)
    first = [(None, {"a": ([None],), "b": None}, "x  "), (None, None, None)] * 5
    second = [(FAR, {"c": ([FINE],)}, "   "), (None, {}, "xyz")]
    assert write(tmp_path / "f", table, first, first, second).rows == 22
    assert read(tmp_path / "f", table) == first + first + second
    assert read(tmp_path / "f", table, []) == [()] * 22
    assert [path.name for path in tmp_path.iterdir()] == ["f"]


@both_formats
def test_a_file_without_rows(tmp_path, layout, read, stored_as):
    table = layout("a ARRAY<INT>, m MAP<INT,INT>", stored_as=stored_as)
    assert write(tmp_path / "f", table).rows == 0
    assert read(tmp_path / "f", table) == []


def test_parquet_cannot_hold_both_nanoseconds_and_far_years(tmp_path, layout):
    with pytest.raises(UnsupportedError, match="nanoseconds"):
        write(tmp_path / "f", layout("at TIMESTAMP", stored_as="PARQUET"), [(FAR,), (FINE,)])


def test_orc_timestamps_as_java_reads_them(tmp_path, layout, read):
    table = layout(
        "at TIMESTAMP, s STRUCT<Seen:ARRAY<TIMESTAMP>,d:DATE>, n DECIMAL(38,2), c CHAR(2)", stored_as="ORC"
    )
    early = Decimal("-302443199.5")
    rows = [(early, ([FAR, FINE], -719162), Decimal("9" * 36 + ".99"), "a "), (None, None, None, None)]
    assert write(tmp_path / "f", table, rows).warnings == ()
    assert read(tmp_path / "f", table) == rows

    class Parts(pyorc.converters.TimestampConverter):
        from_orc = staticmethod(lambda seconds, nanoseconds, zone: (seconds, nanoseconds))

    with (tmp_path / "f").open("rb") as file:
        stored = next(pyorc.Reader(file, converters={pyorc.TypeKind.TIMESTAMP: Parts}))
    assert stored[0] == (-302443200, 500_000_000)
    (warning,) = write(tmp_path / "g", table, [(Decimal("-0.5"), None, None, None)]).warnings
    assert "last second of 1969" in warning.message
    table = layout("at TIMESTAMP, s STRING", stored_as="ORC")
    (warning,) = write(tmp_path / "h", table, [(early, decode_text(b"a\xff"))]).warnings
    assert "U+FFFD" in warning.message


@both_formats
def test_a_null_key_is_refused(tmp_path, layout, stored_as):
    with pytest.raises(DataError, match="NULL key"):
        write(tmp_path / "g", layout("m MAP<INT,INT>", stored_as=stored_as), [({None: 1},)])


@both_formats
def test_a_renamed_column_is_null_with_a_warning(tmp_path, layout, read, stored_as):
    write(tmp_path / "f", layout("a INT, b INT", stored_as=stored_as), [(1, 2)])
    found = []
    assert read(
        tmp_path / "f", layout("x INT, B INT, added INT", stored_as=stored_as), warn=found.append
    ) == [(None, 2, None)]
    assert ["no column 'x'" in warning.message for warning in found] == [True]


@pytest.mark.parametrize(
    ("file", "columns", "words"),
    [
        ("capitals.orc", "id BIGINT", "SET orc.schema.evolution.case.sensitive=false"),
        ("capitals.orc", "st STRUCT<a:BIGINT,b:BIGINT>", "t.st.a is NULL"),
        ("integers.parquet", "u32 BIGINT", "holds 3000000000, which Hive reads as NULL"),
        ("integers.parquet", "i32 DOUBLE", "rounds to a FLOAT"),
        ("integers.parquet", "us TIMESTAMP", "Hive 3.1 reads only as BIGINT"),
    ],
)
def test_surprises_have_a_warning(layout, read, file, columns, words):
    found = []
    read(DATA / file, layout(columns, stored_as=file.partition(".")[2]), warn=found.append)
    assert [words in warning.message for warning in found] == [True]


def test_orc_without_names_matches_by_position(tmp_path, layout, read):
    write(tmp_path / "f", layout("`_col0` INT, `_col1` STRING", stored_as="ORC"), [(1, "a")])
    assert read(tmp_path / "f", layout("id BIGINT, name STRING", stored_as="ORC")) == [(1, "a")]


def test_each_row_group_is_in_one_split(tmp_path, layout):
    path, table = tmp_path / "f", layout("n BIGINT", stored_as="PARQUET")
    pq.write_table(pa.table({"n": range(1, 101)}), path, row_group_size=7)
    size = path.stat().st_size
    splits = [Split(path, at, min(at + 300, size), size) for at in range(0, size, 300)]
    batches = [rows for split in splits for rows in reading.read(split, table, [0], lines=True)]
    assert [n for rows in batches for n in rows.columns[0].to_pylist()] == list(range(1, 101))
    assert all(rows.lines == rows.columns[0] for rows in batches)


def test_a_footer_that_counts_other_rows_is_an_error(tmp_path, layout, read):
    pq.write_table(pa.table({"a": pa.array([1] * 50, pa.int32())}), tmp_path / "f")
    # The footer has its numbers doubled, and the last of them is the row group's.
    before, _, after = (tmp_path / "f").read_bytes().rpartition(b"\x16\x64")
    (tmp_path / "f").write_bytes(before + b"\x16\x66" + after)
    with pytest.raises(DataError, match="other rows than its footer says"):
        read(tmp_path / "f", layout("a int", stored_as="parquet"))


def test_parquet_from_other_writers(tmp_path, layout, read):
    columns = {
        "Kind": pa.array(["a"]).dictionary_encode(),
        "at": pa.array([datetime(1970, 1, 2)], pa.timestamp("ms", "UTC")),
        "tags": pa.array([["x"]], pa.large_list(pa.large_string())),
        "price": pa.array([1.5]),
    }
    pq.write_table(pa.table(columns), tmp_path / "f")
    table = layout("tags ARRAY<STRING>, kind STRING, at TIMESTAMP, price FLOAT", stored_as="PARQUET")
    assert read(tmp_path / "f", table, [0, 1, 2]) == [(["x"], "a", 86400)]
    with pytest.raises(DataError, match="cannot read double as float"):
        read(tmp_path / "f", table)


def test_parquet_has_dictionaries_only_where_values_repeat(tmp_path, layout):
    table = layout("a INT, b STRING, c ARRAY<STRUCT<x:INT,y:INT>>, d MAP<STRING,INT>", stored_as="PARQUET")
    rows = [(n, "x", [(n, 1)], {"k": n}) for n in range(5000)]
    writer = open_writer(tmp_path / "f", table)
    writer.write(list(map(to_array, zip(*rows, strict=True), table.types)))
    writer.close()
    group = pq.read_metadata(tmp_path / "f").row_group(0)
    assert [group.column(at).has_dictionary_page for at in range(6)] == [
        False,
        True,
        False,
        True,
        True,
        False,
    ]
