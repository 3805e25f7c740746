"""What docs/stability.md promises. A release may add to these lists, but never take from or change them."""

import inspect
import os
import subprocess
import sys

import pytest

import hiveplay
from hiveplay import testing
from hiveplay.conf.settings import DEFAULTS
from hiveplay.shell.arguments import _parser
from hiveplay.shell.dot_commands import DOT_COMMANDS
from hiveplay.shell.result_formats import FORMATS

FUNCTIONS = {
    "connect": "(warehouse=None, *, database=None, configuration=None)",
    "udf": "(returns, *, name=None, java_class=None)",
    "udtf": "(columns, *, name=None, java_class=None)",
    "udaf": "(returns, *, name=None, java_class=None)",
}
#: Each error with its base class.
ERRORS = {
    "Warning": "UserWarning",
    "Error": "Exception",
    "InterfaceError": "Error",
    "DatabaseError": "Error",
    "DataError": "DatabaseError",
    "IntegrityError": "DatabaseError",
    "InternalError": "DatabaseError",
    "NotSupportedError": "DatabaseError",
    "OperationalError": "DatabaseError",
    "ProgrammingError": "DatabaseError",
}
REST_OF_PEP_249 = """
    apilevel paramstyle threadsafety Connection Cursor BINARY DATETIME NUMBER ROWID STRING
    Binary Date Time Timestamp DateFromTicks TimeFromTicks TimestampFromTicks"""

CONNECTION = {
    "close": "()",
    "commit": "()",
    "create_table": "(name, frame)",
    "cursor": "()",
    "execute": "(operation, parameters=None)",
    "register": "(function)",
    "rollback": "()",
}
CURSOR = {
    **dict.fromkeys(["arraysize", "connection", "description", "messages", "rowcount"]),
    "cancel": "()",
    "close": "()",
    "execute": "(operation, parameters=None, *, async_=False)",
    "executemany": "(operation, seq_of_parameters)",
    "fetch_arrow_table": "()",
    "fetch_logs": "()",
    "fetchall": "()",
    "fetchmany": "(size=None)",
    "fetchone": "()",
    "poll": "(get_progress_update=True)",
    "setinputsizes": "(sizes)",
    "setoutputsize": "(size, column=None)",
}
HIVE = {
    "connection": None,
    "close": "()",
    "freeze": "(moment)",
    "insert": "(table, rows)",
    "query": "(sql, parameters=None)",
    "register": "(function)",
    "run": "(script, /, **variables)",
    "run_file": "(path, /, **variables)",
}

SWITCHES = "-h --help -H --version --check -S --silent -v --verbose --debug --no-password"
FLAGS_WITH_A_VALUE = """
    -f -e -i --encoding --plan --shims --warehouse --database --hiveconf --hivevar -d --define
    --functions --format --lineage --cluster --memory --engine --master --serve"""
DOT_USAGES = {
    ".help [TOPIC]",
    ".last",
    ".tables [DATABASE]",
    ".schema [TABLE]",
    ".import FILE [TABLE]",
    ".read FILE",
    ".page FILE.html QUERY",
    ".plan FILE [FILE]",
    ".cluster [tez|mr|off]",
    ".mode [FORMAT]",
    ".output [FILE]",
    ".timer on|off",
    ".quit",
}
SETTINGS = """warnings tree.width memory threads engine spark.master batch.size split.size shuffle.range.size
    cluster csv.escape.formulas"""


def signature(function):
    parameters = inspect.signature(function).parameters.values()
    return str(inspect.Signature([each.replace(annotation=each.empty) for each in parameters]))


def members(thing):
    """Return the signature of each public method, and None for each public attribute."""
    public = {name: getattr(thing, name) for name in dir(thing) if not name.startswith("_")}
    return {name: signature(value) if inspect.ismethod(value) else None for name, value in public.items()}


def test_the_package():
    assert set(hiveplay.__all__) == {*FUNCTIONS, *ERRORS, *REST_OF_PEP_249.split()}
    assert set(dir(hiveplay)) == {*hiveplay.__all__, "__version__"}
    assert all(hasattr(hiveplay, name) for name in dir(hiveplay))
    assert {name: signature(getattr(hiveplay, name)) for name in FUNCTIONS} == FUNCTIONS
    assert {name: getattr(hiveplay, name).__base__.__name__ for name in ERRORS} == ERRORS


def test_the_connection_and_its_cursor():
    with hiveplay.connect() as connection, connection.cursor() as cursor:
        assert (members(connection), members(cursor)) == (CONNECTION, CURSOR)


def test_the_fixture(hive):
    assert testing.__all__ == ["Hive"]
    assert (type(hive), signature(testing.Hive), members(hive)) == (testing.Hive, "()", HIVE)


@pytest.mark.parametrize("decorator", [hiveplay.udf("INT"), hiveplay.udtf("n INT"), hiveplay.udaf("INT")])
def test_a_decorated_function_can_only_be_called(decorator):
    function = decorator(lambda n: n + 1)
    assert (function(1), members(function)) == (2, {})


def test_the_command_line():
    takes_a_value = {flag: each.nargs != 0 for each in _parser()._actions for flag in each.option_strings}
    assert takes_a_value == dict.fromkeys(SWITCHES.split(), False) | dict.fromkeys(
        FLAGS_WITH_A_VALUE.split(), True
    )
    assert set(FORMATS) == {"tsv", "table", "csv", "json", "markdown", "vertical"}
    assert {command.usage for command in DOT_COMMANDS.values()} == DOT_USAGES
    assert {key for key in DEFAULTS if key.startswith("hiveplay.")} == {
        f"hiveplay.{name}" for name in SETTINGS.split()
    }


def test_what_a_launcher_on_the_users_disk_runs(tmp_path):
    launcher = [sys.executable, "-P", "-m", "hiveplay.shell.shims", "hive", f"--warehouse={tmp_path}", "--"]
    assert subprocess.check_output([*launcher, "-i", os.devnull, "-e", "set a"]) == b"a is undefined\n"
