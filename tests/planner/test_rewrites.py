"""Each rewrite has a transcript of its name, which holds real Hive's plan for a query that it changes."""

from pathlib import Path

import pytest

from hiveplay.planner.cbo.phases import PHASES

SCRIPTS = Path(__file__).parent.parent / "scripts" / "cbo"


@pytest.mark.parametrize("name", sorted({rewrite.name for phase in PHASES for rewrite in phase.rewrites}))
def test_a_transcript_pins_a_plan_that_the_rewrite_changes(run, name):
    lines = (SCRIPTS / f"{name.replace(' ', '_')}.txt").read_text("utf-8").splitlines()
    script = "".join(line.removeprefix("hive> ") for line in lines if line.startswith("hive> "))
    steps = run(script.replace("EXPLAIN", "EXPLAIN STEPS"))
    assert name in steps[: steps.index("4. The naive graph of operators")]
