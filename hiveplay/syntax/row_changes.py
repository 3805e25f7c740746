"""UPDATE, DELETE and MERGE."""

from __future__ import annotations

from dataclasses import dataclass, field

from hiveplay.errors import Span
from hiveplay.syntax.tree import Expression, Name, Source, Statement, TableName, WriteType


@dataclass(eq=False, repr=False)
class Action:
    """What happens to the rows that meet a condition: all of an UPDATE or a DELETE, or one WHEN clause."""

    span: Span
    kind: WriteType
    condition: Expression | None = None
    assignments: list[tuple[Name, Expression]] = field(default_factory=list)
    #: The row that WHEN NOT MATCHED inserts.
    values: list[Expression] = field(default_factory=list)


@dataclass(eq=False, repr=False)
class RowChange(Statement):
    """An UPDATE or a DELETE, which has one action."""

    span: Span
    table: TableName
    actions: list[Action]

    has_plan = True


@dataclass(eq=False, repr=False)
class Merge(RowChange):
    alias: Name | None
    source: Source
    condition: Expression
    #: From USING to the end of the condition.
    join_span: Span
