"""The `hive` fixture. pytest loads this module at every start, so it imports hiveplay's work only on use."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from hiveplay.testing import Hive


@pytest.fixture
def hive() -> Iterator[Hive]:
    """An empty Hive warehouse, with `run_file`, `run`, `insert`, `query`, `freeze` and `register`."""
    from hiveplay.testing import Hive

    with Hive() as warehouse:
        yield warehouse
