from typing import get_args

import pytest

from hiveplay.commands.dispatch import command_for
from hiveplay.syntax.statements import Statement


@pytest.mark.parametrize("kind", get_args(Statement))
def test_every_statement_has_a_command(kind):
    assert callable(command_for(kind))
