"""Avro, SequenceFile, RCFile and the codecs give back what was written, on every way through the code."""

import gzip
import json
from decimal import Decimal
from pathlib import Path
from random import Random

import fastavro
import pytest

from hiveplay.catalog.model import DataFile
from hiveplay.catalog.storage import (
    COLUMNAR_SERDE,
    JSON_SERDE,
    LAZY_BINARY_SERDE,
    OPENX_JSON_SERDE,
    OUTPUT_CODEC,
)
from hiveplay.datatypes.types import ArrayType, DecimalType, MapType, StructType, UnionType
from hiveplay.errors import DataError
from hiveplay.formats import model, reading
from hiveplay.formats.avro import decoding
from hiveplay.formats.avro.blocks import container
from hiveplay.formats.writing import open_writer
from hiveplay.vectors.columns import to_array

DATA = Path(__file__).parent.parent / "data" / "formats"
COLUMNS = """b BOOLEAN, i INT, l BIGINT, f FLOAT, d DOUBLE, m DECIMAL(9,2), big DECIMAL(38,5), s STRING,
    dt DATE, ts TIMESTAMP, a ARRAY<ARRAY<BIGINT>>, k MAP<STRING,DECIMAL(4,1)>,
    st STRUCT<x:ARRAY<STRING>,y:STRUCT<z:TIMESTAMP,w:BOOLEAN>>"""
COMPRESSED = {"hive.exec.compress.output": "true", "field.delim": "1"}
PLAIN = {"field.delim": "1"}
TABLES = {
    "avro": ("AVRO", None, PLAIN),
    **{
        f"avro_{codec}": ("AVRO", None, COMPRESSED | {"avro.output.codec": codec})
        for codec in ("deflate", "snappy", "bzip2", "xz", "zstandard")
    },
    "sequence": ("SEQUENCEFILE", None, PLAIN),
    "sequence_lz4": ("SEQUENCEFILE", None, COMPRESSED | {OUTPUT_CODEC: "Lz4Codec"}),
    "sequence_binary": ("SEQUENCEFILE", LAZY_BINARY_SERDE, PLAIN),
    "sequence_json": ("SEQUENCEFILE", JSON_SERDE, COMPRESSED),
    "openx_json": ("TEXTFILE", OPENX_JSON_SERDE, PLAIN),
    "rcfile": ("RCFILE", None, PLAIN),
    "rcfile_snappy": ("RCFILE", None, COMPRESSED | {OUTPUT_CODEC: "SnappyCodec"}),
    "rcfile_text": ("RCFILE", COLUMNAR_SERDE, COMPRESSED | {OUTPUT_CODEC: "ZStandardCodec"}),
    **{f"text{suffix}": ("TEXTFILE", None, PLAIN) for suffix in (".snappy", ".lz4", ".zst")},
}


def value(type, random, is_nested=False):
    def whole(bits):
        return random.randrange(-(1 << (size := random.randrange(bits))), 1 << size)

    def inner(type):
        return value(type, random, True)

    # Delimited text cannot tell a list of one NULL or one empty item from no list.
    if random.random() < 0.15 and not (is_nested and not type.is_primitive):
        return None
    match type:
        case ArrayType():
            return [inner(type.element) for _ in range(random.choice([2, 9] if is_nested else [0, 2, 3]))]
        case MapType():
            return {key: inner(type.value) for key in "abc"[: random.randrange(4)]}
        case StructType():
            return tuple([inner(field.type) for field in type.fields])
        case UnionType():
            tag = random.randrange(len(type.alternatives))
            return type.value_of(tag, content) if (content := inner(type.alternatives[tag])) else None
        case DecimalType():
            return Decimal(f"{whole(int(type.precision * 3.3))}e-{type.scale}")
    return {
        "boolean": lambda: random.random() < 0.5,
        "int": lambda: whole(32),
        "bigint": lambda: whole(64),
        "float": lambda: whole(12) / 8,
        "double": lambda: random.gauss(0, 1e9),
        "string": lambda: "".join(random.choices("ab 茶", k=random.choice([0, 1, 5, 130, 300]))),
        "date": lambda: whole(19),
        "timestamp": lambda: Decimal(whole(36)) + Decimal(random.choice([0, 0, 120, 1])) / 1000,
    }[type.name]()


def written(path, table, count, batches=1):
    random = Random(path.name)
    records = [tuple([value(type, random) for type in table.types]) for _ in range(count)]
    writer = open_writer(path, table)
    columns = list(map(to_array, zip(*records, strict=True), table.types))
    for batch in range(batches):
        step = count // batches
        writer.write([column[batch * step : (batch + 1) * step] for column in columns])
    assert writer.close().rows == count
    return records


@pytest.mark.parametrize("name", TABLES)
def test_round_trip_in_many_splits(tmp_path, monkeypatch, layout, read, name):
    stored_as, serde, options = TABLES[name]
    table, path = layout(COLUMNS, options, stored_as=stored_as, serde=serde), tmp_path / name
    records = written(path, table, 200, batches=5)
    monkeypatch.setattr(model, "SPLIT_BYTES", 1999)
    assert read(path, table) == records
    splits = reading.splits(DataFile(path, path.stat().st_size), table)
    numbered = [rows for split in splits[:9] for rows in reading.read(split, table, [], lines=True)]
    lines = [line for rows in numbered for line in rows.lines.to_pylist()]
    assert lines == list(range(1, max(len(lines), 1) + 1))
    assert reading.measure(path, table).rows == 200


