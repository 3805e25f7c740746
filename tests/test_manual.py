"""The examples in the manual's pages on the command line and on Python run, and print what the pages say.

A block with `title=NAME` is a file. A `console` block is a shell session, in which `…` stands for any text on
its line, and a `pycon` block is a doctest.
"""

import doctest
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from hiveplay.conf.settings import DEFAULTS
from hiveplay.shell.arguments import _parser
from hiveplay.shell.dot_commands import DOT_COMMANDS

ROOT = Path(__file__).parent.parent
BLOCK = re.compile(r"^```(\w+)(?: title=(\S+))?\n(.*?)^```", re.MULTILINE | re.DOTALL)


def page_text(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


@pytest.mark.skipif(not shutil.which("sh"), reason="needs a POSIX shell")
@pytest.mark.parametrize(
    "page", ["shell.md", "tutorial.md", "production-scripts.md", "testing.md", "python.md", "lineage.md"]
)
def test_shell_examples(page, tmp_path):
    shutil.copytree(ROOT / "sample_data", tmp_path / "sample_data")
    commands, expected = [], []
    for language, title, text in BLOCK.findall(page_text(page)):
        if title:
            (tmp_path / title).write_text(text, encoding="utf-8")
        for line in text.splitlines() if language == "console" else ():
            (commands if line.startswith("$ ") else expected).append(line.removeprefix("$ "))
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])

    printed = subprocess.run(
        ["sh", "-c", "\n".join(commands)],
        cwd=tmp_path,
        env=os.environ | {"PATH": path, "HOME": str(tmp_path)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    ).stdout.splitlines()

    patterns = {line: re.escape(line).replace("…", ".*") for line in expected}
    elided = [next((e for e in expected if re.fullmatch(patterns[e], line)), line) for line in printed]
    assert elided == expected


@pytest.mark.filterwarnings("ignore:pandas only supports")
def test_python_examples():
    text = "\n".join(
        text for language, _, text in BLOCK.findall(page_text("python.md")) if language == "pycon"
    )
    examples = doctest.DocTestParser().get_doctest(text, {}, "python.md", None, None)
    outcome = doctest.DocTestRunner().run(examples)
    assert (outcome.failed, outcome.attempted) == (0, text.count(">>> "))


def test_every_flag_setting_and_dot_command_is_documented():
    flags = [flag for action in _parser()._actions for flag in action.option_strings]
    usages = [command.usage.replace("|", "\\|") for command in DOT_COMMANDS.values()]
    keys = [key for key in DEFAULTS if key.startswith("hiveplay.")]
    assert [name for name in flags + keys + usages if f"`{name}" not in page_text("shell.md")] == []
