"""A damaged file gives rows or a clear error, never another exception."""

import os
from pathlib import Path
from random import Random

import pytest

from hiveplay.catalog.storage import (
    COLUMNAR_SERDE,
    CSV_SERDE,
    JSON_SERDE,
    LAZY_BINARY_SERDE,
    OPENX_JSON_SERDE,
)
from hiveplay.errors import DataError, HiveError
from hiveplay.formats.sniffing.model import Options, Unreadable
from hiveplay.formats.sniffing.new_table import discover
from hiveplay.formats.sniffing.sources import Source

DATA = Path(__file__).parent.parent / "data" / "formats"
ROUNDS = int(os.environ.get("HIVEPLAY_FUZZ_ROUNDS", "15"))
COLUMNS = """b BOOLEAN, ti TINYINT, si SMALLINT, i INT, bi BIGINT, f FLOAT, d DOUBLE, de DECIMAL(10,2),
    big DECIMAL(38,10), s STRING, vc VARCHAR(5), c CHAR(4), bin BINARY, dt DATE, ts TIMESTAMP, a ARRAY<INT>,
    m MAP<STRING,DECIMAL(5,1)>, st STRUCT<name:STRING,seen:ARRAY<TIMESTAMP>>"""
FILES = {
    "by_hive.orc": (COLUMNS, {"stored_as": "ORC"}),
    "by_hive.parquet": (COLUMNS, {"stored_as": "PARQUET"}),
    **dict.fromkeys(["by_hive.avro", "snappy.avro"], (COLUMNS, {"stored_as": "AVRO"})),
    **dict.fromkeys(["by_hive.seq", "records.seq", "blocks.seq"], (COLUMNS, {"stored_as": "SEQUENCEFILE"})),
    "binary.seq": (COLUMNS, {"stored_as": "SEQUENCEFILE", "serde": LAZY_BINARY_SERDE}),
    "by_hive.rc": (COLUMNS, {"stored_as": "RCFILE"}),
    "text.rc": (COLUMNS, {"stored_as": "RCFILE", "serde": COLUMNAR_SERDE}),
    **dict.fromkeys(["hadoop.txt.snappy", "hadoop.txt.lz4"], ("a INT, b STRING", {})),
    "by_hive.json": (COLUMNS, {"serde": JSON_SERDE}),
    "events.json": (COLUMNS, {"serde": OPENX_JSON_SERDE}),
    "by_hive.txt": (COLUMNS, {"options": {"field.delim": "1", "escape.delim": "\\"}}),
    "quotes.csv": ("a STRING, b STRING", {"serde": CSV_SERDE}),
    "spellings.csv": ("a INT, b DATE, c TIMESTAMP, d DECIMAL", {}),
    **dict.fromkeys(["report.txt.gz", "more.txt.bz2", "most.txt.deflate"], ("a INT, b STRING", {})),
}


def damaged(data, random):
    at, other = random.randrange(len(data)), random.randrange(len(data))
    return random.choice(
        [
            data[:at],
            data[:at] + data[at + 3 :],
            data[:at] + data[other : other + 9] + data[at:],
            data[:at] + bytes([random.choice(b'0-9e."\n,\\\xff')]) + data[at + 1 :],
            data[:at] + random.randbytes(1) + data[at + 1 :],
        ]
    )


@pytest.mark.parametrize("name", FILES)
def test_damage(tmp_path, layout, read, name):
    columns, options = FILES[name]
    table, random, path, messages = layout(columns, **options), Random(name), tmp_path / name, []

    def imported():
        with discover([Source(path)], Options(), messages.append) as found:
            for _, batches in found.files:
                list(batches)

    for _ in range(ROUNDS):
        path.write_bytes(damaged((DATA / name).read_bytes(), random))
        for use in (
            lambda: read(path, table, warn=lambda warning: messages.append(warning.message)),
            imported,
        ):
            try:
                use()
            except (HiveError, Unreadable) as error:
                messages.append(str(error))
    assert messages
    assert [message for message in messages if not message.isprintable()] == []


@pytest.mark.parametrize("stored_as", ["ORC", "PARQUET", "AVRO", "SEQUENCEFILE", "RCFILE"])
def test_text_in_a_columnar_table(layout, read, stored_as):
    with pytest.raises(DataError, match=r"quotes.csv: it is not an? "):
        read(DATA / "quotes.csv", layout("a INT", stored_as=stored_as))


def test_endlessly_nested_json(tmp_path, layout, read):
    (tmp_path / "f").write_text('{"a":' + "[" * 1_000_000)
    with pytest.raises(HiveError, match="Unsupported"):
        read(tmp_path / "f", layout("a INT", serde=JSON_SERDE))
