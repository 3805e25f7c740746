"""`--plan` and `.plan`."""

from pathlib import Path

import pytest

PLANS = Path(__file__).parents[1] / "data" / "plans"
SHORT = (PLANS / "tez_short.txt").read_text("utf-8")


def test_a_file_the_standard_input_and_the_prompt_say_the_same(cli, write):
    outcome = cli("--plan", PLANS / "tez_short.txt")
    assert outcome.status == 0
    assert "Tez: 2 scans of 90 GB, 2 shuffles of 189 GB." in outcome.lines
    assert cli("--plan", "-", stdin=SHORT).out == outcome.out
    assert cli("--plan", write("wide.txt", SHORT.encode("utf-16"))).out == outcome.out
    assert cli("--plan", write("gbk.txt", "编译\n".encode("gbk") + SHORT.encode())).out == outcome.out
    assert cli("-e", f".plan '{write('a plan.txt', SHORT)}'").out == outcome.out


def test_two_files_are_compared(cli):
    assert "Gone:" in cli("--plan", PLANS / "tez_short.txt", PLANS / "tez_short_map_join.txt").lines


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["missing.txt"], "Cannot read missing.txt"),
        (["."], "Cannot read ."),
        (["-"], "the standard input holds no plan"),
        (["a", "b", "c"], "--plan takes one file, or two"),
        (["a", "-e", "SELECT 1"], "runs no script"),
        (["a", "--format", "json"], "takes no --format"),
    ],
)
def test_what_cannot_be_read_is_an_error(cli, words, message):
    outcome = cli("--plan", *words)
    assert outcome.status
    assert message in outcome.err


def test_a_file_past_the_limit_is_refused(cli, write):
    assert "more than 16,000,000 bytes" in cli("--plan", write("huge.txt", b" " * 16_000_001)).err
