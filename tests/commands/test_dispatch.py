import pytest

import hiveplay.syntax.ddl.dispatch
import hiveplay.syntax.parser  # noqa: F401
from hiveplay.commands.dispatch import command_for
from hiveplay.syntax.tree import Statement


def kinds_of(base):
    return [kind for each in base.__subclasses__() for kind in kinds_of(each) or [each]]


@pytest.mark.parametrize("kind", kinds_of(Statement))
def test_every_statement_has_a_command(kind):
    assert callable(command_for(kind))
