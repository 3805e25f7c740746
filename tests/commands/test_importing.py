"""`.import` makes the same table however a file was saved, or says what is in the way."""

import pytest

from hiveplay.commands.dml.importing import import_file
from hiveplay.errors import HiveError

CLEAN = """\
id,zip,card,amount,day,paid,note
1,01234,12345678901234567890,1234.50,2024-01-31,true,"big, ""heavy""
box"
2,90210,22345678901234567890,-7,2024-02-03,false,王伟
3,00501,32345678901234567890,,2024-12-25,true," x "
"""
TYPES = ["id INT", "zip STRING", "card STRING", "amount DOUBLE", "day DATE", "paid BOOLEAN", "note STRING"]
ROWS = [
    '["1","01234","12345678901234567890","1234.5","2024-01-31","TRUE","big, \\"heavy\\"\\nbox"]',
    '["2","90210","22345678901234567890","-7.0","2024-02-03","FALSE","王伟"]',
    '["3","00501","32345678901234567890",null,"2024-12-25","TRUE"," x "]',
]


@pytest.fixture
def imported(session, tmp_path):
    """Imports text as the table `t`, and returns the declared columns and the warnings."""

    def of(content, name="t.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        warnings = []
        session.context.warn = warnings.append
        ddl = [line for (line,) in import_file(str(tmp_path / name), None, session.context).rows]
        return [line.strip(" ,") for line in ddl[1:-1]], warnings

    return of


def separated(separator):
    return CLEAN.replace(",", separator).replace(f"big{separator}", "big,")


SAVED = {
    "clean": CLEAN,
    "semicolons": separated(";"),
    "tabs": separated("\t"),
    "spaces": separated(", "),
    "sep line": "sep=|\n" + separated("|"),
    "BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n").replace('""\r\n', '""\n'),
    "blank rows": "\n" + CLEAN.replace("\n2", "\n  \n\n2") + ",,,,,,\n",
    "trailing separators": CLEAN.replace("\n", ",\n").replace('"",\n', '""\n'),
    "other spellings": CLEAN.replace("id,zip", '"ID ",Zip')
    .replace("true", "TRUE")
    .replace("2024-02-03", "2024/2/3"),
    "title": "Orders,,,,,,\nMade today\n\n" + CLEAN,
}


@pytest.mark.parametrize("way", SAVED)
def test_ways_to_save_a_table(imported, run, way):
    columns, warnings = imported(SAVED[way])
    assert columns == TYPES
    assert len(warnings) == (way == "title")
    assert (
        run("SELECT array(string(id), zip, card, string(amount), string(day), string(paid), note) FROM t")
        == ROWS
    )


@pytest.mark.parametrize(
    ("values", "type", "words"),
    [
        (["1", "NULL", "3000000000"], "BIGINT", None),
        (["0.1234567890123456789", "10"], "DECIMAL(38,19)", None),
        (["2024-01-31T08:15", "2024-02-01"], "TIMESTAMP", None),
        (["+4712345678", "007"], "STRING", None),
        (["1,5", "2"], "STRING", "'1,5' looks like a number"),
        (["1.234", "2"], "DOUBLE", "decimal point"),
        (["1", "n/a", "3"], "STRING", "'n/a'"),
        (["01/02/2024"], "STRING", "looks like a date"),
        (["2023-02-30"], "STRING", "no day"),
        (["2024-01-31T08:15:00Z"], "STRING", "time zone"),
        (["1", "2", "Total"], "STRING", "totals"),
        (["12", "1e5", "2E3"], "STRING", "'1e5' may be a code"),
        (["1e5", "2.5E-3"], "DOUBLE", None),
        (["1.9", "1.10", "1.1"], "STRING", "'1.1' and '1.10' would be one number"),
        (["1.10", "1.25", "2"], "DOUBLE", None),
    ],
)
def test_a_type_holds_every_value(imported, values, type, words):
    columns, warnings = imported("n;v\n" + "".join(f"1;{value}\n" for value in values))
    assert columns[1] == f"v {type}"
    assert words in warnings[0] if words else not warnings


def test_versions_are_told_by_their_name(imported):
    assert imported("app_version,price\n1.9,1.9\n1.10,1.10\n")[0] == ["app_version STRING", "price DOUBLE"]


@pytest.fixture
def small_pieces(monkeypatch):
    monkeypatch.setattr("hiveplay.formats.sniffing.files._PIECE_BYTES", 61)
    monkeypatch.setattr("hiveplay.formats.sniffing.files._MEMORY_BYTES", 100)


