"""The columns of a logical plan.

A name in a query resolves once, to an `Attribute`, which stays the same while Hive renames the column at
every shuffle and join.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import count

from hiveplay.datatypes.types import HiveType
from hiveplay.errors import Span
from hiveplay.plan.display import display
from hiveplay.plan.expressions import Column, Expression
from hiveplay.plan.operators import Slot

#: All of one length, as digests are.
_numbers = count(10**14)


class Attribute(Column):
    """A column under a name that no other has. The other fields are those of `Slot`."""

    #: The item of a select list that defines it, if one does.
    span: Span | None = None

    def __init__(
        self, type: HiveType, label: str, table: str | None = None, is_virtual: bool = False
    ) -> None:
        # A wide plan has a million of these, and the name alone tells them apart.
        name = f"#{next(_numbers)}"
        self.name, self.type, self._digest, self.column_names = name, type, name.encode(), (name,)
        self.label = label
        self.table = table
        self.is_virtual = is_virtual

    def slot(self, name: str) -> Slot:
        return Slot(name, self.type, self.label, self.table, self.is_virtual)

    def fresh(self, type: HiveType | None = None) -> Attribute:
        """Return another attribute that looks the same."""
        return Attribute(type or self.type, self.label, self.table, self.is_virtual)


def attribute_for(expression: Expression) -> Attribute:
    """Return a new attribute to hold the value of an expression."""
    return Attribute(expression.type, label_of(expression))


def attributes_in(expressions: Iterable[Expression]) -> list[Attribute]:
    """Return the attributes that the expressions read, in order and without repeats."""
    found: dict[str, Attribute] = {}
    pending = list(expressions)[::-1]
    while pending:
        part = pending.pop()
        if isinstance(part, Attribute):
            found.setdefault(part.name, part)
        elif not part.is_constant:
            pending += part.operands[::-1]
    return list(found.values())


def label_of(expression: Expression) -> str:
    """Return an expression on attributes in the user's names."""
    if isinstance(expression, Attribute):
        return expression.label
    return display(expression, {each.name: each.label for each in attributes_in([expression])}.__getitem__)


def numbered_slots(attributes: Sequence[Attribute]) -> list[Slot]:
    return [attribute.slot(f"_col{position}") for position, attribute in enumerate(attributes)]
