from datetime import datetime

import pytest

import hiveplay
from hiveplay.api.user_functions import load_functions
from hiveplay.errors import HiveError


@hiveplay.udtf("word STRING, size INT", java_class="com.example.Words")
def words(text):
    """Give each word, with its length."""
    for word in text.split():
        yield word, len(word)


@hiveplay.udf("STRING", name="Show")
def describe_values(*values):
    return repr(values)


@hiveplay.udaf("DOUBLE")
def weighted(values, weights):
    return sum(map(int.__mul__, values, weights)) / sum(weights) if values else None


@pytest.fixture
def query(hive):
    for function in words, describe_values, weighted:
        hive.register(function)
    hive.run("create table t (id int, txt string)")
    hive.insert("t", [(1, "to be"), (2, ""), (3, "or")])
    return hive.query


def text_of(rows):
    return "\n".join(line for (line,) in rows)


def test_a_table_function_works_alone_and_under_lateral_view(query):
    assert query("select words(txt) from t") == [("to", 2), ("be", 2), ("or", 2)]
    rows = query("select id, word from t lateral view outer words(txt) w")
    assert rows == [(1, "to"), (1, "be"), (2, None), (3, "or")]
    assert list(words("as written")) == [("as", 2), ("written", 7)]


def test_a_scalar_function_gets_pythons_values(query):
    [(shown,)] = query(
        "select show(id, null, named_struct('t', timestamp '2024-01-31 08:00:00')) from t limit 1"
    )
    assert shown == repr((1, None, {"t": datetime(2024, 1, 31, 8)}))
    assert query("select show(id > 1), count(*) from t group by show(id > 1)") == [
        ("(False,)", 1),
        ("(True,)", 2),
    ]


@pytest.mark.parametrize("map_side", ["true", "false"])
def test_an_aggregate_works_in_groups_and_windows(query, map_side):
    query(f"set hive.map.aggr={map_side}")
    assert query("select id > 1, weighted(id * 10, id) from t group by id > 1") == [
        (False, 10.0),
        (True, 26.0),
    ]
    assert query("select weighted(id, id) from t where id > 9") == [(None,)]
    assert query("select weighted(id, 1) over (order by id) from t") == [(1.0,), (1.5,), (2.0,)]


def test_it_shows_in_plans_traces_and_descriptions(query):
    assert "function name: words" in text_of(query("explain select words(txt) from t"))
    assert "words" in text_of(query("trace select words(txt) from t"))
    assert "Give each word" in text_of(query("describe function words"))
    assert query("show functions like 'weigh*'") == [("weighted",)]


def test_a_failure_names_the_function_its_line_and_the_arguments(query):
    line = words.__wrapped__.__code__.co_firstlineno + 3
    with pytest.raises(hiveplay.DataError, match=rf"(?s)words\(None\) failed: Attr.*line {line}\).*as None"):
        query("select words(if(id = 2, null, txt)) from t")


def test_a_result_of_the_wrong_type_or_a_wrong_call_is_an_error(hive, query):
    hive.register(hiveplay.udf("INT", name="same")(lambda value: value))
    with pytest.raises(hiveplay.DataError, match="'to be' is not of type int"):
        query("select same(txt) from t")
    with pytest.raises(hiveplay.ProgrammingError, match=r"Error 10015.*same\(value\)"):
        query("select same(1, 2) from t")


def test_decorators_say_what_they_take(hive):
    with pytest.raises(TypeError, match=r'udf\("STRING"\)'):
        hiveplay.udf(len)
    with pytest.raises(ValueError, match="not 'text'"):
        hiveplay.udf("text")
    with pytest.raises(hiveplay.ProgrammingError, match="needs @hiveplay"):
        hive.register(len)


def test_a_java_function_is_recorded_and_only_its_call_fails(tmp_path):
    with hiveplay.connect(tmp_path) as connection:
        connection.execute(
            "add jar /no/such.jar; create function w as 'com.example.Words' using jar '/no.jar'"
        )
    with hiveplay.connect(tmp_path) as connection:
        assert "com.example.Words" in text_of(connection.execute("describe function w"))
        assert connection.execute("show functions like 'default*'").fetchall() == [("default.w",)]
        for call in "select w('a')", "select x from (select 1) t lateral view w('a') v as x, y":
            with pytest.raises(hiveplay.NotSupportedError, match=r'java_class="com\.example\.Words"'):
                connection.execute(call)
        connection.register(words)
        assert connection.execute("select default.w('a')").fetchall() == [("a", 1)]


@pytest.mark.parametrize(
    ("source", "message"),
    [("x = 1", "has none"), ("\n1 / 0", r"ZeroDivisionError.*line 2"), ("def", r"SyntaxError.*line 1")],
)
def test_a_file_of_functions_that_does_not_load(tmp_path, source, message):
    (tmp_path / "f.py").write_text(source)
    with pytest.raises(HiveError, match=message):
        load_functions(str(tmp_path / "f.py"))
