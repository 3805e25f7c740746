"""The grammar of UPDATE, DELETE and MERGE."""

from __future__ import annotations

from hiveplay.syntax import tree
from hiveplay.syntax.ddl import clauses
from hiveplay.syntax.dialect.queries import QueryParser
from hiveplay.syntax.lowering.arguments import lower_name
from hiveplay.syntax.lowering.queries import Lowering
from hiveplay.syntax.row_changes import Action, Merge, RowChange
from hiveplay.syntax.tree import WriteType

_NO_ALIAS = "In Hive 3.1 the table of an UPDATE or a DELETE has no alias. MERGE can join it to another."


def update(parser: QueryParser) -> RowChange:
    first, table = parser.position - 1, clauses.table_name(parser)
    if parser.word != "SET":
        parser.mismatch("SET", hint=_NO_ALIAS if parser.peek().is_name or parser.word == "AS" else None)
    return _where(parser, first, table, WriteType.UPDATE, _assignments(parser, "update statement"))


def delete(parser: QueryParser) -> RowChange:
    first = parser.position - 1
    parser.expect("FROM")
    table = clauses.table_name(parser)
    if parser.peek().is_name or parser.word == "AS":
        parser.mismatch("EOF", hint=_NO_ALIAS)
    return _where(parser, first, table, WriteType.DELETE, [])


def _where(
    parser: QueryParser,
    first: int,
    table: tree.TableName,
    kind: WriteType,
    assignments: list[tuple[tree.Name, tree.Expression]],
) -> RowChange:
    condition = clauses.expression(parser) if parser.accept("WHERE") else None
    span = parser.span_from(first)
    return RowChange(span, table, [Action(span, kind, condition, assignments)])


def _assignments(parser: QueryParser, context: str) -> list[tuple[tree.Name, tree.Expression]]:
    def assignment() -> tuple[tree.Name, tree.Expression]:
        column = lower_name(parser.parse_identifier("table or column identifier"))
        if parser.word != "=":
            hint = "Left of =, write the column without its table." if parser.word == "." else None
            parser.mismatch("=", context, hint)
        parser.take()
        value = Lowering().expression(parser.parse_sum())
        if parser.word in ("||", "|", "&", "=", "<", "<=", ">", ">=", "<>", "AND", "OR"):
            parser.mismatch("EOF", hint=f"After SET, a value with {parser.word} needs parentheses around it.")
        return column, value

    parser.expect("SET")
    return parser.listed(assignment)


def merge(parser: QueryParser) -> Merge:
    first = parser.position - 1
    parser.expect("INTO")
    table = clauses.table_name(parser)
    has_alias = parser.accept("AS") or parser.peek().is_name
    alias = lower_name(parser.parse_identifier("MERGE statement")) if has_alias else None
    using = parser.position
    parser.expect("USING", context="MERGE statement")
    source = Lowering().source(parser.parse_source("MERGE statement"))
    parser.expect("ON", context="MERGE statement")
    condition = clauses.expression(parser)
    join_span, actions = parser.span_from(using), [_when(parser)]
    while parser.word == "WHEN" and actions[-1].kind is not WriteType.INSERT:
        actions.append(_when(parser))
    if parser.word == "WHEN":
        parser.mismatch("EOF", hint="WHEN NOT MATCHED comes last, and only once.")
    return Merge(parser.span_from(first), table, actions, alias, source, condition, join_span)


def _when(parser: QueryParser) -> Action:
    first, context = parser.position, "WHEN MATCHED THEN clause"
    parser.expect("WHEN")
    is_matched = not parser.accept("NOT")
    parser.expect("MATCHED")
    condition = clauses.expression(parser) if parser.accept("AND") else None
    parser.expect("THEN", context=context)
    kind = WriteType[parser.expect_any(("UPDATE", "DELETE") if is_matched else ("INSERT",), context)]
    action = Action(parser.span_from(first), kind, condition)
    if kind is WriteType.UPDATE:
        action.assignments = _assignments(parser, context)
    elif kind is WriteType.INSERT:
        if parser.word == "(":
            parser.mismatch("VALUES", hint="In Hive 3.1 this INSERT names no columns: give a value for each.")
        parser.expect("VALUES")
        action.values = parser.wrapped(lambda: clauses.expression(parser))
    return action
