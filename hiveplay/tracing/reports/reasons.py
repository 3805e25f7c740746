"""The sentences that say what happened to a row, and why."""

from __future__ import annotations

import re
from collections.abc import Sequence

from hiveplay.datatypes.casts import converter
from hiveplay.datatypes.types import DOUBLE, STRING, Value
from hiveplay.explain.captions import input_name, join_clause, movement, scan_name, sink_name
from hiveplay.explain.wording import (
    clip,
    counted,
    listed,
    literal,
    one_line,
    plain,
    shown,
    sql,
)
from hiveplay.plan import marks
from hiveplay.plan.attributes import label_of
from hiveplay.plan.evaluation import evaluate
from hiveplay.plan.expressions import Call, Column, Constant, Expression, FieldAccess
from hiveplay.plan.flow import merges_partials, operator_order
from hiveplay.plan.operators import GroupBy, TableScan
from hiveplay.plan.origins import Clause
from hiveplay.syntax.script import QUOTED
from hiveplay.tracing import events
from hiveplay.tracing.events import Cell, Computed, Output, SourceRow, Step, Unmatched
from hiveplay.tracing.failed_conversions import failed_conversions
from hiveplay.tracing.reports.cells import equations

_QUALIFIED = re.compile(rf"`(\w+)`\.`(\w+)`|{QUOTED}")
_LITERAL = re.compile(r"""['"]|\b(\d|true\b|false\b|null\b)""", re.IGNORECASE)


def source_name(source: SourceRow) -> str:
    table = source.scan.table
    if table is None:
        return "the one row of a query without FROM"
    partition = ""
    if source.partition:
        pairs = zip(table.partition_columns, source.partition.values, strict=True)
        spec = [f"{key.name}={'…' if key.name in source.withheld else value}" for key, value in pairs]
        partition = f" [{plain('/'.join(spec))}]"
    return f"{scan_name(source.scan)}{partition} row {source.number:,}"


def _named(computed: Computed) -> str:
    return sql(computed.expression, {name: one_line(cell.label) for name, cell in computed.inputs.items()})


def _clause(condition: Expression) -> Clause:
    return condition.origin.clause if condition.origin else Clause.WHERE


def piece(condition: Expression, otherwise: str) -> str:
    """Quote a condition as the user wrote it, after its clause."""
    span, clause = condition.origin and condition.origin.span, _clause(condition)
    text = clip(_unquoted(one_line(span.text)) if span else otherwise, 150)
    if clause.tests_subquery:
        # The NOT in front of EXISTS lies outside the subquery's span.
        return f"NOT {text}" if clause is Clause.NOT_EXISTS else text
    return f"{clause.value} {text}"


def _unquoted(text: str) -> str:
    """Drop the backticks around a table and its column, which Hive adds to every name in a view."""
    return _QUALIFIED.sub(lambda match: f"{match[1]}.{match[2]}" if match[1] else match[0], text)


def key_text(key: Sequence[Computed]) -> str:
    parts = [part for part in key if not isinstance(part.expression, Constant)]
    return equations([Cell(_named(part), part.expression.type, part.value) for part in parts])


def _on_parts(test: Computed) -> Computed:
    """Make an input of each field or element that a test reads, in place of the whole column."""
    cells = dict(test.inputs)
    values = {name: cell.value for name, cell in cells.items()}

    def as_column(part: Expression) -> Expression:
        is_part = isinstance(part, FieldAccess) or (isinstance(part, Call) and part.name == "index")
        if not (is_part and part.type.is_primitive and part.is_deterministic) or part.is_constant:
            return part
        name = _named(Computed(part, cells, None))
        values[name] = evaluate(part, values)
        cells[name] = Cell(name, part.type, values[name])
        return Column(name, part.type)

    expression = test.expression.rewrite(as_column, in_constants=False)
    return Computed(expression, {name: cells[name] for name in expression.column_names}, test.value)


def _worked_out(test: Computed) -> str:
    """Write a test with the row's values in the place of its columns: "1.1 > 1.2 is false"."""
    test = _on_parts(test)
    values = {name: shown(cell.value, cell.type) for name, cell in test.inputs.items()}
    text = sql(test.expression, values, shown)
    outcome = "NULL" if test.value is None else "true" if test.value else "false"
    if marks.is_subquery_machinery(test.expression) or marks.checks_scalar_subquery(test.expression):
        return f"the test on the subquery is {outcome}"
    if not test.inputs and isinstance(test.expression, Constant):
        return f"always {outcome}"
    is_wordy = any(word in text for word in (" is ", " OR ", " AND "))
    return f"{f'({text})' if is_wordy else text} is {outcome}{_text_order(test)}"


