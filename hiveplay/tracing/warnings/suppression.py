"""Reads from a plan whether what looks like a mistake was meant, so that correct queries stay quiet."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from hiveplay.datatypes.types import BIGINT, BOOLEAN, Value
from hiveplay.errors import HiveError
from hiveplay.functions.definitions import Argument, ScalarFunction
from hiveplay.functions.registry import builtin
from hiveplay.plan.evaluation import evaluate
from hiveplay.plan.expressions import Call, Constant, Expression, columns_in, conjuncts
from hiveplay.plan.flow import operator_order, view_join
from hiveplay.plan.marks import subquery_marks
from hiveplay.plan.operators import UDTF, Filter, Join, JoinCondition, JoinType, TableScan
from hiveplay.plan.origins import Clause


def _holds_on_nulls(test: Expression) -> bool:
    try:
        return not test.is_deterministic or bool(evaluate(test, defaultdict(type(None))))
    except HiveError:
        # The query has succeeded, and a row that never came must not fail it.
        return False


def outer_would_keep_rows(function: UDTF) -> bool:
    """OUTER changes nothing outside a lateral view, nor where a condition would drop its row of NULLs."""
    child = function.children[0]
    return view_join(function) is not None and (
        not isinstance(child, Filter) or _holds_on_nulls(child.predicate)
    )


def null_traps(where: Filter) -> Iterator[tuple[Expression, Expression]]:
    """Yield each condition with a NOT IN, and what is true of a row for which its list holds a NULL."""
    for test in conjuncts(where.predicate):
        for part in test.walk():
            if not (
                isinstance(part, Call) and part.name == "not" and isinstance(inner := part.operands[0], Call)
            ):
                continue
            if inner.name == "in" and any(
                isinstance(o, Constant) and o.value is None for o in inner.operands[1:]
            ):
                yield test, Constant(True, BOOLEAN)
        marks = subquery_marks(test)
        if marks.keys() >= {Clause.SUBQUERY_VALUES, Clause.SUBQUERY_ROWS} and _is_negated(test):
            yield test, _fewer(marks[Clause.SUBQUERY_VALUES], marks[Clause.SUBQUERY_ROWS])


def _is_negated(test: Expression) -> bool:
    """Whether a test on a subquery holds where that is empty, as NOT IN does."""
    row: dict[str, Value] = defaultdict(type(None))
    row |= dict.fromkeys(columns_in([subquery_marks(test)[Clause.SUBQUERY_ROWS]]), 0)
    return not test.is_deterministic or bool(evaluate(test, row))


def _fewer(values: Expression, rows: Expression) -> Expression:
    less = builtin("<")
    assert isinstance(less, ScalarFunction)
    return Call(less, less.bind([Argument(BIGINT)] * 2), [values, rows])


def rejects_padding(where: Filter, tag: int) -> tuple[JoinCondition, Expression] | None:
    """Return an outer join, and a part of WHERE that seems to overlook its NULLs for input `tag`."""
    join = where.parent
    assert isinstance(join, Join)
    if len(join.children) > 1:
        # Another branch may take those rows, as WHEN NOT MATCHED does in a MERGE.
        return None
    padding = [
        condition
        for condition in join.conditions
        if (condition.type in (JoinType.LEFT, JoinType.FULL) and condition.right == tag)
        or (condition.type in (JoinType.RIGHT, JoinType.FULL) and condition.right > tag)
    ]
    padded = {name for name, (source, _) in zip(join.names, join.outputs, strict=True) if source == tag}
    blamed = None
    for test in conjuncts(where.predicate):
        if not (
            test.origin and test.origin.clause is Clause.WHERE and padded.intersection(test.column_names)
        ):
            continue
        name = test.name if isinstance(test, Call) else ""
        if name == "isnotnull":
            return None
        is_mixed = not padded.issuperset(test.column_names)
        if not (_holds_on_nulls(test) or (is_mixed and name == "or")):
            blamed = blamed or test
    return (padding[0], blamed) if padding and blamed and _is_written(padding[0]) else None


def narrowed_unawares(condition: JoinCondition) -> Expression | None:
    """Return the part of WHERE that has made an inner join of an outer one, unless it says just that."""
    test = condition.narrowing.test if condition.narrowing and _is_written(condition) else None
    is_where = test and test.origin and test.origin.clause is Clause.WHERE
    return test if is_where and not (isinstance(test, Call) and test.name == "isnotnull") else None


def _is_written(condition: JoinCondition) -> bool:
    """Tell a join in FROM from one that stands for a subquery or a set operation."""
    return condition.origin is not None and condition.origin.clause.is_written_join


def means_to_pair_all(join: Join) -> bool:
    """Cross joins, self-joins and joins on a range all pair many rows with many on purpose."""
    if not join.keys[0] or join.residual or not all(_is_written(condition) for condition in join.conditions):
        return True
    tables = [
        name
        for parent in join.parents
        for name in {
            s.table.qualified_name for s in operator_order([parent]) if isinstance(s, TableScan) and s.table
        }
    ]
    tags = {name: tag for name, (tag, _) in zip(join.names, join.outputs, strict=True)}
    tests = [
        test for child in join.children if isinstance(child, Filter) for test in conjuncts(child.predicate)
    ]
    compares_sides = [test for test in tests if len({tags[name] for name in test.column_names}) > 1]
    # An equality of WHERE that became a key stays in the Filter too.
    return len(tables) > len(set(tables)) or any(getattr(test, "name", "") != "=" for test in compares_sides)
