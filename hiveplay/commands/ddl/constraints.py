"""Constraints as DDL declares them. Keys are only recorded, and the planner enforces the others."""

from __future__ import annotations

import re
import zlib
from collections.abc import Sequence
from dataclasses import replace

from hiveplay.catalog.model import Constraint, Table
from hiveplay.commands.context import Context
from hiveplay.commands.ddl.expressions import walk
from hiveplay.commands.ddl.table_checks import check_not_virtual
from hiveplay.commands.lookup import DdlError, now, qualify
from hiveplay.datatypes.types import BOOLEAN, Field
from hiveplay.errors import HiveError, SemanticError
from hiveplay.functions.definitions import WindowFunction
from hiveplay.java.to_string import java_list
from hiveplay.syntax import tree
from hiveplay.syntax.statements import ConstraintClause

_LONGEST = 255
_KEYS = ("PRIMARY KEY", "UNIQUE")
_NAME_PREFIXES = {
    "PRIMARY KEY": "pk",
    "FOREIGN KEY": "fk",
    "UNIQUE": "uk",
    "NOT NULL": "nn",
    "DEFAULT": "dc",
    "CHECK": "ck",
}
_DEFAULT_FUNCTIONS = ("current_date", "current_timestamp", "current_user")
_INVALID = "Invalid Constraint syntax"


def invalid(problem: str) -> SemanticError:
    return SemanticError(f"{_INVALID} {problem}", 10326)


def check_clauses(
    clauses: Sequence[ConstraintClause],
    columns: Sequence[Field],
    partition_columns: Sequence[Field],
    is_external: bool,
    context: Context,
) -> None:
    """Make the checks that need no other table."""
    if sum(clause.kind == "PRIMARY KEY" for clause in clauses) > 1:
        problem = "Cannot exist more than one primary key definition for the same table"
        raise SemanticError(f"Invalid constraint definition {problem}", 10332)
    for clause in clauses:
        check_not_virtual(clause.columns)
        if clause.kind == "DEFAULT":
            column = next(c for c in (*columns, *partition_columns) if c.name == clause.columns[0])
            _check_default(clause, column, context)
        (_check_foreign_key if clause.kind == "FOREIGN KEY" else _check_options)(clause)
    enforced = [
        clause
        for clause in clauses
        if clause.kind in ("DEFAULT", "CHECK") or (clause.kind == "NOT NULL" and clause.enable is not False)
    ]
    if any(column.name in clause.columns for clause in enforced for column in partition_columns):
        raise invalid("NOT NULL,DEFAULT and CHECK Constraints are not allowed with partition columns. ")
    if enforced and is_external:
        raise invalid("Constraints are disallowed with External tables. Only RELY is allowed.")
    for clause in clauses:
        if clause.kind == "CHECK":
            _check_condition(_text(clause) or "", columns, context)


def _check_options(clause: ConstraintClause) -> None:
    for what, text in (("name", clause.name), ("value", _text(clause))):
        if text and len(text) > _LONGEST:
            raise invalid(f"Constraint {what}: {text} exceeded maximum allowed length: {_LONGEST}")
    if clause.kind in _KEYS and clause.enable is not False:
        raise invalid("ENABLE/ENFORCED feature not supported yet. Please use DISABLE/NOT ENFORCED instead.")
    if clause.validate:
        raise invalid("VALIDATE feature not supported yet. Please use NOVALIDATE instead.")


def _check_foreign_key(clause: ConstraintClause) -> None:
    if clause.enable is not False:
        problem = "ENABLE feature not supported yet. Please use DISABLE instead."
    elif clause.validate:
        problem = "VALIDATE feature not supported yet. Please use NOVALIDATE instead."
    elif len(clause.columns) != len(clause.parent_columns):
        problem = " The number of foreign key columns should be same as number of parent key columns "
    else:
        return
    raise SemanticError(f"Invalid Foreign Key syntax {problem}", 10325)


def _text(clause: ConstraintClause) -> str | None:
    """Return the SQL of a default or a check, with the parentheses around it."""
    if clause.expression is None:
        return None
    span = clause.expression.span
    start, end = span.start, span.end
    while (opening := re.search(r"\(\s*\Z", span.source[:start])) and (
        closing := re.match(r"\s*\)", span.source[end:])
    ):
        start, end = opening.start(), end + closing.end()
    return span.source[start:end]


def _check_default(clause: ConstraintClause, column: Field, context: Context) -> None:
    from hiveplay.planner.binder.statements import bind_expression

    value, text = clause.expression, _text(clause)
    assert value and text
    if any(isinstance(node, tree.Name) for node in walk(value)):
        raise invalid("Invalid Default value!")
    found = bind_expression(value, [], context.planning()).type
    if len(text) > _LONGEST:
        raise invalid(f"Invalid Default value:  {text} .Maximum character length allowed is {_LONGEST} .")
    if found != column.type:
        raise invalid(
            f"Invalid type: {found} for default value: {text}. "
            f"Please make sure that the type is compatible with column type: {column.type}"
        )
    while isinstance(value, tree.Cast):
        value = value.operand
    if not (
        isinstance(value, tree.Literal) or (isinstance(value, tree.Call) and value.name in _DEFAULT_FUNCTIONS)
    ):
        raise invalid(f"Invalid Default value: {text}. DEFAULT only allows constant or function expressions")


