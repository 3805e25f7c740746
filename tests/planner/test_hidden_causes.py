"""Where Hive's message misleads, the hint and the place tell the cause."""

import pytest

from hiveplay.errors import SemanticError


def test_a_typo_beside_a_scalar_subquery_is_named(run):
    run("CREATE TABLE t (amount INT)")
    with pytest.raises(SemanticError, match="top level conjuncts") as raised:
        run("SELECT amont FROM t WHERE amount > (SELECT min(amount) FROM t)")
    assert raised.value.span.text == "amont"
    assert "Did you mean amount?" in raised.value.hint
