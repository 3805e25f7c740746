"""The views tell a broadcast from a shuffle, and name what only Tez does."""

import pytest

JOIN = "SELECT v, count(*) FROM big JOIN small ON big.id = small.id GROUP BY v"


@pytest.fixture
def tez(run):
    run("""CREATE TABLE big (id INT, v STRING); INSERT INTO big VALUES (1, 'a'), (1, 'b'), (2, 'a'), (3, 'c');
        CREATE TABLE small (id INT); INSERT INTO small VALUES (1), (3);
        SET hive.execution.engine=tez; SET hive.auto.convert.join=true""")
    return run


def test_the_tree_counts_broadcasts_apart_from_shuffles(tez):
    lines = tez(f"EXPLAIN TREE {JOIN}")
    assert lines[lines.index("1 shuffle:") :][:4] == [
        "1 shuffle:",
        "  Reducer 2, for GROUP BY: by big.v",
        "1 broadcast, to every task of a map join:",
        "  Map 1, for JOIN: small, keyed by small.id",
    ]


def test_the_diagram_has_an_arrow_for_each(tez):
    diagram = "".join(tez(f"EXPLAIN MERMAID {JOIN}"))
    assert (diagram.count("-. broadcast .->"), diagram.count("== shuffle ==>")) == (1, 1)


def test_a_profile_and_a_trace_tell_of_the_broadcast(tez):
    assert "    2 rows broadcast" in tez(f"PROFILE {JOIN}")
    assert "broadcast to every task" in "".join(tez(f"TRACE WHERE small.id = 3 {JOIN}"))


def test_the_tree_gives_the_reducers_that_a_cluster_would_start(tez):
    lines = tez("SET hive.exec.reducers.bytes.per.reducer=4; EXPLAIN TREE SELECT DISTINCT v FROM big")
    assert "  Reducer 2, for DISTINCT: by v, among about 3 reducers on a cluster" in lines


def test_a_sort_merge_join_is_no_shuffle(tez):
    tez("""CREATE TABLE s (id INT) CLUSTERED BY (id) SORTED BY (id) INTO 2 BUCKETS;
        SET hive.auto.convert.join=false; SET hive.auto.convert.sortmerge.join=true""")
    assert "No shuffle" in tez("EXPLAIN TREE SELECT * FROM s x JOIN s y ON x.id = y.id")


def test_the_tree_says_which_keys_prune_which_table(tez):
    tez("""CREATE TABLE days (n INT) PARTITIONED BY (id INT);
        INSERT INTO days PARTITION (id = 1) VALUES (1), (2), (3), (4), (5)""")
    lines = tez("EXPLAIN TREE SELECT n FROM days JOIN small ON days.id = small.id")
    assert "  days, to those where days.id matches some small.id" in lines


def test_a_shared_scan_answers_to_both_its_aliases(tez):
    query = """SELECT * FROM (SELECT max(id) FROM big x) a, (SELECT min(id) FROM big y) b"""
    assert sum("TableScan  big (x, y)" in line for line in tez(f"EXPLAIN TREE {query}")) == 1
    assert tez(f"TRACE WHERE y.id = 3 {query}")[0].startswith("big (x, y) row 4")


def test_two_calls_of_rand_are_not_shared(tez):
    side = "SELECT sum(r) total FROM (SELECT rand() r FROM big) t"
    assert tez(f"SELECT a.total = b.total FROM ({side}) a, ({side}) b") == ["false"]
