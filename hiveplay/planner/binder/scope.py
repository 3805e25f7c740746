"""What the names in a query stand for."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from hiveplay.errors import SemanticError
from hiveplay.plan.attributes import Attribute
from hiveplay.plan.expressions import Expression
from hiveplay.plan.logical import Node


class Binding(NamedTuple):
    """`table.name`, or a bare `name`, stands for `attribute`."""

    table: str | None
    name: str
    attribute: Attribute
    #: Left out of `*`.
    is_hidden: bool = False
    #: Found only where no other binding has the name: an alias in HAVING or ORDER BY.
    is_fallback: bool = False


@dataclass(eq=False, repr=False)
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
    #: In the WHERE of a subquery, the scope of the query around it.
    outer: Scope | None = None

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
        return replace(self, bindings=[*self.bindings, *bindings], computed=computed)

    def with_rivals(self, names: set[str]) -> Scope:
        return replace(self, rivals=self.rivals | names) if names else self


class AmbiguousColumnError(SemanticError):
    def __init__(self, name: str, hint: str) -> None:
        super().__init__(f"Column {name} Found in more than One Tables/Subqueries", hint=hint)


class Relation(NamedTuple):
    """A logical plan, and the names by which the next clause knows its columns."""

    node: Node
    scope: Scope

    @property
    def attributes(self) -> tuple[Attribute, ...]:
        return self.node.outputs

    def seen_as(self, scope: Scope) -> Relation:
        return Relation(self.node, scope)
