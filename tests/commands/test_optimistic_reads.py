"""A query sees one state of the warehouse, whatever is committed while it runs."""

import os

import pytest

import hiveplay

pytestmark = pytest.mark.skipif(os.name == "nt", reason="there a commit waits for queries")
SWAP = "alter table t rename to x; alter table other rename to t; alter table x rename to other"


@pytest.mark.parametrize(
    ("at_the_start", "at_the_end", "rows", "runs"),
    [
        ("insert into t values (3)", "", [1, 2], 1),
        ("drop table other; create table new (n int)", "", [1, 2], 1),
        ("insert overwrite table t select n + 10 from t", "", [11, 12], 2),
        ("drop table t; create table t as select 5 n", "", [5], 2),
        (SWAP, SWAP, [1, 2], 2),
    ],
)
def test_commits_in_the_middle_of_a_query(tmp_path, at_the_start, at_the_end, rows, runs):
    with (
        hiveplay.connect(tmp_path, configuration={"hiveplay.threads": 1}) as reader,
        hiveplay.connect(tmp_path) as writer,
    ):
        writer.execute("create table t (n int); insert into t values (1); insert into t values (2)")
        writer.execute(
            "create table other (n int); insert into other values (7); insert into other values (8)"
        )
        pending, seen = {1: at_the_start, 8: at_the_end}, []

        @hiveplay.udf("INT")
        def meddle(n):
            seen.append(n)
            writer.execute(pending.pop(n, ""))
            return n

        reader.register(meddle)
        cursor = reader.execute("select meddle(n), '${x}' from t")
        assert ([n for n, _ in cursor], len(cursor.messages)) == (rows, 1)
        assert (len(seen) > len(rows)) == (runs == 2)
