import random

import pyarrow as pa
import pytest

import hiveplay
from hiveplay.vectors.stray_bytes import decode_column, encode_column, first_stray, without_strays

PIECES = [
    b"a",
    b"\x80",
    b"\xff",
    b"\xe4\xb8",
    b"\xad",
    b"\xf4\x8f",
    *map(str.encode, "中😀\U0010fe80\U0010feff\ufffd"),
]


def test_any_bytes_become_valid_strings_and_come_back():
    generator = random.Random(1)
    values = [b"".join(generator.choices(PIECES, k=generator.randrange(5))) for _ in range(2000)]
    texts = decode_column(pa.array([b"left out", None, *values]))[1:]
    texts.validate(full=True)
    assert encode_column(texts).to_pylist() == [None, *values]
    assert without_strays(texts).to_pylist() == [None, *[value.decode(errors="replace") for value in values]]


def test_valid_text_is_not_copied():
    data = pa.array([b"plain", "中文😀".encode()])
    assert encode_column(decode_column(data)).buffers()[2].address == data.buffers()[2].address


def test_only_bytes_that_are_not_utf8_are_reported():
    assert first_stray(decode_column(pa.array([None, "\U0010fe80\ufffd".encode(), b"\xd6\xd0"]))) == 2


@pytest.mark.parametrize("stored_as", ["TEXTFILE", "ORC"])
def test_a_large_copy_keeps_its_bytes_and_their_order(tmp_path, stored_as):
    cities = [f"{city}{number}".encode("gbk") for number in range(1500) for city in ("北京", "聊城", "z")]
    (tmp_path / "gbk.txt").write_bytes(b"\n".join(cities))
    with hiveplay.connect() as connection:
        cursor = connection.cursor()
        cursor.execute("CREATE TABLE t (s STRING)")
        cursor.execute(f"LOAD DATA LOCAL INPATH '{(tmp_path / 'gbk.txt').as_posix()}' INTO TABLE t")
        cursor.execute(
            f"CREATE TABLE c STORED AS {stored_as} AS SELECT s, TIMESTAMP '9999-12-31 00:00:00' ts FROM t"
        )
        cursor.execute("SELECT s, binary(s), year(ts) FROM c ORDER BY s")
        assert cursor.fetchall() == [(city.decode(errors="replace"), city, 9999) for city in sorted(cities)]
