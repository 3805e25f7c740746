"""The command hides NumPy from Arrow, and loads it later if a query is large enough."""

import subprocess
import sys

import pytest


@pytest.mark.parametrize(("count", "loads"), [(5000, False), (1_600_000, True)])
def test_a_script_loads_numpy_only_for_many_groups(count, loads):
    numbers = f"SELECT posexplode(split(space({count - 1}), ' ')) AS (n, blank)"
    sql = (
        f"SELECT count(*), max(c) FROM (SELECT count(*) AS c FROM ({numbers}) a GROUP BY n % {count // 2}) b"
    )
    command = [sys.executable, "-X", "importtime", "-m", "hiveplay", "-S", "-e", sql]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert done.stdout.split() == [str(count // 2), "2"]
    assert ("numpy._core" in done.stderr) is loads
