"""The findings that follow hiveplay's own EXPLAIN TREE."""

import pytest

BIG = "ALTER TABLE big UPDATE STATISTICS SET ('numRows'='900000', 'rawDataSize'='9000000000')"
TEZ = "SET hive.execution.engine=tez"


@pytest.fixture
def found(run):
    run("CREATE TABLE big (id INT, code STRING); CREATE TABLE small (id INT, name STRING)")
    run(f"INSERT INTO big VALUES (1, '1'); INSERT INTO small VALUES (1, 'a'), (2, 'b'); {BIG}")

    def findings(query, before="SET hive.execution.engine=mr"):
        text = " ".join(" ".join(run(f"{before}; EXPLAIN TREE {query}")).split())
        return text.partition("Worth a look")[2]

    return findings


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("SELECT * FROM big, small", "Cross product of big and small"),
        ("SELECT * FROM big b JOIN small s ON b.id = s.id OR code = name", "Cross product"),
        ("SELECT * FROM big ORDER BY id", "gets all 900K rows (9.0 GB), for ORDER BY."),
        ("SELECT rank() OVER (ORDER BY id) FROM big", "a window without PARTITION BY"),
        ("SELECT count(DISTINCT id), count(DISTINCT code), max(id) FROM big", "an aggregate without keys"),
        ("SELECT name FROM big JOIN small ON code = small.id", "compares them as double"),
        ("SELECT a.id FROM big a JOIN big b ON a.code = b.code", "big is scanned 2 times"),
        (
            "WITH c AS (SELECT id, max(code) m FROM big GROUP BY id) SELECT * FROM c a JOIN c b ON a.m = b.m",
            "The common table c is computed 2 times",
        ),
        (
            "SELECT /*+ MAPJOIN(s) */ name FROM big JOIN small s ON big.id = s.id",
            "only after SET hive.auto.convert.join=true",
        ),
    ],
)
def test_what_is_found(found, query, words):
    assert words in found(query)


@pytest.mark.parametrize(
    "query",
    [
        "SELECT name FROM big JOIN small ON big.id = small.id",
        "SELECT * FROM big SORT BY id",
        "SELECT * FROM big ORDER BY id LIMIT 5",
        "SELECT * FROM small ORDER BY id",
        "SELECT count(*) FROM big",
        "SELECT * FROM big WHERE id > (SELECT max(id) FROM small)",
        "WITH c AS (SELECT * FROM big), unused AS (SELECT * FROM c) SELECT * FROM c",
    ],
)
def test_a_sound_plan_has_no_findings(found, query):
    assert found(query) == found(query, TEZ) == ""


def test_work_that_tez_shares_is_not_repeated(found):
    query = (
        "WITH c AS (SELECT * FROM big) SELECT n, m FROM (SELECT id, count(code) n FROM c GROUP BY id) a"
        " JOIN (SELECT id, max(code) m FROM c GROUP BY id) b ON a.n = b.id"
    )
    assert "The common table c is computed 2 times" in found(query)
    assert found(query, TEZ) == ""


def test_a_large_broadcast_and_missing_statistics(found, run):
    run("CREATE TABLE empty (id INT); SET hive.auto.convert.join=true")
    assert "No count of rows for empty" in found("SELECT * FROM empty JOIN small ON empty.id = small.id")
    run(BIG.replace("big", "small") + "; SET hive.auto.convert.join.noconditionaltask.size=99000000000")
    assert "Large broadcast of" in found("SELECT * FROM big JOIN small ON big.id = small.id", TEZ)
