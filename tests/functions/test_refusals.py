import pytest

from hiveplay.errors import DataError, SemanticError, UnsupportedError


@pytest.mark.parametrize(
    "expression",
    [
        "reflect('com.example.Names', 'initial', 'a')",
        "reflect2('a', 'intern')",
        "current_groups()",
    ],
)
def test_what_has_no_value_here_is_refused(run, expression):
    with pytest.raises(UnsupportedError):
        run(f"SELECT {expression}")


@pytest.mark.parametrize("call", ["`when`(true)", "`case`(1, 1)", "`between`(true, 1)"])
def test_an_operator_called_by_name_needs_all_its_operands(run, call):
    with pytest.raises(SemanticError, match="10015"):
        run(f"SELECT {call}")


def test_a_branch_that_is_not_taken_may_leave_the_calendar(run):
    dates = "(SELECT explode(array(DATE '2024-02-28', DATE '9999-12-31')) AS d) t"
    assert run(f"SELECT if(d = '9999-12-31', d, date_add(d, 1)) FROM {dates}") == ["2024-02-29", "9999-12-31"]


@pytest.mark.parametrize("expression", ["1 DIV n", "assert_true(n > 0)", "binary('1') = n"])
def test_a_value_can_stop_the_query(run, expression):
    with pytest.raises(DataError):
        run(f"SELECT {expression} FROM (SELECT explode(array(1, 0)) AS n) t")
