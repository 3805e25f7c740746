from hiveplay.shell.dot_commands import DOT_COMMANDS
from hiveplay.shell.help import TOPICS


def test_help_lists_every_command_within_80_columns(cli):
    outcome = cli(stdin=".help")
    assert [command.usage for command in DOT_COMMANDS.values() if command.usage not in outcome.out] == []
    assert max(map(len, outcome.lines)) < 80


def test_tables_and_a_schema_that_runs_again(cli):
    assert cli(stdin=".tables\n").lines == ["join_d1", "people", "window_test_table"]
    cli("--warehouse", "w", stdin=cli(stdin=".schema\n").out)
    assert cli("--warehouse", "w", stdin=".tables default").lines == [
        "join_d1",
        "people",
        "window_test_table",
    ]


def test_output_sends_rows_to_a_file_until_told_otherwise(cli, home):
    outcome = cli(stdin='.mode csv\n.output "my rows.csv"\nselect 1 a;\n.output\n.mode tsv\nselect 2;\n.mode')
    assert (home / "my rows.csv").read_text() == "a\n1\n"
    assert outcome.lines == ["2", "tsv"]


def test_read_timer_and_quit(cli, write):
    write("x.sql", ".timer off\nselect 1;")
    outcome = cli(stdin=".read x.sql\n.quit\nselect 2;")
    assert (outcome.out, outcome.err) == ("1\n", "OK\n")


def test_import(cli, write):
    write("cities.csv", "name,code\nOslo,047\n")
    outcome = cli("-S", stdin=".import cities.csv\nselect code from cities;")
    assert outcome.lines[0].startswith("CREATE")
    assert outcome.lines[-1] == "047"


def test_page_takes_its_query_from_the_line_or_from_the_lines_below(cli, home):
    outcome = cli(
        "-S", stdin=".page a.html select sq from window_test_table\n.page b.html\nselect c4\nfrom join_d1;"
    )
    assert (outcome.status, outcome.err) == (0, "")
    assert "window_test_table" in (home / "a.html").read_text(encoding="utf-8")
    assert "join_d1" in (home / "b.html").read_text(encoding="utf-8")


def test_mistakes_get_messages(cli):
    messages = {
        ".tabels": "Did you mean .tables?",
        ".mode xml": "The formats are",
        ".read": "Usage: .read FILE",
        ".timer maybe": "Usage: .timer on|off",
        ".output no/such/folder": "Cannot write no/such/folder",
    }
    for command, message in messages.items():
        outcome = cli(stdin=command)
        assert (outcome.status, message in outcome.err) == (1, True), command
    assert "quotes" in cli(stdin=".read my script.sql").err and "quotes" not in cli(stdin=".timer").err
    assert "DELETE FROM table" in cli(stdin="delete people where name = 'bo';").err


def test_cluster_sets_a_stock_hives_defaults_and_takes_them_back(cli):
    asked = "SET hive.auto.convert.join; SET hive.execution.engine;\n"
    outcome = cli("--cluster", "tez", stdin=f".cluster\n{asked}.cluster off\n.cluster\n{asked}")
    assert outcome.lines == [
        "a stock cluster's plans on Tez",
        "hive.auto.convert.join=true",
        "hive.execution.engine=tez",
        "MapReduce plans with visible stages",
        "hive.auto.convert.join=false",
        "hive.execution.engine=mr",
    ]


def test_a_single_setting_outranks_the_cluster_and_survives_reset(cli):
    flags = ["--hiveconf", "hive.cbo.enable=false", "--cluster", "mr"]
    outcome = cli(
        *flags, "-e", "SET hive.map.aggr=false; RESET; SET hive.cbo.enable; SET hive.auto.convert.join"
    )
    assert outcome.lines == ["hive.cbo.enable=false", "hive.auto.convert.join=true"]


def test_help_on_a_topic_fits_the_screen_and_its_examples_run(cli):
    for topic in TOPICS:
        text = cli("-e", f".help {topic.upper()}").out
        assert max(map(len, text.splitlines())) < 80
        assert cli("-e", text.partition("Example:")[2] or "select 1").status == 0
    assert cli("-e", ".help read").out.startswith(".read FILE")
    assert "Did you mean explode?" in cli("-e", ".help explod").err


def test_another_shells_command_points_to_hives_statement(cli):
    assert "Write SHOW DATABASES;" in cli("-e", ".databases").err
