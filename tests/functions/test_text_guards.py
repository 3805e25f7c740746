"""Text functions that touch files, or could be asked for too much."""

import pytest

from hiveplay.errors import HiveError, UnsupportedError


@pytest.mark.parametrize(
    "call",
    [
        "repeat('ab', 2000000000)",
        "space(2000000000)",
        "lpad('a', 2000000000, 'b')",
        "printf('%2000000000s', 1)",
    ],
)
def test_a_giant_string_is_refused(run, call):
    with pytest.raises(UnsupportedError, match="pads or repeats"):
        run(f"SELECT {call}")


@pytest.mark.parametrize("call", ["get_json_object(repeat('[', 100000), '$')", "'a' RLIKE '(a{9999}){9999}'"])
def test_what_would_overflow_the_stack_or_memory_is_refused(run, call):
    with pytest.raises(UnsupportedError, match="more than"):
        run(f"SELECT {call}")


def test_brackets_in_a_json_string_are_not_nesting(run):
    assert run("""SELECT length(get_json_object(concat('["', repeat('[', 5000), '"]'), '$[0]'))""") == [
        "5000"
    ]


def test_an_empty_binary_leaves_a_mask_at_its_default(run):
    assert run("SELECT mask('Ab', '*', binary(''))") == ["*x"]


def test_like_with_many_wildcards_does_not_backtrack(run):
    assert run(f"SELECT repeat('a', 5000) LIKE '{'%a' * 50}%b'") == ["false"]


def test_in_file_compares_whole_lines(run, tmp_path):
    path = tmp_path / "cities.txt"
    path.write_bytes("北京\r\nNew York\n".encode())
    calls = ", ".join(f"in_file('{text}', '{path.as_posix()}')" for text in ("北京", "New York", "New", ""))
    assert run(f"SELECT {calls}") == ["true\ttrue\tfalse\tfalse"]


def test_xpath_reads_no_external_entity(run, tmp_path):
    path = tmp_path / "other.txt"
    path.write_text("outside")
    xml = f'<!DOCTYPE a [<!ENTITY e SYSTEM "{path.as_uri()}">]><a>&e;</a>'
    with pytest.raises(HiveError, match="Error loading expression"):
        run(f"SELECT xpath_string('{xml}', 'a')")