def _check_condition(text: str, columns: Sequence[Field], context: Context) -> None:
    from hiveplay.syntax.parser import parse_expression

    # Hive parses the text anew, so the places in its messages count from the condition's start.
    problem, code = _condition_problem(parse_expression(text), columns, context)
    if problem:
        raise SemanticError(f"{_INVALID} Invalid CHECK constraint expression: {text}. {problem}", code)


def _condition_problem(
    condition: tree.Expression, columns: Sequence[Field], context: Context
) -> tuple[str | None, int]:
    from hiveplay.planner.binder.statements import bind_expression

    text, names = condition.span.source, {column.name for column in columns}
    for node in walk(condition):
        if isinstance(node, tree.Subquery):
            return f"{_INVALID} Subqueries are not allowed in Check Constraints", 10326
        if isinstance(node, tree.Name) and node.name not in names:
            return f"{_INVALID} Invalid type for CHECK constraint: {text}", 10326
        if isinstance(node, tree.Call) and isinstance(context.functions.find(node.name), WindowFunction):
            return f"{_INVALID} Window functions are not allowed in Check Constraints", 10326
        if isinstance(node, tree.Call) and (
            node.name in context.functions.own or node.name in context.macros
        ):
            return f"{_INVALID} Temporary UDFs are not allowed in Check Constraints", 10326
    try:
        found = bind_expression(condition, columns, context.planning()).type
    except HiveError as error:
        # Hive numbers an error by matching its text, in which it finds an inner one that has a place.
        problem = re.sub(r"\A\w+ (\[Error \d+\]: )?", "", error.message)
        return problem, (getattr(error, "code", None) if problem.startswith("Line ") else None) or 10326
    if found != BOOLEAN:
        return (
            f"{_INVALID} Only boolean type is supported for CHECK constraint: {text}. Found: {found}",
            10326,
        )
    return None, 0


def with_constraints(table: Table, clauses: Sequence[ConstraintClause], context: Context) -> Table:
    """Return the table with these constraints too, once they fit it and the rest of the catalog."""
    others = [other for name in context.catalog.database_names() for other in context.catalog.tables(name)]
    taken = {constraint.name for other in others for constraint in other.constraints}
    # A foreign key may refer to a key of the same statement.
    for clause in sorted(clauses, key=lambda clause: clause.kind == "FOREIGN KEY"):
        name = clause.name or _fresh_name(table, clause.kind, taken)
        if name in taken:
            raise DdlError(f"InvalidObjectException(message:Constraint name already exists: {name})")
        taken.add(name)
        constraint = Constraint(
            clause.kind,
            name,
            tuple(clause.columns),
            clause.enable is not False,
            _text(clause),
            bool(clause.rely),
        )
        if clause.parent:
            parent = _parent(table, clause, context)
            constraint = constraint._replace(
                parent=parent.qualified_name, parent_columns=tuple(clause.parent_columns)
            )
        else:
            _signature(table, clause.columns, "Parent")
        if clause.kind == "PRIMARY KEY" and any(known.kind == clause.kind for known in table.constraints):
            raise DdlError(
                f"MetaException(message: Primary key already exists for: hive.{table.qualified_name})"
            )
        table = replace(table, constraints=(*table.constraints, constraint))
    return table


def _fresh_name(table: Table, kind: str, taken: set[str]) -> str:
    stem = f"{_NAME_PREFIXES[kind]}_{zlib.crc32(table.qualified_name.encode())}_{now() * 1000}"
    return next(name for number in range(len(taken) + 1) if (name := f"{stem}_{number}") not in taken)


def _signature(table: Table, names: Sequence[str], role: str) -> str:
    """Return `a:int;b:string;`, by which Hive compares keys."""
    types = {column.name: column.type for column in table.columns + table.partition_columns}
    for name in names:
        if name not in types:
            raise DdlError(f"InvalidObjectException(message:{role} column not found: {name})")
    return "".join([f"{name}:{types[name]};" for name in names])


def _parent(child: Table, clause: ConstraintClause, context: Context) -> Table:
    """Return the table that a foreign key refers to, which must have that key with the same types."""
    assert clause.parent
    database, name = qualify(clause.parent, context)
    is_own = (database, name) == (child.database, child.name)
    parent = child if is_own else context.catalog.find_table(database, name)
    if parent is None:
        raise DdlError(f"InvalidObjectException(message:Parent table not found: {name})")
    own = _signature(child, clause.columns, "Child")
    _signature(parent, clause.parent_columns, "Parent")
    types = {column.name: column.type for column in child.columns + child.partition_columns}
    pairs = zip(clause.parent_columns, clause.columns, strict=True)
    wanted = "".join([f"{parent_column}:{types[column]};" for parent_column, column in pairs])
    keys = [_signature(parent, key.columns, "Parent") for key in parent.constraints if key.kind in _KEYS]
    if wanted not in keys:
        raise DdlError(
            f"MetaException(message:Foreign key references {wanted} but no corresponding primary key "
            f"or unique key exists. Possible keys: {java_list(keys)})"
        )
    if is_own and own == wanted:
        problem = f"Cannot be both foreign key and primary/unique key on same table: {own}"
        raise DdlError(f"MetaException(message:{problem})")
    return parent


def without_constraint(table: Table, name: str) -> Table:
    kept = tuple([constraint for constraint in table.constraints if constraint.name != name])
    if len(kept) == len(table.constraints):
        raise DdlError(
            f"InvalidObjectException(message:The constraint: {name} does not exist "
            f"for the associated table: {table.qualified_name})"
        )
    return replace(table, constraints=kept)
