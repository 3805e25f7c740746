"""Short, seeded runs of tools/fuzz.py."""

import runpy
from contextlib import suppress
from pathlib import Path

import pytest

from hiveplay.errors import HiveError
from hiveplay.syntax.parser import parse_statement
from hiveplay.syntax.script import split_script

ROOT = Path(__file__).parents[1]
TOOL = runpy.run_path(str(ROOT / "tools" / "fuzz.py"))
SEEDS = ROOT / "tests" / "data" / "fuzz_seeds.sql"


def test_the_splitter_and_the_parser_raise_only_hive_errors():
    statements = TOOL["read_statements"](SEEDS)
    mutator = TOOL["Mutator"](statements, seed=1)
    parsed = 0
    for sql in statements * 60:
        for piece in split_script(mutator.mutate(sql)):
            with suppress(HiveError):
                parse_statement(piece.text)
                parsed += 1
    assert 0.3 < parsed / (len(statements) * 60) < 0.9


@pytest.mark.parametrize(
    ("target", "arguments"),
    [
        ("mutated_scripts", ([SEEDS], 1, 6)),
        ("random_calls", (1, 1)),
        ("damaged_files", (1, 8)),
        ("damaged_plans", (1, 6)),
    ],
    ids=["statements", "calls", "files", "plans"],
)
def test_nothing_breaks_a_session(target, arguments):
    count, findings = TOOL["run"](TOOL[target](*arguments))
    assert count > 50
    assert findings == []


def test_a_count_of_copies_that_would_fill_the_memory_is_refused(run):
    with pytest.raises(HiveError, match="more than 10,000,000 copies of one row"):
        run("SELECT replicate_rows(9223372036854775807, 1)")
