"""Transactional tables as real Hive wrote them, by data/acid/written_by.sql. The rows expected are Hive's."""

import random
import shutil
from pathlib import Path

import pyarrow as pa
import pytest
from pyarrow import orc

from hiveplay.errors import HiveError, InternalError
from hiveplay.formats import reading
from hiveplay.formats.columnar import acid, columnar_format

COLUMNS = {
    "converted": "(id INT, v STRING) STORED AS ORC",
    "insert_only": "(id INT, v STRING)",
    "based": "(id INT, c CHAR(3), ts TIMESTAMP, tags ARRAY<STRING>, n INT) PARTITIONED BY (d STRING) "
    "CLUSTERED BY (id) INTO 2 BUCKETS STORED AS ORC",
}
CONVERTED = ["2\tb", "5\te", "8\th", "9\ti", "3\tC"]


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(Path(__file__).parent.parent / "data/acid", tmp_path / "acid")


@pytest.fixture
def run(run, folder):
    run("SET hive.txn.manager=org.apache.hadoop.hive.ql.lockmgr.DbTxnManager")
    for name, columns in COLUMNS.items():
        kind = "insert_only" if name == "insert_only" else "default"
        properties = f"TBLPROPERTIES ('transactional'='true', 'transactional_properties'='{kind}')"
        run(f"CREATE TABLE {name} {columns} LOCATION '{folder.as_posix()}/{name}' {properties}")
    run("MSCK REPAIR TABLE based")
    return run


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_original_loaded_inserted_and_merged_rows(run):
    assert run("SELECT ROW__ID, * FROM converted") == [
        '{"writeid":0,"bucketid":536870912,"rowid":1}\t2\tb',
        '{"writeid":10000001,"bucketid":536870912,"rowid":0}\t5\te',
        '{"writeid":10000002,"bucketid":536870912,"rowid":1}\t8\th',
        '{"writeid":10000004,"bucketid":536870913,"rowid":0}\t9\ti',
        '{"writeid":10000004,"bucketid":536870914,"rowid":0}\t3\tC',
    ]
    assert run("ANALYZE TABLE converted COMPUTE STATISTICS; SELECT count(*) FROM converted") == ["5"]


def test_trace_counts_only_the_rows_that_are_not_deleted(run):
    for number, id in enumerate([2, 5, 8], 1):
        traced = run(f"TRACE WHERE id = {id} SELECT v FROM converted")
        assert traced[0].startswith(f"converted row {number} ")
        assert f"✓ reached result row {number}" in traced[-1]


def test_a_base_hides_what_is_older_and_a_later_column_is_null(run):
    assert run("SELECT * FROM based") == [
        '3\tc  \t1960-06-01 12:00:00.5\t["s"]\tNULL\tx',
        '2\tb  \t9999-12-31 00:00:00\t["r"]\tNULL\tx',
        '1\tA  \t2024-01-01 10:00:00.5\t["p","q"]\tNULL\tx',
        '4\td  \tNULL\t["t"]\t40\tx',
    ]
    assert run("SELECT length(c) FROM based WHERE c = 'A'") == ["1"]
    assert run("SELECT ROW__ID, * FROM insert_only") == ["NULL\t2\tb", "NULL\t3\tc"]


def test_an_empty_base_leaves_no_rows(run, folder):
    (folder / "converted/base_10000009").mkdir()
    assert run("SELECT count(*) FROM converted") == ["0"]


def test_a_compacted_delta_replaces_those_that_it_covers(run, folder):
    table = folder / "insert_only"
    shutil.copytree(table / "delta_0000003_0000003_0000", table / "delta_0000004_0000004_0000")
    (table / "delta_0000003_0000004_v0000021").mkdir()
    (table / "delta_0000003_0000004_v0000021/000000_0").write_text("3\x01c\n3\x01c\n")
    assert run("SELECT id FROM insert_only") == ["2", "3", "3"]


