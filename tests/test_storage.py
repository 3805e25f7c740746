import pytest

from hiveplay.catalog.storage import codec_note, file_extension, resolve_storage


@pytest.mark.parametrize(
    ("codec", "extension", "is_replaced"),
    [
        (None, ".deflate", False),
        ("org.apache.hadoop.io.compress.GzipCodec", ".gz", False),
        ("a.LzopCodec", "", True),
    ],
)
def test_text_codecs(codec, extension, is_replaced):
    settings = {
        "hive.exec.compress.output": "true",
        "mapreduce.output.fileoutputformat.compress.codec": codec,
    }
    assert file_extension(resolve_storage(), settings.get) == extension
    assert bool(codec_note(resolve_storage(), {}, settings.get)) == is_replaced
    assert file_extension(resolve_storage("ORC"), settings.get) == ""


def test_columnar_codecs():
    assert codec_note(resolve_storage("ORC"), {"orc.compress": "snappy"}, {}.get) is None
    assert "LZO" in codec_note(resolve_storage("PARQUET"), {"parquet.compression": "lzo"}, {}.get)
