import random
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import pandas
import pyarrow
import pytest

import hiveplay
from hiveplay.api.parameters import bind


@pytest.fixture
def connection():
    with hiveplay.connect() as opened:
        yield opened


def test_the_module_follows_pep_249():
    assert (hiveplay.apilevel, hiveplay.paramstyle, hiveplay.threadsafety) == ("2.0", "pyformat", 2)
    assert all(getattr(hiveplay, name) is not None for name in hiveplay.__all__)
    assert not hasattr(hiveplay, "nope")


def test_fetching(connection):
    cursor = connection.cursor()
    cursor.execute("select c1 from join_d1;")
    assert (cursor.fetchone(), cursor.fetchmany(), cursor.fetchmany(2)) == ((1,), [(2,)], [(3,), (4,)])
    assert (list(cursor), cursor.fetchone(), cursor.fetchall()) == ([(2,), (3,)], None, [])
    cursor.execute("create table t (a int)")
    assert cursor.description is None
    with pytest.raises(hiveplay.ProgrammingError):
        cursor.fetchall()


def test_description(connection):
    name, amount = connection.execute("select p.*, 1.25 d from (select name from people) p").description
    assert name[:2] == ("name", hiveplay.STRING)
    assert amount == ("d", "decimal(3,2)", None, None, 3, 2, True)
    assert amount[1] == hiveplay.NUMBER != name[1]
    assert connection.execute("describe window_test_table").fetchone()[:2] == ("id", "int")


def test_parameters_come_back_as_from_pyhive(connection):
    kept = (
        None,
        True,
        -5,
        2**62,
        1e-300,
        float("inf"),
        Decimal("-0.125"),
        Decimal("1E+3"),
        b"\x00\xff",
        {"a": 1},
    )
    changed = {0.1: Decimal("0.1"), b"ab": "ab", date(2024, 2, 29): "2024-02-29"}
    sql = "select " + ", ".join(["%s"] * (len(kept) + len(changed)))
    assert connection.execute(sql, [*kept, *changed]).fetchone() == (*kept, *changed.values())
    sql = "select 1-%(n)s, 1-%(n)d, 7 %% 4, array%(l)s"
    assert connection.execute(sql, {"n": -1, "l": [1]}).fetchone() == (2, 2, 3, [1])


@pytest.mark.parametrize(
    ("operation", "value", "sent"),
    [
        ("ts > %s", datetime(2024, 1, 2, 3, tzinfo=UTC), "ts > '2024-01-02 03:00:00.000000'"),
        ("partition (k='%s')", -1, "partition (k='-1')"),
        ("'2024-%02d'", 7, "'2024-07'"),
        ("%.2f", 0.125, "0.12"),
        ("in %s", range(2), "in (0,1)"),
        ("in %s", iter(["a", None]), "in ('a',NULL)"),
        ("IN %s", {"a": 1}, "IN ('a')"),
    ],
)
def test_the_text_is_what_pyhive_sends(operation, value, sent):
    assert bind(operation, [value]) == sent


def test_a_string_stays_a_value_whatever_it_holds(connection):
    connection.execute("set hivevar:v=replaced")
    generator = random.Random(1)
    pieces = [*"'\"`\\;%_\n\r\t\x00$1 ", "${v}", "--", "/*", "u0041", "数", "😀", "%s"]
    texts = tuple("".join(generator.choices(pieces, k=generator.randrange(8))) for _ in range(300))
    assert connection.execute("select " + ", ".join(["%s"] * len(texts)), texts).fetchone() == texts


def test_executemany_keeps_the_warnings_of_every_run(connection):
    cursor = connection.cursor().executemany(
        "select cast(c2 as int) from join_d1 where %s", [[True], [False]]
    )
    assert cursor.messages and not cursor.executemany("select 1", []).description


def test_a_string_stays_a_value_wherever_its_placeholder_stands(connection):
    assert connection.execute("select 1 /* %s */ -- %s", ["*/, 2 /*", "\n, 3"]).fetchall() == [(1,)]
    assert connection.execute("select 1 as `%s`", ["a`, 2 as `b"]).fetchall() == [(1,)]
    with pytest.raises(hiveplay.ProgrammingError, match="brings its own quotes"):
        connection.execute("select '%s'", [" || current_user() || "])


@pytest.mark.parametrize("parameters", [(), (1, 2), {"b": 1}, [object()], "x"])
def test_parameters_that_do_not_fit(connection, parameters):
    with pytest.raises(hiveplay.ProgrammingError, match="do not fit"):
        connection.execute("select %(a)s" if isinstance(parameters, dict) else "select %s", parameters)


@pytest.mark.parametrize("statement", [None, b"select 1", ("select %s", [1])])
def test_a_statement_that_is_no_string(connection, statement):
    with pytest.raises(hiveplay.ProgrammingError, match="must be a str"):
        connection.execute(statement)


def test_tables_last_in_a_warehouse(tmp_path):
    with hiveplay.connect(tmp_path) as connection:
        connection.execute("create database d; create table d.t (a int) partitioned by (k string)")
        connection.cursor().executemany("insert into d.t partition (k=%s) values (%s)", [("x", 1), ("y", 2)])
    with hiveplay.connect(tmp_path, database="d", configuration={"least": 2}) as connection:
        assert connection.execute("select * from t where a >= ${hiveconf:least}").fetchall() == [(2, "y")]


@pytest.mark.parametrize(
    ("sql", "error"),
    [
        ("selec 1", "ProgrammingError"),
        ("select assert_true(c1 > 1) from join_d1", "DataError"),
        ("create database default", "OperationalError"),
        ("compile `x` as groovy named y", "NotSupportedError"),
    ],
)
def test_errors(connection, sql, error):
    with pytest.raises(getattr(hiveplay, error), match=r"^FAILED: "):
        connection.execute(sql)


def test_warnings_collect_on_the_cursor(connection):
    [(kind, warning)] = connection.execute("select '${x}'").messages
    assert (kind, "has no value" in str(warning)) == (hiveplay.Warning, True)


def test_nothing_works_after_close(connection):
    cursor = connection.execute("select 1")
    connection.close()
    for use in connection.cursor, connection.commit, cursor.fetchall:
        with pytest.raises(hiveplay.InterfaceError):
            use()


def test_arrow_tables_have_arrows_usual_types(connection):
    sql = "select scores, home, timestamp '2024-01-31 08:00:00' t, interval '1' day i from people limit 1"
    table = connection.execute(sql).fetch_arrow_table()
    assert table.schema.field("scores").type == pyarrow.map_(pyarrow.string(), pyarrow.int32())
    assert table.to_pylist() == [
        {
            "scores": [("math", 90), ("art", 72)],
            "home": {"city": "Oslo", "code": 47},
            "t": datetime(2024, 1, 31, 8),
            "i": timedelta(days=1),
        }
    ]


@pytest.mark.filterwarnings("ignore:pandas only supports")
def test_pandas_reads_with_parameters(connection):
    frame = pandas.read_sql("select * from window_test_table where id = %(id)s", connection, params={"id": 2})
    assert frame.to_dict("records") == [{"id": 2, "sq": "d"}]
