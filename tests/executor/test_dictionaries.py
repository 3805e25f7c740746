"""An expression of an encoded column gives what it gives on the rows, and draws the same warnings."""

from contextlib import closing

import pyarrow as pa
import pytest
from pyarrow import parquet

import hiveplay
from hiveplay.executor.dictionary_evaluation import OnDictionary

EXPRESSIONS = [
    "upper(s)",
    "coalesce(s, 'none')",
    "s IS NULL",
    "CASE s WHEN '7' THEN 'a' WHEN 'x' THEN NULL ELSE concat_ws('-', s, s) END",
    "split(s, ',')[0]",
    "concat(nvl(s, ''), n)",
    "CAST(s AS INT)",
    "if(n % 4 = 1, 0, 14 DIV length(nullif(trim(s), 'x')))",
]


@pytest.mark.parametrize("expression", EXPRESSIONS)
def test_values_and_warnings(tmp_path, monkeypatch, expression):
    numbers = range(4000)
    texts = [["7", " ", None, "x"][number % 4] for number in numbers]
    parquet.write_table(pa.table({"n": numbers, "s": texts}), tmp_path / "f")
    encoded, look_up = [], OnDictionary.__call__

    def run():
        with closing(hiveplay.connect()) as connection:
            cursor = connection.execute(
                "SET hiveplay.split.size=1000; CREATE EXTERNAL TABLE t (n BIGINT, s STRING)"
                f" STORED AS PARQUET LOCATION 'file:{tmp_path.as_posix()}';"
                f"SELECT v, count(*) FROM (SELECT {expression} v FROM t) a GROUP BY v"
            )
            return cursor.fetchall(), cursor.fetch_logs()

    def noting(self, batch):
        encoded.append(look_up(self, batch))
        return encoded[-1]

    monkeypatch.setattr(OnDictionary, "__call__", noting)
    quick = run()
    monkeypatch.setattr(OnDictionary, "__call__", lambda *_: None)
    assert quick == run()
    assert any(encoded) == (expression not in EXPRESSIONS[-2:])
