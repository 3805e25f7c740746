"""An error shows one position, and the SQL with a caret."""


def test_the_caret_stands_under_the_fault_after_chinese_text(cli, write):
    write("x.sql", "select 1;\n\n-- 注释\nselect c1, -- 编号\n  '数据', nope\nfrom join_d1;")
    assert cli("-S", "x.sql").err.splitlines()[1:4] == [
        "  at x.sql:5",
        "      '数据', nope",
        " " * 14 + "^^^^",
    ]


def test_a_long_line_is_cut_around_the_fault(cli):
    padding = "c1, " * 100
    first, excerpt, caret, *_ = cli("-e", f"select {padding}nope, {padding}1 from join_d1").err.splitlines()
    assert "Line 1:407" in first
    assert len(excerpt) <= 80
    assert excerpt.index("nope") == caret.index("^")


def test_the_sql_shows_with_its_variables_replaced(cli):
    lines = cli("-d", "t=nope", "-e", "select 1\nfrom ${t}").err.splitlines()
    assert lines[1:3] == ["    from nope", "         ^^^^"]


def test_a_failure_without_a_position_names_its_statement(cli, write):
    write("x.sql", "create table t (a int);\n  create table t (\na int);")
    assert cli("-S", "x.sql").err.splitlines()[1:3] == ["  at x.sql:2:3", "    create table t ("]


def test_hints(cli):
    hints = {
        "select * from join_d2": "join_d1",
        "select nmae from people": "name",
        "select name, explode(skills) from people": "LATERAL VIEW",
        "select c1，c2 from join_d1": "Type , instead",
        "create table t (date string)": "`date`",
    }
    assert {
        sql: text for sql, text in hints.items() if text in cli("-e", sql).err.partition("Hint:")[2]
    } == hints


def test_a_warning_has_a_place_and_a_note_has_none(cli, write):
    write("rows.csv", "a\n1\n")
    write("x.sql", ".import rows.csv\nselect '${nope}';")
    lines = cli("x.sql").err.splitlines()
    assert lines[0].startswith("Note: Imported 1 row")
    assert [line for line in lines if "x.sql" in line] == ["  at x.sql:2:1"]


def test_beelines_commands_point_to_the_dot_commands(cli):
    assert "Write .tables instead" in cli("-e", "!tables").err
    assert "Write .schema instead" in cli("-e", "!describe people").err


def test_a_folder_is_no_script_and_a_directorys_columns_are_counted(cli):
    assert "Only --check and --lineage take a folder" in cli(".").err
    assert "in column 2 holds" in cli("-e", r"insert overwrite local directory 'd' select 1, 'a\nb'").err


def test_a_data_file_on_the_command_line_points_to_import(cli, write):
    assert ".import FILE" in cli(write("orders.csv", "id\n1\n")).err
