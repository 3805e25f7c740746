"""Constraints on a column or on a table."""

from __future__ import annotations

from hiveplay.syntax import tree
from hiveplay.syntax.ddl import clauses
from hiveplay.syntax.dialect.queries import QueryParser
from hiveplay.syntax.lowering.queries import Lowering
from hiveplay.syntax.statements import ConstraintClause

_COLUMN_STARTS = {"CONSTRAINT", "REFERENCES", "NOT", "DEFAULT", "CHECK", "PRIMARY", "UNIQUE"}
TABLE_CONSTRAINT_STARTS = {"CONSTRAINT", "FOREIGN", "CHECK", "PRIMARY", "UNIQUE"}


def column_constraint(parser: QueryParser, column: str) -> ConstraintClause | None:
    if parser.word not in _COLUMN_STARTS:
        return None
    constraint = ConstraintClause("", _constraint_name(parser), [column])
    if parser.accept("NOT", "NULL"):
        constraint.kind = "NOT NULL"
    elif parser.accept("DEFAULT"):
        constraint.kind, constraint.expression = "DEFAULT", _default_value(parser)
    elif parser.accept("REFERENCES"):
        constraint.kind, constraint.parent = "FOREIGN KEY", clauses.table_name(parser)
        parser.expect("(")
        constraint.parent_columns = [parser.name()]
        parser.expect(")")
    else:
        _key_or_check(parser, constraint, "column constraint")
    return _with_options(parser, constraint)


def table_constraint(parser: QueryParser) -> ConstraintClause:
    constraint = ConstraintClause("", _constraint_name(parser), [])
    if parser.accept("FOREIGN", "KEY"):
        constraint.kind, constraint.columns = "FOREIGN KEY", clauses.column_names(parser)
        parser.expect("REFERENCES")
        constraint.parent, constraint.parent_columns = (
            clauses.table_name(parser),
            clauses.column_names(parser),
        )
    else:
        _key_or_check(parser, constraint, "table constraint")
        if constraint.kind != "CHECK":
            constraint.columns = clauses.column_names(parser)
    return _with_options(parser, constraint)


def _constraint_name(parser: QueryParser) -> str | None:
    return parser.name("constraint name") if parser.accept("CONSTRAINT") else None


def _key_or_check(parser: QueryParser, constraint: ConstraintClause, context: str) -> None:
    if parser.accept("PRIMARY", "KEY"):
        constraint.kind = "PRIMARY KEY"
        return
    constraint.kind = parser.expect_any(("UNIQUE", "CHECK"), context)
    if constraint.kind == "CHECK":
        constraint.expression = clauses.expression(parser)


def _default_value(parser: QueryParser) -> tree.Expression:
    if parser.word == "CAST":
        return Lowering().expression(parser.parse_cast())
    return Lowering().expression(parser.parse_call()) if parser.at_call() else clauses.constant(parser)


def _with_options(parser: QueryParser, constraint: ConstraintClause) -> ConstraintClause:
    if state := parser.accept_any(("ENABLE", "DISABLE")):
        constraint.enable = state == "ENABLE"
        constraint.validate = _either(parser, "VALIDATE", "NOVALIDATE")
    elif parser.accept("ENFORCED"):
        constraint.enable = True
    elif parser.accept("NOT", "ENFORCED"):
        constraint.enable = False
    else:
        return constraint
    constraint.rely = _either(parser, "RELY", "NORELY")
    return constraint


def _either(parser: QueryParser, yes: str, no: str) -> bool | None:
    word = parser.accept_any((yes, no))
    return None if word is None else word == yes
