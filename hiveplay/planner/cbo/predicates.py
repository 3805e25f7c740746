"""The conditions that hold for every row of a node: Calcite's pulled-up predicates."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice, product

from hiveplay.datatypes.casts import converter
from hiveplay.datatypes.coercion import is_implicitly_convertible
from hiveplay.datatypes.types import FLOAT, INT, STRING, HiveType
from hiveplay.plan.attributes import Attribute, attributes_in
from hiveplay.plan.expressions import Call, Cast, Column, Constant, Expression
from hiveplay.plan.logical import Aggregate, Filter, Join, Node, Project, Sort, Union
from hiveplay.plan.operators import JoinType
from hiveplay.planner.calls import apply, call, is_call, retype
from hiveplay.planner.cbo.conditions import STRICT_COMPARISONS, all_of, any_of, tests_of
from hiveplay.planner.cbo.properties import pads_left, pads_right, per_node

#: With more ways than this to restate one predicate across a join, only the first is taken.
_MOST_RESTATEMENTS = 16
#: Levels of AND and OR. Joins can hand a union's OR back to its branches, where it would nest without end.
_DEEPEST_IN_UNION = 2


@per_node
def pulled_up(node: Node) -> tuple[Expression, ...]:
    match node:
        case Filter():
            own = [test for test in tests_of(node.condition) if _may_move(test)]
            return tuple(dict.fromkeys([*pulled_up(node.input), *own]))
        case Sort():
            return pulled_up(node.input)
        case Project():
            constants = [
                (c, v) for c, v in zip(node.columns, node.values, strict=True) if isinstance(v, Constant)
            ]
            return (
                *_passed_on(node),
                *[_has_value(*pair) for pair in constants if pair[0].type.is_primitive],
            )
        case Aggregate():
            return tuple([test for test in _passed_on(node) if test.column_names])
        case Union():
            return _of_union(node)
        case Join(type=JoinType.INNER):
            own = [test for test in tests_of(node.condition) if _may_move(test)]
            left, right = inferred(node)
            return tuple(dict.fromkeys([*pulled_up(node.left), *pulled_up(node.right), *own, *left, *right]))
        case Join(type=JoinType.SEMI):
            return (*pulled_up(node.left), *inferred(node)[0])
        case Join(type=JoinType.LEFT):
            return pulled_up(node.left)
        case Join(type=JoinType.RIGHT):
            return pulled_up(node.right)
    return ()


def _may_move(test: Expression) -> bool:
    return test.is_deterministic and not test.is_opaque


def _has_value(column: Attribute, constant: Constant) -> Expression:
    return call("isnull", column) if constant.value is None else call("=", column, constant)


def _passed_on(node: Project | Aggregate) -> list[Expression]:
    if not (below := pulled_up(node.input)):
        return []
    columns = {column.name: column for column in node.columns}
    outputs = {
        value.name: columns[name] for name, value in node.definitions.items() if isinstance(value, Column)
    }
    return [test.substitute(outputs) for test in below if all(name in outputs for name in test.column_names)]


def _of_union(union: Union) -> tuple[Expression, ...]:
    """What holds in every branch holds, and so does the OR of what else holds in each."""
    if not all(map(pulled_up, union.branches)):
        return ()
    branches = []
    for branch in union.branches:
        outputs = {own.name: column for own, column in zip(branch.outputs, union.columns, strict=True)}
        branches.append([test.substitute(outputs) for test in pulled_up(branch)])
    common = [test for test in branches[0] if all(test in tests for tests in branches[1:])]
    rests = [[t for t in tests if t not in common and _nesting(t) <= _DEEPEST_IN_UNION] for tests in branches]
    return (*common, *tests_of(any_of(list(map(all_of, rests)))))


def _nesting(test: Expression) -> int:
    return 1 + max(map(_nesting, test.operands)) if is_call(test, "and", "or") else 0


@per_node
def inferred(join: Node) -> tuple[list[Expression], list[Expression]]:
    """Return for each input of a join what the equality of keys implies for it, and it does not yet test."""
    assert isinstance(join, Join)
    classes = _equal_columns(join)
    sources = [pulled_up(each) for each in join.inputs]
    known = {test for tests in sources for test in tests}
    found: tuple[list[Expression], list[Expression]] = [], []
    for source, tests in enumerate(sources):
        # Rows that a join keeps without a match must not be filtered for the sake of the other side.
        targets = [side for side in (0, 1) if not (pads_right, pads_left)[side](join.type)]
        if join.type.is_outer:
            targets = [side for side in targets if side != source]
        for test in tests:
            if not test.column_names and not join.type.is_outer:
                found[1 - source].extend([test] if test not in sources[1 - source] else [])
            elif not classes.keys().isdisjoint(test.column_names):
                for side in targets:
                    for restated in _restated(test, classes, join.inputs[side]):
                        if restated not in known:
                            known.add(restated)
                            found[side].append(restated)
    return found


def _equal_columns(join: Join) -> dict[str, list[Attribute]]:
    classes: dict[str, list[Attribute]] = {}
    for test in tests_of(join.condition):
        match test:
            case Call("=", (Attribute() as first, Attribute() as second)) if (
                first.type.name == second.type.name
            ):
                members = list(
                    dict.fromkeys([m for each in (first, second) for m in classes.get(each.name, [each])])
                )
                classes.update((member.name, members) for member in members)
    return classes


def _restated(test: Expression, classes: Mapping[str, list[Attribute]], target: Node) -> Iterator[Expression]:
    """Yield the other ways to say the test on the target's columns."""
    columns = tuple(attributes_in([test]))
    choices = [[m for m in classes.get(each.name, [each]) if m.name in target.names] for each in columns]
    for chosen in islice(product(*choices), _MOST_RESTATEMENTS):
        if chosen == columns:
            continue
        replacements = {old.name: new for old, new in zip(columns, chosen, strict=True)}
        if all(old.type == new.type for old, new in zip(columns, chosen, strict=True)):
            restated = test.substitute(replacements)
        elif isinstance(test, Call) and _only_compares(test):
            operands = [operand.substitute(replacements) for operand in test.operands]
            restated = apply(test.function, operands).with_origin(test.origin)
        else:
            continue
        if not (is_call(restated, "=") and restated.operands[0] == restated.operands[1]):
            yield restated


