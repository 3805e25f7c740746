from datetime import UTC, datetime

import pytest

import hiveplay
from hiveplay.functions.java_classes import function_names
from hiveplay.functions.registry import builtin


def test_every_class_names_a_built_in_function():
    assert [name for name in function_names().values() if not builtin(name)] == []


def test_an_unknown_method_asks_for_a_stand_in_and_takes_one():
    @hiveplay.udf("INT", java_class="com.example.Names.size")
    def size_of(name):
        return len(name)

    @hiveplay.udf("STRING", java_class="java.lang.String.intern")
    def intern(name):
        return name

    query = "SELECT reflect('com.example.Names', 'size', 'Ada'), reflect2('Ada', 'intern')"
    with hiveplay.connect() as connection:
        with pytest.raises(hiveplay.NotSupportedError, match=r'java_class="com\.example\.Names\.size"'):
            connection.execute(query)
        connection.register(size_of)
        connection.register(intern)
        assert connection.execute(query).fetchall() == [("3", "Ada")]


def test_a_row_sequence_does_not_restart_at_a_split():
    with hiveplay.connect(configuration={"hiveplay.split.size": "100"}) as connection:
        cursor = connection.execute(
            "CREATE TEMPORARY FUNCTION seq AS 'org.apache.hadoop.hive.contrib.udf.UDFRowSequence';"
            "CREATE TABLE t AS SELECT posexplode(split(space(199), ' '));"
            "SELECT seq() FROM t"
        )
        assert cursor.fetchall() == [(n,) for n in range(1, 201)]


def test_python_gets_unions_and_instants():
    with hiveplay.connect() as connection:
        query = "SELECT create_union(1, 7, 'a'), TIMESTAMPLOCALTZ '2024-01-01 08:00:00 Asia/Shanghai'"
        expected = {"tag": 1, "tag_0": None, "tag_1": "a"}, datetime(2024, 1, 1, tzinfo=UTC)
        assert connection.execute(query).fetchall() == [expected]
        assert tuple(connection.execute(query).fetch_arrow_table().to_pylist()[0].values()) == expected


def test_a_partition_of_instants_shows_in_the_session_zone():
    with hiveplay.connect() as connection:
        cursor = connection.execute(
            "CREATE TABLE p (a INT) PARTITIONED BY (t TIMESTAMPLOCALTZ);"
            "INSERT INTO p PARTITION (t = '2020-01-01 00:00:00 UTC') VALUES (1);"
            "SET TIME ZONE Asia/Tokyo; SELECT string(t) FROM p"
        )
        assert cursor.fetchall() == [("2020-01-01 09:00:00.0 Asia/Tokyo",)]