def test_the_last_piece_of_a_csv_file_counts(imported, run, small_pieces):
    rows = [f'{n},{n},{n},"x{chr(10) * (n % 50 == 0)}"' for n in range(300)]
    columns, (warning,) = imported("\r\n".join(["a,b,c,d", *rows, "", "3000000000, 0.5,n/a,王"]))
    assert columns == ["a BIGINT", "b DOUBLE", "c STRING", "d STRING"]
    assert "(line 309)" in warning
    assert run("SELECT count(*), sum(a), sum(b), sum(length(d)) FROM t") == ["301\t3000044850\t44850.5\t307"]


def test_the_last_piece_of_a_json_file_counts(imported, run, small_pieces):
    records = [f'{{"a":{n},"b":true,"m":{{"k{n}":{n}}},"s":"{"王" * 30}"}}' for n in range(210)]
    columns, (warning,) = imported("[" + ",\n".join([*records, '{"a":0.5,"b":[],"new":1}']) + "]", "t.json")
    assert columns == ["a DOUBLE", "b STRING", "m MAP<STRING, INT>", "s STRING", "new INT"]
    assert "(record 211)" in warning
    assert run("SELECT count(*), sum(a), max(m['k7']), min(b) FROM t") == ["211\t21945.5\t7\t[]"]


def test_names(imported):
    columns, _ = imported("Order Date,from,姓名,,a`b,A B\n1,2,3,4,5,6\n")
    assert columns == ["order_date INT", "`from` INT", "`姓名` INT", "col4 INT", "a_b INT", "a_b_2 INT"]


def test_without_a_header(imported, run):
    columns, (warning,) = imported('1\ta\n2\t"b" c\n', "t.tsv")
    assert columns == ["col1 INT", "col2 STRING"]
    assert "numbered" in warning
    assert run("SELECT * FROM t") == ["1\ta", '2\t"b" c']


@pytest.mark.parametrize("start", ["Orders,\n\n1,a\n", "Orders\n1,a\n", "１,a\n"])
def test_neither_a_title_nor_a_number_is_a_header(imported, run, start):
    assert imported(start + "2,b\n")[0][1] == "col2 STRING"
    assert run("SELECT col2 FROM t") == ["a", "b"]


def test_json(imported, run):
    text = '{"ID":1,"who":{"tags":["a"]},"x":1}\r\n\r\n{"ID":2,"zip":"007","who":null,"x":[1.50],"e":{}}'
    columns, (warning,) = imported(text, "t.log")
    assert columns == [
        "id INT",
        "who STRUCT<tags: ARRAY<STRING>>",
        "x STRING",
        "zip STRING",
        "e MAP<STRING, STRING>",
    ]
    assert "x stays STRING" in warning
    assert run("SELECT * FROM t") == ['1\t{"tags":["a"]}\t1\tNULL\tNULL', "2\tNULL\t[1.50]\t007\t{}"]


@pytest.mark.parametrize("stored_as", ["ORC", "PARQUET"])
def test_columnar_files(imported, run, session, stored_as):
    run(f"CREATE TABLE u STORED AS {stored_as} AS SELECT 1.50 m, map('a', array(DATE '2024-01-31')) days")
    (file,) = session.context.warehouse.files(session.context.warehouse.find_table("default", "u"))
    assert imported(file.path.read_bytes(), "t")[0] == ["m DECIMAL(2,1)", "days MAP<STRING, ARRAY<DATE>>"]
    assert run("SELECT * FROM t") == ['1.5\t{"a":["2024-01-31"]}']


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("a,b\n1,2\n3,4,5\n6,7\n", "line 3"),
        ('a,b\n1,"2\n3,4\n', "quotes in line 2"),
        ("1,5;2,5\n3,5;4,5\n", "separator could be"),
        ("a,b\n1,李雷\n".encode("gbk"), "line 2 is not UTF-8"),
        ("a,b\n".encode("utf-16"), "UTF-16"),
        ('{"a":1}\n{"a":1,"a":2}\n', "line 2"),
        pytest.param('{"a":' + "[" * 30 + "]" * 30 + "}", "nest", id="deep"),
        pytest.param('{"a":' + "[" * 1_000_000, "Unsupported", id="endless"),
        ('[{"a":1},\n{"a":2}', "line 2.*not closed"),
        ("\n", "no rows"),
    ],
)
def test_uncertain_files_are_refused(imported, run, content, words):
    with pytest.raises(HiveError, match=words):
        imported(content)
    assert "t" not in run("SHOW TABLES")


def test_an_existing_table_is_kept(imported, run):
    imported("a\n1\n")
    with pytest.raises(HiveError, match="exists already"):
        imported("a\n2\n")
    assert run("SELECT * FROM t") == ["1"]