def _only_compares(test: Call) -> bool:
    """Such a test comes out alike for equal values of another precision or length."""
    return test.name in (*STRICT_COMPARISONS, "in", "between", "isnotnull") and not any(
        o.operands for o in test.operands
    )


@per_node
def constant_columns(node: Node) -> dict[str, Constant]:
    return constants_under(pulled_up(node))


def constants_under(tests: Iterable[Expression]) -> dict[str, Constant]:
    """Return the columns that have one value. Calcite leaves out those that any other kind of test reads."""
    constants: dict[str, Constant] = {}
    excluded: set[str] = set()
    for test in tests:
        if not is_call(test, "=", "isnull"):
            excluded.update(test.column_names)
        elif (pair := fixed_value(test)) and (column := _as_column(*pair)):
            name, value = column
            excluded.update([name] if constants.setdefault(name, value) != value else [])
    return {name: value.with_origin(None) for name, value in constants.items() if name not in excluded}


def fixed_value(test: Expression) -> tuple[Expression, Constant] | None:
    """Return an expression that has one value in the rows that pass the test, and that value."""
    match test:
        case Call("isnull", (operand,)) if not operand.is_constant:
            return operand, Constant(None, operand.type)
        case Call("=", (operand, Constant() as value) | (Constant() as value, operand)):
            if not operand.is_constant and operand.type.name == value.type.name:
                typed = retype(value, operand.type)
                return (operand, typed) if isinstance(typed, Constant) else None
    return None


def _as_column(expression: Expression, value: Constant) -> tuple[str, Constant] | None:
    """Look through a cast that keeps different values apart."""
    match expression:
        case Column(name):
            return name, value
        case Cast(Column(name) as column) if value.value is not None and keeps_values_apart(
            column.type, value.type
        ):
            narrow = converter(value.type, column.type)(value.value)
            if narrow is not None and converter(column.type, value.type)(narrow) == value.value:
                return name, Constant(narrow, column.type)
    return None


def keeps_values_apart(source: HiveType, target: HiveType) -> bool:
    """Whether a widening conversion never makes two different values equal."""
    if source.is_text or source.name in ("bigint", "decimal"):
        return source == target or (target == STRING if source.is_text else target.name == "decimal")
    is_wider = target.is_numeric and is_implicitly_convertible(source, target)
    return source == target or (is_wider and source.is_numeric and (source, target) != (INT, FLOAT))
