"""`.import` makes the same table however a file was saved, or says what is in the way."""

from datetime import UTC, date, datetime, time
from decimal import Decimal
from io import BytesIO
from random import Random

import fastavro
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from hiveplay.commands.dml.importing import import_file
from hiveplay.errors import HiveError
from hiveplay.formats.sniffing.model import Options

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

    def of(content, name="t.csv", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        warnings = []
        session.context.warn = warnings.append
        ddl = [
            line
            for (line,) in import_file(str(tmp_path / name), None, session.context, Options(**options)).rows
        ]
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
    assert len(warnings) == 1 + (way == "title")
    assert "' x ' has a space at its start or end" in warnings[-1]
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
        (["$1.5", "$-7"], "STRING", "looks like a number"),
        (["Jose\u0301", "a"], "STRING", "accent as a separate character"),
        (["Ann\xa0Lee", "a"], "STRING", "no-break space"),
        (["a\t", "b", "c"], "STRING", "a tab at its start or end"),
        (["`4200001", "`4200002"], "STRING", "has a mark"),
        (['="00123"', '="00124"'], "STRING", "has a mark"),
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
    monkeypatch.setattr("hiveplay.formats.sniffing.new_table._MEMORY_BYTES", 100)


def test_the_last_piece_of_a_csv_file_counts(imported, run, small_pieces):
    rows = [f'{n},{n},{n},"x{chr(10) * (n % 50 == 0)}"' for n in range(300)]
    columns, (warning,) = imported("\r\n".join(["a,b,c,d", *rows, "", "3000000000, 0.5,n/a,王"]))
    assert columns == ["a BIGINT", "b DOUBLE", "c STRING", "d STRING"]
    assert "(line 309)" in warning
    assert run("SELECT count(*), sum(a), sum(b), sum(length(d)) FROM t") == ["301\t3000044850\t44850.5\t307"]


@pytest.mark.parametrize("seed", range(4))
def test_arrow_cuts_lines_as_python_does(imported, run, small_pieces, monkeypatch, seed):
    random, cells = Random(seed), ["", " ", "a", "a ", " 王 b", "\\N", '""', '" q,"', '"a""b"', "\t", 'x"y']
    weights, end = [9, 1, 9, 1, 1, 1, 1, 1, 1, 1, 0.2], ["\n", ",\r\n"][seed % 2]
    text = "a,b,c" + end + "".join(",".join(random.choices(cells, weights, k=3)) + end for _ in range(900))
    imported(text, "fast.csv")
    monkeypatch.setattr("hiveplay.formats.sniffing.separated.split_even", lambda *_: None)
    imported(text, "slow.csv")
    assert run("SELECT * FROM fast") == run("SELECT * FROM slow")


def test_the_last_piece_of_a_json_file_counts(imported, run, small_pieces):
    records = [f'{{"a":{n},"b":true,"m":{{"k{n}":{n}}},"s":"{"王" * 30}"}}' for n in range(210)]
    columns, (warning,) = imported("[" + ",\n".join([*records, '{"a":0.5,"b":[],"new":1}']) + "]", "t.json")
    assert columns == ["a DOUBLE", "b STRING", "m MAP<STRING, INT>", "s STRING", "new INT"]
    assert "(record 211)" in warning
    assert run("SELECT count(*), sum(a), max(m['k7']), min(b) FROM t") == ["211\t21945.5\t7\t[]"]


@pytest.mark.parametrize(
    "last",
    ['"d":1e-9', '"d":-0.0', '"d":0.1234567890123456789', '"d":NaN', '"i":3000000000', '"i":1.0', '"z":1'],
)
def test_arrow_reads_json_as_python_does(imported, run, small_pieces, monkeypatch, last):
    line = '{"i":%d,"d":%s,"z":null,"s":{"day":"2024-01-31","a":[{"b":true},null]}}\n'
    text = "".join(line % (n, n / 4) for n in range(-3, 9)) + f"{{{last}}}\n" + line % (1, 100) * 3
    fast = imported(text, "fast.json")[0]
    monkeypatch.setattr("hiveplay.formats.sniffing.documents.Documents._read_known", lambda *_: None)
    assert imported(text, "slow.json")[0] == fast
    assert run("SELECT * FROM fast") == run("SELECT * FROM slow")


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


def test_without_a_header_an_empty_last_column_and_a_possible_title_are_named(imported):
    columns, warnings = imported("Values,,\nann,a b,\nbo,a b,\n")
    assert columns == ["col1 STRING", "col2 STRING"]
    assert "line 1 holds only 'Values'. If that is a title" in warnings[1]
    assert "its lines end in ',', and the empty column after that is left out" in warnings[2]


def test_lookalikes_are_found_in_nested_values(imported):
    text = '{"a":[],"s":null}\n{"a":null}\n{"a":[{"k":"x"},{"k":"y "}]}\n{"s":{"k":"e\u0301"}}'
    spaces, accent = imported(text, "t.json")[1]
    assert "in a, 'y ' has a space" in spaces and spaces.endswith("(record 3).")
    assert "has an accent" in accent and accent.endswith("(record 4).")


def test_a_spreadsheets_count_of_days_is_told_by_its_name(imported):
    assert "count of days" in imported("id,Created At\n1,45444.94\n")[1][0]


@pytest.mark.parametrize("text", ["| id | s |\n|--:|---|\n| 1 | a |\n", " id | s\n----+---\n  1 | a\n"])
def test_the_rule_under_a_drawn_header_is_no_row(imported, run, text):
    assert imported(text) == (["id INT", "s STRING"], [])
    assert run("SELECT * FROM t") == ["1\ta"]


def test_pandas_json_by_columns_is_named(imported):
    assert "orient='records'" in imported('{"id":{"0":1,"1":2},"s":{"0":"a","1":"b"}}', "t.json")[1][0]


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


@pytest.mark.parametrize("stored_as", ["ORC", "PARQUET", "AVRO"])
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


@pytest.mark.parametrize("encoding", ["GBK", "utf-16", "utf-16-le"])
def test_a_named_encoding(imported, run, encoding):
    assert imported("号,名\n1,李雷\n".encode(encoding), encoding=encoding) == (
        ["`号` INT", "`名` STRING"],
        [],
    )
    assert run("SELECT * FROM t") == ["1\t李雷"]


@pytest.mark.parametrize("encoding", ["nope", "hex"])
def test_an_unknown_encoding(imported, encoding):
    with pytest.raises(HiveError, match="there is no encoding"):
        imported("a\n1\n", encoding=encoding)


def test_a_header_that_repeats(imported, run):
    columns, (warning,) = imported("a,b\n1,x\na,b\n2,b\n")
    assert (columns, run("SELECT * FROM t")) == (["a INT", "b STRING"], ["1\tx", "2\tb"])
    assert "line 3 repeats the header" in warning


def workbook(**sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        sheet["C4"].number_format = "00000"
    book.save(file := BytesIO())
    return file.getvalue()


ORDERS = [
    ["Orders"],
    [],
    [None, "ID", "Zip", "Amount", "Day", "Seen", "Paid"],
    [None, 1, 501, 1.5, date(2024, 1, 31), datetime(2024, 1, 31, 8, 15), True],
    [None, 2.0, "90210", None, date(2024, 2, 1), datetime(2024, 2, 1)],
]


def test_a_workbook(imported, run):
    columns, warnings = imported(workbook(Notes=[["Read me"]], Orders=ORDERS), "t.xlsx")
    assert columns == ["id INT", "zip STRING", "amount DOUBLE", "day DATE", "seen TIMESTAMP", "paid BOOLEAN"]
    assert run("SELECT * FROM t") == [
        "1\t00501\t1.5\t2024-01-31\t2024-01-31 08:15:00\ttrue",
        "2\t90210\tNULL\t2024-02-01\t2024-02-01 00:00:00\tNULL",
    ]
    assert "'Orders' is read, and not 'Notes'" in warnings[0]
    assert "title above row 3" in warnings[1]


def test_a_computed_cell_is_read_as_its_sheet_shows_it(imported, run):
    imported(workbook(Sums=[["n", "x"], [1, 59.97000000000001], [2, 1 / 3]]), "t.xlsx")
    assert run("SELECT x FROM t") == ["59.97", "0.3333333333333333"]


def test_merged_rows_and_a_number_that_lost_its_last_digits(imported, run):
    book = openpyxl.Workbook()
    for row in [["area", "id"], ["north", 1.10101199003071e17], [None, 2]]:
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    book.save(file := BytesIO())
    merged, digits = imported(file.getvalue(), "t.xlsx")[1]
    assert "A2:A3 are merged" in merged and "B2 is a number, of which a spreadsheet keeps only 15" in digits
    assert run("SELECT * FROM t") == ["north\t110101199003071000", "NULL\t2"]


@pytest.mark.parametrize("store_schema", [True, False])
def test_a_uuid_in_parquet_is_named(imported, run, store_schema):
    table = pa.table({"u": pa.array([bytes(15) + b"\5"], pa.uuid())})
    pq.write_table(table, file := BytesIO(), store_schema=store_schema)
    columns, (warning,) = imported(file.getvalue(), "t.parquet")
    assert columns == ["u BINARY"] and "uuid" in warning.partition("u holds")[2].lower()
    assert run("SELECT hex(u) FROM t") == ["0" * 31 + "5"]


def test_a_chosen_sheet_and_a_cell_with_an_error(imported):
    book = workbook(Orders=ORDERS, Sums=[["a", "b"], [1, 1], [2, "#DIV/0!"], [3, 3]])
    columns, (warning,) = imported(book, "t.xlsx", sheet="Sums")
    assert columns == ["a INT", "b STRING"]
    assert "'#DIV/0!'" in warning


@pytest.mark.parametrize(
    ("content", "sheet", "words"),
    [
        (workbook(A=ORDERS), "B", "no sheet 'B'"),
        (workbook(A=[["a", "b"], [1, "=A2+1"]]), None, "formula in B2 has never been calculated"),
        (workbook(A=ORDERS)[:-99], None, "damaged"),
        (workbook(), None, "no rows"),
    ],
    ids=["sheet", "formula", "cut", "empty"],
)
def test_unusable_workbooks(imported, content, sheet, words):
    with pytest.raises(HiveError, match=words):
        imported(content, "t.xlsx", sheet=sheet)


def test_types_of_parquet_that_hive_lacks(imported, run):
    values = {
        "big": pa.array([2**64 - 1], pa.uint64()),
        "clock": pa.array([time(8, 15, 0, 500000)]),
        "span": pa.array([90], pa.duration("ms")),
        "moment": pa.array([datetime(2024, 1, 31, 8, tzinfo=UTC)], pa.timestamp("us", "Asia/Shanghai")),
        "wide": pa.array([Decimal("1" * 45)], pa.decimal256(50, 0)),
        "half": pa.array([1.5]).cast(pa.float16()),
    }
    pq.write_table(pa.table(values), file := BytesIO())
    _, warnings = imported(file.getvalue(), "t.parquet")
    assert [warning.split()[1] for warning in warnings] == list(values)
    assert run("SELECT * FROM t") == [f"{2**64 - 1}\t08:15:00.5\t90\t2024-01-31 08:00:00\t{'1' * 45}\t1.5"]


def test_types_of_avro_that_hive_ignores(imported, run):
    fields = {
        "seenAt": {"type": "long", "logicalType": "timestamp-micros"},
        "price": {
            "type": "fixed",
            "name": "f",
            "size": 4,
            "logicalType": "decimal",
            "precision": 6,
            "scale": 2,
        },
        "either": ["int", "string"],
    }
    schema = {"type": "record", "name": "r", "fields": [{"name": n, "type": t} for n, t in fields.items()]}
    fastavro.writer(
        file := BytesIO(), schema, [{"seenAt": 1_500_001, "price": Decimal("-1.25"), "either": "x"}]
    )
    _, (warning,) = imported(file.getvalue(), "t.avro")
    assert "either is a union" in warning
    assert run("SELECT * FROM t") == ['1970-01-01 00:00:01.500001\t-1.25\t{"tag":1,"tag_0":null,"tag_1":"x"}']


def test_a_new_table_knows_its_rows_and_claims_no_column_statistics(imported, session, run):
    imported(CLEAN)
    assert run("SHOW TBLPROPERTIES t('numRows')")[0].split() == ["3"]
    assert "COLUMN_STATS\\" not in "".join(run("DESCRIBE FORMATTED t"))
    assert "Num rows: 3 " in "".join(run("EXPLAIN SELECT id FROM t"))