def test_changes_show_and_leave_the_clusters_files_alone(run, folder):
    before = contents(folder)
    run("INSERT INTO converted VALUES (10, 'j'); INSERT INTO insert_only VALUES (4, 'd')")
    assert run("SELECT * FROM converted") == [*CONVERTED, "10\tj"]
    assert run("SELECT id FROM insert_only") == ["2", "3", "4"]
    run("UPDATE converted SET v = 'B' WHERE id = 2; DELETE FROM converted WHERE id > 7")
    assert run("SELECT * FROM converted ORDER BY id") == ["2\tB", "3\tC", "5\te"]
    assert run("UPDATE based SET n = 1 WHERE id < 3; SELECT id, n FROM based ORDER BY id") == [
        "1\t1",
        "2\t1",
        "3\tNULL",
        "4\t40",
    ]
    assert run("DELETE FROM converted; SELECT count(*) FROM converted") == ["0"]
    run("DROP TABLE converted; DROP TABLE based; DROP TABLE insert_only")
    assert contents(folder) == before


def test_rows_that_share_a_row_id_are_not_changed_together(run, folder):
    delta = folder / "converted/delta_10000002_10000002_0000"
    shutil.copy(delta / "bucket_00000", delta / "bucket_00000_1")
    with pytest.raises(HiveError, match="no unique ROW__ID"):
        run("DELETE FROM converted WHERE id = 8 AND INPUT__FILE__NAME LIKE '%0_1'")


def test_an_export_holds_only_the_present_rows(run):
    run("EXPORT TABLE converted TO 'hdfs:///out'; IMPORT EXTERNAL TABLE plain FROM 'hdfs:///out'")
    assert run("SELECT * FROM plain") == CONVERTED


@pytest.mark.parametrize("name", ["converted", "insert_only"])
def test_a_table_that_is_not_transactional_is_refused(run, folder, name):
    run(f"CREATE EXTERNAL TABLE t {COLUMNS[name]} LOCATION '{folder.as_posix()}/{name}'")
    with pytest.raises(HiveError, match="belongs to a transactional table"):
        run("SELECT count(*) FROM t")


@pytest.mark.parametrize(
    "name",
    [
        "000000_0",
        "delete_delta_10000003_10000003_0000/bucket_00000",
        "delta_10000002_10000002_0000/bucket_00000",
    ],
)
def test_a_damaged_file_is_named(run, folder, name):
    file = folder / "converted" / name
    file.write_bytes(file.read_bytes()[:-20])
    with pytest.raises(HiveError, match="Cannot read") as failure:
        run("SELECT * FROM converted")
    assert str(file) in str(failure.value)


def test_a_session_is_told_once_that_writes_may_be_aborted(run, session):
    session.context.warn = (warnings := []).append
    run("SELECT * FROM based; SELECT * FROM based; SELECT * FROM insert_only")
    assert [each.split()[0] for each in warnings] == ["default.based", "default.insert_only"]
    assert all("aborted or still open" in each for each in warnings)


def test_a_compacted_base_and_our_own_writes_need_no_warning(run, session, folder):
    session.context.warn = (warnings := []).append
    shutil.rmtree(folder / "insert_only/delta_0000003_0000003_0000")
    marker = '{"thisFileVersion":"0","dataFormat":"compacted"}'
    (folder / "insert_only/base_0000002/_metadata_acid").write_text(marker)
    assert run("INSERT INTO insert_only VALUES (4, 'd'); SELECT id FROM insert_only") == ["2", "4"]
    assert warnings == []


def left_open(file, *lengths):
    """Make it a file that a streaming writer has not closed."""
    file.write_bytes(file.read_bytes() + b"half a stripe")
    file.with_name(f"{file.name}_flush_length").write_bytes(b"".join([n.to_bytes(8) for n in lengths]))


def test_an_open_file_is_read_as_far_as_it_was_flushed(run, folder):
    file = folder / "converted/delta_10000002_10000002_0000/bucket_00000"
    left_open(file, 0, file.stat().st_size)
    assert run("SELECT * FROM converted") == CONVERTED
    left_open(file, 0)
    assert run("SELECT * FROM converted") == [row for row in CONVERTED if row != "8\th"]
    left_open(file, 0, 10**6)
    with pytest.raises(HiveError, match="does not fit bucket_00000_flush_length"):
        run("SELECT * FROM converted")