def _text_order(test: Computed) -> str:
    """Point out a comparison of two texts that would go the other way between the numbers they spell."""
    call = test.expression
    if not (isinstance(call, Call) and call.name in ("<", "<=", ">", ">=")):
        return ""
    texts: list[Value] = [
        test.inputs[side.name].value if isinstance(side, Column) else getattr(side, "value", None)
        for side in call.operands
        if side.type.is_text
    ]
    numbers = [converter(STRING, DOUBLE)(text) for text in texts]
    if len(texts) < 2 or None in numbers or (texts[0] < texts[1]) == (numbers[0] < numbers[1]):
        return ""
    return " (compared as text)"


def _because(test: Computed) -> str:
    """Give the values that made a test fail."""
    if not test.expression.is_deterministic:
        return "by chance"
    if not test.inputs:
        return "it is true of no row"
    test = _on_parts(test)
    return equations(test.inputs.values(), "is") + _text_order(test) + _failed_conversion(test)


def _failed_conversion(test: Computed) -> str:
    values = {name: cell.value for name, cell in test.inputs.items()}
    for value, source, target in failed_conversions(test.expression, values):
        return f", and {literal(value, source)} becomes NULL as {target}"
    return ""


def _blamed(test: Computed) -> str:
    """Quote a test, and say how it reads where a rule has put other columns or values into it."""
    quoted = piece(test.expression, _named(test))
    names = [cell.label.rpartition(".")[2].lower() for cell in test.inputs.values()]
    has_constant = any(isinstance(operand, Constant) for operand in test.expression.operands)
    is_moved = not all(name in quoted.lower() for name in names) or (
        has_constant and not _LITERAL.search(quoted)
    )
    is_moved = is_moved and not quoted.endswith("…") and not marks.checks_scalar_subquery(test.expression)
    return f"{quoted}, here {clip(_named(test), 80)}" if is_moved else quoted


def _failed(test: Computed) -> str:
    return f"{_blamed(test)}: {_because(test)}"


def no_match(event: Unmatched, place: str = "") -> str:
    """Say why a join found nothing: "no match for id = 3"."""
    key, other = key_text(event.key), input_name(event.join.parents[event.other])
    if test := event.failed:
        failure = f"fails {piece(test.expression, _named(test))} ({_because(test)})"
        if not event.candidates:
            return f"no match, as the row {failure}"
        rows = f"{other} has {counted(event.candidates, 'such row' if key else 'row')}"
        which = "it" if event.candidates == 1 else "none passes: the first"
        return f"no match{f' for {key}' if key else ''}. {rows}, but {which} {failure}"
    if not key:
        return f"no row in {other}"
    for part, is_null_safe in zip(event.key, event.join.null_safe, strict=False):
        if part.value is None and not is_null_safe:
            return f"no match, as its key {_named(part)} is NULL"
    return f"no match for {key}{place}"


def gave(event: events.Generated) -> str:
    arguments = [cell for cell in event.arguments if not cell.type.is_primitive] or event.arguments
    values = listed([shown(cell.value, cell.type) for cell in arguments])
    rows = counted(event.count) if event.count else "no rows"
    return f"{plain(event.operator.function.name)} gave {rows} for {values}"


def _null_cause(cause: Unmatched | events.Generated | Computed) -> str:
    match cause:
        case Unmatched():
            return f"{join_clause(cause.condition)} found {no_match(cause)}"
        case events.Generated():
            return f"{gave(cause)} and OUTER padded the row"
    return f"{_named(cause)} gave NULL" + (f" for {equations(cause.inputs.values())}" if cause.inputs else "")


def _dropped(event: events.Dropped) -> str:
    test, clause = event.test, _clause(event.test.expression)
    if marks.is_subquery_machinery(test.expression):
        return f"dropped by {piece(test.expression, _named(test))}: {_subquery_answer(event)}"
    if clause is Clause.KEY_CHECK:
        start = f"dropped before the join, where NULL matches nothing: {_because(test)}"
    elif clause is Clause.INTERSECT:
        start = "dropped by INTERSECT: not every side has the row"
    elif clause is Clause.EXCEPT:
        start = "dropped by EXCEPT: the right side has the row"
    else:
        start = f"dropped by {_failed(test)}"
    if not event.null:
        return start
    cell, cause = event.null
    subject = "," if len(test.inputs) == 1 else f". {one_line(cell.label)} is NULL"
    return f"{start}{subject} because {_null_cause(cause)}"


def _subquery_answer(event: events.Dropped) -> str:
    known, test = event.marks, event.test
    if known.get(Clause.SUBQUERY_MATCH) or (not known and _clause(test.expression) is Clause.NOT_EXISTS):
        return "the subquery has a match"
    if (known.get(Clause.SUBQUERY_VALUES) or 0) < (known.get(Clause.SUBQUERY_ROWS) or 0):
        return "the subquery gave a NULL, which might be any value, so the test is NULL"
    is_unknown = test.value is None or _clause(test.expression) is Clause.NOT_IN
    return "the value to look for is NULL" if is_unknown else "the subquery has no match"