@pytest.mark.parametrize("name", TABLES)
def test_a_file_without_rows(tmp_path, layout, read, name):
    stored_as, serde, options = TABLES[name]
    table = layout(COLUMNS, options, stored_as=stored_as, serde=serde)
    open_writer(tmp_path / name, table).close()
    assert read(tmp_path / name, table) == []


@pytest.mark.parametrize("stored_as", ["AVRO", "RCFILE"])
def test_unions(tmp_path, layout, read, stored_as):
    table = layout("u UNIONTYPE<INT,STRING,ARRAY<DATE>>, i INT", stored_as=stored_as)
    records = written(tmp_path / "f", table, 60)
    assert read(tmp_path / "f", table) == records


@pytest.mark.parametrize("wanted", [range(13), [12, 1], [7], [10, 11]])
def test_polars_reads_avro_alike(tmp_path, monkeypatch, layout, read, wanted):
    table = layout(COLUMNS, stored_as="AVRO")
    records = written(tmp_path / "f", table, 300)
    monkeypatch.setattr(decoding.POLARS, "repays", lambda *_: True)
    monkeypatch.delattr(decoding, "_records")
    assert read(tmp_path / "f", table, wanted) == [tuple([row[at] for at in wanted]) for row in records]


@pytest.mark.parametrize("wanted", [[0], [1], [0, 1, 2]])
def test_avro_with_more_bytes_than_its_count_of_rows(tmp_path, monkeypatch, layout, read, wanted):
    """Java says "Block read partially, the data may be corrupt"."""
    fields = [
        {"name": name, "type": type} for name, type in (("b", "boolean"), ("n", "long"), ("s", "string"))
    ]
    schema = json.dumps({"type": "record", "name": "r", "fields": fields})
    (tmp_path / "f").write_bytes(container(schema, 50, b"\1\2\2x" * 51))
    monkeypatch.setattr(decoding.POLARS, "repays", lambda *_: True)
    with pytest.raises(DataError, match="Cannot read"):
        read(tmp_path / "f", layout("b BOOLEAN, n BIGINT, s STRING", stored_as="AVRO"), wanted)


@pytest.mark.parametrize("is_large", [False, True])
@pytest.mark.parametrize(
    ("type", "column", "value"),
    [
        ("boolean", "BOOLEAN", b"\3"),
        ("boolean", "BOOLEAN", b"\2"),
        ("int", "INT", b"\x80\x80\x80\x80\x10"),
        ({"type": "enum", "name": "e", "symbols": ["A"]}, "STRING", b"\2"),
    ],
)
def test_an_avro_value_that_its_type_cannot_have(
    tmp_path, monkeypatch, layout, read, is_large, type, column, value
):
    schema = json.dumps({"type": "record", "name": "r", "fields": [{"name": "a", "type": type}]})
    (tmp_path / "f").write_bytes(container(schema, 3, b"\0" + value + b"\0"))
    monkeypatch.setattr(decoding.POLARS, "repays", lambda *_: is_large)
    table = layout(f"a {column}", stored_as="AVRO", options={"avro.schema.literal": schema})
    with pytest.raises(DataError, match="cut short or damaged"):
        read(tmp_path / "f", table)


def test_another_library_reads_our_avro(tmp_path, layout):
    records = written(
        tmp_path / "f", layout("l BIGINT, m DECIMAL(20,3), a ARRAY<STRING>", stored_as="AVRO"), 99
    )
    with (tmp_path / "f").open("rb") as file:
        assert [tuple(record.values()) for record in fastavro.reader(file)] == records


def test_avro_tells_letter_cases_apart(tmp_path, layout, read):
    with (tmp_path / "f").open("wb") as file:
        schema = {"type": "record", "name": "r", "fields": [{"name": "userId", "type": "int"}]}
        fastavro.writer(file, schema, [{"userId": 1}])
    warnings = []
    assert read(tmp_path / "f", layout("userId INT", stored_as="AVRO"), warn=warnings.append) == [(None,)]
    assert "tells it from the file's 'userId'" in warnings[0].message


def test_a_table_follows_its_schema_file(tmp_path, run):
    schema = tmp_path / "r.avsc"
    template = '{"type": "record", "name": "r", "fields": [{"name": "a", "type": "int"}%s]}'
    schema.write_text(template % "")
    run(f"CREATE TABLE t STORED AS AVRO TBLPROPERTIES ('avro.schema.url'='{schema.as_posix()}')")
    run("INSERT INTO t VALUES (1)")
    schema.write_text(template % ', {"name": "b", "type": "string", "default": "new"}')
    assert run("SELECT a, b FROM t") == ["1\tnew"]
    schema.unlink()
    with pytest.raises(DataError, match="Unable to read schema from given path"):
        run("SELECT max(a) FROM t")
    assert "t" not in run("DROP TABLE t; SHOW TABLES")


@pytest.mark.parametrize("name", ["hadoop.txt.snappy", "hadoop.txt.lz4"])
def test_text_that_hadoop_compressed(layout, read, name):
    """The text was written in one call, with a buffer so small that its block has several chunks."""
    assert read(DATA / name, layout("n INT, s STRING")) == [(n, "row") for n in range(300)]


@pytest.mark.parametrize("suffix", [".snappy", ".lz4", ".zst"])
def test_another_codec_under_its_name(tmp_path, layout, read, suffix):
    (path := tmp_path / f"f{suffix}").write_bytes(gzip.compress(b"1\n" * 99))
    with pytest.raises(DataError, match=f"Cannot read .*f{suffix}"):
        read(path, layout("n INT"))
