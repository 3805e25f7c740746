def test_describe_gives_one_line(run):
    assert run("DESCRIBE FUNCTION ucase") == ["ucase - Return the text in capital letters."]


def test_describe_extended_adds_synonyms_and_the_example(run):
    assert run("DESCRIBE FUNCTION EXTENDED upper")[1:] == [
        "Synonyms: ucase",
        "Example:",
        "  > SELECT upper('Hive');",
        "  HIVE",
        "Function type:BUILTIN",
    ]


def test_an_operator_is_described(run):
    assert run("DESCRIBE FUNCTION +")[0].startswith("+ - Add ")


def test_a_macro_is_listed_and_temporary(run):
    run("CREATE TEMPORARY MACRO twice(x INT) x * 2")
    assert run("SHOW FUNCTIONS LIKE 'twi*'") == ["twice"]
    assert run("DESCRIBE FUNCTION EXTENDED twice")[-1] == "Function type:TEMPORARY"
