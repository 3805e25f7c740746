"""`.import` of a folder or a pattern, and into a table that exists."""

from io import BytesIO

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from hiveplay.commands.dml.importing import import_file
from hiveplay.errors import HiveError


def parquet(**columns):
    pq.write_table(pa.table(columns), file := BytesIO())
    return file.getvalue()


@pytest.fixture
def bring(session, tmp_path):
    """Writes files below `in`, imports a path there, and returns the warnings."""

    def of(files, path="", table="t"):
        for name, content in files.items():
            (file := tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content if isinstance(content, bytes) else content.encode())
        session.context.warn = (warnings := []).append
        import_file(str(tmp_path / "in" / path), table, session.context)
        return warnings

    return of


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("a,b\n1,x\n", "B,A\ny,2.5\n"),
        ('{"a":1,"b":"x"}', '{"b":"y","a":2.5}'),
        (parquet(a=[1], b=["x"]), parquet(b=["y"], a=[2.5])),
    ],
    ids=["csv", "json", "parquet"],
)
@pytest.mark.parametrize("path", ["", "dt=*", "*/*/p*"])
def test_parts_in_partition_folders(bring, run, first, second, path):
    files = {"dt=1/city=%E5%8C%97%E4%BA%AC/p0": first, "dt=2/city=__HIVE_DEFAULT_PARTITION__/p0": second}
    assert bring(files | {"_SUCCESS": "x", "dt=1/city=a/.p0.crc": "x", "dt=1/city=a/p1": ""}, path) == []
    assert run("SELECT a, b, dt, city FROM t") == ["1.0\tx\t1\t北京", "2.5\ty\t2\t__HIVE_DEFAULT_PARTITION__"]
    assert len(run("SHOW PARTITIONS t")) == 2


def test_a_pattern_names_its_table_and_a_warning_its_file(bring, run):
    files = {"sales_1.csv": "a,b\n1,1\n", "sales_2.csv": "a,b\n2,2\n3,n/a\n4,4", "other.txt": "x"}
    (warning,) = bring(files, "sales_*.csv", None)
    assert "(sales_2.csv: line 3)" in warning
    assert run("SELECT sum(a) FROM sales") == ["10"]


@pytest.mark.parametrize(
    ("files", "path", "words"),
    [
        ({"1": "a,b\n1,2", "2": "a,c\n1,2"}, "", "2: it differs from the first file in the column b"),
        ({"1": "a,b\n1,2", "2": parquet(a=[1])}, "", "another kind of file"),
        ({"1": "a,b\n1,2", "k=1/2": "a,b\n1,2"}, "", "other partition folders"),
        ({"delta_0000001_0000001/0": "1,old", "base_0000002/0": "2,new"}, "", "a transactional table's"),
        ({"1": parquet(a=[1]), "_delta_log/0.json": "{}"}, "", "a Delta or Hudi table"),
        (
            {"1": parquet(a=[2**53 + 1]), "2": parquet(a=[1.5])},
            "",
            "93' does not fit a DOUBLE",
        ),
        ({"1": "a,b\n1,2"}, "*.csv", "names no file"),
        ({"1": "a,b\n1,2"}, "2", "No such file"),
    ],
)
def test_parts_that_do_not_go_together(bring, files, path, words):
    with pytest.raises(HiveError, match=words):
        bring(files, path)


TABLE = """CREATE TABLE t (id INT, name VARCHAR(5), price DECIMAL(5,2), seen TIMESTAMP, tags ARRAY<STRING>,
    m MAP<INT,STRUCT<d:DATE>>) PARTITIONED BY (dt STRING) CLUSTERED BY (id) INTO 2 BUCKETS STORED AS ORC"""
ROWS = [
    '1\t\t1.50\t2024-01-31 08:15:00\t["a,b","c\\"]"]\t{7:{"d":"2024-01-31"}}\t01',
    "2\tNULL\tNULL\tNULL\t[]\tNULL\t02",
]
HEADER = "t.id\tt.name\tt.price\tt.seen\tt.tags\tt.m\tt.dt"
BEELINE = [HEADER, ROWS[0].replace(":00\t", ":00.0\t"), ROWS[1]]
BOXED = [f"| {line.replace(chr(9), '  | ')} |" for line in BEELINE]
EXPORTS = {
    "tsv2": "\n".join(BEELINE),
    "csv2": "\n".join(BEELINE).replace("\t", ","),
    "dsv": "\r\n".join(BEELINE).replace("\t", "|"),
    "table": "\n".join(["+---+-+", BOXED[0], "+---+-+", *BOXED[1:], "+---+-+", ""]),
    "json": '{"dt":"01","ID":1,"name":"","price":1.5,"seen":"2024-01-31T08:15","tags":["a,b","c\\"]"],'
    '"m":{"7":{"d":"2024-01-31"}}}\n{"id":"2","tags":[],"dt":"02"}',
}


@pytest.mark.parametrize("format", EXPORTS)
def test_an_export_goes_into_its_table(bring, run, format):
    run(TABLE)
    assert bring({"export": EXPORTS[format]}, "export") == []
    assert run("SELECT * FROM t ORDER BY id") == ROWS
    assert run("SHOW PARTITIONS t") == ["dt=01", "dt=02"]


def test_folders_defaults_and_other_types(bring, run):
    run("CREATE TABLE t (a SMALLINT, b STRING DEFAULT 'none', c FLOAT) PARTITIONED BY (n INT)")
    run("INSERT INTO t PARTITION (n = 1) VALUES (0, 'old', 0)")
    (warning,) = bring({"n=1/p": parquet(c=[1.1], a=[1.0]), "n=2/p": "c;a\n2,0;2\n".replace(",", ".")})
    assert "it lacks b" in warning
    assert run("SELECT * FROM t ORDER BY a") == ["0\told\t0.0\t1", "1\tnone\t1.1\t1", "2\tnone\t2.0\t2"]


