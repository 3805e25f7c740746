"""A string that a text file cannot give back gets a warning as it is written."""

import pytest

from hiveplay.catalog.storage import CSV_SERDE, JSON_SERDE
from hiveplay.formats.writing import open_writer
from hiveplay.vectors.columns import to_array

ESCAPED = {"escape.delim": "\\"}


@pytest.mark.parametrize(
    ("type", "value", "options", "serde", "words"),
    [
        ("STRING", "a\nb", None, None, "line break"),
        ("STRING", "a\rb", ESCAPED, None, "line break"),
        ("STRING", "a,\nb", ESCAPED | {"serialization.escape.crlf": "true"}, None, None),
        ("VARCHAR(9)", "a,b", None, None, "separator ','"),
        ("STRING", "a\x02b", None, None, None),
        ("ARRAY<STRING>", ["a\x02b"], None, None, "separator '\\002'"),
        ("MAP<STRING,STRING>", {"a:": "b"}, {"mapkey.delim": ":"}, None, "separator ':'"),
        ("MAP<STRING,STRING>", {"a": "b:c"}, {"mapkey.delim": ":"}, None, None),
        ("STRING", "\\N", None, None, "read back as NULL"),
        ("STRING", "\\N", ESCAPED, None, None),
        ("STRING", "", {"serialization.null.format": ""}, None, "read back as NULL"),
        ("STRING", "茶🍵", {"serialization.encoding": "GBK"}, None, "beyond gbk"),
        ("STRING", "茶", {"serialization.encoding": "GBK"}, None, None),
        ("STRING", "a\nb", None, CSV_SERDE, "line break"),
        ("STRING", "C:\\x", None, CSV_SERDE, "backslash"),
        ("STRING", 'C:\\x,"', {"escapeChar": "\\"}, CSV_SERDE, None),
        ("STRING", "a\n,b", None, JSON_SERDE, None),
    ],
)
def test_a_warning_comes_with_each_loss_and_only_then(
    tmp_path, layout, read, type, value, options, serde, words
):
    table = layout(f"v {type}, w STRING", options, serde=serde)
    writer = open_writer(tmp_path / "f", table)
    writer.write([to_array([value], table.types[0]), to_array(["w"], table.types[1])])
    assert [words in warning.message for warning in writer.close().warnings] == [True] * bool(words)
    assert (read(tmp_path / "f", table) == [(value, "w")]) == (words is None)


@pytest.fixture
def said(session):
    session.context.warn = (heard := []).append
    return heard


@pytest.mark.parametrize(
    "statement",
    [
        "CREATE TABLE t (s STRING); INSERT INTO t VALUES ('a\\nb'), ('c\\nd')",
        "CREATE TABLE t AS SELECT 'a\\nb' AS s",
        "INSERT OVERWRITE DIRECTORY '/out' SELECT 'a\\nb' AS s",
    ],
)
def test_a_write_gives_the_warning_once(run, said, statement):
    run(statement)
    assert ["splits its row in two" in message for message in said] == [True]


def test_a_sequence_file_keeps_line_breaks(run, said):
    assert run("CREATE TABLE t STORED AS SEQUENCEFILE AS SELECT 'a\\nb' AS s; SELECT * FROM t") == ["a\nb"]
    assert said == []


def test_percent_encoded_partition_folders(tmp_path, run, said):
    for name in ("dt=%E5%8C%97%E4%BA%AC", "dt=a%3Ab"):
        (tmp_path / name).mkdir()
    run(f"CREATE EXTERNAL TABLE t (a INT) PARTITIONED BY (dt STRING) LOCATION '{tmp_path.as_posix()}'")
    run("MSCK REPAIR TABLE t")
    assert ["not as 'dt=北京'" in message for message in said] == [True]


def test_orc_in_the_folders_that_tez_writes(tmp_path, run):
    inner = (tmp_path / "HIVE_UNION_SUBDIR_1").as_posix()
    run(f"CREATE EXTERNAL TABLE i (a INT) STORED AS ORC LOCATION 'file:{inner}'; INSERT INTO i VALUES (1)")
    run(f"CREATE EXTERNAL TABLE t (a INT) STORED AS ORC LOCATION 'file:{tmp_path.as_posix()}'")
    assert run("SELECT * FROM t") == ["1"]