def test_open_files_with_chars_and_distant_times(run, folder):
    rows = run("SELECT * FROM based")
    for file in list(folder.glob("based/*/*/bucket_*")):
        left_open(file, 0, file.stat().st_size)
    assert run("SELECT * FROM based") == rows


def test_events_without_column_names_match_by_position(run, folder):
    file = folder / "converted/delta_10000002_10000002_0000/bucket_00000"
    events = orc.read_table(file)
    row = pa.StructArray.from_arrays(events["row"].combine_chunks().flatten(), ["_col0", "_col1"])
    orc.write_table(events.set_column(5, "row", row), file)
    assert run("SELECT v, id FROM converted WHERE id = 8") == ["h\t8"]


def test_a_large_base_is_read_in_splits_without_its_deleted_rows(run, folder, monkeypatch):
    def write(layer, operation, ids):
        fields = {"operation": operation, "originalTransaction": 1, "bucket": 1 << 29}
        types = [pa.int32(), pa.int64(), pa.int32()]
        events = {k: pa.array([v] * len(ids), t) for (k, v), t in zip(fields.items(), types, strict=True)}
        rows = pa.StructArray.from_arrays([pa.array(ids, pa.int32()), pa.array(map(str, ids))], ["id", "v"])
        events |= {"rowId": pa.array(ids), "currentTransaction": events["originalTransaction"], "row": rows}
        (place := folder / "converted" / layer).mkdir()
        orc.write_table(pa.table(events), place / "bucket_00000", stripe_size=1024, batch_size=1000)

    write("base_10000009", 0, range(20_000))
    write("delete_delta_10000010_10000010_0000", 2, range(0, 20_000, 3))
    monkeypatch.setattr(reading, "LEAST_GROUPED", 0)
    monkeypatch.setattr(columnar_format, "_LEAST_ROWS", 3000)
    splits, read = [], acid.read_with_ids
    monkeypatch.setattr(acid, "read_with_ids", lambda *given: splits.append(given[1]) or read(*given))
    assert run("SELECT id, ROW__ID.rowid FROM converted") == [f"{n}\t{n}" for n in range(20_000) if n % 3]
    assert len(splits) > 3
    assert run("TRACE WHERE id = 19000 SELECT v FROM converted")[0].startswith("converted row 12,667 ")
    run("DELETE FROM converted WHERE id % 3 = 1")
    assert run("SELECT v FROM converted") == [str(n) for n in range(2, 20_000, 3)]


def test_randomly_damaged_files_give_rows_or_an_error_of_ours(run, folder):
    chance, refused = random.Random(7), 0
    for file in chance.choices(sorted(folder.glob("converted/*/bucket_*")), k=40):
        whole = file.read_bytes()
        place = chance.randrange(len(whole))
        file.write_bytes(whole[:place] + chance.randbytes(2) + whole[place + 2 :])
        try:
            run("SELECT ROW__ID, * FROM converted")
        except HiveError as error:
            assert not isinstance(error, InternalError)
            refused += 1
        file.write_bytes(whole)
    assert refused


def test_a_delete_keeps_the_values_of_a_clusters_renamed_column(run):
    run("ALTER TABLE converted CHANGE v w STRING; DELETE FROM converted WHERE id = 2")
    assert run("ALTER TABLE converted CHANGE w v STRING; SELECT * FROM converted") == CONVERTED[1:]


@pytest.mark.parametrize("change", ["b c STRING", "s s STRUCT<y:INT>"])
def test_a_delete_keeps_what_a_rename_hides_in_other_rows(run, change):
    columns = "(a INT, b STRING, s STRUCT<x:INT>)"
    run(f"CREATE TABLE n {columns} STORED AS ORC TBLPROPERTIES ('transactional'='true')")
    run("INSERT INTO n SELECT stack(2, 1, 'x', named_struct('x', 1), 2, 'y', named_struct('x', 2))")
    run(f"ALTER TABLE n CHANGE {change}; DELETE FROM n WHERE a = 1; ALTER TABLE n REPLACE COLUMNS {columns}")
    assert run("SELECT * FROM n") == ['2\ty\t{"x":2}']