def test_without_a_header_the_order_counts(bring, run):
    run("CREATE TABLE t (a INT, b STRING, c STRING) PARTITIONED BY (dt STRING)")
    (warning,) = bring({"dt=x/p": "1,a,\n2,b,\n"}, "dt=x/p")
    assert "taken in the table's order" in warning
    assert run("SELECT * FROM t") == ["1\ta\tNULL\tx", "2\tb\tNULL\tx"]


@pytest.mark.parametrize(
    ("type", "good", "bad"),
    [
        ("TINYINT", "007", "128"),
        ("INT", "1.0", "1.5"),
        ("DECIMAL(5,2)", "1.500", "1.505"),
        ("DECIMAL(5,2)", "1e2", "1000"),
        ("FLOAT", "NaN", "1e39"),
        ("DOUBLE", "-inf", "0x10"),
        ("DOUBLE", "+.5", "n/a"),
        ("BOOLEAN", "TRUE", "yes"),
        ("VARCHAR(2)", "王伟", "abc"),
        ("DATE", "2024/1/31 00:00", "2024-01-31 08:15"),
        ("DATE", "2024-01-31", "31/01/2024"),
        ("TIMESTAMP", "2024-01-31", "2024-01-31T08:15:00Z"),
        ("ARRAY<INT>", "[1,null]", "[1,1.5]"),
        ("ARRAY<INT>", "[]", "1|2"),
        ("STRUCT<a:INT>", '{"A":1}', '{"b":1}'),
        ("INT NOT NULL", "1", "NULL"),
        ("STRING", "a", '"a\nb"'),
    ],
)
def test_a_value_that_does_not_fit_changes_nothing(bring, run, type, good, bad):
    run(f"CREATE TABLE t (id INT, v {type})")
    with pytest.raises(HiveError, match="b: line 32"):
        bring({"a": f"id,v\n1,{good}", "b": "id,v\n" + f"1,{good}\n" * 30 + f"2,{bad}\n3,{good}"})
    assert run("SELECT count(*) FROM t") == ["0"]
    bring({}, "a")
    assert run("SELECT count(v) FROM t") == ["1"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("id,nmae,dt\n1,a,x", "no column 'nmae'"),
        ("id,name\n1,a", "no value for the partition column dt"),
        ("id,t.id,dt\n1,1,x", "the column id twice"),
        (",id,dt\n0,1,x", "line 2: '0' stands in a column without a name"),
        ("n/a,a,x\n1,b,y", "names no column of t"),
        ("1,2\n3,4", "no header and 2 column"),
    ],
)
def test_columns_that_do_not_match(bring, run, text, words):
    run(TABLE)
    with pytest.raises(HiveError, match=words):
        bring({"f": text}, "f")


def test_a_maps_keys_are_checked_for_lookalikes_and_a_chars_padding_is_not(bring, run):
    run("CREATE TABLE t (c CHAR(3), m MAP<STRING, INT>)")
    (warning,) = bring({"f": 'c\tm\na\t{}\nb\t{"k":1," l":2}\n'}, "f")
    assert "in m, ' l' has a space" in warning and warning.endswith("(line 3).")


@pytest.mark.parametrize(("path", "hint"), [("t.cs", "Did you mean t.csv?"), ("my", "spaces in quotes")])
def test_a_missing_file_is_named_before_all_else(bring, run, path, hint):
    run("CREATE TABLE t (n INT)")
    with pytest.raises(HiveError, match="No such file") as error:
        bring({"t.csv": "n\n1", "my file.csv": "n\n1"}, path, table=None)
    assert hint in error.value.hint


def test_beelines_export_makes_a_table_with_the_same_names_and_nulls(bring, run):
    assert bring({"f": "o.id\to.city\n1\tNULL\nNULL\t\n3\tOslo\n"}, "f") == []
    assert run("SELECT id, city IS NULL, city FROM t") == ["1\ttrue\tNULL", "NULL\tfalse\t", "3\tfalse\tOslo"]


def test_in_another_file_the_word_null_stays_text_with_a_warning(bring, run):
    (warning,) = bring({"f": "id,city\n1,Oslo\n2,NULL\n"}, "f")
    assert warning.endswith("the word NULL stays text (line 3).")
    assert run("SELECT count(city) FROM t") == ["2"]


def test_a_backup_in_a_folder_is_named_and_excels_lock_is_passed_over(bring, run):
    (warning,) = bring({"a.csv": "n\n1", "a.csv.bak": "n\n1", "~$a.csv": "ann"})
    assert warning.endswith("their names end differently: a.csv, a.csv.bak")
    assert run("SELECT count(*) FROM t") == ["2"]


def test_a_table_that_skips_a_header_would_lose_a_row(bring, run):
    run("CREATE TABLE t (n INT) TBLPROPERTIES ('skip.header.line.count'='1')")
    with pytest.raises(HiveError, match="would skip some of the rows"):
        bring({"f": "n\n1\n2\n"}, "f")


def test_avro_does_not_cut_a_timestamp_in_silence(bring, run):
    run("CREATE TABLE t (seen TIMESTAMP) STORED AS AVRO")
    with pytest.raises(HiveError, match="line 3: in seen, Avro would keep only milliseconds"):
        bring({"f": "seen\n1960-01-01 00:00:00.123\n2024-01-01 00:00:00.1234\n"}, "f")
