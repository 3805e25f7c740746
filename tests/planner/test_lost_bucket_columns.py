import pytest

from hiveplay.errors import UnsupportedError


@pytest.mark.parametrize(
    "sql", ["INSERT INTO b VALUES (1)", "SELECT * FROM b TABLESAMPLE(BUCKET 1 OUT OF 2)"]
)
def test_buckets_on_a_replaced_column_are_refused_until_the_table_is_mended(run, sql):
    run("CREATE TABLE b (k INT) CLUSTERED BY (k) INTO 2 BUCKETS; ALTER TABLE b REPLACE COLUMNS (z INT)")
    with pytest.raises(UnsupportedError, match="buckets on k"):
        run(sql)
    assert run("ALTER TABLE b NOT CLUSTERED; INSERT INTO b VALUES (1); SELECT * FROM b") == ["1"]
