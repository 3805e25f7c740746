import pytest

import hiveplay.syntax.ddl.dispatch
import hiveplay.syntax.parser  # noqa: F401
from hiveplay.commands.dispatch import command_for
from hiveplay.syntax.inspections import OwnExplain
from hiveplay.syntax.tree import Query, Statement


@pytest.mark.parametrize(
    "kind",
    [kind for kind in (*Statement.__subclasses__(), *OwnExplain.__subclasses__()) if kind is not OwnExplain],
)
def test_every_statement_has_a_command(kind):
    assert callable(command_for(Query if kind.has_plan is True else kind))
