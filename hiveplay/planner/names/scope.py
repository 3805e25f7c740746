"""What the names in a query stand for.

A name resolves once, to an `Attribute`, which stays the same while Hive renames the column at every
shuffle and join. A `Relation` knows under which name each attribute leaves its operator.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count

from hiveplay.datatypes.types import HiveType
from hiveplay.errors import SemanticError
from hiveplay.plan.display import display
from hiveplay.plan.expressions import Column, Expression
from hiveplay.plan.operators import Operator, Slot

_numbers = count()


class Attribute(Column):
    """A column under a name that no other has. The other fields are those of `Slot`."""

    def __init__(
        self, type: HiveType, label: str, table: str | None = None, is_virtual: bool = False
    ) -> None:
        # A wide plan has a million of these, and the name alone tells them apart.
        name = f"#{next(_numbers):015}"
        self.name, self.type, self._digest, self._column_names = name, type, name.encode(), (name,)
        self.label = label
        self.table = table
        self.is_virtual = is_virtual

    def slot(self, name: str) -> Slot:
        return Slot(name, self.type, self.label, self.table, self.is_virtual)


def label_of(expression: Expression) -> str:
    """Return an expression on attributes in the user's names."""
    labels = {part.name: part.label for part in expression.walk() if isinstance(part, Attribute)}
    return display(expression, labels.__getitem__)


def numbered_slots(attributes: Sequence[Attribute]) -> list[Slot]:
    return [attribute.slot(f"_col{position}") for position, attribute in enumerate(attributes)]


@dataclass(frozen=True)
class Binding:
    """`table.name`, or a bare `name`, stands for `attribute`."""

    table: str | None
    name: str
    attribute: Attribute
    #: Left out of `*`.
    is_hidden: bool = False
    #: Found only where no other binding has the name: an outer query's column, or an alias in HAVING.
    is_fallback: bool = False


@dataclass(frozen=True)
class Scope:
    bindings: Sequence[Binding] = ()
    #: What an earlier operator has computed (a key, an aggregate, a subquery), by the fingerprint of its SQL.
    computed: Mapping[int, Expression] = field(default_factory=dict)
    #: After an aggregation, the scope before it.
    ungrouped: Scope | None = None
    #: The columns of a NOT IN or NOT EXISTS subquery, which the rule-based planner joins into the scope.
    rivals: frozenset[str] = frozenset()
    #: What `*` in a select list stands for, where that is not the visible bindings in their order.
    starred: Sequence[Binding] = ()

    @cached_property
    def _by_name(self) -> dict[str, list[Binding]]:
        index: dict[str, list[Binding]] = {}
        for binding in self.bindings:
            index.setdefault(binding.name, []).append(binding)
        return index

    @cached_property
    def tables(self) -> set[str | None]:
        return {binding.table for binding in self.bindings}

    @property
    def visible(self) -> list[Binding]:
        return [binding for binding in self.bindings if not binding.is_hidden]

    def named(self, name: str) -> list[Binding]:
        """Return the bindings that a bare name could mean."""
        found = self._by_name.get(name, [])
        return [binding for binding in found if not binding.is_fallback] or found

    def is_ambiguous(self, name: str) -> bool:
        return name in self._by_name and len({binding.table for binding in self.named(name)} - {None}) > 1

    def find(self, name: str) -> Binding | None:
        found = self.named(name)
        if len(found) > 1 and self.is_ambiguous(name):
            tables = " or ".join(f"{binding.table}.{name}" for binding in found if binding.table)
            raise AmbiguousColumnError(name, f"Write {tables}.")
        return found[-1] if found else None

    def find_in(self, table: str, name: str) -> Binding | None:
        found = [binding for binding in self._by_name.get(name, []) if binding.table == table]
        return min(found, key=lambda binding: binding.is_fallback, default=None)

    def plus(
        self, bindings: Sequence[Binding] = (), computed: Mapping[int, Expression] | None = None
    ) -> Scope:
        computed = {**self.computed, **(computed or {})}
        return Scope([*self.bindings, *bindings], computed, self.ungrouped, self.rivals, self.starred)


class AmbiguousColumnError(SemanticError):
    def __init__(self, name: str, hint: str) -> None:
        super().__init__(f"Column {name} Found in more than One Tables/Subqueries", hint=hint)


@dataclass(frozen=True)
class Relation:
    """The rows that leave `operator`, with one attribute for each slot of its schema."""

    operator: Operator
    attributes: Sequence[Attribute]
    scope: Scope
    #: Attributes that a select list set to a constant. Hive writes the constant wherever the next block
    #: names one, until the rows pass a shuffle.
    constants: Mapping[str, Expression] = field(default_factory=dict)

    @cached_property
    def _replacements(self) -> dict[str, Expression]:
        pairs = zip(self.attributes, self.operator.schema, strict=True)
        return {**{attribute.name: slot.column for attribute, slot in pairs}, **self.constants}

    def place(self, expression: Expression) -> Expression:
        """Turn an expression on attributes into one on the operator's columns."""
        return expression.substitute(self._replacements)

    def place_all(self, expressions: Sequence[Expression]) -> list[Expression]:
        return [self.place(expression) for expression in expressions]

    def through(self, operator: Operator) -> Relation:
        """Return the same attributes as they leave an operator further down."""
        return Relation(operator, self.attributes, self.scope, self.constants)

    def seen_as(self, scope: Scope) -> Relation:
        return Relation(self.operator, self.attributes, scope, self.constants)