def _narrowing_test(event: Unmatched) -> Expression | None:
    """Return the test for whose sake an outer join, which would have kept the row, runs as an inner one."""
    narrowing, origin = event.condition.narrowing, event.condition.origin
    if not (narrowing and origin and origin.clause.is_written_join):
        return None
    scans = [
        each for each in operator_order([event.join.parents[event.other]]) if isinstance(each, TableScan)
    ]
    is_checked = narrowing.test.origin and narrowing.test.origin.clause is Clause.KEY_CHECK
    return (
        narrowing.test if not is_checked and any(scan.origin in narrowing.padded for scan in scans) else None
    )


def _cut(event: events.Cut) -> str:
    clause = f"LIMIT {event.offset}, {event.count}" if event.offset else f"LIMIT {event.count}"
    if event.position is None:
        return f"dropped by {clause}: it was full before this row came"
    return f"dropped by {clause}: the row came as number {event.position:,}"


def fate(step: Step) -> str | None:
    """Say why the row's path ends at this step, unless it goes on or has arrived."""
    match event := step.event:
        case events.Dropped():
            return _dropped(event)
        case Unmatched(is_padded=False):
            clause, other = join_clause(event.condition), input_name(event.join.parents[event.other])
            if not (test := _narrowing_test(event)):
                return f"dropped by {clause}: {no_match(event, f' in {other}')}"
            return (
                f"dropped by {piece(test, label_of(test))}: {event.condition.origin} found"
                f" {no_match(event, f' in {other}')} that passes it, and the NULLs of a padded row would not"
            )
        case events.Generated(count=0, in_view=True) if not event.operator.outer:
            return f"dropped by LATERAL VIEW: {gave(event)}. LATERAL VIEW OUTER would keep the row"
        case events.Generated(count=0, in_view=False):
            origin = event.operator.origin
            return f"dropped by {origin or 'SELECT'}: {gave(event)}"
        case events.Cut():
            return _cut(event)
        case events.Pruned(test):
            return f"never read: its partition was pruned{f' by {_failed(test)}' if test else ''}"
        case events.NotSampled():
            return "never read: TABLESAMPLE left it out"
    return None


def _merged(event: events.Merged, group_by: GroupBy) -> str:
    key = equations(event.key)
    group = f"the group {key}" if key else "the one group"
    if merges_partials(group_by):
        return f"merged {counted(event.size, 'part')} of {group}" if event.size > 1 else f"finished {group}"
    if event.groups > 1:
        return f"went into {counted(event.groups, 'group')}, one for each grouping set"
    return f"went into {group}, " + (
        f"with {counted(event.size - 1, 'other row')}" if event.size > 1 else "alone"
    )


def note(step: Step) -> str:
    """Say in a few words what the operator did with the row, if that is worth saying."""
    match event := step.event:
        case events.Kept(tests):
            told = [test for test in tests if _clause(test.expression) is not Clause.KEY_CHECK]
            return listed([_worked_out(test) for test in told], most=3)
        case events.Dropped(test):
            return f"{_worked_out(test)}: dropped"
        case events.Sent(key) if movement(step.operator) != "shuffle":
            how = "broadcast to every task" if movement(step.operator) else "stays in its task"
            return f"{how}, under {key_text(key)}" if key_text(key) else how
        case events.Sent(key, only_sorts):
            under = f"sent under {'the sort key ' * only_sorts}{key_text(key)}"
            return under if key_text(key) else "sent to the one reducer"
        case events.Matched(count=count):
            return f"matched {count:,} times" if count > 1 else "matched"
        case events.Consulted(condition, count):
            return f"{join_clause(condition)} looked it up for {counted(count) if count else 'no row'}"
        case Unmatched(is_padded=True):
            return f"padded with NULLs: {no_match(event)}"
        case Unmatched():
            return f"no match in {input_name(event.join.parents[event.other])}: dropped"
        case events.Merged() if isinstance(step.operator, GroupBy):
            return _merged(event, step.operator)
        case events.Generated(operator, count=0):
            outcome = "padded by OUTER" if operator.outer else "dropped"
            return f"{plain(operator.function.name)} gave no rows: {outcome}"
        case events.Generated(operator, count=count):
            return f"{plain(operator.function.name)} gave {counted(count)}"
        case events.Windowed(key, results):
            return equations(results) + (f" within {key_text(key)}" if key_text(key) else "")
        case events.Cut():
            return "over the limit: dropped"
        case events.Scripted():
            return "went into the script, whose rows cannot be told apart"
        case events.Delivered(number) if sink_name(step.operator) != "result":
            return f"row {number:,} for {sink_name(step.operator)}"
        case events.Pruned() | events.NotSampled():
            return "not read"
    return ""


def company(output: Output) -> str:
    """Name the other rows in a joined row."""
    names = [
        source_name(other) if isinstance(other, SourceRow) else f"({equations(other[:3])})"
        for other in output.partners
    ]
    return listed(names)
