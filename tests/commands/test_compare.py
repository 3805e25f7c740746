"""COMPARE (query) WITH (query) [ON (keys)]."""

import random
import re
from collections import Counter

import pytest

from hiveplay.errors import HiveError


@pytest.fixture
def compare(session, run):
    run("CREATE TABLE t (id INT, name STRING, x DOUBLE)")
    run("INSERT INTO t VALUES (1, 'a', 0.1), (2, NULL, 0.2), (2, NULL, 0.2), (3, 'c', 0.3)")

    def compared(first, second, on=""):
        result = session.execute(f"COMPARE ({first}) WITH ({second}) {on}")
        return result.status, [line for (line,) in result.rows]

    return compared


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("SELECT * FROM t", "WITH c AS (SELECT * FROM t) SELECT * FROM c ORDER BY id DESC"),
        ("SELECT id FROM t WHERE false", "SELECT id FROM t LIMIT 0"),
        ("SELECT 5, 1.50, float(0.1), 1e-320", "SELECT 5L, CAST(1.5 AS DECIMAL(9,4)), 0.1, 1e-320"),
        ("SELECT 1 UNION ALL SELECT 2", "FROM t SELECT DISTINCT id WHERE id < 3"),
        ("SELECT map('a', 1, 'b', NULL)", "SELECT map('b', NULL, 'a', 1L)"),
        ("SELECT array(named_struct('a', 1.5))", "SELECT array(named_struct('a', 1.50D))"),
        (
            "SELECT 10, 0.0D, CAST('NaN' AS DOUBLE), NULL",
            "SELECT 10.00, -0.0D, CAST('NaN' AS FLOAT), int(NULL)",
        ),
        (
            "SELECT current_timestamp, binary('a'), DATE '2020-01-02'",
            "SELECT current_timestamp, 'a', '2020-01-02'",
        ),
    ],
)
def test_same_rows(compare, first, second):
    status, lines = compare(first, second)
    assert (status, lines[0][:9]) == (0, "Same rows")


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("SELECT NULL", "SELECT 'NULL'"),
        ("SELECT string(NULL)", "SELECT ''"),
        ("SELECT array(1, 2)", "SELECT array(2, 1)"),
        ("SELECT array('a,b')", "SELECT array('a', 'b')"),
        ("SELECT map('a', 1)", "SELECT map('a', 2)"),
        ("SELECT 9007199254740993L", "SELECT 9007199254740992L"),
        ("SELECT 9007199254740993L", "SELECT double(9007199254740993L)"),
        ("SELECT 1.0000001D", "SELECT 1.0000002D"),
        ("SELECT 0.0D", "SELECT 1e-320"),
        ("SELECT double('Infinity')", "SELECT double('NaN')"),
        ("SELECT '01'", "SELECT 1"),
        ("SELECT binary(unhex('ff'))", "SELECT binary(unhex('fe'))"),
        ("SELECT array(unhex('ff'))", "SELECT array(unhex('fe'))"),
        ("SELECT 'a', 'bc'", "SELECT 'ab', 'c'"),
    ],
)
def test_different_rows(compare, first, second):
    status, lines = compare(first, second)
    assert (status, lines[0][:14]) == (1, "Different rows")


def test_duplicates_count(compare):
    assert compare("SELECT id, name FROM t", "SELECT DISTINCT id, name FROM t") == (
        1,
        [
            "Different rows: the first query has 4, and the second 3.",
            "",
            "1 row only in the first:",
            "  id = 2, name = NULL",
            "  The second has 1 of them too, but fewer times.",
            "",
            "Different shuffles:",
            "  The first: no shuffle",
            "  The second: 1 shuffle:",
            "    Stage-1, for DISTINCT: by id, name",
        ],
    )


def test_the_last_digits_of_doubles_do_not_count(compare):
    status, lines = compare("SELECT (0.1D + 0.2D) + 0.3D", "SELECT 0.1D + (0.2D + 0.3D)")
    assert (status, lines[0]) == (0, "Same rows (1)")
    assert "last digits" in lines[1]


def test_keys_tell_which_columns_changed(compare):
    second = "SELECT id + int(id = 3) id, nvl(name, '') label, float(x) x FROM t"
    assert compare("SELECT * FROM t", second, "ON (ID)")[1] == [
        "Different rows: each query has 4.",
        "",
        "1 row only in the first:",
        "  id = 3, name = c, x = 0.3",
        "",
        "1 row only in the second:",
        "  id = 4, name = c, x = 0.3",
        "",
        "2 rows changed:",
        "  name, in 2 rows:",
        "    id = 2: NULL → ''",
        "    id = 2: NULL → ''",
        "",
        "Some keys repeat, so their rows were paired in the order in which they came.",
        "",
        "Different columns:",
        "  name: now label",
        "  x: double → float",
    ]


def test_a_column_on_one_side_only_is_a_difference(compare):
    status, lines = compare("SELECT id, name FROM t", "SELECT x, name, id FROM t")
    assert (status, lines[0], lines[-1]) == (1, "Same rows (4)", "  only in the second, and not compared: x")


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("COMPARE SELECT 1 WITH SELECT 1", "Write COMPARE (query) WITH (query)"),
        ("COMPARE (SELECT 1) (SELECT 1)", "Write COMPARE (query) WITH (query)"),
        ("COMPARE (SELECT 1 a) WITH (SELECT 1 a) ON (b)", "The key b is no column"),
        ("COMPARE (SELECT 1 a) WITH (SELECT 1 b, 2 c)", "none with the same name"),
        ("COMPARE (INSERT INTO t SELECT * FROM t) WITH (SELECT 1)", "no INSERT"),
    ],
)
def test_what_is_refused(compare, session, statement, words):
    with pytest.raises(HiveError) as failure:
        session.execute(statement)
    assert words in f"{failure.value} {failure.value.hint}"


@pytest.mark.parametrize("seed", range(5))
def test_the_counts_are_those_of_two_multisets(compare, run, seed):
    dice = random.Random(seed)
    sides = [Counter((dice.choice([1, 2, 3, "NULL"]), dice.choice("abc")) for _ in range(25)) for _ in "ab"]
    for name, rows in zip("ab", sides, strict=True):
        values = ", ".join(f"({key}, '{text}')" for key, text in rows.elements())
        run(f"CREATE TABLE {name} (k INT, v STRING); INSERT INTO {name} VALUES {values}")
    only = [sides[0] - sides[1], sides[1] - sides[0]]
    keys = [Counter(key for key, _ in rows.elements()) for rows in only]

    def counts(on):
        text = "\n".join(compare("SELECT * FROM a", "SELECT * FROM b", on)[1])
        found = {what: int(count) for count, what in re.findall(r"(\d+) rows? (?:only in the )?(\w+):", text)}
        return [found.get(what, 0) for what in ("first", "second", "changed")]

    assert counts("") == [only[0].total(), only[1].total(), 0]
    assert counts("ON (k)") == [
        each.total() for each in (keys[0] - keys[1], keys[1] - keys[0], keys[0] & keys[1])
    ]
